import math

import hawk
from hawk import Mutable, Param, Scalar


@hawk.kernel
def scale(x: Scalar, a: Param, y: Mutable[Scalar]):
    y = a * x


@hawk.kernel
def fused(x: Scalar, z: Scalar, a: Param, y: Mutable[Scalar]):
    y = (a * x + z) * (x - z) / (math.sqrt(x * x + z * z) + 1)
