"""From the lines of a translation back to Python's, so that a failure is told in Python's terms.

The translation holds no line numbers, since it would then be compiled again whenever it moved.
"""

from __future__ import annotations

import ast
import re

from hawk._translate.indexing import indices_of, root_of
from hawk._translate.source import Definition

_MARK = "//@"


class Origins:
    def __init__(self) -> None:
        self._statements: list[tuple[Definition, ast.stmt]] = []
        self._by_line: dict[int, tuple[Definition, ast.stmt]] = {}

    def mark(self, definition: Definition, statement: ast.stmt) -> str:
        """A line which says that those after it come from this statement."""
        self._statements.append((definition, statement))
        return f"{_MARK}{len(self._statements) - 1}"

    def unmarked(self, text: str) -> str:
        lines: list[str] = []
        origin = None
        for line in text.split("\n"):
            if line.lstrip().startswith(_MARK):
                origin = self._statements[int(line.lstrip().removeprefix(_MARK))]
                continue
            lines.append(line)
            if origin:
                self._by_line[len(lines)] = origin
        return "\n".join(lines)

    def locate(self, failure: str) -> str:
        """Puts Python's line in place of the one that hawk/kernel/failure.hpp has named."""
        found = re.fullmatch(r"(.*), line (\d+)\)", failure)
        if not found or int(found[2]) not in self._by_line:
            return failure
        definition, statement = self._by_line[int(found[2])]
        node: ast.AST = getattr(statement, "test", getattr(statement, "iter", statement))
        why, indexed = f"{found[1]})", _computed_subscripts(node)
        if " for a length of " in why and len({root_of(each) for each in indexed} - {""}) == 1:
            why = why.replace("a length of", f"{max(map(root_of, indexed))!r}, whose length is")
        return f"{definition.file}:{definition.line_of(node)}: {why}{definition.picture(node)}"


def _computed_subscripts(tree: ast.AST) -> list[ast.Subscript]:
    return [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.Subscript)
        and not all(isinstance(each, ast.Constant) for each in indices_of(node))
    ]
