"""What kernels and loaded functions share: calls with keywords. Other calls stay in C++."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from hawk import _native
from hawk._arrays import stream_handle
from hawk.exc import UsageError


def device_of(device: object) -> tuple[str, int]:
    """From "cuda", "hip:1" and the like."""
    target, _, index = str(device).partition(":")
    if target not in ("host", "cpu", "cuda", "hip") or not (index or "0").isdigit():
        raise UsageError(f"{device!r} is no device; write 'host', 'cuda:0' or 'hip:0'")
    return "host" if target == "cpu" else target, int(index or 0)


def _size(name: str, given: Any) -> list[int]:
    if given is None:
        return [0, 1, 1]
    lengths = list(given) if isinstance(given, Sequence) else [given]
    if not 1 <= len(lengths) <= 3 or not all(
        hasattr(n, "__index__") and 0 < n < 2**32 for n in lengths
    ):
        raise UsageError(f"{name}={given!r} is not one to three whole numbers above 0")
    return [*map(int, lengths), 1, 1][:3]


def launch_of(options: Mapping[str, Any]) -> _native.Launch:
    known = ("grid", "block", "cluster", "shared_bytes", "stream", "device", "cooperative", "pdl")
    if unknown := [name for name in options if name not in known]:
        raise UsageError(f"{unknown[0]!r} is no parameter, nor one of samples, {', '.join(known)}")
    shared, stream, device, cooperative, pdl = (options.get(name) for name in known[3:])
    if shared is not None and not (hasattr(shared, "__index__") and 0 <= shared < 2**32):
        raise UsageError(f"shared_bytes={shared!r} is not a number of bytes")
    return _native.Launch(
        [length for name in known[:3] for length in _size(name, options.get(name))],
        int(shared or 0),
        None if stream is None else stream_handle(stream),
        None if device is None else device_of(device),
        bool(cooperative),
        bool(pdl),
    )


def samples_of(given: Any) -> list[_native.Samples]:
    """The argument that follows a kernel's own if the call has `samples=`."""
    if given is None:
        return []
    lengths = list(given) if isinstance(given, Sequence) else [given]
    if (
        len(lengths) > 8
        or not all(hasattr(n, "__index__") and n >= 0 for n in lengths)
        or math.prod(max(int(n), 1) for n in lengths) >= 2**63
    ):
        raise UsageError(
            f"samples={given!r} is no number of samples, nor a shape of up to 8 lengths"
        )
    return [_native.Samples([int(n) for n in lengths])]


class Call(NamedTuple):
    arguments: list[Any]
    samples: list[_native.Samples]
    launch: _native.Launch


class Callee(_native.Caller):
    def _parameters(self) -> list[str]:
        raise NotImplementedError

    def _defaults(self) -> dict[str, Any]:
        return {}

    def _bind(self, given: tuple[Any, ...], keywords: dict[str, Any]) -> Call:
        names, arguments = self._parameters(), list(given)
        if twice := [name for name in names[: len(given)] if name in keywords]:
            raise UsageError(f"{twice[0]!r} is given twice")
        options = {name: value for name, value in keywords.items() if name not in names}
        samples, named = samples_of(options.pop("samples", None)), {**self._defaults(), **keywords}
        launch = launch_of(options)
        for name in names[len(given) :]:
            if name not in named:
                raise UsageError(f"the argument {name!r} is missing")
            arguments.append(named[name])
        return Call(arguments, samples, launch)

    def _call_with_keywords(self, given: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        """C++ calls this."""
        arguments, samples, launch = self._bind(given, keywords)
        self._call((*arguments, *samples), launch)
