"""A softmax over rows of any length. Each sample is one row."""

import math

import numpy

import hawk
from hawk import Array, Mutable


@hawk.kernel
def softmax(scores: Array, out: Mutable[Array]):
    row, weights = scores[hawk.index()], out[hawk.index()]
    highest = max(row)
    for j, score in enumerate(row):
        weights[j] = math.exp(score - highest)
    total = sum(weights)
    for j in range(len(weights)):
        weights[j] /= total


for length in 7, 1000:
    scores = numpy.random.default_rng(length).normal(0, 5, (300, length)).astype(numpy.float32)
    softmax(scores, out := numpy.empty_like(scores), samples=len(scores))

    expected = numpy.exp(scores - scores.max(axis=1, keepdims=True))
    numpy.testing.assert_allclose(out, expected / expected.sum(axis=1, keepdims=True), 1e-5)
print(f"The likeliest of {length} has a share of {out[0].max():.2f}")
