"""A config as the user's functions see it, and constraints that are functions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

Constraint = Callable[[dict[str, str]], bool]


def typed(config: dict[str, str]) -> dict[str, Any]:
    return {name: _number_or_text(text) for name, text in config.items()}


def _number_or_text(text: str) -> int | float | str:
    """Whichever gives the same text again."""
    for kind in (int, float):
        try:
            if str(kind(text)) == text:
                return kind(text)
        except ValueError:
            continue
    return text


def without_functions(
    keywords: Mapping[str, Any], earlier: Constraint | None = None
) -> tuple[dict[str, Any], Constraint | None]:
    """The keywords that can be settings, and one function for all the other constraints.

    As with the setting, constraints that are given replace the `earlier` ones.
    """
    given = keywords.get("constraints")
    if given is None or isinstance(given, (str, bytes)):
        return dict(keywords), earlier if given is None else None
    items = list(given) if isinstance(given, Iterable) else [given]
    functions = [each for each in items if callable(each)]
    if not functions:
        return {
            **keywords,
            "constraints": given if isinstance(given, (set, frozenset)) else items,
        }, None

    def allows(config: dict[str, str]) -> bool:
        return all(each(typed(config)) for each in functions)

    return {**keywords, "constraints": [each for each in items if not callable(each)]}, allows
