"""Made-up kernels give Python's results to the bit, and every compiler takes them."""

import os
import types

import numpy
import pytest
from harness import need
from random_kernels import ArrayGenerator, Generator, Single, as_python

import hawk

FIRST = int(os.environ.get("KERNEL_SEED", "0"))
SEEDS = range(FIRST, FIRST + 12)


@pytest.fixture
def made(module):
    texts = {seed: Generator(seed, is_single=seed % 3 == 0).text() for seed in SEEDS}
    kernels = module(
        "".join(f"{helper}@hawk.kernel\n{kernel}" for helper, kernel in texts.values())
    )
    source = "".join(getattr(kernels, f"k{seed}").source for seed in SEEDS)
    return texts, dict(vars(kernels)), hawk.Source("all.cpp", source)


@pytest.mark.slow
def test_they_give_pythons_results(made):
    texts, namespace, source = made
    library, compared = hawk.load(hawk.build(source, host_math="libm")), 0
    for seed, text in texts.items():
        dtype, number = ("f4", Single) if seed % 3 == 0 else ("f8", float)
        function, random = as_python(*text, namespace), numpy.random.default_rng(seed)
        for _ in range(100):
            # Whole numbers and halves meet the edges of //, % and comparisons.
            x, a, y, *v = random.normal(0, 3, 6).round(random.choice([0, 1, 9])).astype(dtype)
            n = int(random.integers(-9, 10))
            try:
                with numpy.errstate(all="ignore"):
                    expected = function(number(x), [*map(number, v)], number(a), n, number(y))
            except (ArithmeticError, ValueError):
                continue
            library[f"k{seed}"](numpy.array(x), numpy.array(v), a, n, found := numpy.array(y))
            numpy.testing.assert_equal(
                float(found) + 0, expected + 0, f"{x, v, a, n, y}\n{text[0]}{text[1]}"
            )
            compared += 1
    assert compared > 60 * len(SEEDS)


@pytest.mark.parametrize("name", ["nvcc", "nvrtc", "hipcc"])
def test_they_compile_for_gpus(made, name):
    plugin = need(name)
    result = hawk.build(made[2], device_arch=plugin.arch, **{f"{plugin.target}_plugin": name})
    assert len(result.artifacts[0].entries[plugin.target].kernels) == 2 * len(SEEDS)
    assert set(hawk.load(result)) == {f"k{seed}" for seed in SEEDS}


def arrays_for(random):
    """The samples are 3 x 4. x is transposed, v is broadcast, and t and k are strided."""
    x, v, t, u = (random.normal(0, 3, shape).round(1) for shape in [(4, 3), (4, 3), (4, 6), (3, 5)])
    k = random.integers(-9, 10, (3, 8), "i2")[:, ::2]
    shared = numpy.zeros(5, "i4"), numpy.array(0), numpy.array(-numpy.inf)
    return [
        x.T,
        v,
        1.5,
        int(random.integers(-9, 10)),
        numpy.ones((3, 4)),
        k,
        t[:, ::-2],
        u,
        *shared,
    ]


@pytest.fixture
def made_with_arrays(module):
    texts = {seed: ArrayGenerator(seed).text() for seed in SEEDS[:8]}
    decorator = '@hawk.kernel(ignore_warnings="no-effect")'
    kernels = module("".join(f"{helper}{decorator}\n{kernel}" for helper, kernel in texts.values()))
    arrays = arrays_for(numpy.random.default_rng(0))
    source = "".join(getattr(kernels, f"k{seed}").for_arguments(*arrays).source for seed in texts)
    return texts, dict(vars(kernels)), hawk.Source("all.cpp", source)


def run_in_python(text, namespace, x, v, a, n, y, k, t, u, counts, total, most):
    y, counts, total, most, place = y.copy(), counts.tolist(), int(total), float(most), None
    own = types.SimpleNamespace(**vars(hawk))
    own.index = lambda axis=None: 4 * place[0] + place[1] if axis is None else place[axis]
    function = as_python(*text, {**namespace, "hawk": own}, "y, total, most")
    for place in numpy.ndindex(3, 4):
        sample = float(x[place]), v[place[1]].tolist(), a, n, float(y[place]), int(k[place])
        y[place], total, most = function(*sample, t, u, counts, total, most)
    return y, counts, total, most


@pytest.mark.slow
def test_those_with_whole_arrays_give_pythons_results(made_with_arrays):
    texts, namespace, source = made_with_arrays
    library, compared = hawk.load(hawk.build(source, host_math="libm")), 0
    for seed, text in texts.items():
        random = numpy.random.default_rng(seed)
        for _ in range(30):
            arrays = arrays_for(random)
            try:
                with numpy.errstate(all="raise"):
                    expected = run_in_python(text, namespace, *arrays)
            except (ArithmeticError, ValueError):
                continue
            library[f"k{seed}"](*arrays)
            for ours, theirs in zip([arrays[4], *arrays[-3:]], expected, strict=True):
                numpy.testing.assert_array_equal(ours, theirs, "".join(text))
            compared += 1
    assert compared > 10 * len(texts)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["nvrtc", "hipcc"])
def test_those_with_whole_arrays_compile_for_gpus(made_with_arrays, name):
    plugin = need(name)
    result = hawk.build(
        made_with_arrays[2], device_arch=plugin.arch, **{f"{plugin.target}_plugin": name}
    )
    assert set(hawk.load(result)) == {f"k{seed}" for seed in made_with_arrays[0]}
