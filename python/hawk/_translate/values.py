"""Translated expressions, and their types."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

_KINDS = ("bool", "int", "real")


class Type(NamedTuple):
    kind: str
    shape: tuple[int, ...] = ()
    is_sequence: bool = False
    """A tuple or list, for which + and * would not be arithmetic."""
    parts: tuple[Any, ...] = ()
    """The Types of the results of a helper that has several. No variable is of such a type."""

    @property
    def cpp(self) -> str:
        if self.parts:
            return f"py::Tuple<{', '.join(each.cpp for each in self.parts)}>"
        number = {"bool": "bool", "int": "Int", "real": "Real"}[self.kind]
        if not self.shape:
            return number
        lengths = ", ".join(map(str, self.shape))
        return f"hawk::{'Vector' if len(self.shape) == 1 else 'Matrix'}<{number}, {lengths}>"

    def __str__(self) -> str:
        if self.parts:
            return " with ".join(map(str, self.parts))
        if self.shape:
            return f"a {'Vector' if len(self.shape) == 1 else 'Matrix'}{list(self.shape)}"
        return {"bool": "a bool", "int": "an int", "real": "a float"}[self.kind]


BOOL, INT, REAL = map(Type, _KINDS)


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


def common_type(*types: Type) -> Type | None:
    """The type that holds them all."""
    if len({(each.shape, len(each.parts)) for each in types}) != 1:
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


def converted(value: Value, wanted: Type) -> str:
    """The shapes must be the same, and the kind no narrower."""
    if value.type.kind == wanted.kind:
        return value.code
    if wanted.shape:
        return f"py::each_as<{Type(wanted.kind).cpp}>({value.code})"
    if wanted.kind == "real" and value.as_real:
        return value.as_real
    return f"{wanted.cpp}({bare(value.code)})"


def bare(code: str) -> str:
    """Without the parentheses around all of it."""
    depth = 0
    for place, character in enumerate(code):
        depth += (character == "(") - (character == ")")
        if depth == 0 or (depth == 1 and character == ","):
            return code[1:-1] if 0 < place == len(code) - 1 else code
    return code
