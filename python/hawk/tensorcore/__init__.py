"""The exact bits that a GPU's tensor cores give, computed on the CPU.

Arrays are NumPy's, with ml_dtypes for the narrow floats, or PyTorch's. float32 operands are tf32.
A `gpu` is a generation, a product, an arch, a .toml file or a Profile; by default the setting
`tensorcore.profile` names it.
"""

from __future__ import annotations

import importlib
import numbers
import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from hawk import _native
from hawk.exc import UsageError
from hawk.tensorcore._records import (
    Agreement,
    Attempt,
    Comparison,
    Disagreement,
    Mismatch,
    Mode,
    Profile,
    Verification,
)
from hawk.tensorcore._words import Words, format_name, from_words, is_tensor, to_tensor, to_words

if TYPE_CHECKING:
    from hawk.tensorcore._layers import Layer, compare_layers
    from hawk.tensorcore._torch import Simulation, simulate

__all__ = [
    "Agreement",
    "Attempt",
    "Comparison",
    "Disagreement",
    "Layer",
    "Mismatch",
    "Mode",
    "Profile",
    "Simulation",
    "Verification",
    "characterize",
    "compare",
    "compare_layers",
    "find_profile",
    "matmul",
    "profiles",
    "simulate",
    "verify",
]

# These import PyTorch.
_HOMES = {
    "Layer": "_layers",
    "compare_layers": "_layers",
    "Simulation": "_torch",
    "simulate": "_torch",
}

if not TYPE_CHECKING:
    # `import *` must work without PyTorch.
    __all__ = [name for name in __all__ if name not in _HOMES]

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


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
    output: Any = None,
    accumulate: Any = None,
    instruction: str = "",
    recipe: str = "",
    alpha: float | None = None,
    beta: float | None = None,
    bias: Any = None,
    scale_a: Any = None,
    scale_b: Any = None,
    threads: int = 0,
    reference: bool = False,
) -> Any:
    """alpha * (a @ b) + beta * c + bias: a tensor beside `a` if that is one, else an array.

    `output` and `accumulate` are formats or dtypes. `recipe` names a library's steps, such as
    "split-k=4". `threads` is by default the usable cores, and `reference` leaves out the vector
    code.
    """
    product = {
        **_arrays(a, b, c=c, bias=bias, scale_a=scale_a, scale_b=scale_b),
        **_choices(output, accumulate, instruction, recipe, alpha, beta),
    }
    d = _native.sim_matmul(product, _gpu(gpu), _count("threads", threads), bool(reference))
    return to_tensor(d, a) if is_tensor(a) else from_words(d)


def compare(
    a: Any,
    b: Any,
    c: Any = None,
    *,
    gpus: _Gpu | Iterable[_Gpu] = (),
    result: Any = None,
    output: Any = None,
    accumulate: Any = None,
    recipe: str = "",
    alpha: float | None = None,
    beta: float | None = None,
    bias: Any = None,
    scale_a: Any = None,
    scale_b: Any = None,
    threads: int = 0,
) -> Comparison:
    """Where GPUs disagree on what `matmul` computes; by default, all that take the formats. The
    baseline is `result`, to whose dtype theirs are rounded, or else the first GPU's. Given a result
    and no recipe, it searches the recipes too."""
    named = [gpus] if isinstance(gpus, str | os.PathLike | Profile) else gpus
    product = {
        **_arrays(a, b, c=c, bias=bias, scale_a=scale_a, scale_b=scale_b),
        **_choices(output, accumulate, "", recipe, alpha, beta),
    }
    baseline = None if result is None else to_words(result, "result")
    return _native.sim_compare(
        product, baseline, [_gpu(each) for each in named], _count("threads", threads)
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


def _arrays(a: Any, b: Any, **others: Any) -> dict[str, Words | None]:
    words: dict[str, Words | None] = {"a": to_words(a, "a"), "b": to_words(b, "b")}
    for name, array in others.items():
        is_number = name.startswith("scale") and type(array) in (int, float)
        words[name] = (
            None if array is None else to_words(np.float32(array) if is_number else array, name)
        )
    return words


def _choices(
    output: Any, accumulate: Any, instruction: str, recipe: str, alpha: Any, beta: Any
) -> dict[str, Any]:
    factors = {"alpha": alpha, "beta": beta}
    for name, factor in factors.items():
        if factor is not None and not isinstance(factor, numbers.Real):
            raise UsageError(f"{name} is a {type(factor).__name__}, and must be a number")
    return {
        **{name: None if factor is None else float(factor) for name, factor in factors.items()},
        "output": format_name(output),
        "accumulate": format_name(accumulate),
        "instruction": instruction,
        "recipe": recipe,
    }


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
