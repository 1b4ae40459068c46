"""What kernels and loaded functions share: calls with keywords. Other calls stay in C++."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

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
        raise UsageError(f"{unknown[0]!r} is no parameter, nor one of {', '.join(known)}")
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


class Callee(_native.Caller):
    def _parameters(self) -> list[str]:
        raise NotImplementedError

    def _call_with_keywords(self, given: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        """C++ calls this."""
        names, options, arguments = self._parameters(), dict(keywords), list(given)
        if twice := [name for name in names[: len(given)] if name in options]:
            raise UsageError(f"{twice[0]!r} is given twice")
        launch = launch_of({name: value for name, value in options.items() if name not in names})
        for name in names[len(given) :]:
            if name not in options:
                raise UsageError(f"the argument {name!r} is missing")
            arguments.append(options[name])
        self._call(tuple(arguments), launch)
