"""The words that a `@hawk.kernel` is written in."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias, TypeVar

from hawk.exc import UsageError

_MOST_ITEMS = 1024
_MOST_REDUCED_ITEMS = 64


class Annotation:
    """What a kernel's parameter is. Subscripts refine it."""

    def __init__(self, text: str, role: str, shape: tuple[int, ...] = (), kind: str = "real"):
        self.text, self.role, self.shape, self.kind = text, role, shape, kind

    def __repr__(self) -> str:
        return self.text

    @property
    def is_complete(self) -> bool:
        return self.text not in ("Vector", "Matrix", "Mutable", "Sum", "Min", "Max")

    @property
    def is_whole(self) -> bool:
        return self.role in ("view", "out_view")

    @property
    def is_reduced(self) -> bool:
        return self.role in ("sum", "min", "max")

    @property
    def is_output(self) -> bool:
        return self.is_reduced or self.role in ("out", "out_view")

    def __getitem__(self, inner: object) -> Annotation:
        if self.text in ("Vector", "Matrix"):
            return self._with_shape(inner if isinstance(inner, tuple) else (inner,))
        if self.text == "Param" and isinstance(inner, type) and inner in (int, bool, float):
            kind = "real" if inner is float else inner.__name__
            return Annotation(f"Param[{inner.__name__}]", "param", kind=kind)
        if self.text == "Mutable" and isinstance(inner, Annotation) and inner.role == "view":
            return Annotation("Mutable[Array]", "out_view")
        if (
            self.text not in ("Param", "Mutable", "Sum", "Min", "Max")
            or not isinstance(inner, Annotation)
            or inner.role != "in"
            or not inner.is_complete
        ):
            raise UsageError(
                f"{self}[{inner!r}] is no parameter; Mutable, Param, Sum, Min and Max take Scalar, "
                "Vector[n] or Matrix[rows, columns], Mutable also Array, "
                "and Param also int and bool"
            )
        if self.is_reduced and math.prod(inner.shape) > _MOST_REDUCED_ITEMS:
            raise UsageError(
                f"{self}[{inner}] has over {_MOST_REDUCED_ITEMS} numbers; add into a Mutable[Array]"
            )
        return Annotation(f"{self}[{inner}]", self.role, inner.shape)

    def _with_shape(self, shape: tuple[Any, ...]) -> Annotation:
        is_valid = len(shape) == (1 if self.text == "Vector" else 2) and all(
            type(length) is int and length > 0 for length in shape
        )
        text = f"{self}[{', '.join(map(repr, shape))}]"
        if not is_valid or shape[0] * (*shape, 1)[1] > _MOST_ITEMS:
            raise UsageError(
                f"{text} is no parameter; write Vector[n] or Matrix[rows, columns], with 1 to "
                f"{_MOST_ITEMS} numbers, or else Array"
            )
        return Annotation(text, "in", shape)


if TYPE_CHECKING:
    _T = TypeVar("_T")
    Scalar: TypeAlias = float
    Mutable: TypeAlias = Annotated[_T, "out"]
    Param: TypeAlias = Any
    Vector: TypeAlias = Any
    Matrix: TypeAlias = Any
    Array: TypeAlias = Any
    Sum: TypeAlias = Annotated[_T, "sum"]
    Min: TypeAlias = Annotated[_T, "min"]
    Max: TypeAlias = Annotated[_T, "max"]
else:
    Scalar = Annotation("Scalar", "in")
    Vector = Annotation("Vector", "in")
    Matrix = Annotation("Matrix", "in")
    Param = Annotation("Param", "param")
    Mutable = Annotation("Mutable", "out")
    Array = Annotation("Array", "view")
    Sum = Annotation("Sum", "sum")
    Min = Annotation("Min", "min")
    Max = Annotation("Max", "max")


def dot(a: Any, b: Any) -> Any:
    """`a @ b`. In a kernel, float32 operands are rounded as the setting `dot_precision` says."""
    return a @ b


def index(axis: int | None = None, /) -> int:
    """In a kernel, the sample's position: in row-major order, or along one axis."""
    raise UsageError("hawk.index works only in a kernel and its helpers")


def uniform(seed: int, draw: int = 0, /) -> float:
    """In a kernel, a random number from 0 up to 1. It depends only on the seed, the sample's index
    and `draw`, so give each draw of a sample a number of its own."""
    raise UsageError("hawk.uniform works only in a kernel and its helpers")


def normal(seed: int, draw: int = 0, /) -> float:
    """Like `uniform`, but from the standard normal distribution."""
    raise UsageError("hawk.normal works only in a kernel and its helpers")
