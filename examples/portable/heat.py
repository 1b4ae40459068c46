"""Spreads heat over a plate whose edges keep their temperature. A sample reads its neighbours."""

import numpy

import hawk
from hawk import Array, Mutable, Param, Scalar


@hawk.kernel
def step(u: Array, rate: Param, out: Mutable[Scalar]):
    i, j = hawk.index(0), hawk.index(1)
    rows, columns = u.shape
    out = u[i, j]
    if 0 < i < rows - 1 and 0 < j < columns - 1:
        out += rate * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1] - 4 * out)


plate, spare = numpy.zeros((2, 60, 100))
plate[0] = 100
expected = plate.copy()
for _ in range(20):
    step(plate, 0.2, spare)
    plate, spare = spare, plate

for _ in range(20):
    u = expected
    u[1:-1, 1:-1] += 0.2 * (
        u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * u[1:-1, 1:-1]
    )
numpy.testing.assert_array_equal(plate, expected)
print(f"Three rows from the hot edge, it is {plate[3, 50]:.1f} degrees")
