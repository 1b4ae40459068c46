"""Prints hawk/kernel/polynomials.hpp, whose coefficients it fits. It needs mpmath.

Each polynomial is a least-squares fit at Chebyshev's nodes, weighted by its effect on the result.
Its coefficients are rounded one by one, and the rest are fitted again to make up for that.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass

import mpmath as mp

mp.mp.dps = 60
NODES = 64
BITS = {"float": 24, "double": 53}
HEAD = """\
// scripts/fit_polynomials.py wrote this file.
#pragma once

#include "hawk/kernel/floats.hpp"

namespace hawk::detail {
"""


@dataclass
class Fit:
    name: str
    meaning: str
    function: Callable[[mp.mpf], mp.mpf]
    weight: Callable[[mp.mpf], mp.mpf]
    interval: tuple[float, float]
    terms: dict[str, int]


def of_square(function: Callable[[mp.mpf], mp.mpf]) -> Callable[[mp.mpf], mp.mpf]:
    return lambda z: function(mp.sqrt(z))


def exp_rest(x: mp.mpf) -> mp.mpf:
    return (mp.exp(x) - 1 - x) / x**2


def erfc_exponent(x: mp.mpf) -> mp.mpf:
    return mp.log(mp.erfc(1 + x)) + (1 + x) ** 2


LOG_REST = of_square(lambda s: (2 * mp.atanh(s) - 2 * s) / s**3)
FITS = [
    Fit(
        "exp_rest",
        "(exp(x) - 1 - x) / x^2",
        exp_rest,
        lambda x: x**2,
        (-0.3467, 0.3467),
        {"float": 5, "double": 10},
    ),
    Fit(
        "exp_rest_for_float",
        "The same, to a little more than a float's precision",
        exp_rest,
        lambda x: x**2,
        (-0.3467, 0.3467),
        {"double": 6},
    ),
    Fit(
        "log_rest",
        "(2 atanh(s) - 2 s) / s^3, of x = s^2",
        LOG_REST,
        lambda z: z,
        (0, 0.02944),
        {"float": 3, "double": 7},
    ),
    Fit(
        "log_rest_for_float",
        "The same, to what a float's power needs",
        LOG_REST,
        lambda z: z,
        (0, 0.02944),
        {"double": 4},
    ),
    Fit(
        "log_far_rest",
        "(2 atanh(s) - 2 s - 2 s^3 / 3) / s^5, of x = s^2",
        of_square(lambda s: (2 * mp.atanh(s) - 2 * s - 2 * s**3 / 3) / s**5),
        lambda z: z**2,
        (0, 0.02944),
        {"double": 8},
    ),
    Fit(
        "sin_rest",
        "(sin(r) - r) / r^3, of x = r^2",
        of_square(lambda r: (mp.sin(r) - r) / r**3),
        lambda z: z,
        (0, 0.617),
        {"float": 3, "double": 6},
    ),
    Fit(
        "cos_rest",
        "(cos(r) - 1 + r^2 / 2) / r^4, of x = r^2",
        of_square(lambda r: (mp.cos(r) - 1 + r**2 / 2) / r**4),
        lambda z: z**2,
        (0, 0.617),
        {"float": 3, "double": 6},
    ),
    Fit(
        "tanh_rest",
        "(tanh(a) - a) / a^3, of x = a^2",
        of_square(lambda a: (mp.tanh(a) - a) / a**3),
        lambda z: z,
        (0, 0.5625),
        {"float": 6, "double": 14},
    ),
    Fit(
        "erf_rest",
        "erf(a) / a - 1, of x = a^2",
        of_square(lambda a: mp.erf(a) / a - 1),
        lambda z: 1,
        (0, 1),
        {"float": 7, "double": 12},
    ),
    Fit(
        "erfc_exponent",
        "log(erfc(a)) + a^2, of x = a - 1",
        erfc_exponent,
        lambda x: mp.erfc(1 + x),
        (0, 3),
        {"float": 6},
    ),
    Fit(
        "erfc_exponent",
        "The same, as far as a double's erf is below 1",
        erfc_exponent,
        lambda x: mp.erfc(1 + x) + 1e-15,
        (0, 5),
        {"double": 17},
    ),
]


def coefficients(fit: Fit, kind: str) -> list[float]:
    low, high = fit.interval
    angles = (mp.pi * (i + 0.5) / NODES for i in range(NODES))
    nodes = [(low + high + (high - low) * mp.cos(each)) / 2 for each in angles]
    weights = [fit.weight(x) for x in nodes]
    rest = mp.matrix([fit.function(x) * weight for x, weight in zip(nodes, weights, strict=True)])
    terms, found = fit.terms[kind], []
    for first in range(terms):
        powers = mp.matrix(
            [[x**n * w for n in range(first, terms)] for x, w in zip(nodes, weights, strict=True)]
        )
        exact = mp.lu_solve(powers.T * powers, powers.T * rest)[0]
        with mp.workprec(BITS[kind]):
            found.append(float(+exact))
        rest -= powers[:, 0] * found[-1]
    error = float(mp.log(mp.norm(rest, mp.inf), 2))
    print(f"{fit.name}, {kind}: the error is 2^{error:.1f}", file=sys.stderr)
    return found


def literal(number: float, kind: str) -> str:
    digits, exponent = number.hex().split("p")
    return f"{digits.rstrip('0')}p{exponent}{'F' * (kind == 'float')}"


print(HEAD)
for fit in FITS:
    print(f"/// {fit.meaning}.")
    for kind in fit.terms:
        listed = ", ".join(literal(each, kind) for each in coefficients(fit, kind))
        print(f"template <bool IsFused>\nHAWK_FUNCTION {kind} {fit.name}({kind} x) {{")
        print(f"  return polynomial<IsFused>(x, {listed});\n}}")
    print()
print("}  // namespace hawk::detail")
