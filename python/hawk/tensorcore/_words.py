"""Between NumPy's or PyTorch's numbers, and a format's name with the same memory as words."""

from __future__ import annotations

import importlib
import sys
from typing import Any

import numpy as np

from hawk.exc import UsageError

Words = tuple[str, Any]

_DTYPES = {
    "fp32": "float32",
    "tf32": "float32",
    "fp16": "float16",
    "bf16": "bfloat16",
    "e4m3": "float8_e4m3fn",
    "e5m2": "float8_e5m2",
    "e4m3fnuz": "float8_e4m3fnuz",
    "e5m2fnuz": "float8_e5m2fnuz",
}


def is_tensor(array: object) -> bool:
    return "torch" in sys.modules and isinstance(array, sys.modules["torch"].Tensor)


def to_words(array: Any, name: str) -> Words:
    if not is_tensor(array) and not isinstance(array, np.ndarray | np.generic):
        raise UsageError(f"{name} is a {type(array).__name__}, not a NumPy array or a tensor")
    dtype = str(array.dtype).removeprefix("torch.") if is_tensor(array) else array.dtype.name
    if dtype not in _DTYPES.values():
        known = ", ".join(dict.fromkeys(_DTYPES.values()))
        raise UsageError(f"{name} has the dtype {dtype}; a matrix unit takes {known}")
    if is_tensor(array):
        if array.layout != sys.modules["torch"].strided:
            raise UsageError(f"{name} is sparse; pass {name}.to_dense()")
        integers = getattr(sys.modules["torch"], f"int{8 * array.element_size()}")
        array = array.detach().resolve_neg().cpu().view(integers).numpy()
    words = np.asarray(array).view(f"{array.dtype.byteorder}u{array.itemsize}")
    return dtype, np.require(words, f"=u{array.itemsize}", "A")


def from_words(words: Words) -> Any:
    dtype = _DTYPES[words[0]]
    if dtype not in ("float32", "float16"):
        dtype = getattr(importlib.import_module("ml_dtypes"), dtype)
    return words[1].view(dtype)
