"""Ray as a concurrent.futures.Executor, which it does not bring itself."""

from __future__ import annotations

import concurrent.futures
from collections.abc import Callable
from typing import Any, TypeVar

import ray

_Result = TypeVar("_Result")


class Executor(concurrent.futures.Executor):
    """Runs each call as a Ray task. The options are those of `ray.remote`, such as `memory`."""

    def __init__(self, **options: Any) -> None:
        self._task = ray.remote(**{"num_cpus": 1, **options})(_call)

    def submit(
        self, fn: Callable[..., _Result], /, *args: Any, **kwargs: Any
    ) -> concurrent.futures.Future[_Result]:
        reference = self._task.remote(fn, args, kwargs)
        # It stays pending until the task ends, so that it can be cancelled while that runs.
        future: concurrent.futures.Future[_Result] = concurrent.futures.Future()

        def pass_on(done: concurrent.futures.Future[_Result]) -> None:
            if not future.set_running_or_notify_cancel():
                return
            if error := done.exception():
                future.set_exception(error)
            else:
                future.set_result(done.result())

        future.add_done_callback(lambda _: future.cancelled() and ray.cancel(reference))
        reference.future().add_done_callback(pass_on)
        return future


def _call(fn: Callable[..., _Result], args: tuple[Any, ...], kwargs: dict[str, Any]) -> _Result:
    return fn(*args, **kwargs)
