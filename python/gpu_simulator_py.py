"""Hawkeye's names for hawk.tensorcore, so that code which was written for it runs unchanged."""

from typing import Any

from hawk import tensorcore


class _Simulator:
    _gpu: str | None = None

    def __init__(self) -> None:
        self.profile = tensorcore.find_profile(self._gpu)

    def matmul(self, A: Any, B: Any, C: Any = None) -> Any:
        """A @ B + C, in float32."""
        return tensorcore.matmul(A, B, C, gpu=self.profile)


class Hopper_simulator(_Simulator):
    """An H100."""

    _gpu = "hopper"


class Ampere_simulator(_Simulator):
    """An A100."""

    _gpu = "ampere"


class Custom_simulator(_Simulator):
    """The GPU or file that the setting `tensorcore.profile` names."""
