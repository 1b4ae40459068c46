"""Arithmetic with Python's meaning. hawk/kernel/python.hpp has the other half."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable
from typing import Any

from hawk._translate.values import (
    BOOL,
    INT,
    REAL,
    Type,
    Unsupported,
    Value,
    WrongKind,
    bare,
    call,
    constant,
    converted,
)

# In Python, for floats and for ints. A word is a function.
_BINARY: dict[type[ast.operator], tuple[Callable[[Any, Any], Any], str, str]] = {
    ast.Add: (operator.add, "+", "add"),
    ast.Sub: (operator.sub, "-", "subtract"),
    ast.Mult: (operator.mul, "*", "multiply"),
    ast.Div: (operator.truediv, "/", ""),
    ast.FloorDiv: (operator.floordiv, "floor_divide", "floor_divide"),
    ast.Mod: (operator.mod, "modulo", "modulo"),
    ast.Pow: (operator.pow, "power", "power"),
}
_BITWISE: dict[type[ast.operator], tuple[Callable[[Any, Any], Any], str]] = {
    ast.BitAnd: (operator.and_, "&"),
    ast.BitOr: (operator.or_, "|"),
    ast.BitXor: (operator.xor, "^"),
    ast.LShift: (operator.lshift, "shift_left"),
    ast.RShift: (operator.rshift, "shift_right"),
}
_COMPARISONS = {
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
}
_LARGEST_FOLDED = 2**1024
_MOST_REACH = 64


def folded(function: Callable[..., Any], *operands: Value) -> Value | None:
    """The result, if the operands are constants. What would raise is left to the kernel."""
    numbers = [each.constant for each in operands]
    if None in numbers or (
        function in (pow, operator.pow, operator.lshift) and abs(numbers[-1]) > 1024
    ):
        return None
    try:
        result = function(*numbers)
    except (ArithmeticError, ValueError, TypeError):
        return None
    is_number = isinstance(result, float) or (
        isinstance(result, int) and abs(result) < _LARGEST_FOLDED
    )
    return constant(result) if is_number else None


def number(value: Value) -> Value:
    if value.type.shape or value.type.rank:
        raise Unsupported(f"this needs one number, not {value.type}")
    return value


def real(value: Value) -> str:
    if value.type.rank:
        raise Unsupported(f"{value.type} has no arithmetic; work on its items")
    return converted(value, Type("real", value.type.shape))


def integer(value: Value) -> str:
    if value.type.kind == "real":
        raise WrongKind(f"this needs an int, not {value.type}; int() makes one of a float")
    return converted(number(value), INT)


def truth(value: Value) -> str:
    return value.code if number(value).type == BOOL else f"({value.code} != 0)"


def _apply(sign: str, a: str, b: str) -> str:
    return call(f"py::{sign}", a, b) if sign[0].isalpha() else f"({a} {sign} {b})"


def _bitwise(op: ast.operator, a: Value, b: Value) -> Value:
    function, sign = _BITWISE[type(op)]
    code = _apply(sign, integer(a), integer(b))
    if a.type == b.type == BOOL and not sign[0].isalpha():
        return folded(function, a, b) or Value(call("bool", code), BOOL)
    return folded(function, a, b) or Value(code, INT)


def _moved_index(op: ast.operator, a: Value, b: Value) -> Value | None:
    """An index or a length plus a small constant. It cannot overflow, and may need no check."""
    if isinstance(op, ast.Add) and b.type.near:
        a, b = b, a
    if not isinstance(op, (ast.Add, ast.Sub)) or not a.type.near or type(b.constant) is not int:
        return None
    step = b.constant if isinstance(op, ast.Add) else -b.constant
    offset = a.type.near.offset + step
    if abs(offset) > _MOST_REACH:
        return None
    return Value(f"({a.code} + {step})", Type("int", near=a.type.near._replace(offset=offset)))


def binary(op: ast.operator, a: Value, b: Value) -> Value:
    if isinstance(op, ast.MatMult):
        return dot(a, b)
    if type(op) in _BITWISE:
        return _bitwise(op, a, b)
    function, for_reals, for_ints = _BINARY[type(op)]
    if known := folded(function, a, b):
        return known
    if moved := _moved_index(op, a, b):
        return moved
    arrays = [each.type for each in (a, b) if each.type.shape]
    if arrays and all(each.is_sequence for each in arrays):
        raise Unsupported("a tuple or list has no arithmetic; work on its items")
    if len({each.shape for each in arrays}) > 1:
        raise Unsupported(f"{a.type} and {b.type} do not have the same shape")
    in_reals = _apply(for_reals, real(a), real(b))
    is_negative_power = isinstance(op, ast.Pow) and (b.constant or 0) < 0
    if arrays or REAL in (a.type, b.type) or is_negative_power:
        return Value(in_reals, Type("real", arrays[0].shape if arrays else ()))
    if isinstance(op, ast.Div):
        return Value(f"Real(double({bare(a.code)}) / double({bare(b.code)}))", REAL)
    in_ints = _apply(for_ints, integer(a), integer(b))
    in_doubles = f"Real(py::power(double({bare(a.code)}), double({bare(b.code)})))"
    return Value(in_ints, INT, as_real=in_doubles if isinstance(op, ast.Pow) else None)


def unary(op: ast.unaryop, a: Value) -> Value:
    if isinstance(op, ast.Not):
        return Value(f"(!{truth(a)})", BOOL)
    if a.type.is_sequence or a.type.rank:
        raise Unsupported(f"{a.type} does not have this operator; work on its items")
    if isinstance(op, ast.Invert):
        # NumPy's meaning for a bool is the one that people want, and Python's is deprecated.
        return unary(ast.Not(), a) if a.type == BOOL else binary(ast.BitXor(), a, constant(-1))
    is_minus = isinstance(op, ast.USub)
    if known := folded(operator.neg if is_minus else operator.pos, a):
        return known
    if a.type.kind == "real":
        return Value(f"(-{a.code})" if is_minus else a.code, a.type)
    return binary(ast.Sub() if is_minus else ast.Add(), constant(0), a)


def comparison(op: ast.cmpop, a: Value, b: Value) -> str:
    if type(op) not in _COMPARISONS:
        raise Unsupported("a kernel compares only with ==, !=, <, <=, > and >=")
    convert = real if REAL in (number(a).type, number(b).type) else integer
    return f"({convert(a)} {_COMPARISONS[type(op)]} {convert(b)})"


def dot(a: Value, b: Value) -> Value:
    if not a.type.shape or a.type.shape[-1:] != b.type.shape[:1]:
        raise Unsupported(f"there is no product of {a.type} and {b.type}")
    return Value(
        call("hawk::dot", real(a), real(b)), Type("real", a.type.shape[:-1] + b.type.shape[1:])
    )
