"""The names that a function takes from outside itself."""

from __future__ import annotations

import ast
import builtins
import math
from typing import Any

from hawk._translate.source import Definition
from hawk.exc import TranslationError

Guard = tuple[Any, str, Any]
"""A dict and a key, or an object and an attribute, with the value that it must still have."""


class NotYetDefined(TranslationError):
    """The name may be defined by the time of the first call."""


class Outside:
    def __init__(self, definition: Definition, guards: list[Guard]) -> None:
        self._definition, self._guards = definition, guards
        function = definition.function
        self._locals = {*function.__code__.co_varnames, *function.__code__.co_cellvars}
        self._cells = dict(
            zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        )

    def holds(self, node: ast.expr) -> bool:
        """Whether it is a name from outside, or an attribute of one."""
        if isinstance(node, ast.Attribute):
            return self.holds(node.value)
        return isinstance(node, ast.Name) and node.id not in self._locals

    def look_up(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Attribute):
            holder = self.look_up(node.value)
            if not hasattr(holder, node.attr):
                self._definition.refuse(node, f"{ast.unparse(node)!r} is not defined")
            return self._guard(holder, node.attr, getattr(holder, node.attr))
        assert isinstance(node, ast.Name)
        namespace = self._definition.function.__globals__
        try:
            if node.id in self._cells:
                return self._guard(
                    self._cells[node.id], "cell_contents", self._cells[node.id].cell_contents
                )
            if node.id in namespace:
                return self._guard(namespace, node.id, namespace[node.id])
            # A missing key counts as None, so that a later definition of this name is noticed.
            self._guard(namespace, node.id, None)
            return getattr(builtins, node.id)
        except (ValueError, AttributeError):
            self._definition.refuse(node, f"{node.id!r} is not defined", NotYetDefined)

    def _guard(self, holder: Any, name: str, value: Any) -> Any:
        is_known = any(each is holder and key == name for each, key, _ in self._guards)
        if holder is not math and not is_known:
            self._guards.append((holder, name, value))
        return value


def identifier(name: str) -> str:
    """In ASCII, which is all that NVRTC takes."""
    return "".join(c if c.isascii() else f"u{ord(c):04x}" for c in name)
