"""The functions of Python's own that a kernel can call."""

from __future__ import annotations

import ast
import builtins
import functools
import math
from collections.abc import Callable
from typing import Any

from hawk import _language
from hawk._translate import operators
from hawk._translate.indexing import length_of
from hawk._translate.operators import binary, integer, number, real, truth
from hawk._translate.scope import Scope
from hawk._translate.values import BOOL, INT, REAL, Type, Unsupported, Value, call, constant
from hawk._translate.vectors import for_each_number

Rule = Callable[..., Value]


def _plain(name: str, count: int = 1, result: Any = REAL) -> tuple[Rule, range]:
    def rule(*values: Value) -> Value:
        shapes = {each.type.shape for each in values if each.type.shape}
        if len(shapes) > 1:
            raise Unsupported(f"{values[0].type} and {values[1].type} do not have the same shape")
        shape = shapes.pop() if shapes else ()
        return Value(call(f"hawk::{name}", *map(real, values)), Type(result.kind, shape))

    return rule, range(count, count + 1)


def _to_int(name: str) -> Rule:
    def rule(value: Value) -> Value:
        if number(value).type != REAL:
            return value._replace(code=integer(value), type=INT)
        whole = call(f"hawk::{name}", value.code)
        # An int has no -0.
        return Value(
            call("py::to_int", whole),
            INT,
            as_real=f"({whole} + Real(0))",
            truncated=value.code if name == "trunc" else None,
        )

    return rule


def reduced(name: str, whole: Value) -> Value:
    """The `sum`, `min` or `max` of a vector, or of a whole array of one dimension."""
    if whole.type.rank + len(whole.type.shape) != 1:
        raise Unsupported(f"{name} needs a vector or a row, not {whole.type}")
    result = REAL if whole.type.kind == "real" else INT
    return Value(call(f"py::reduce<py::Reduction::{name}, {result.cpp}>", whole.code), result)


def _extreme(name: str) -> Rule:
    def of_two(a: Value, b: Value) -> Value:
        if REAL in (number(a).type, number(b).type):
            return Value(call(f"hawk::{name}", real(a), real(b)), REAL)
        return Value(call(f"hawk::{name}", integer(a), integer(b)), INT)

    return (
        lambda *values: functools.reduce(of_two, values) if values[1:] else reduced(name, *values)
    )


def _absolute(value: Value) -> Value:
    if number(value).type == REAL:
        return Value(call("hawk::fabs", value.code), REAL)
    return Value(call("py::absolute", integer(value)), INT)


def _logarithm(value: Value, base: Value | None = None) -> Value:
    natural = _plain("log")[0]
    if base is None:
        return natural(value)
    return binary(ast.Div(), natural(value), operators.folded(math.log, base) or natural(base))


def _scaled(factor: float) -> Rule:
    return lambda value: binary(ast.Mult(), value, constant(factor))


_ONE, _TWO, _SEVERAL = range(1, 2), range(2, 3), range(2, 256)
_ANY = range(1, 256)
_UNARY = (
    "acos acosh asin asinh atan atanh cbrt cos cosh erf erfc exp exp2 expm1 fabs lgamma log10 "
    "log1p log2 sin sinh sqrt tan tanh"
)
_MATH: dict[str, tuple[Rule, range]] = {
    **{name: _plain(name) for name in _UNARY.split()},
    **{name: _plain(name, 2) for name in ("atan2", "copysign", "fmod", "pow", "remainder")},
    **{f"is{what}": _plain(f"is_{what}", 1, BOOL) for what in ("nan", "inf", "finite")},
    **{name: (_to_int(name), _ONE) for name in ("floor", "ceil", "trunc")},
    "gamma": _plain("tgamma"),
    "fma": _plain("fma", 3),
    "hypot": (lambda *values: functools.reduce(_plain("hypot")[0], values), _SEVERAL),
    "log": (_logarithm, range(1, 3)),
    "degrees": (_scaled(180 / math.pi), _ONE),
    "radians": (_scaled(math.pi / 180), _ONE),
}
_BUILT_IN: dict[str, tuple[Rule, range]] = {
    "abs": (_absolute, _ONE),
    "bool": (lambda value: Value(truth(value), BOOL), _ONE),
    "float": (lambda value: Value(real(number(value)), REAL), _ONE),
    "int": (_to_int("trunc"), _ONE),
    "len": (length_of, _ONE),
    "max": (_extreme("max"), _ANY),
    "min": (_extreme("min"), _ANY),
    "pow": (lambda a, b: binary(ast.Pow(), a, b), _TWO),
    "round": (_to_int("rint"), _ONE),
    "sum": (functools.partial(reduced, "sum"), _ONE),
}
# The header has these only for numbers, so a vector's are written out item by item.
_FOR_NUMBERS = ("abs", "ceil", "floor", "fma", "isfinite", "isinf", "isnan", "round", "trunc")
# By identity, since what a name stands for need not be hashable.
_RULES: dict[int, tuple[Rule, range]] = {
    id(_language.dot): (operators.dot, _TWO),
    **{id(getattr(math, name)): each for name, each in _MATH.items() if hasattr(math, name)},
    **{id(getattr(builtins, name)): each for name, each in _BUILT_IN.items()},
}


def has(function: object) -> bool:
    return id(function) in _RULES


def translate_call(function: Any, values: list[Value], scope: Scope) -> Value:
    rule, counts = _RULES[id(function)]
    if len(values) not in counts:
        wanted = f"{counts[0]} or more" if len(counts) > 2 else " or ".join(map(str, counts))
        raise Unsupported(
            f"in a kernel, {function.__name__} takes {wanted} argument{'s' * (counts[-1] > 1)}"
        )
    if known := operators.folded(function, *values):
        return known
    return (
        for_each_number(scope, rule, *values)
        if function.__name__ in _FOR_NUMBERS
        else rule(*values)
    )


def advice(function: object) -> str:
    name = getattr(function, "__name__", "").replace("arc", "a", 1)
    if name in _MATH and hasattr(math, name):
        return f"; use math.{name}"
    return f"; it can call its own helpers, most of math, hawk.dot, {', '.join(_BUILT_IN)}"
