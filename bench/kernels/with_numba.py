import math

import numba


@numba.njit(cache=True)
def scale(x, a, y):
    for i in range(len(x)):
        y[i] = a * x[i]


def _fused(x, z, a, y):
    for i in numba.prange(len(x)):
        y[i] = (a * x[i] + z[i]) * (x[i] - z[i]) / (math.sqrt(x[i] * x[i] + z[i] * z[i]) + 1)


# Python's error model would check each division, and keep the loop from vectorising.
fused = numba.njit(error_model="numpy")(_fused)
fused_in_parallel = numba.njit(error_model="numpy", parallel=True)(_fused)
