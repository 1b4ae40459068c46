"""What a kernel asks about its own sample: the index, and random numbers."""

from __future__ import annotations

import ast

from hawk import _language
from hawk._translate import operators
from hawk._translate.operators import integer
from hawk._translate.values import (
    LENGTH,
    REAL,
    Near,
    Type,
    Unsupported,
    Value,
    WrongKind,
    call,
    constant,
)

FUNCTIONS = (_language.index, _language.uniform, _language.normal)
_MOST_AXES = 8
# A wider border would leave too little of the interior.
_WIDEST_BORDER = 8
_MIRRORED: dict[type, type] = {ast.Lt: ast.Gt, ast.Gt: ast.Lt, ast.LtE: ast.GtE, ast.GtE: ast.LtE}


def _is_index(value: Value) -> bool:
    near = value.type.near
    return near is not None and near.axis is not None and not near.array


class Sample:
    def __init__(self, rank: int | None) -> None:
        """`rank` is that of the call's samples, or None if there is no call."""
        self._rank = rank
        self.uses = 0
        self.axes = 0
        """The rank of the kernel's Sample in C++."""
        self.stencils: set[str] = set()
        self.reach = 0
        """How far an interior sample is from the edges of every Stencil."""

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
        self.stencils.add(array)
        self.reach = max(self.reach, abs(offset))

    def comparison(self, op: ast.cmpop, a: Value, b: Value) -> str:
        """A test for the border has one answer in the interior, whose loop then needs no branch."""
        code, kind = operators.comparison(op, a, b), type(op)
        if not _is_index(a):
            a, b, kind = b, a, _MIRRORED.get(kind, kind)
        if self._rank is None or not _is_index(a) or not a.type.near:
            return code
        own, other = a.type.near, b.type.near
        if type(b.constant) is int:
            reach = b.constant - own.offset + (kind not in (ast.Lt, ast.GtE))
            is_true = kind in (ast.Gt, ast.GtE, ast.NotEq)
        elif other and other.array and other.axis == own.axis:
            reach = own.offset - other.offset - (kind in (ast.LtE, ast.Gt))
            is_true = kind in (ast.Lt, ast.LtE, ast.NotEq)
        else:
            return code
        if reach > _WIDEST_BORDER:
            return code
        self.uses += 1
        self.reach = max(self.reach, reach)
        if other and other.array:
            self.read_near(other.array, 0)
        return f"(sample.is_interior || {code})" if is_true else f"(!sample.is_interior && {code})"

    def _index(self, values: list[Value]) -> Value:
        if not values:
            return Value("sample.index()", Type("int", near=Near(0)) if self._rank == 1 else LENGTH)
        axis = values[0].constant
        if len(values) > 1 or type(axis) is not int:
            raise Unsupported("index takes at most one argument, an axis that is a constant")
        rank = self._rank if self._rank is not None else min(max(axis + 1, 0), _MOST_AXES)
        if not -rank <= axis < rank:
            known = "" if self._rank is None else f" of {rank} dimension{'s' * (rank != 1)}"
            raise WrongKind(f"there is no axis {axis} in samples{known}")
        self.axes = max(self.axes, rank)
        return Value(f"sample.index({axis % rank})", Type("int", near=Near(axis % rank)))
