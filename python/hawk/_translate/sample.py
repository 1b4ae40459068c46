"""What a kernel asks about its own sample: the index, and random numbers."""

from __future__ import annotations

from hawk import _language
from hawk._translate.operators import integer
from hawk._translate.values import REAL, Type, Unsupported, Value, WrongKind, call, constant

FUNCTIONS = (_language.index, _language.uniform, _language.normal)
_MOST_AXES = 8


class Sample:
    def __init__(self, rank: int | None) -> None:
        """`rank` is that of the call's samples, or None if there is no call."""
        self._rank = rank
        self.uses = 0
        self.axes = 0
        """The rank of the kernel's Sample in C++."""
        self.reaches: dict[str, int] = {}
        """How far from the sample each Stencil is read."""

    def translate_call(self, function: object, values: list[Value]) -> Value:
        self.uses += 1
        if function is _language.index:
            return self._index(values)
        name = "uniform" if function is _language.uniform else "normal"
        if not 1 <= len(values) <= 2:
            raise Unsupported(f"{name} takes a seed, and perhaps the number of the draw")
        seed, draw = map(integer, [*values, constant(0)][:2])
        return Value(call(f"hawk::{name}<Real>", seed, "sample.index()", draw), REAL)

    def need_axes(self) -> None:
        self.uses += 1
        self.axes = self._rank or self.axes

    def can_be_stencil(self, array: Type) -> bool:
        return array.role == "view" and array.rank == self._rank

    def read_near(self, array: str, offset: int) -> None:
        self.need_axes()
        self.reaches[array] = max(self.reaches.get(array, 0), abs(offset))

    def _index(self, values: list[Value]) -> Value:
        if not values:
            return Value("sample.index()", Type("int", near=(0, 0) if self._rank == 1 else None))
        axis = values[0].constant
        if len(values) > 1 or type(axis) is not int:
            raise Unsupported("index takes at most one argument, an axis that is a constant")
        rank = self._rank if self._rank is not None else min(max(axis + 1, 0), _MOST_AXES)
        if not -rank <= axis < rank:
            known = "" if self._rank is None else f" of {rank} dimension{'s' * (rank != 1)}"
            raise WrongKind(f"there is no axis {axis} in samples{known}")
        self.axes = max(self.axes, rank)
        return Value(f"sample.index({axis % rank})", Type("int", near=(axis % rank, 0)))
