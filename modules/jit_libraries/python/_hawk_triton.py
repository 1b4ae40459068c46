"""A cache manager for Triton that asks hawk for whatever Triton's own folder lacks."""

from __future__ import annotations

import atexit
import ctypes
import hashlib
import io
import json
import os
import platform
import queue
import sys
import threading
import zipfile
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

Files = dict[str, bytes]

_DELIVER = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)
_COMPILE = ctypes.CFUNCTYPE(None, _DELIVER, ctypes.c_void_p)
# These are results of a compile, and so no reasons for it.
_DERIVED = ("hash", "name", "shared", "tmem_size", "global_scratch", "profile_scratch")


def _pack(files: Files) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return packed.getvalue()


def _unpack(packed: bytes) -> Files:
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        return {os.path.basename(name): archive.read(name) for name in archive.namelist()}


def _facts(files: Files) -> bytes:
    """The key in words, as far as the files show it, so that a later miss can be explained."""
    facts = []
    for name, content in files.items():
        if name.endswith(".source"):
            facts.append(("source", name, hashlib.sha256(content).hexdigest()[:16]))
        if name.endswith(".json"):
            options = json.loads(content).items()
            facts += [
                ("setting", k, json.dumps(v)) for k, v in options if not k.startswith(_DERIVED)
            ]
    return "\n".join("\t".join(fact) for fact in facts).encode()


class _Turn:
    """Asks hawk for one key. After a miss, others wait until `finish`, or until the caller is done.

    Triton asks and stores in two calls, so a thread holds the key's lock between them.
    """

    def __init__(self, library: ctypes.CDLL, key: str, label: str, caller: FrameType) -> None:
        self._answers: queue.SimpleQueue[bytes | Exception | None] = queue.SimpleQueue()
        self._results: queue.SimpleQueue[Files] = queue.SimpleQueue()
        self._caller, self._owner = caller, threading.get_ident()
        self._thread = threading.Thread(target=self._ask, args=(library, key, label), daemon=True)
        # A failed compile may end the program, and its lease should be given back first.
        atexit.register(self._thread.join, 1)
        self._thread.start()

    def wait(self) -> Files | None:
        answer = self._answers.get()
        if isinstance(answer, Exception):
            raise answer
        return _unpack(answer) if answer else None

    def finish(self, files: Files) -> None:
        self._results.put(files)
        self._thread.join()

    def _ask(self, library: ctypes.CDLL, key: str, label: str) -> None:
        found = []
        deliver = _DELIVER(lambda _, data, length: found.append(ctypes.string_at(data, length)))
        is_forbidden = library.hawk_jit_triton(
            key.encode(), label.encode(), _COMPILE(self._await_compile), deliver
        )
        del self._caller
        atexit.unregister(self._thread.join)
        answer = found[0] if found else None
        self._answers.put(RuntimeError(f"hawk: {found[0].decode()}") if is_forbidden else answer)

    def _await_compile(self, deliver: Any, to: int) -> None:
        self._answers.put(None)
        # Triton does not tell its cache of a compile that fails.
        while self._is_caller_running():
            try:
                files = self._results.get(timeout=0.05)
            except queue.Empty:
                continue
            for part in (_pack(files), _facts(files)):
                deliver(to, part, len(part))
            return

    def _is_caller_running(self) -> bool:
        frame = sys._current_frames().get(self._owner)
        while frame and frame is not self._caller:
            frame = frame.f_back
        return frame is not None


def install(cache: ModuleType) -> None:
    """Leaves alone a Triton whose hook has moved, and one that has another manager."""
    try:
        knobs, base = cache.knobs, cache.FileCacheManager
        is_taken = knobs.cache.manager_class is not None
        library = ctypes.CDLL(os.environ["_HAWK_JIT_MODULE"])
    except (AttributeError, KeyError, OSError):
        return
    if is_taken or not all(
        hasattr(base, name) for name in ("get_group", "put_group", "get_file", "put")
    ):
        return

    class Manager(base):  # type: ignore[misc, valid-type]
        def __init__(self, key: str, *args: Any, **modes: Any) -> None:
            super().__init__(key, *args, **modes)
            # With these, what Triton stores is not what its key stands for.
            debugging = (
                getattr(knobs.compilation, each, False)
                for each in ("override", "always_compile", "dump_ir", "use_ir_loc")
            )
            self._is_shared = not any(args) and not any(modes.values()) and not any(debugging)
            self._key = key
            self._turns: dict[str, _Turn] = {}

        def _ask(self, filename: str, *more: object) -> Files | None:
            key = repr((self._key, filename, *more))
            turn = _Turn(library, key, filename.partition(".")[0], sys._getframe(2))
            files = turn.wait()
            if files is None:
                self._turns[filename] = turn
            return files

        def get_group(self, filename: str) -> Any:
            group = super().get_group(filename)
            if group or not self._is_shared:
                return group
            files = self._ask(filename, getattr(knobs.compilation, "store_binary_only", False))
            if files:
                group = {name: self.put(content, name) for name, content in files.items()}
                self.put_group(filename, group)
            return group

        def put_group(self, filename: str, group: dict[str, str]) -> Any:
            stored = super().put_group(filename, group)
            if turn := self._turns.pop(filename, None):
                turn.finish({name: Path(path).read_bytes() for name, path in group.items()})
            return stored

        def get_file(self, filename: str) -> Any:
            path = super().get_file(filename)
            # Triton builds its launchers in a new temporary folder each time.
            if path or not self._is_shared or not filename.endswith(".so"):
                return path
            files = self._ask(filename, platform.libc_ver())
            return self.put(files[filename], filename) if files else None

        def put(self, data: Any, filename: str, *args: Any, **options: Any) -> Any:
            path = super().put(data, filename, *args, **options)
            if filename.endswith(".so") and (turn := self._turns.pop(filename, None)):
                turn.finish({filename: Path(path).read_bytes()})
            return path

    knobs.cache.manager_class = Manager
