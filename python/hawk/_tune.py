"""The autotuner."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from typing import Any

from hawk import _native, exc
from hawk._calling import launch_of, samples_of
from hawk._configs import typed, without_functions
from hawk._executors import engine_of
from hawk._kernel import Kernel
from hawk._runtime import load
from hawk._settings import Defaults, Settings, set_default_settings, values_of
from hawk._sources import Buildable, requests_for
from hawk.results import Trial, Tuned


def tune(
    source: Buildable,
    arguments: Iterable[Any],
    *,
    kernel: str | None = None,
    samples: int | Sequence[int] | None = None,
    launch: Callable[[dict[str, Any]], Mapping[str, Any]] | None = None,
    outputs: Iterable[Any] | None = None,
    expected: Mapping[int | str, Any] | None = None,
    check: Callable[..., object] | None = None,
    headers: Mapping[str, str | bytes] | None = None,
    executor: Executor | None = None,
    settings: Settings | None = None,
    **keywords: Any,
) -> Tuned:
    """Finds the fastest config for these arguments, searching only if it is not stored.

    `tunables={"TILE": [32, 16, 64]}` and `constraints=["TILE <= 32"]` say what to search. `kernel`
    is needed if the source has several. For a GPU kernel that is not portable, `launch` gives a
    config's `grid`, `block` and so on as a dict. `samples` is as in a call. The
    arrays are left as they are.

    A candidate must leave every array as the default config does. `outputs` names the only arrays
    to compare, `expected` gives their right answers, and `check` judges the arguments after a run.
    The candidates are compiled on `executor`, if there is one, and always timed here.
    """
    arguments = tuple(arguments)
    if isinstance(source, Kernel):
        call = source._bind(arguments, {})._replace(samples=samples_of(samples))
        arguments = (*call.arguments, *source._new_results(call)[0])
        source = source._for_call(call)
    if outputs is not None:
        is_one = isinstance(outputs, (int, str)) or any(outputs is each for each in arguments)
        named = [_name_of(each, arguments) for each in ([outputs] if is_one else outputs)]
        keywords["autotune_outputs"] = named or ["none"]
    own_constraint = source._constraint if isinstance(source, Kernel) else None
    keywords, constraint = without_functions(keywords, own_constraint)
    (request,) = requests_for([source], headers, values_of(keywords))
    with (
        Defaults(source._scopes if isinstance(source, Kernel) else []),
        set_default_settings(settings),
    ):
        config, origin, trials, result, name = _native.tune(
            request,
            kernel or "",
            (*arguments, *samples_of(samples)),
            (lambda each: launch_of(launch(typed(each)))) if launch else None,
            constraint,
            {_name_of(output, arguments): answer for output, answer in (expected or {}).items()},
            functools.partial(_run_check, check, arguments) if check else None,
            engine_of(executor),
        )
    exc._warn((each.name, each.message) for each in result.warnings)
    return Tuned(
        config=typed(config),
        origin=origin,
        trials=[
            Trial(
                config=typed(each),
                seconds=None if dropped else seconds,
                dropped=dropped or None,
                reason=reason,
            )
            for each, seconds, dropped, reason in trials
        ],
        result=result,
        function=load(result)[name],
    )


def _name_of(output: Any, arguments: Sequence[Any]) -> str:
    """An output as `autotune_outputs` names it."""
    if isinstance(output, (int, str)):
        return str(output + len(arguments) if isinstance(output, int) and output < 0 else output)
    for position, argument in enumerate(arguments):
        if argument is output:
            return str(position)
    raise exc.UsageError("an output must be one of the arguments, its position, or its name")


def _like(argument: Any, content: bytearray, dtype: str, shape: list[int]) -> Any:
    torch = sys.modules.get("torch")
    if torch and isinstance(argument, torch.Tensor):
        flat = (
            torch.frombuffer(content, dtype=argument.dtype)
            if content
            else torch.empty(0, dtype=argument.dtype)
        )
        return flat.reshape(shape)
    import numpy

    return numpy.frombuffer(content, getattr(argument, "dtype", dtype)).reshape(shape)


def _run_check(
    check: Callable[..., object],
    arguments: Sequence[Any],
    copies: list[tuple[bytearray, str, list[int]] | None],
) -> str:
    """Returns why the check failed, or an empty string."""
    pairs = zip(arguments, copies[: len(arguments)], strict=True)
    try:
        verdict = check(*(_like(given, *copy) if copy else given for given, copy in pairs))
    except AssertionError as error:
        return " ".join(str(error).split())[:300] or "the check's assertion failed"
    return "" if verdict is None or verdict else "the check refused it"
