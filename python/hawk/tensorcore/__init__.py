"""The exact bits that a GPU's tensor cores give, computed on the CPU.

Arrays are NumPy's, with ml_dtypes for bfloat16 and fp8, or PyTorch's. float32 operands are tf32.
A `gpu` is a generation, a product, an arch, a .toml file or a Profile; by default the setting
`tensorcore.profile` names it.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from hawk import _native
from hawk.exc import UsageError
from hawk.tensorcore._records import (
    Agreement,
    Comparison,
    Disagreement,
    Mismatch,
    Mode,
    Profile,
    Verification,
)
from hawk.tensorcore._words import Words, from_words, is_tensor, to_words

__all__ = [
    "Agreement",
    "Comparison",
    "Disagreement",
    "Mismatch",
    "Mode",
    "Profile",
    "Verification",
    "characterize",
    "compare",
    "find_profile",
    "matmul",
    "profiles",
    "verify",
]

_Gpu: TypeAlias = str | os.PathLike[str] | Profile
_BlackBox: TypeAlias = Callable[[Any, Any, Any], Any] | str


def profiles() -> tuple[Profile, ...]:
    """The built-in profiles."""
    return _native.sim_profiles()


def find_profile(gpu: _Gpu | None = None) -> Profile:
    """The profile that a name stands for."""
    return _native.sim_profile(_gpu(gpu))


def matmul(
    a: Any,
    b: Any,
    c: Any = None,
    *,
    gpu: _Gpu | None = None,
    output: str = "fp32",
    instruction: str = "",
    threads: int = 0,
    reference: bool = False,
) -> Any:
    """a @ b + c, accumulated in `output`: a tensor beside `a` if that is one, else an array.
    `threads` is by default the usable cores, and `reference` leaves out the vector code."""
    operands = _operands(a=a, b=b, c=c)
    choices = output, instruction, _count("threads", threads), bool(reference)
    d = from_words(_native.sim_matmul(operands, _gpu(gpu), *choices))
    return sys.modules["torch"].from_numpy(d).to(a.device) if is_tensor(a) else d


def compare(
    a: Any,
    b: Any,
    c: Any = None,
    *,
    gpus: _Gpu | Iterable[_Gpu] = (),
    result: Any = None,
    output: str = "fp32",
    threads: int = 0,
) -> Comparison:
    """Where GPUs disagree on a @ b + c; by default, all that take the formats. The baseline is
    `result`, to whose dtype theirs are rounded, or else the first GPU's."""
    named = [gpus] if isinstance(gpus, str | os.PathLike | Profile) else gpus
    operands = _operands(a=a, b=b, c=c, result=result)
    return _native.sim_compare(
        operands, [_gpu(each) for each in named], output, _count("threads", threads)
    )


def characterize(
    box: _BlackBox = "", *, input: str | Iterable[str], output: str = "fp32", instruction: str = ""
) -> Profile:
    """Finds a black box's profile by probes. The box is a GPU such as "cuda:0", by default the
    first, or a function that returns a @ b + c for three batches of NumPy matrices."""
    inputs = [input] if isinstance(input, str) else list(dict.fromkeys(input))
    return _native.sim_characterize(_box(box), inputs, output, instruction)


def verify(
    box: _BlackBox = "",
    *,
    gpu: _Gpu | None = None,
    input: str,
    output: str = "fp32",
    instruction: str = "",
    tiles: int = 10_000,
    seed: int = 0,
) -> Verification:
    """Compares a profile with such a black box, bit for bit, on random 16 x 8 tiles."""
    counts = _count("tiles", tiles), _count("seed", seed)
    return _native.sim_verify(_box(box), _gpu(gpu), input, output, instruction, *counts)


def _gpu(gpu: _Gpu | None) -> str | Profile | None:
    return os.fspath(gpu) if isinstance(gpu, os.PathLike) else gpu


def _operands(**arrays: Any) -> tuple[Words | None, ...]:
    return tuple(
        None if array is None and name not in ("a", "b") else to_words(array, name)
        for name, array in arrays.items()
    )


def _count(name: str, value: Any) -> int:
    if not hasattr(value, "__index__") or not 0 <= value < 2**63:
        raise UsageError(f"{name} is {value!r}, and must be a whole number that is not negative")
    return int(value)


def _box(box: _BlackBox) -> Callable[[Words, Words, Words], Words] | str:
    if not callable(box):
        return box

    def answer(a: Words, b: Words, c: Words) -> Words:
        # Copies, since the function may add to c in place.
        operands = [from_words(each).copy() for each in (a, b, c)]
        return to_words(box(*operands), "the black box's result")

    return answer
