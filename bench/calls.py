"""Calling a kernel from Python, beside NumPy and Numba."""

import importlib
import os
import sys
import timeit
from collections.abc import Callable
from typing import Any

import numpy
from measure import amount, faster, medians, output, row, timer


def kernels(name: str) -> Any:
    sys.path.insert(0, os.getcwd())
    return importlib.import_module(f"with_{name}")


def repeated(action: Callable[[], object], count: int) -> Callable[[], float]:
    """A timer for the milliseconds of one call."""
    action()
    return lambda: timeit.timeit(action, number=count) / count * 1000


def one_call() -> None:
    scale, x, y = kernels("hawk").scale, numpy.ones(8), numpy.ones(8)
    add = numpy.add
    ours, theirs = medians(
        101, repeated(lambda: scale(x, 2.0, y), 5000), repeated(lambda: add(x, x, y), 5000)
    )
    cells = amount(ours * 1e6, "ns"), f"`numpy.add` {amount(theirs * 1e6, 'ns')}"
    row("Call on 8 samples", *cells, f"{ours / theirs:.2f} of its time", "3", ours <= 3 * theirs)


def fused_kernel() -> None:
    ours, numba = kernels("hawk").fused, kernels("numba")
    x, z, y = numpy.random.default_rng(0).random((3, 10_000_000))

    def with_numpy() -> Any:
        return (1.5 * x + z) * (x - z) / (numpy.sqrt(x * x + z * z) + 1)

    def on_one_thread() -> None:
        os.environ["OMP_NUM_THREADS"] = "1"
        ours(x, z, 1.5, y)
        del os.environ["OMP_NUM_THREADS"]

    actions: list[Callable[[], object]] = [
        lambda: numba.fused_in_parallel(x, z, 1.5, y),
        lambda: numba.fused(x, z, 1.5, y),
        with_numpy,
        on_one_thread,
        lambda: ours(x, z, 1.5, y),
    ]
    parallel, serial, plain, alone, shared = medians(41, *(repeated(each, 1) for each in actions))
    if not numpy.array_equal(y, with_numpy()):
        sys.exit("hawk's result is not NumPy's")
    faster("Ten operations on 10⁷ float64", shared, "NumPy", plain, 3)
    faster("The same", shared, "Numba with `parallel=True`", parallel, 1)
    faster("The same on one thread", alone, "Numba", serial, 1)


def first_result() -> None:
    def process(statements: str) -> Callable[[], float]:
        command = [sys.executable, "-c", f"import numpy; x = numpy.ones(8); {statements}"]
        for _ in range(3):
            output(*command)
        return timer(command)

    calls = (
        f"import with_{name} as k; k.scale(x, 2.0, x); assert x[0] == 2"
        for name in ("hawk", "numba")
    )
    ours, theirs, floor = medians(21, *map(process, [*calls, ""]))
    peer = f"NumPy alone {amount(floor, 'ms')}; Numba with `cache=True`"
    faster("New process to first result", ours, peer, theirs, 5)
