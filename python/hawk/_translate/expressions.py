"""Expressions."""

from __future__ import annotations

import ast
import functools
import numbers
import re
from collections.abc import Callable
from types import FunctionType
from typing import Any, NoReturn

from hawk._language import _MOST_ITEMS
from hawk._translate import library, operators, sample
from hawk._translate.indexing import Indexing, attribute
from hawk._translate.names import Outside
from hawk._translate.operators import truth
from hawk._translate.scope import Known, Scope
from hawk._translate.source import Definition
from hawk._translate.values import (
    BOOL,
    Unsupported,
    Value,
    bare,
    common_type,
    constant,
    converted,
    loaded,
)
from hawk._translate.vectors import as_vector, for_each_number, sequence

_SPECIAL_FLOATS = re.compile(r"float\('([+-]?(inf|infinity|nan))'\)", re.IGNORECASE)
_CONSTRUCTS = {
    "ListComp": "a comprehension",
    "SetComp": "a comprehension",
    "DictComp": "a comprehension",
    "GeneratorExp": "a generator",
    "JoinedStr": "a string",
    "NamedExpr": "the := operator",
    "Attribute": "an attribute of a value",
    "Slice": "a slice here",
    "Starred": "unpacking with *",
    "FunctionDef": "an inner function",
    "ImportFrom": "import",
    "Delete": "del",
    "ClassDef": "class",
}


