"""The words that a `@hawk.kernel` is written in."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, TypeAlias, TypeVar

from hawk.exc import UsageError

_MOST_ITEMS = 1024


class Annotation:
    """What a kernel's parameter is. Subscripts refine it."""

    def __init__(self, text: str, role: str, shape: tuple[int, ...] = (), kind: str = "real"):
        self.text, self.role, self.shape, self.kind = text, role, shape, kind

    def __repr__(self) -> str:
        return self.text

    @property
    def is_complete(self) -> bool:
        return self.text not in ("Vector", "Matrix", "Mutable")

    def __getitem__(self, inner: object) -> Annotation:
        if self.text in ("Vector", "Matrix"):
            return self._with_shape(inner if isinstance(inner, tuple) else (inner,))
        if self.text == "Param" and isinstance(inner, type) and inner in (int, bool, float):
            kind = "real" if inner is float else inner.__name__
            return Annotation(f"Param[{inner.__name__}]", "param", kind=kind)
        is_sample = isinstance(inner, Annotation) and inner.role == "in" and inner.is_complete
        if (
            self.text not in ("Param", "Mutable")
            or not isinstance(inner, Annotation)
            or not is_sample
        ):
            raise UsageError(
                f"{self}[{inner!r}] is no parameter; Mutable and Param take Scalar, Vector[n] or "
                "Matrix[rows, columns], and Param also int and bool"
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
                f"{_MOST_ITEMS} numbers"
            )
        return Annotation(text, "in", shape)


if TYPE_CHECKING:
    _T = TypeVar("_T")
    Scalar: TypeAlias = float
    Mutable: TypeAlias = Annotated[_T, "out"]
    Param: TypeAlias = Any
    Vector: TypeAlias = Any
    Matrix: TypeAlias = Any
else:
    Scalar = Annotation("Scalar", "in")
    Vector = Annotation("Vector", "in")
    Matrix = Annotation("Matrix", "in")
    Param = Annotation("Param", "param")
    Mutable = Annotation("Mutable", "out")


def dot(a: Any, b: Any) -> Any:
    """`a @ b`. In a kernel, float32 operands are rounded as the setting `dot_precision` says."""
    return a @ b
