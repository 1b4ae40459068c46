"""Building."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from typing import Any

from hawk import _native, exc
from hawk._executors import engine_of
from hawk._kernel import Kernel
from hawk._settings import Defaults, Settings, set_default_settings, values_of
from hawk._sources import Buildable, requests_for
from hawk.results import Result


def arch(device_arch: str | Iterable[str] | None = None, *, target: str = "cuda") -> str:
    """The archs that a build would use, given this `device_arch=`, joined by commas."""
    return ",".join(_native.arch(target, ";".join(_words(device_arch))))


def build(
    sources: Buildable | Iterable[Buildable],
    out: str | os.PathLike[str] | None = None,
    *,
    targets: str | Iterable[str] | None = None,
    device_arch: str | Iterable[str] | None = None,
    headers: Mapping[str, str | bytes] | None = None,
    link: str | None = None,
    executor: Executor | None = None,
    settings: Settings | None = None,
    **keywords: Any,
) -> Result:
    """Builds kernels, source files, source texts and hawk.toml's kernels, in parallel.

    Each is an artifact of its own, unless `link` names one that holds them all. With `out`, they
    are written to that folder as a bundle. `headers` come from memory. The compiles run on
    `executor`, if there is one. Any other keyword is a setting, with `_` for `.`, as in
    `cache_dir`.
    """
    items = (
        list(sources)
        if isinstance(sources, Iterable) and not isinstance(sources, str)
        else [sources]
    )
    if not items:
        raise exc.UsageError("there is nothing to build")
    requests = requests_for(items, headers, values_of(keywords))
    scopes = [each._scopes if isinstance(each, Kernel) else [] for each in items]
    total, failure = Result(artifacts=[], warnings=[]), None
    # Kernels keep the defaults that they were defined under, and one batch has only one set.
    for kept, batch in itertools.groupby(
        zip(scopes, requests, strict=True), lambda each: scopes[0] if link else each[0]
    ):
        with Defaults(kept), set_default_settings(settings):
            result, error = _native.build(
                [request for _, request in batch],
                _words(targets),
                _words(device_arch),
                link or "",
                "" if out is None else os.fspath(out),
                engine_of(executor),
            )
        total.artifacts.extend(result.artifacts)
        total.warnings.extend(each for each in result.warnings if each not in total.warnings)
        failure = failure or error
    exc._warn((each.name, each.message) for each in total.warnings)
    if failure:
        failure.partial = total
        raise failure
    return total


def _words(given: str | Iterable[str] | None) -> list[str]:
    if isinstance(given, Iterable) and not isinstance(given, str):
        return [str(each) for each in given]
    return [str(given)] if given else []