class Expressions:
    def __init__(
        self,
        definition: Definition,
        outside: Outside,
        own_sample: sample.Sample,
        call_helper: Callable[[FunctionType, dict[str, Value]], Value],
    ) -> None:
        self.refuse: Callable[[ast.AST, str], NoReturn] = definition.refuse
        self.outside, self._call_helper = outside, call_helper
        self.is_in_helper = False
        self.scope = Scope()
        self.known: Known = {}
        self.stencils: set[str] = set()
        """The parameters that can be a Stencil."""
        self._sample = own_sample
        self.indexing = Indexing(self.scope, own_sample, self.value)

    def refuse_construct(self, node: ast.AST) -> NoReturn:
        name = type(node).__name__
        self.refuse(node, f"a kernel cannot have {_CONSTRUCTS.get(name, repr(name.lower()))}")

    def value(self, node: ast.expr, use: Callable[[Value], Any] = lambda value: value) -> Any:
        """Its Value, or what `use` makes of that."""
        try:
            return use(loaded(self._as_one(self.place(node))))
        except Unsupported as error:
            self.refuse(node, str(error))

    def parts(self, node: ast.expr) -> tuple[list[str], list[Value]] | None:
        """Of a tuple, or of a helper's several results: the lines to run first, and the items,
        which keep their own types."""
        if isinstance(node, ast.Tuple):
            return [], [self.value(each) for each in node.elts]
        whole = self.place(node)
        if not whole.type.parts:
            return None
        saving, parts = self._split(whole)
        return [f"{saving};"], parts

    def place(self, node: ast.expr) -> Value:
        """Like `value`, but an array's numbers stay in the type in which it holds them."""
        name = f"_{type(node).__name__.lower()}"
        method: Callable[[Any], Value] = getattr(self, name, self.refuse_construct)
        try:
            return (
                _value_of(self.outside.look_up(node)) if self.outside.holds(node) else method(node)
            )
        except Unsupported as error:
            self.refuse(node, str(error))

    def _split(self, whole: Value) -> tuple[str, list[Value]]:
        name = self.scope.temporary(whole.type)
        return f"{name} = {whole.code}", [
            Value(f"{name}{'.rest' * place}.first", type, sharing=whole.sharing)
            for place, type in enumerate(whole.type.parts)
        ]

    def _as_one(self, whole: Value) -> Value:
        if not whole.type.parts:
            return whole
        saving, parts = self._split(whole)
        vector = sequence(parts, is_list=False)
        return vector._replace(code=f"({saving}, {vector.code})")

    def condition(self, node: ast.expr) -> str:
        if isinstance(node, ast.BoolOp):
            sign = " && " if isinstance(node.op, ast.And) else " || "
            return f"({sign.join(map(self.condition, node.values))})"
        return str(self.value(node, truth))

    def binary(self, op: ast.operator, a: Value, b: Value) -> Value:
        is_product = isinstance(op, ast.MatMult)
        a, b = (
            as_vector(a, b.type.shape[:1] if is_product else b.type.shape),
            as_vector(b, a.type.shape[-1:] if is_product else a.type.shape),
        )
        if not is_product and _are_int_vectors(a, b):
            return for_each_number(self.scope, functools.partial(operators.binary, op), a, b)
        return operators.binary(op, a, b)

    def _constant(self, node: ast.Constant) -> Value:
        return _value_of(node.value)

    def _name(self, node: ast.Name) -> Value:
        if node.id not in self.known:
            raise Unsupported(f"{node.id!r} may have no value here, or values of different shapes")
        value = self.scope.variable(node.id, self.known[node.id])
        return value._replace(stencil=(value.code, 0)) if node.id in self.stencils else value

    def _attribute(self, node: ast.Attribute) -> Value:
        return attribute(self.value(node.value), node.attr)

    def _sum(self, node: ast.BinOp) -> Value:
        """Without recursion or nested brackets, as generated code has sums of many terms."""
        steps, first = [node], node.left
        while isinstance(first, ast.BinOp) and isinstance(first.op, (ast.Add, ast.Sub)):
            steps.append(first)
            first = first.left
        total: Value = self.value(first)
        for step in reversed(steps):
            if step is not steps[-1] and total.type.kind == "real":
                total = total._replace(code=bare(total.code))
            total = self.binary(step.op, total, self.value(step.right))
        return total

    def _binop(self, node: ast.BinOp) -> Value:
        if isinstance(node.op, (ast.Add, ast.Sub)):
            return self._sum(node)
        a, b = self.value(node.left), self.value(node.right)
        if (
            isinstance(node.op, ast.Mult)
            and isinstance(node.left, ast.List)
            and type(b.constant) is int
        ):
            items = [self.value(each, operators.number) for each in node.left.elts]
            return sequence(items * min(b.constant, _MOST_ITEMS + 1), is_list=True)
        return self.binary(node.op, a, b)

    def _unaryop(self, node: ast.UnaryOp) -> Value:
        operand = self.value(node.operand)
        if _are_int_vectors(operand) and not isinstance(node.op, ast.Not):
            return for_each_number(self.scope, functools.partial(operators.unary, node.op), operand)
        return operators.unary(node.op, operand)

    def _boolop(self, node: ast.BoolOp) -> Value:
        values = [self.value(each, operators.number) for each in node.values]
        result: Value = values.pop()
        for value in reversed(values):
            first, again = self.scope.kept(value)
            choices = (result, again) if isinstance(node.op, ast.And) else (again, result)
            result = _choice(truth(first), *choices)
        return result

    def _compare(self, node: ast.Compare) -> Value:
        left, parts = self.value(node.left), []
        for op, right in zip(node.ops, node.comparators, strict=True):
            value = self.value(right)
            first, again = (
                (value, value) if right is node.comparators[-1] else self.scope.kept(value)
            )
            # A test for the border may be skipped, so the next link's operand is kept before it.
            code = self._sample.comparison(op, left, again)
            parts.append(code if first is again else f"({first.code}, {code})")
            left = again
        return Value(parts[0] if len(parts) == 1 else f"({' && '.join(parts)})", BOOL)

    def _ifexp(self, node: ast.IfExp) -> Value:
        return _choice(self.condition(node.test), self.value(node.body), self.value(node.orelse))

    def _tuple(self, node: ast.Tuple) -> Value:
        return sequence([self.value(each) for each in node.elts], is_list=False)

    def _list(self, node: ast.List) -> Value:
        return sequence([self.value(each) for each in node.elts], is_list=True)

    def _subscript(self, node: ast.Subscript) -> Value:
        value = self.place(node.value)
        if value.type.parts and not isinstance(node.slice, ast.Tuple):
            place, count = self.value(node.slice).constant, len(value.type.parts)
            if isinstance(place, int) and -count <= place < count:
                code = f"{value.code}{'.rest' * (place % count)}.first"
                return Value(code, value.type.parts[place], sharing=value.sharing)
        return self.indexing.subscript(self._as_one(value), node)

    def _call_method(self, node: ast.Call) -> Value:
        name = node.func.attr if isinstance(node.func, ast.Attribute) else ""
        if (
            not isinstance(node.func, ast.Attribute)
            or name not in ("copy", "sum", "min", "max")
            or node.args
            or node.keywords
        ):
            raise Unsupported("a kernel can call only functions that are defined outside it")
        value: Value = self.value(node.func.value)
        if name != "copy":
            return library.reduced(name, value)
        if value.type.rank:
            raise Unsupported("a kernel cannot copy a whole array")
        is_shallow = value.type.is_sequence and len(value.type.shape) > 1
        return value if is_shallow else value._replace(sharing=frozenset())

    def _call(self, node: ast.Call) -> Value:
        if not self.outside.holds(node.func):
            return self._call_method(node)
        function = self.outside.look_up(node.func)
        if not library.has(function) and not _is_helper(function):
            raise Unsupported(
                f"a kernel cannot call {ast.unparse(node.func)}{library.advice(function)}"
            )
        if function is float and (text := _SPECIAL_FLOATS.fullmatch(ast.unparse(node))):
            return constant(float(text[1]))
        values = [self.value(each) for each in node.args]
        is_of_sample = any(function is each for each in sample.FUNCTIONS)
        if node.keywords and (is_of_sample or library.has(function)):
            raise Unsupported(f"in a kernel, {function.__name__} takes no keywords")
        if is_of_sample:
            return self._sample.translate_call(function, values)
        if library.has(function):
            return library.translate_call(function, values, self.scope)
        import inspect  # It is slow to import, and only helpers need it.

        named = {each.arg or "**": self.value(each.value) for each in node.keywords}
        try:
            bound = inspect.signature(function, follow_wrapped=False).bind(*values, **named)
        except TypeError as error:
            raise Unsupported(f"{function.__name__}: {error}") from None
        bound.apply_defaults()
        if function.__code__.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS):
            raise Unsupported(f"{function.__name__} takes * or ** arguments, which a helper cannot")
        return self._call_helper(
            function, {name: _value_of(each) for name, each in bound.arguments.items()}
        )


def _are_int_vectors(*operands: Value) -> bool:
    has_vector = any(each.type.shape and not each.type.is_sequence for each in operands)
    return has_vector and all(each.type.kind != "real" for each in operands)


def _is_helper(function: object) -> bool:
    is_numpys = str(getattr(function, "__module__", "")).startswith("numpy")
    return isinstance(function, FunctionType) and not is_numpys


def _value_of(thing: object) -> Value:
    if isinstance(thing, Value):
        return thing
    if isinstance(thing, bool):
        return constant(thing)
    if isinstance(thing, numbers.Real):
        return constant(int(thing) if isinstance(thing, numbers.Integral) else float(thing))
    if isinstance(thing, tuple):
        return sequence([_value_of(each) for each in thing], is_list=False)
    raise Unsupported(
        f"a kernel cannot use a {type(thing).__name__}; its constants are numbers and tuples of "
        "them, and arrays must be parameters"
    )


def _choice(condition: str, a: Value, b: Value) -> Value:
    type = common_type(a.type, b.type)
    if not type:
        raise Unsupported(f"this is either {a.type} or {b.type}")
    return Value(
        f"({condition} ? {converted(a, type)} : {converted(b, type)})",
        type,
        sharing=a.sharing | b.sharing,
    )
