"""The pull of 10,000 bodies on each other, and their potential energy."""

import math

import numpy

import hawk
from hawk import Array, Mutable, Param, Scalar, Sum, Vector


@hawk.kernel
def attract(
    own: Vector[3],
    places: Array,
    masses: Array,
    pull: Mutable[Vector[3]],
    energy: Sum[Scalar],
    softening: Param = 0.01,
):
    pull[:] = 0
    potential = 0.0
    for j in range(len(places)):
        if j != hawk.index():
            offset = places[j] - own
            inverse = 1 / math.sqrt(offset @ offset + softening)
            pull += offset * (masses[j] * inverse * inverse * inverse)
            potential -= masses[j] * inverse
    energy += masses[hawk.index()] * potential / 2


random = numpy.random.default_rng(0)
places, masses = random.normal(size=(10_000, 3)), random.random(10_000)
pull, energy = numpy.empty_like(places), numpy.zeros(())
attract(places, places, masses, pull, energy)

expected_energy = 0.0
for i, own in enumerate(places):
    offsets = (places - own).T
    inverse = 1 / numpy.sqrt(offsets[0] ** 2 + offsets[1] ** 2 + offsets[2] ** 2 + 0.01)
    inverse[i] = 0
    assert abs(offsets @ (masses * inverse * inverse * inverse) - pull[i]).max() < 1e-9
    expected_energy -= masses[i] * (masses @ inverse) / 2
numpy.testing.assert_allclose(energy, expected_energy, 1e-12)
print(f"The potential energy is {energy:.6g}")
