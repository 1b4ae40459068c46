"""Assignments. A vector is a value in C++ and a reference in Python, so whatever could tell the
two apart is refused."""

from __future__ import annotations

import ast

from hawk._translate.expressions import Expressions
from hawk._translate.indexing import all_indices_of, root_of
from hawk._translate.shared import SharedOutputs
from hawk._translate.values import Unsupported, Value, bare, constant, stored
from hawk._translate.vectors import as_vector


def changed_in_place(tree: ast.AST) -> set[str]:
    return {
        root_of(node.target if isinstance(node, ast.AugAssign) else node)
        for node in ast.walk(tree)
        if isinstance(node, ast.AugAssign)
        or (isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store))
    }


class Assignments:
    def __init__(
        self, tree: ast.FunctionDef, expressions: Expressions, outputs: set[str], inputs: set[str]
    ) -> None:
        self._expressions, self._outputs, self._inputs = expressions, outputs, inputs
        self.borrowed = set(inputs)
        """The variables that may be the caller's vectors."""
        self._changed_in_place = changed_in_place(tree)
        self._shared = SharedOutputs(expressions)

    def assign(self, targets: list[ast.expr], source: ast.expr) -> list[str]:
        first, *others = targets
        if self._shared.role_of(first) in ("min", "max") and not others:
            try:
                return self._shared.keep_extreme(first, source)
            except Unsupported as error:
                self._expressions.refuse(source, str(error))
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
        try:
            if added := self._shared.add(node):
                return added
            old: Value = self._expressions.value(node.target)
            if old.type.is_sequence:
                raise Unsupported("a tuple or list has no arithmetic; work on its items")
            if old.type.shape or (old.type.rank and old.type.role != "out_view"):
                self._check_own(node.target)
            new = self._expressions.binary(node.op, old, self._expressions.value(node.value))
            if old.type.rank:
                return self._shared.store(node.target, new)
            return self.store(node.target, new)
        except Unsupported as error:
            self._expressions.refuse(node, str(error))

    def store(self, target: ast.expr, value: Value) -> list[str]:
        try:
            if isinstance(target, (ast.Tuple, ast.List)):
                return self._unpack(target.elts, value)
            if isinstance(target, ast.Name) and target.id not in self._outputs:
                return self._bind(target.id, value)
            if not root_of(target):
                self._expressions.refuse_construct(target)
            if self._shared.role_of(target):
                return self._shared.store(target, value)
            self._check_own(target)
            if any(isinstance(each, ast.Slice) for each in all_indices_of(target)):
                return self._store_slice(target, value)
            return [self._store_at(self._expressions.place(target), value, root_of(target))]
        except Unsupported as error:
            self._expressions.refuse(target, str(error))

    def _store_at(self, place: Value, value: Value, name: str) -> str:
        whole = self._expressions.known[name]
        if whole.is_sequence and place.type.kind != "real":
            raise Unsupported("a tuple cannot be changed")
        code = stored(as_vector(value, place.type.shape), place.type, name)
        if whole.is_sequence and value.type.shape and value.sharing:
            raise Unsupported("a list would share its items with this row; assign a .copy()")
        return f"{place.code} = {code};"

    def _store_slice(self, target: ast.expr, value: Value) -> list[str]:
        *leading, last = all_indices_of(target)
        if not isinstance(last, ast.Slice) or any(isinstance(each, ast.Slice) for each in leading):
            raise Unsupported("in an assignment, only the last index can be a slice")
        name, indexing = root_of(target), self._expressions.indexing
        lines: list[str] = []
        whole = self._expressions.place(ast.copy_location(ast.Name(name), target))
        for index in leading:
            whole = indexing.item(whole, self._saved(self._expressions.value(index), lines))
        places = indexing.places(whole, last)
        value = self._saved(as_vector(value, (len(places),)), lines)
        if value.type.shape and value.type.shape != (len(places), *whole.type.shape[1:]):
            raise Unsupported(f"this slice of {len(places)} items cannot be given {value.type}")
        for number, place in enumerate(places):
            each = indexing.item(value, constant(number)) if value.type.shape else value
            lines.append(self._store_at(indexing.item(whole, constant(place)), each, name))
        return lines

    def _store_pairwise(self, targets: list[ast.expr], parts: list[Value]) -> list[str]:
        lines: list[str] = []
        values = [self._saved(each, lines) for each in parts]
        for place, (target, value) in enumerate(zip(targets, values, strict=True)):
            later = (each for each in values[place + 1 :] if each.type.shape)
            if isinstance(target, ast.Subscript) and any(
                root_of(target) in each.sharing for each in later
            ):
                self._expressions.refuse(
                    target, "this changes a row that is yet to be assigned; give that a .copy()"
                )
            lines += self.store(target, value)
        return lines

    def _saved(self, value: Value, lines: list[str]) -> Value:
        return self._expressions.scope.saved(value, lines)

    def _unpack(self, targets: list[ast.expr], value: Value) -> list[str]:
        value = as_vector(value, (len(targets),))
        if value.type.shape[:1] != (len(targets),):
            raise Unsupported(f"{value.type} cannot be unpacked into {len(targets)}")
        lines: list[str] = []
        whole = self._saved(value, lines)
        for place, target in enumerate(targets):
            lines += self.store(target, self._expressions.indexing.item(whole, constant(place)))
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
        name = root_of(target)
        if name in self._inputs or self._expressions.outside.holds(ast.Name(name)):
            raise Unsupported(
                f"{name!r} is not Mutable; change a .copy() of it, under another name"
            )
