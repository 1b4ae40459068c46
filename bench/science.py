"""Portable kernels with maths, whole arrays and sums, beside NumPy and Numba."""

import functools
import os
import sys
from typing import Any

import numpy
from calls import kernels, repeated
from measure import faster, medians

ROUNDS = 31


def gelu(threads: str) -> None:
    x = numpy.random.default_rng(0).standard_normal(1_000_000, numpy.float32)
    kernel, y = kernels("hawk_science").gelu, numpy.empty_like(x)

    def with_numpy() -> Any:
        return 0.5 * x * (1 + numpy.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))

    ours, theirs = medians(ROUNDS, repeated(lambda: kernel(x, y), 3), repeated(with_numpy, 3))
    if not numpy.allclose(y, with_numpy(), atol=1e-6):
        sys.exit("hawk's GELU is not NumPy's")
    faster(f"GELU of 10⁶ float32, {threads}", ours, "NumPy", theirs, 1.5)


def against_numba() -> None:
    random = numpy.random.default_rng(0)
    options, plate, x = (
        random.uniform(1, 9, (3, 1_000_000)),
        random.random((2000, 2000)),
        random.random(4_000_000),
    )
    works = [
        (
            "black_scholes",
            "Black-Scholes, 10⁶ float64",
            [*options, 0.03, 0.2],
            numpy.zeros(1_000_000),
            5,
        ),
        ("stencil", "Stencil, 2000 x 2000", [plate], numpy.zeros_like(plate), 1),
        (
            "histogram",
            "Histogram, 4 x 10⁶ into 256 bins",
            [x, 256.0],
            numpy.zeros(256, numpy.int64),
            1,
        ),
        ("squares", "Sum of 4 x 10⁶ squares", [x], numpy.zeros(1), 1),
    ]
    for threads, described in (1, "one thread"), (2, "two threads"):
        os.environ["OMP_NUM_THREADS"] = str(threads)
        gelu(described)
        for name, work, inputs, output, goal in works:
            functions = (
                getattr(kernels("hawk_science"), name),
                kernels("numba_science").compiled(name, threads),
            )
            outputs = output.copy(), output.copy()
            calls = (
                functools.partial(each, *inputs, out)
                for each, out in zip(functions, outputs, strict=True)
            )
            ours, theirs = medians(ROUNDS, *(repeated(each, 3) for each in calls))
            if not numpy.allclose(*outputs):
                sys.exit(f"hawk's {name} is not Numba's")
            faster(f"{work}, {described}", ours, "Numba", theirs, goal)
    del os.environ["OMP_NUM_THREADS"]
