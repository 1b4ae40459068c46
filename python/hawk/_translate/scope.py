"""A function's variables. One that changes its type becomes several in C++."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Union

from hawk._translate.names import identifier
from hawk._translate.values import Type, Value, bare, common_type, converted

Lines = list[Union[str, "Lines", Callable[[], list[str]]]]
"""An inner list is indented. A function gives lines that are known only at the end."""
Known = dict[str, Type]
"""The variables that are sure to have a value at some point, with their types there."""


class Scope:
    def __init__(self) -> None:
        self._names: dict[tuple[str, str], str] = {}
        self._declared: dict[str, Type] = {}

    def parameter(self, name: str, type: Type) -> str:
        # The underscore keeps it from being a keyword or a macro. The loader drops it again.
        return self._names.setdefault((name, type.cpp), f"{identifier(name)}_")

    def variable(self, name: str, type: Type) -> Value:
        if (name, type.cpp) not in self._names:
            self.renew(name, type)
        return Value(self._names[name, type.cpp], type, sharing=frozenset([name]))

    def renew(self, name: str, type: Type) -> str:
        """Gives a variable a place of its own for this type."""
        is_first = all(each != name for each, _ in self._names)
        place = f"{identifier(name)}_{'' if is_first else len(self._declared)}"
        self._names[name, type.cpp], self._declared[place] = place, type
        return place

    def temporary(self, type: Type) -> str:
        name = f"t{len(self._declared)}"
        self._declared[name] = type
        return name

    def kept(self, value: Value) -> tuple[Value, Value]:
        """For a value that is needed twice: its first use and its later ones."""
        if value.code.isidentifier() or value.constant is not None:
            return value, value
        name = self.temporary(value.type)
        return Value(f"({name} = {bare(value.code)})", value.type), Value(name, value.type)

    def saved(self, value: Value, lines: list[str]) -> Value:
        """Adds a line that copies the value, so that later lines cannot change it."""
        if value.constant is not None:
            return value
        name = self.temporary(value.type)
        lines.append(f"{name} = {bare(value.code)};")
        return Value(name, value.type, sharing=value.sharing)

    def conversions(self, have: Known, wanted: Known) -> list[str]:
        return [
            f"{self.variable(name, type).code} = "
            f"{bare(converted(self.variable(name, have[name]), type))};"
            for name, type in wanted.items()
            if name in have and have[name].cpp != type.cpp
        ]

    def declarations(self, body: list[str]) -> list[str]:
        """A loop is translated until its types settle, which leaves some variables unused."""
        used = set(re.findall(r"\w+", "\n".join(body)))
        return [
            f"  {type.cpp} {name}{{}};" for name, type in self._declared.items() if name in used
        ]


def common_types(paths: list[Known]) -> Known:
    """For each variable that any path has, the type that holds all its values, if there is one."""
    names = dict.fromkeys(name for path in paths for name in path)
    types = {name: common_type(*(path[name] for path in paths if name in path)) for name in names}
    return {name: type for name, type in types.items() if type}


def sure_on(paths: list[Known], types: Known) -> Known:
    return {name: type for name, type in types.items() if all(name in path for path in paths)}


def rendered(lines: Lines, indent: str = "  ") -> list[str]:
    text = []
    for line in lines:
        if isinstance(line, list):
            text += rendered(line, indent + "  ")
        else:
            text += [indent + each for each in (line() if callable(line) else [line])]
    return text
