"""The dtypes, ranks and layouts of a call's arrays, for which a kernel is translated."""

from __future__ import annotations

from typing import NamedTuple

from hawk._language import Annotation
from hawk._translate.values import Type
from hawk.exc import UsageError

# By the kind and size that hawk/arguments.hpp gives them.
_DTYPES = {
    ("f", 2): "float16",
    ("h", 2): "bfloat16",
    ("f", 4): "float32",
    ("f", 8): "float64",
    ("b", 1): "bool",
    **{("i", size): f"int{8 * size}" for size in (1, 2, 4, 8)},
    **{("u", size): f"uint{8 * size}" for size in (1, 2, 4, 8)},
}
_STORAGE = {
    "float16": "hawk::Half",
    "bfloat16": "hawk::BFloat16",
    "float32": "float",
    "int8": "signed char",
    "int16": "short",
    "int32": "int",
    "uint8": "unsigned char",
    "uint16": "unsigned short",
    "uint32": "unsigned",
    "uint64": "py::Bits",
}


class Form(NamedTuple):
    dtype: str
    rank: int
    is_strided: bool
    """Also if it is broadcast."""


class Forms(NamedTuple):
    arrays: dict[str, Form]
    sample_rank: int

    @property
    def _floats(self) -> set[str]:
        return {each.dtype for each in self.arrays.values() if "float" in each.dtype}

    @property
    def real(self) -> str:
        """The dtype of every float in the function."""
        return "float32" if self._floats and "float64" not in self._floats else "float64"

    @property
    def returned_float(self) -> str:
        return min(self._floats) if len(self._floats) == 1 else self.real

    @property
    def are_plain(self) -> bool:
        """Whether the arrays are contiguous, and all float32 or all float64."""
        return all(each.dtype == self.real and not each.is_strided for each in self.arrays.values())

    def type_of(self, dtype: str, shape: tuple[int, ...]) -> Type:
        kind = "real" if "float" in dtype else "bool" if dtype == "bool" else "int"
        return Type(kind, shape, storage="" if dtype == self.real else _STORAGE.get(dtype, ""))


def decode(key: bytes, kernel: str, parameters: dict[str, Annotation]) -> Forms:
    """Reads the key that python/native/forms.hpp describes."""
    arrays = {}
    names = [name for name, each in parameters.items() if each.role != "param"]
    for place, name in enumerate(names):
        kind, size, rank, is_strided = key[1 + 4 * place : 5 + 4 * place]
        if kind == 0:
            raise UsageError(
                f"{kernel}: {name!r} must be an array, such as NumPy's, and not a list or a "
                "number; one number for all samples would be a Param"
            )
        if (chr(kind), size) not in _DTYPES:
            raise UsageError(
                f"{kernel}: {name!r} is of a type that a kernel cannot take; it takes bools, "
                "integers, and floats of 16 to 64 bits, in this machine's byte order"
            )
        if parameters[name].is_whole and rank == 0:
            raise UsageError(f"{kernel}: {name!r} is an Array, and needs at least one dimension")
        # The call refuses an output that is not contiguous.
        arrays[name] = Form(
            _DTYPES[chr(kind), size], rank, bool(is_strided) and not parameters[name].is_output
        )
    return Forms(arrays, key[0])
