import math

import numba
import numpy


@numba.njit
def cdf(x):
    return 0.5 * (1 + math.erf(x * 0.7071067811865476))


def black_scholes(spot, strike, years, rate, volatility, price):
    for i in numba.prange(len(spot)):
        spread = volatility * math.sqrt(years[i])
        d = (
            math.log(spot[i] / strike[i]) + (rate + volatility * volatility / 2) * years[i]
        ) / spread
        price[i] = spot[i] * cdf(d) - strike[i] * math.exp(-rate * years[i]) * cdf(d - spread)


def stencil(u, out):
    for i in numba.prange(1, u.shape[0] - 1):
        for j in range(1, u.shape[1] - 1):
            out[i, j] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])


def histogram(x, scale, counts):
    # Numba has no atomics on the CPU, so each thread gets counts of its own.
    threads = numba.get_num_threads()
    own = numpy.zeros((threads, len(counts)), counts.dtype)
    for thread in numba.prange(threads):
        row = own[thread]
        for value in x[thread * len(x) // threads : (thread + 1) * len(x) // threads]:
            row[int(value * scale)] += 1
    for thread in range(threads):
        counts += own[thread]


def squares(x, total):
    result = 0.0
    for i in numba.prange(len(x)):
        result += x[i] * x[i]
    total[0] += result


def compiled(name, threads):
    numba.set_num_threads(threads)
    return numba.njit(error_model="numpy", parallel=threads > 1)(globals()[name])
