"""Tunes gemm.cpp for one size, and checks the winner. A second run finds it stored."""

import os

import numpy

import hawk

os.chdir(os.path.dirname(os.path.abspath(__file__)))  # For hawk.toml.
size = 512
a, b, c = numpy.random.default_rng(0).random((3, size, size), numpy.float32)
arguments = (numpy.int32(size), a, b, c)

tuned = hawk.tune("gemm", arguments, autotune_budget=100)
tuned.function(*arguments)
print(f"{tuned.origin}: {tuned.config}, largest error {abs(c - a @ b).max():.1e}")
