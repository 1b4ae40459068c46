"""Counts numbers into bins. Many samples add into one array at once."""

import numpy

import hawk
from hawk import Array, Mutable, Param, Scalar


@hawk.kernel
def histogram(x: Scalar, low: Param, high: Param, counts: Mutable[Array]):
    if low <= x <= high:
        place = int((x - low) * len(counts) / (high - low))
        counts[min(place, len(counts) - 1)] += 1  # The last bin includes `high`.


x = numpy.random.default_rng(0).normal(size=100_000)
x[:3] = -4, 4, numpy.nan
counts = numpy.zeros(64, numpy.int64)
histogram(x, -4, 4, counts)

numpy.testing.assert_array_equal(counts, numpy.histogram(x, 64, (-4, 4))[0])
print(f"The fullest bin holds {counts.max()} of {counts.sum()}")
