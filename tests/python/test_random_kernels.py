"""Made-up kernels give Python's results to the bit, and every compiler takes them."""

import os

import numpy
import pytest
from harness import need
from random_kernels import Generator, Single, as_python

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
    library, compared = hawk.load(hawk.build(source)), 0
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
