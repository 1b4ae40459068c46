"""The autotuner."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from hawk import _native, exc
from hawk._calling import launch_of
from hawk._kernel import Kernel
from hawk._runtime import Function
from hawk._settings import Defaults, Settings, set_default_settings, values_of
from hawk._sources import Buildable, requests_for
from hawk.results import Trial, Tuned


def tune(
    source: Buildable,
    arguments: Iterable[Any],
    *,
    kernel: str | None = None,
    launch: Callable[[dict[str, Any]], Mapping[str, Any]] | None = None,
    headers: Mapping[str, str | bytes] | None = None,
    settings: Settings | None = None,
    **keywords: Any,
) -> Tuned:
    """Finds the fastest config for these arguments, searching only if it is not stored.

    `tunables={"TILE": [32, 16, 64]}` and `constraints=["TILE <= 32"]` say what to search. `kernel`
    is needed if the source has several. For a GPU kernel that is not portable, `launch` gives a
    config's `grid`, `block` and so on as a dict. The arrays are left as they are.
    """
    (request,) = requests_for([source], headers, values_of(keywords))
    with (
        Defaults(source._scopes if isinstance(source, Kernel) else []),
        set_default_settings(settings),
    ):
        config, origin, trials, result, function = _native.tune(
            request,
            kernel or "",
            tuple(arguments),
            (lambda each: launch_of(launch(_typed(each)))) if launch else None,
        )
    exc._warn((each.name, each.message) for each in result.warnings)
    return Tuned(
        config=_typed(config),
        origin=origin,
        trials=[
            Trial(
                config=_typed(each),
                seconds=None if dropped else seconds,
                dropped=dropped or None,
                reason=reason,
            )
            for each, seconds, dropped, reason in trials
        ],
        result=result,
        function=Function(function),
    )


def _typed(config: dict[str, str]) -> dict[str, Any]:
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
