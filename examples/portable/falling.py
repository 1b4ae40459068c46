"""Drops balls through air. The same kernel takes CuPy's or PyTorch's arrays on a GPU."""

import math

import numpy

import hawk
from hawk import Mutable, Param, Scalar, Vector


def length(v):
    return math.sqrt(v[0] ** 2 + v[1] ** 2)


@hawk.kernel
def throw(launch: Vector[2], drag: Param, distance: Mutable[Scalar]):
    step, height, distance = 0.001, 0.0, 0.0
    velocity = launch.copy()
    while height >= 0:
        velocity -= drag * length(velocity) * velocity * step
        velocity[1] -= 9.81 * step
        distance += velocity[0] * step
        height += velocity[1] * step


angles = numpy.radians(numpy.linspace(1, 89, 1000))
distances = numpy.empty_like(angles)
throw(30 * numpy.stack([numpy.cos(angles), numpy.sin(angles)], axis=1), 0.02, distances)
best = math.degrees(angles[distances.argmax()])
print(f"The longest throw is {distances.max():.1f} m, at {best:.0f}°")
