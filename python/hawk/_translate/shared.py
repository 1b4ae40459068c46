"""Assignments to what all samples share: whole arrays, and a Sum, Min or Max."""

from __future__ import annotations

import ast
import builtins

from hawk._translate.expressions import Expressions
from hawk._translate.indexing import root_of
from hawk._translate.values import Type, Unsupported, Value, call, constant, stored, subject
from hawk._translate.vectors import as_vector

_NARROW = (
    "bool",
    "hawk::Half",
    "hawk::BFloat16",
    "signed char",
    "unsigned char",
    "short",
    "unsigned short",
)


def check_wide(type: Type, name: str) -> None:
    """A GPU adds only such numbers atomically."""
    if (type.storage or type.kind) in _NARROW:
        raise Unsupported(f"many samples share {name!r}, so it must hold numbers of 32 or 64 bits")


def is_only_added_to(name: str, tree: ast.FunctionDef) -> bool:
    """Whether a whole array's items are neither read nor assigned."""
    harmless: list[ast.expr] = []
    is_added_to = False
    for node in ast.walk(tree):
        if (
            isinstance(node, ast.AugAssign)
            and _is_addition(node)
            and isinstance(node.target, ast.Subscript)
        ):
            whole: ast.expr = node.target
            while isinstance(whole, ast.Subscript) and not any(
                isinstance(each, ast.Slice) for each in ast.walk(whole.slice)
            ):
                whole = whole.value
            harmless.append(whole)
            is_added_to |= root_of(whole) == name
        elif isinstance(node, ast.Attribute) and node.attr in ("shape", "size", "ndim"):
            harmless.append(node.value)
        elif isinstance(node, ast.Call) and ast.unparse(node.func) == "len":
            harmless += node.args
    uses = (node for node in ast.walk(tree) if isinstance(node, ast.Name) and node.id == name)
    return is_added_to and all(node in harmless for node in uses)


def _is_addition(node: ast.AugAssign) -> bool:
    return isinstance(node.op, (ast.Add, ast.Sub))


class SharedOutputs:
    def __init__(self, expressions: Expressions) -> None:
        self._expressions = expressions

    def role_of(self, target: ast.expr) -> str:
        type = self._expressions.known.get(root_of(target))
        return type.role if type else ""

    def add(self, node: ast.AugAssign) -> list[str] | None:
        """Returns None if the statement adds to nothing that samples share."""
        role = self.role_of(node.target)
        if role not in ("sum", "sum_view", "out_view") or not _is_addition(node):
            return None
        name = root_of(node.target)
        lines: list[str] = []
        place, value = self._expressions.place(node.target), self._expressions.value(node.value)
        check_wide(place.type, name)
        for item, addend in self._pairs(place, as_vector(value, place.type.shape), name, lines):
            code = stored(addend, item.type, name)
            code = call("py::negated", code) if isinstance(node.op, ast.Sub) else code
            lines.append(
                f"hawk::atomic_add({item.code}, {code});"
                if role == "out_view"
                else f"{item.code}.include({code});"
            )
        return lines

    def keep_extreme(self, target: ast.expr, source: ast.expr) -> list[str]:
        """`least = min(least, y)`."""
        role, name, outside = self.role_of(target), root_of(target), self._expressions.outside
        is_right = (
            isinstance(source, ast.Call)
            and not source.keywords
            and outside.holds(source.func)
            and outside.look_up(source.func) is getattr(builtins, role)
        )
        given = source.args if is_right and isinstance(source, ast.Call) else []
        others = [each for each in given if ast.unparse(each) != ast.unparse(target)]
        if not 0 < len(others) < len(given):
            written = ast.unparse(target)
            raise Unsupported(
                f"a {role.title()} can only be set as in {written} = {role}({written}, y)"
            )
        place = self._expressions.place(target)
        check_wide(place.type, name)
        values = (as_vector(self._expressions.value(each), place.type.shape) for each in others)
        return [f"{place.code}.include({stored(each, place.type, name)});" for each in values]

    def store(self, target: ast.expr, value: Value) -> list[str]:
        role, name = self.role_of(target), root_of(target)
        if role in ("view", "strided_view"):
            raise Unsupported(f"{name!r} is not Mutable; mark the array as Mutable[Array]")
        if role != "out_view":
            self._expressions.value(target)  # It says how such a result is set.
        lines: list[str] = []
        for item, each in self._pairs(self._expressions.place(target), value, name, lines):
            lines.append(f"{item.code} = {stored(each, item.type, name)};")
        return lines

    def _pairs(
        self, place: Value, value: Value, name: str, lines: list[str]
    ) -> list[tuple[Value, Value]]:
        """The places and their values. A row of a whole array takes a vector item by item."""
        if self._expressions.is_in_helper:
            raise Unsupported(
                f"a helper cannot change {name!r}; return the value, and store it in the kernel"
            )
        if not place.type.rank:
            return [(place, value)]
        if place.type.rank != 1 or len(value.type.shape) != 1:
            raise Unsupported(
                "only a row of an Array can be set at once, and only from a vector of fixed "
                f"length; work on the items of {name!r}"
            )
        scope, indexing, length = (
            self._expressions.scope,
            self._expressions.indexing,
            value.type.shape[0],
        )
        vector = scope.saved(value, lines)
        row = scope.saved(
            Value(call("py::with_length", place.code, str(length), subject(name)), place.type),
            lines,
        )
        return [
            (indexing.item(row, constant(i)), indexing.item(vector, constant(i)))
            for i in range(length)
        ]
