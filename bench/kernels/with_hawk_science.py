import math

import hawk
from hawk import Array, Mutable, Param, Scalar, Sum


@hawk.kernel
def gelu(x: Scalar, y: Mutable[Scalar]):
    y = 0.5 * x * (1 + math.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))


def cdf(x):
    return 0.5 * (1 + math.erf(x * 0.7071067811865476))


@hawk.kernel
def black_scholes(
    spot: Scalar,
    strike: Scalar,
    years: Scalar,
    rate: Param,
    volatility: Param,
    price: Mutable[Scalar],
):
    spread = volatility * math.sqrt(years)
    d = (math.log(spot / strike) + (rate + volatility * volatility / 2) * years) / spread
    price = spot * cdf(d) - strike * math.exp(-rate * years) * cdf(d - spread)


@hawk.kernel
def stencil(u: Array, out: Mutable[Scalar]):
    i, j = hawk.index(0), hawk.index(1)
    if 0 < i < u.shape[0] - 1 and 0 < j < u.shape[1] - 1:
        out = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])


@hawk.kernel
def histogram(x: Scalar, scale: Param, counts: Mutable[Array]):
    counts[int(x * scale)] += 1


@hawk.kernel
def squares(x: Scalar, total: Sum[Scalar]):
    total += x * x
