"""Assignments. A vector is a value in C++ and a reference in Python, so whatever could tell the
two apart is refused."""

from __future__ import annotations

import ast

from hawk._translate import operators
from hawk._translate.expressions import Expressions
from hawk._translate.operators import Unsupported
from hawk._translate.values import Value, bare, constant, converted


def _root(target: ast.expr) -> str:
    while isinstance(target, ast.Subscript):
        target = target.value
    return target.id if isinstance(target, ast.Name) else ""


class Assignments:
    def __init__(
        self, tree: ast.FunctionDef, expressions: Expressions, outputs: set[str], inputs: set[str]
    ) -> None:
        self._expressions, self._outputs, self._inputs = expressions, outputs, inputs
        self.borrowed = set(inputs)
        """The variables that may be the caller's vectors."""
        self._changed_in_place = {
            _root(node.target if isinstance(node, ast.AugAssign) else node)
            for node in ast.walk(tree)
            if isinstance(node, ast.AugAssign)
            or (isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store))
        }

    def assign(self, targets: list[ast.expr], source: ast.expr) -> list[str]:
        first, *others = targets
        if isinstance(first, (ast.Tuple, ast.List)) and not others:
            lines, parts = self._expressions.parts(source) or ([], [])
            if len(parts) == len(first.elts):
                return lines + self._store_pairwise(first.elts, parts)
        lines = []
        value = self._expressions.value(source)
        if others:
            shared = value.sharing | {each.id for each in targets if isinstance(each, ast.Name)}
            value = self._saved(value, lines)._replace(sharing=shared)
        return lines + [line for target in targets for line in self.store(target, value)]

    def update(self, node: ast.AugAssign) -> list[str]:
        old: Value = self._expressions.value(node.target)
        try:
            if old.type.is_sequence:
                raise Unsupported("a tuple or list has no arithmetic; work on its items")
            if old.type.shape:
                self._check_own(node.target)
            return self.store(
                node.target, operators.binary(node.op, old, self._expressions.value(node.value))
            )
        except Unsupported as error:
            self._expressions.refuse(node, str(error))

    def store(self, target: ast.expr, value: Value) -> list[str]:
        try:
            if isinstance(target, (ast.Tuple, ast.List)):
                return self._unpack(target.elts, value)
            if isinstance(target, ast.Name) and target.id not in self._outputs:
                return self._bind(target.id, value)
            if not _root(target):
                self._expressions.refuse_construct(target)
            self._check_own(target)
            place: Value = self._expressions.value(target)
            if place.type.shape != value.type.shape:
                raise Unsupported(f"this is {place.type}, and cannot be given {value.type}")
            if place.type.kind != "real":
                raise Unsupported("a tuple cannot be changed")
            whole = self._expressions.known[_root(target)]
            if whole.is_sequence and value.type.shape and value.sharing:
                raise Unsupported("a list would share its items with this row; assign a .copy()")
            return [f"{place.code} = {bare(converted(value, place.type))};"]
        except Unsupported as error:
            self._expressions.refuse(target, str(error))

    def _store_pairwise(self, targets: list[ast.expr], parts: list[Value]) -> list[str]:
        lines: list[str] = []
        values = [self._saved(each, lines) for each in parts]
        for place, (target, value) in enumerate(zip(targets, values, strict=True)):
            later = (each for each in values[place + 1 :] if each.type.shape)
            if isinstance(target, ast.Subscript) and any(
                _root(target) in each.sharing for each in later
            ):
                self._expressions.refuse(
                    target, "this changes a row that is yet to be assigned; give that a .copy()"
                )
            lines += self.store(target, value)
        return lines

    def _saved(self, value: Value, lines: list[str]) -> Value:
        if value.constant is not None:
            return value
        name = self._expressions.scope.temporary(value.type)
        lines.append(f"{name} = {bare(value.code)};")
        return Value(name, value.type, sharing=value.sharing)

    def _unpack(self, targets: list[ast.expr], value: Value) -> list[str]:
        if value.type.shape[:1] != (len(targets),):
            raise Unsupported(f"{value.type} cannot be unpacked into {len(targets)}")
        lines: list[str] = []
        whole = self._saved(value, lines)
        for place, target in enumerate(targets):
            lines += self.store(target, self._expressions.item(whole, constant(place)))
        return lines

    def _bind(self, name: str, value: Value) -> list[str]:
        self._check_unshared(name, value)
        if value.type.shape and value.sharing - {name}:
            self.borrowed.add(name)
        self._expressions.known[name] = value.type
        return [f"{self._expressions.scope.variable(name, value.type).code} = {bare(value.code)};"]

    def _check_unshared(self, name: str, value: Value) -> None:
        others = value.sharing - {name}
        if value.type.shape and others and (others | {name}) & self._changed_in_place:
            raise Unsupported(
                f"{name!r} would share its items with {min(others)!r}, and one of them is changed "
                "in place; assign a .copy()"
            )

    def _check_own(self, target: ast.expr) -> None:
        name = _root(target)
        if name in self._inputs or self._expressions.outside.holds(ast.Name(name)):
            raise Unsupported(
                f"{name!r} is not Mutable; change a .copy() of it, under another name"
            )
