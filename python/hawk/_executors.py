"""Runs `hawk worker` through a concurrent.futures.Executor."""

from __future__ import annotations

import concurrent.futures
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from hawk import _native, exc

Engine = Callable[[bytes, Callable[[], bool]], bytes]
_POLL_SECONDS = 0.05


def engine_of(executor: concurrent.futures.Executor | None) -> Engine | None:
    if executor is None:
        return None
    if not callable(getattr(executor, "submit", None)):
        raise exc.UsageError("executor must be a concurrent.futures.Executor")

    def run(job: bytes, is_unwanted: Callable[[], bool]) -> bytes:
        # Dask would take two equal jobs for one, and answer the second from memory.
        future = executor.submit(run_job, job, os.urandom(8))
        try:
            while not concurrent.futures.wait([future], _POLL_SECONDS).done:
                if is_unwanted():
                    return b""
            return future.result()
        finally:
            future.cancel()

    return run


def run_job(job: bytes, _distinction: bytes) -> bytes:
    """This is what runs on the executor's machines."""
    with tempfile.TemporaryDirectory(prefix="hawk-job-") as folder:
        Path(folder, "job").write_bytes(job)
        command = [os.path.join(_native.home(), "cli", "hawk"), "worker", "job", "result"]
        with subprocess.Popen(
            command, cwd=folder, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE
        ) as worker:
            try:
                errors = _wait_for(worker)
            finally:
                worker.terminate()
        if worker.returncode != 0:
            said = errors.decode(errors="replace").strip()
            raise RuntimeError(f"hawk worker ended with status {worker.returncode} {said}".strip())
        return Path(folder, "result").read_bytes()


def _wait_for(worker: subprocess.Popen[bytes]) -> bytes:
    while not _is_cancelled_in_dask():
        try:
            return worker.communicate(timeout=_POLL_SECONDS)[1]
        except subprocess.TimeoutExpired:
            continue
    raise concurrent.futures.CancelledError


def _is_cancelled_in_dask() -> bool:
    """Dask does not interrupt a task that has begun, and only marks it."""
    distributed = sys.modules.get("distributed")
    if distributed is None:
        return False
    try:
        worker = distributed.get_worker()
        return bool(worker.state.tasks[worker.get_current_task()].state == "cancelled")
    except (ValueError, KeyError, AttributeError):
        return False
