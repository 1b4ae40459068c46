"""What GPU code a binary holds, and where it will run."""

from __future__ import annotations

import os
from collections.abc import Iterable

from hawk import _native
from hawk.artifact import _words
from hawk.results import Entry, Inspection


def inspect(
    binary: str | os.PathLike[str] | bytes | Entry,
    *,
    on: str | Iterable[str] | None = None,
    driver: str | None = None,
) -> Inspection:
    """Reads a file, its bytes or a build's entry. `on` names archs, products such as "H100", or
    "native"; by default the common GPUs. `driver` is an NVIDIA driver's version."""
    content = binary.binary if isinstance(binary, Entry) else binary
    name, data = (
        ("the binary", content) if isinstance(content, bytes) else (os.fspath(content), None)
    )
    return _native.inspect(name, data, _words(on), str(driver or ""))
