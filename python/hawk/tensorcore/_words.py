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
    "e3m2": "float6_e3m2fn",
    "e2m3": "float6_e2m3fn",
    "e2m1": "float4_e2m1fn",
    "ue8m0": "float8_e8m0fnu",
    "int8": "int8",
    "uint8": "uint8",
    "int32": "int32",
    "fp64": "float64",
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
    if dtype.startswith(("bfloat", "float8", "float6_", "float4")):
        dtype = getattr(importlib.import_module("ml_dtypes"), dtype)
    return words[1].view(dtype)


def to_tensor(words: Words, like: Any) -> Any:
    """A PyTorch tensor on the device of `like`."""
    torch, dtype = sys.modules["torch"], _DTYPES[words[0]]
    if not hasattr(torch, dtype):
        raise UsageError(f"this PyTorch has no dtype {dtype}; pass NumPy arrays")
    integers = torch.from_numpy(words[1].view(f"i{words[1].itemsize}"))
    return integers.view(getattr(torch, dtype)).to(like.device)


def format_name(format: Any) -> str | None:
    """A format's name, from that or from NumPy's or PyTorch's dtype."""
    if format is None or isinstance(format, str):
        return format
    return str(getattr(format, "__name__", format)).removeprefix("torch.")
