"""The host's exp, log, sin, cos, tanh, erf and pow, against a higher precision."""

import math
import os

import numpy
import pytest
from harness import ROOT

import hawk
from hawk import Mutable, Scalar

NAMES = ["exp", "log", "sin", "cos", "tanh", "erf", "pow"]
# scripts/try-maths sets this.
IS_EXHAUSTIVE = "HAWK_TEST_EVERY_FLOAT" in os.environ


def worst_error(library, name, x, y):
    library[name](x, y, ours := numpy.empty_like(x))
    library[f"{name}_error"](x, y, ours, errors := numpy.empty_like(x))
    place = errors.argmax()
    return float(errors[place]), x[place], y[place]


def samples(dtype):
    random, limits, count = numpy.random.default_rng(0), numpy.finfo(dtype), 40_000
    edges = [
        0,
        0.5,
        1,
        2,
        3,
        limits.tiny,
        limits.smallest_subnormal,
        limits.max,
        numpy.inf,
        numpy.nan,
    ]
    edges = numpy.array(edges + [-each for each in edges], dtype)
    spread = [random.normal(0, width, (2, count)) for width in (1, 8, 300)]
    near = [random.normal(1, 0.01, count), random.normal(0, 3000, count)]
    turns = [numpy.arange(count) * (numpy.pi / 2), random.integers(-9, 9, count)]
    anything = numpy.frombuffer(random.bytes(2 * count * limits.bits // 8), dtype).reshape(2, -1)
    pairs = [numpy.reshape(numpy.meshgrid(edges, edges), (2, -1)), *spread, near, turns, anything]
    return numpy.concatenate([numpy.asarray(each, dtype) for each in pairs], axis=1)


@pytest.fixture(params=["native", "x86-64"])
def library(request):
    """The second has no fused multiply-add."""
    if request.param != "native" and os.uname().machine != "x86_64":
        pytest.skip("this machine is no x86-64")
    return hawk.load(hawk.build(ROOT / "tests/maths/accuracy.cpp", host_arch=request.param))


def test_they_are_within_two_ulps(library):
    for x, y in samples("f4"), samples("f8"):
        for name in NAMES:
            assert worst_error(library, name, x, y)[0] <= 2, name


@pytest.mark.skipif(not IS_EXHAUSTIVE, reason="scripts/try-maths tries every float32")
@pytest.mark.timeout(0)
@pytest.mark.parametrize("name", NAMES)
def test_every_float32(library, name):
    """pow gets every base, each with one of many exponents."""
    step = 2**22
    low, y = (
        numpy.arange(step, dtype="u4"),
        numpy.random.default_rng(0).normal(0, 2, step).astype("f4"),
    )
    y[::4] = y[::4].round()
    worst = max(
        worst_error(library, name, (low + start).view("f4"), y)[0]
        for start in range(0, 2**32, step)
    )
    print(f"{name}: {worst:.2f} ulps")
    assert worst <= 2


def everything(x: Scalar, y: Mutable[Scalar]):
    y = math.exp(x) + math.log(x) + math.sin(x) + math.cos(x) + math.tanh(x) + math.erf(x) + x**x


def test_they_vectorise():
    if os.uname().machine != "x86_64":
        pytest.skip("sin and cos vectorise only on x86-64")
    built = hawk.build(
        hawk.kernel(everything), host_arch="x86-64-v3", host_gcc_flags=["-fopt-info-vec"]
    )
    lines = built.artifacts[0].entries["host"].log.splitlines()
    assert sum("entry.hpp" in line and "vectorized using 32" in line for line in lines) >= 2


def test_a_setting_keeps_the_c_librarys_results():
    x = numpy.random.default_rng(0).uniform(0, 3, 2000)
    expected = [
        math.exp(v) + math.log(v) + math.sin(v) + math.cos(v) + math.tanh(v) + math.erf(v) + v**v
        for v in x.tolist()
    ]
    hawk.kernel(everything, host_math="libm")(x, y := numpy.empty_like(x))
    assert y.tolist() == expected
    hawk.kernel(everything)(x, y)
    assert y.tolist() != expected
