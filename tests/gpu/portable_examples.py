"""Runs the examples of portable kernels, each of which checks itself against NumPy."""

import runpy
from pathlib import Path
from unittest import mock

import numpy

import hawk

FOLDER = Path(__file__).resolve().parents[2] / "examples/portable"
NAMES = ["histogram", "heat", "nbody", "sparse", "monte_carlo", "softmax"]


def run_example(name, call):
    """Each call of a kernel goes to `call(kernel, arguments, keywords)` instead."""
    decorate = hawk.kernel

    def redirected(function):
        kernel = decorate(function)
        return lambda *arguments, **keywords: call(kernel, arguments, keywords)

    with mock.patch("hawk.kernel", redirected):
        runpy.run_path(str(FOLDER / f"{name}.py"))


def kernels_of(name):
    """Runs the example on the host, and returns its kernels as it has called them."""
    called = {}

    def call(kernel, arguments, keywords):
        called[kernel.__name__] = kernel.for_arguments(*arguments, **keywords)
        return kernel(*arguments, **keywords)

    run_example(name, call)
    return list(called.values())


def run_on(gpu, name):
    """The arrays go to the GPU for each call, and come back after it."""

    def call(kernel, arguments, keywords):
        bound = kernel._bind(arguments, keywords)
        results, _ = kernel._new_results(bound)
        on_host = [*bound.arguments, *results]
        on_gpu = [gpu.array(each) if isinstance(each, numpy.ndarray) else each for each in on_host]
        kernel._call((*on_gpu, *bound.samples), bound.launch)
        for array, copy in zip(on_host, on_gpu, strict=True):
            if copy is not array:
                array[...] = copy.get()
        return next(iter(results), None)

    run_example(name, call)
