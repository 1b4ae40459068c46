"""The results that are only data. hawk.results is their public home."""

from __future__ import annotations

import functools
import os
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

_writing = threading.Lock()


@functools.cache
def _private_folder(owner: int) -> str:
    """A folder that goes when this process ends, and not when a forked child does."""
    import atexit
    import shutil
    import tempfile

    folder = tempfile.mkdtemp(prefix="hawk-")

    @atexit.register
    def remove() -> None:
        if os.getpid() == owner:
            shutil.rmtree(folder, ignore_errors=True)

    return folder


@dataclass(frozen=True, kw_only=True)
class Occupancy:
    """How full a kernel can keep a multiprocessor, at its best block size."""

    fraction: float
    threads: int
    limit: str | None
    """registers, shared memory or block size."""


@dataclass(frozen=True, kw_only=True)
class KernelInfo:
    """An entry point in one image. The counts are there if the compiler gave them."""

    name: str
    symbol: str
    arch: str
    registers: int | None
    shared_bytes: int | None
    spill_bytes: int | None
    # Only hawk.inspect gives the rest.
    stack_bytes: int | None = field(default=None, compare=False)
    unpacked_bytes: int | None = field(default=None, compare=False)
    stored_bytes: int | None = field(default=None, compare=False)
    file: str = field(default="", compare=False)
    occupancy: dict[str, Occupancy] = field(default_factory=dict, compare=False)
    """By each named device that would run this image of the kernel."""


@dataclass(frozen=True, kw_only=True)
class Change:
    """One difference from the nearest earlier build."""

    what: str
    name: str
    old: str
    new: str


@dataclass(frozen=True, kw_only=True)
class Entry:
    """An artifact's build for one target."""

    hit: bool
    """Nothing was compiled."""
    origin: str
    """compiler, worker, cache, remote or bundle."""
    path: Path | None
    """Its file, if a bundle was written."""
    binary: bytes = field(repr=False)
    extras: dict[str, bytes] = field(repr=False)
    key: str
    plugin: str
    toolchain: str
    emit: str
    opt_level: str
    ignored: list[str]
    images: list[str]
    details: dict[str, str] = field(repr=False)
    compiled: list[str]
    compiled_sources: list[str]
    changed: list[Change]
    kernels: list[KernelInfo]
    log: str

    def unique_path(self) -> Path:
        """A file that holds the binary and is named by its content, so that the loader never takes
        it for an earlier version. It lasts until the process ends."""
        import hashlib

        name = hashlib.sha256(self.binary).hexdigest()[:32]
        path = Path(_private_folder(os.getpid()), name + (".so" if self.emit == "shared" else ""))
        with _writing:
            if not path.exists():
                path.write_bytes(self.binary)
                path.chmod(0o700)
        return path


@dataclass(frozen=True, kw_only=True)
class Artifact:
    name: str
    entries: dict[str, Entry]
    """By target."""


@dataclass(frozen=True, kw_only=True)
class Warning:
    name: str
    message: str


@dataclass(frozen=True, kw_only=True)
class Result:
    artifacts: list[Artifact]
    warnings: list[Warning]


@dataclass(frozen=True, kw_only=True)
class Trial:
    """What became of one candidate."""

    config: dict[str, Any]
    seconds: float | None
    dropped: str | None
    reason: str
