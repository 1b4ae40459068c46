"""A sparse matrix in compressed rows, times a vector. The result comes back as a new array."""

import numpy

import hawk
from hawk import Array, Scalar


@hawk.kernel
def product(start: Scalar, stop: Scalar, columns: Array, values: Array, x: Array):
    total = 0.0
    for k in range(start, stop):
        total += values[k] * x[columns[k]]
    return total


random = numpy.random.default_rng(0)
dense = random.normal(size=(500, 800)) * (random.random((500, 800)) < 0.02)
rows, columns = (each.astype(numpy.int32) for each in dense.nonzero())
starts = numpy.searchsorted(rows, numpy.arange(501))
x = random.normal(size=800)
y = product(starts[:-1], starts[1:], columns, dense[rows, columns], x)

numpy.testing.assert_allclose(y, dense @ x, atol=1e-13)
print(f"{len(columns)} of {dense.size} entries give a vector of length {numpy.linalg.norm(y):.2f}")
