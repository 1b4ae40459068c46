"""Translated expressions, and their types."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from hawk._translate.names import identifier

_KINDS = ("bool", "int", "real")
_ROLES = {
    "": "{item}",
    "view": "hawk::ArrayView<const {item}, {rank}>",
    "strided_view": "hawk::ArrayView<const {item}, {rank}, true>",
    "out_view": "hawk::ArrayView<{item}, {rank}>",
    "sum_view": "hawk::Sum<hawk::ArrayView<{item}, {rank}>>",
    "sum": "hawk::Sum<{item}>",
    "min": "hawk::Min<{item}>",
    "max": "hawk::Max<{item}>",
}


class Unsupported(Exception):
    """Whoever catches it knows the place."""


class WrongKind(Unsupported):
    """It may be no error with arrays of other dtypes or ranks."""


class Near(NamedTuple):
    """An int that is a small constant away from an index or a length. It cannot overflow."""

    axis: int | None = None
    """If it is set, this is the sample's index along that axis, or `array`'s length."""
    offset: int = 0
    array: str = ""


class Type(NamedTuple):
    kind: str
    shape: tuple[int, ...] = ()
    is_sequence: bool = False
    """A tuple or list, for which + and * would not be arithmetic."""
    parts: tuple[Any, ...] = ()
    """The Types of the results of a helper that has several. No variable is of such a type."""
    storage: str = ""
    """The C++ type of an array's numbers, if the kernel works with another."""
    role: str = ""
    """It is set for a whole array, and for a Sum, Min or Max."""
    rank: int = 0
    """Of a whole array."""
    near: Near | None = None

    @property
    def cpp(self) -> str:
        if self.parts:
            return f"py::Tuple<{', '.join(each.cpp for each in self.parts)}>"
        item = self.storage or {"bool": "bool", "int": "Int", "real": "Real"}[self.kind]
        if self.shape:
            lengths = ", ".join(map(str, self.shape))
            item = f"hawk::{'Vector' if len(self.shape) == 1 else 'Matrix'}<{item}, {lengths}>"
        return _ROLES[self.role].format(item=item, rank=self.rank)

    def __str__(self) -> str:
        if self.parts:
            return " with ".join(map(str, self.parts))
        if self.rank:
            return f"an Array of {self.rank} dimension{'s' * (self.rank > 1)}"
        if self.shape:
            return f"a {'Vector' if len(self.shape) == 1 else 'Matrix'}{list(self.shape)}"
        return {"bool": "a bool", "int": "an int", "real": "a float"}[self.kind]


BOOL, INT, REAL = map(Type, _KINDS)
LENGTH = Type("int", near=Near())


class Value(NamedTuple):
    code: str
    """It can be an operand as it is."""
    type: Type
    constant: Any = None
    """The number, if it is known already."""
    as_real: str | None = None
    """For an int, a way to the same float that cannot overflow."""
    sharing: frozenset[str] = frozenset()
    """The variables whose memory it would share in Python."""
    truncated: str | None = None
    """For `int(x)`, the float."""
    stencil: tuple[str, int] | None = None
    """For a parameter that may be a Stencil, or a row of it: its name and the next axis."""


def common_type(*types: Type) -> Type | None:
    """The type that holds them all."""
    if len(set(types)) == 1:
        return types[0]
    if len({(each.shape, len(each.parts)) for each in types}) != 1 or any(
        each.role for each in types
    ):
        return None
    if types[0].parts:
        parts = [common_type(*column) for column in zip(*(t.parts for t in types), strict=True)]
        return None if None in parts else Type("tuple", parts=tuple(parts))
    kind = max((each.kind for each in types), key=_KINDS.index)
    return Type(kind, types[0].shape, any(each.is_sequence for each in types))


def constant(number: bool | int | float) -> Value:
    if isinstance(number, bool):
        return Value("true" if number else "false", BOOL, number, f"Real({number:d})")
    if isinstance(number, float):
        return Value(_real_literal(number), REAL, number)
    real = _real_literal(
        float(number) if abs(number) < 2**1023 else math.inf if number > 0 else -math.inf
    )
    return Value(
        f"Int({number})"
        if abs(number) < 2**63
        else "Int(1ULL << 63)"
        if number == -(2**63)
        else "py::checked(true, 0)",
        INT,
        number,
        real,
    )


def _real_literal(number: float) -> str:
    if math.isnan(number):
        return "Real(py::not_a_number())"
    return f"Real({number!r})".replace("inf", "py::infinity()")


def loaded(value: Value) -> Value:
    """A number or vector as the kernel works with it, from how its array holds it."""
    type = value.type
    if type.role in ("sum", "min", "max"):
        use = (
            "added to, with += or -=" if type.role == "sum" else f"set as in m = {type.role}(m, y)"
        )
        raise Unsupported(f"a {type.role.title()} cannot be read, and can only be {use}")
    if type.rank or not type.storage:
        return value
    code = call(f"py::convert<{Type(type.kind).cpp}>", value.code)
    return Value(code, type._replace(storage=""), sharing=value.sharing)


def converted(value: Value, wanted: Type) -> str:
    """The shapes must be the same, and the kind no narrower."""
    if value.type.cpp == wanted.cpp:
        return value.code
    value = loaded(value)
    if value.type.kind == wanted.kind:
        return value.code
    if wanted.shape:
        function = "each_as" if len(wanted.shape) == 1 else "convert"
        return f"py::{function}<{Type(wanted.kind).cpp}>({value.code})"
    if wanted.kind == "real" and value.as_real:
        return value.as_real
    return f"{wanted.cpp}({bare(value.code)})"


def stored(value: Value, place: Type, name: str) -> str:
    """The value as the variable `name` holds it, whose part `place` is."""
    if place.shape != value.type.shape or value.type.rank:
        raise Unsupported(f"this is {place}, and cannot be given {value.type}")
    if _KINDS.index(value.type.kind) > _KINDS.index(place.kind):
        given = Type(value.type.kind)
        raise Unsupported(
            f"{name!r} holds {place.kind}s, and cannot be given {given}; change its dtype, or "
            f"convert the value with {place.kind}()"
        )
    code = bare(converted(value, Type(place.kind, place.shape)))
    return call(f"py::convert<{place.storage}>", code, subject(name)) if place.storage else code


def subject(name: str, part: str = "") -> str:
    """A literal that names a variable in a failure's message."""
    return f"\"{part}'{identifier(name)}'\"" if name else "nullptr"


def call(function: str, *arguments: str) -> str:
    return f"{function}({', '.join(map(bare, arguments))})"


def bare(code: str) -> str:
    """Without the parentheses around all of it."""
    depth = 0
    for place, character in enumerate(code):
        depth += (character == "(") - (character == ")")
        if depth == 0 or (depth == 1 and character == ","):
            return code[1:-1] if 0 < place == len(code) - 1 else code
    return code
