"""A function's syntax tree, and errors that point into it."""

from __future__ import annotations

import ast
import contextlib
import itertools
import os
import sys
import time
import warnings
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any, NoReturn

from hawk.exc import TranslationError

# A file that was saved before this has not changed since it was imported.
_SETTLED = time.time() - 60


class Definition:
    def __init__(self, function: FunctionType) -> None:
        self.function, self._code = function, function.__code__
        self._lines = self._read_lines()
        first = self._code.co_firstlineno
        is_indented = self._lines[first - 1][:1].isspace()
        top = self._parse_from(first, is_indented)
        tree = top.body[0] if isinstance(top, ast.If) else top
        if not isinstance(tree, ast.FunctionDef):
            self._refuse_function("is not defined by a plain def")
        self.tree = ast.increment_lineno(tree, first - 1 - is_indented)

    def _parse_from(self, first: int, is_indented: bool) -> ast.stmt:
        """The statement that starts on a line. It ends before some line that is indented no more,
        unless that lies within brackets or a string."""
        lines = self._lines[first - 1 :]
        margin = len(lines[0]) - len(lines[0].lstrip())
        ends = (end for end, line in enumerate(lines) if line[: margin + 1].strip()[:1] not in "#")
        for end in itertools.chain(ends, [len(lines)]):
            # Dedenting would move the columns.
            with contextlib.suppress(SyntaxError, IndexError):
                return ast.parse("if 1:\n" * is_indented + "".join(lines[:end])).body[0]
        self._refuse_function("cannot be read from its source")

    def refuse(
        self, node: ast.AST, why: str, kind: type[TranslationError] = TranslationError
    ) -> NoReturn:
        raise self._error(kind, self.line_of(node), why + self.picture(node)) from None

    @property
    def file(self) -> str:
        return self._code.co_filename

    def line_of(self, node: ast.AST) -> int:
        return getattr(node, "lineno", self.tree.lineno)

    def picture(self, node: ast.AST) -> str:
        """Two more lines for a message: the node's line, and marks under the node."""
        number, start = self.line_of(node), getattr(node, "col_offset", 0)
        line = self._lines[number - 1].rstrip().encode()
        end = (
            getattr(node, "end_col_offset", None)
            if getattr(node, "end_lineno", 0) == number
            else None
        )
        before, marked = line[:start].decode().lstrip(), line[start:end].decode()
        return f"\n    {line.decode().lstrip()}\n    {' ' * len(before)}{'^' * len(marked)}"

    def _error(self, kind: type[TranslationError], number: int, why: str) -> TranslationError:
        error = kind(f"{self.file}:{number}: {why}")
        error.filename, error.lineno = self.file, number
        return error

    def _refuse_function(self, why: str) -> NoReturn:
        raise self._error(
            TranslationError, self._code.co_firstlineno, f"{self._code.co_name!r} {why}"
        )

    def _read_lines(self) -> list[str]:
        name = self._code.co_filename
        if self._code.co_name == "<lambda>":
            self._refuse_function("cannot be translated; write it with def")
        lines = _lines_of(name, self.function.__globals__)
        if not lines:
            # python -c
            commands = (each for each in sys.orig_argv if "def " in each and self._is_in(each))
            lines = [f"{line}\n" for line in next(commands, "").split("\n")]
        if not "".join(lines).strip():
            self._refuse_function(
                "has no source that Python keeps; define it in a file or a notebook"
            )
        if (
            os.path.exists(name)
            and os.path.getmtime(name) > _SETTLED
            and not self._is_in("".join(lines))
        ):
            self._refuse_function("has changed in its file since it was imported; import it again")
        return lines

    def _is_in(self, text: str) -> bool:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                module = compile(text, "", "exec", dont_inherit=True)
        except SyntaxError:
            return False
        # An assert may have been rewritten, as pytest does, and is refused later anyway.
        is_rewritten = any(name.startswith("@") for name in self._code.co_names)
        return is_rewritten or any(
            _essence(each) == _essence(self._code) for each in _codes_in(module)
        )


def _lines_of(name: str, namespace: dict[str, Any]) -> list[str]:
    # linecache knows notebooks, archives and other encodings, but is slow to import.
    with contextlib.suppress(OSError, UnicodeError), open(name, encoding="ascii") as file:
        if "linecache" not in sys.modules:
            return file.readlines()
    import linecache

    linecache.checkcache(name)
    return linecache.getlines(name, namespace)


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield each
            yield from _codes_in(each)


def _essence(code: CodeType) -> object:
    numbers = repr([each for each in code.co_consts if not isinstance(each, CodeType)])
    return code.co_name, code.co_firstlineno, code.co_code, code.co_names, numbers
