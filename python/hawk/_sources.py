"""From what a user names to the requests of a build."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Union

from hawk import _native
from hawk._kernel import Kernel
from hawk._settings import Values, merged
from hawk.exc import UsageError


@dataclass(frozen=True)
class Source:
    """A source from memory. Its name's extension tells the language, as a file's does."""

    name: str
    text: str | bytes = field(repr=False)


Buildable = Union[Kernel, Source, str, "os.PathLike[str]"]


def _is_source_text(text: str) -> bool:
    return any(mark in text for mark in "\n{;") and not os.path.exists(text)


def _named(text: str, stem: str) -> Source:
    extension = ".hip" if "hip/hip_runtime.h" in text else ".cu" if "__global__" in text else ".cpp"
    return Source(stem + extension, text)


def requests_for(
    sources: Sequence[Buildable], headers: Mapping[str, str | bytes] | None, values: Values
) -> list[_native.Request]:
    requests, texts = [], 0
    for each in sources:
        if isinstance(each, str) and _is_source_text(each):
            texts += 1
            each = _named(each, "source" if texts == 1 else f"source{texts}")
        if isinstance(each, Kernel):
            requests.append(each._request(merged(each._values, values)))
        elif isinstance(each, Source):
            requests.append(_native.Request(each.name, each.text, dict(headers or {}), values))
        elif isinstance(each, (str, os.PathLike)):
            requests.append(_native.Request(os.fspath(each), None, dict(headers or {}), values))
        else:
            hint = "; put @hawk.kernel on it" if callable(each) else ""
            raise UsageError(f"{each!r} is no kernel, source file or source text{hint}")
    return requests
