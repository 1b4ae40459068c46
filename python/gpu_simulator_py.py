"""Hawkeye's names for hawk.tensorcore."""

from typing import Any

from hawk import Settings, tensorcore


class _Simulator:
    _gpu: str | None = None

    def __init__(self) -> None:
        is_chosen = self._gpu or Settings().tensorcore_profile
        self.profile = tensorcore.find_profile(self._gpu if is_chosen else "hopper")

    def matmul(self, A: Any, B: Any, C: Any = None) -> Any:
        """A @ B + C, in float32."""
        return tensorcore.matmul(A, B, C, gpu=self.profile)

    # The operands' dtype says their format.
    matmul_bfloat16 = matmul_float16 = matmul


class Hopper_simulator(_Simulator):
    """An H100."""

    _gpu = "hopper"


class Hopper_fp8_simulator(Hopper_simulator):
    """An H100, for operands in fp8."""


class Ampere_simulator(_Simulator):
    """An A100."""

    _gpu = "ampere"


class Custom_simulator(_Simulator):
    """The GPU or file that the setting `tensorcore.profile` names, or else an H100."""
