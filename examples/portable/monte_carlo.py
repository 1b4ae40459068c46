"""Prices an option on a stock's average. The paths are the same on every device."""

import math

import numpy

import hawk
from hawk import Mutable, Param, Scalar, Sum, Vector

STEPS, SPOT, STRIKE, RATE, VOLATILITY = 12, 100.0, 105.0, 0.03, 0.2
DRIFT, SPREAD = (RATE - VOLATILITY**2 / 2) / STEPS, VOLATILITY / math.sqrt(STEPS)


@hawk.kernel
def pay(seed: Param[int], total: Sum[Scalar]):
    price, mean = SPOT, 0.0
    for step in range(STEPS):
        price *= math.exp(DRIFT + SPREAD * hawk.normal(seed, step))
        mean += price / STEPS
    total += max(mean - STRIKE, 0.0)


paths, total = 50_000, numpy.zeros(())
pay(7, total, samples=paths)
price = math.exp(-RATE) * total / paths


# NumPy gets the same random numbers, to check the rest.
@hawk.kernel
def draw(seed: Param[int], shocks: Mutable[Vector[STEPS]]):
    for step in range(STEPS):
        shocks[step] = hawk.normal(seed, step)


draw(7, shocks := numpy.empty((paths, STEPS)))
means = (SPOT * numpy.exp(numpy.cumsum(DRIFT + SPREAD * shocks, axis=1))).mean(axis=1)
numpy.testing.assert_allclose(
    price, math.exp(-RATE) * numpy.maximum(means - STRIKE, 0).mean(), 1e-12
)
print(f"The option is worth {price:.2f}")
