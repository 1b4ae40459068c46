"""Loading what was built."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from hawk import _native
from hawk._calling import Callee, device_of
from hawk._results import Result
from hawk.exc import UsageError

_Key = str | tuple[str, str]


def _artifact_and_name(key: _Key) -> tuple[str, str]:
    return key if isinstance(key, tuple) else ("", key)


class _Code:
    """Loaded binaries. Whatever shares them before pickling shares them afterwards."""

    def __init__(self, result: Result) -> None:
        self._result = result
        self.library = _native.load_result(result)

    def __reduce__(self) -> tuple[type[_Code], tuple[Result]]:
        return _Code, (self._result,)


class Function(Callee):
    """A kernel, on every target that it was built for. It runs where its arrays live.

    A call takes the keywords `stream` and `device`, and for a GPU kernel that is not portable
    `grid`, `block`, `cluster`, `shared_bytes`, `cooperative` and `pdl`. Such a kernel's numbers
    must have a C type, as NumPy's and ctypes' do; a ctypes structure or bytes are passed by value.
    """

    def __init__(self, function: tuple[_Code, _Key]) -> None:
        super().__init__()
        self._origin = code, key = function
        artifact, name = _artifact_and_name(key)
        self._function = code.library.function(name, artifact)
        self._bind_function(self._function)

    @property
    def name(self) -> str:
        return self._function.name()

    @property
    def parameters(self) -> list[str]:
        """A portable kernel's parameters' names. Empty for any other."""
        return self._function.parameters()

    def native(self, device: str = "host") -> tuple[int, int]:
        """The module's and the function's handles. The host's last as long as this does."""
        return self._function.native(device_of(device))

    def _parameters(self) -> list[str]:
        return self.parameters

    def __reduce__(self) -> tuple[type[Function], tuple[tuple[_Code, _Key]]]:
        return Function, (self._origin,)

    def __repr__(self) -> str:
        return f"<hawk.Function {self.name}>"


class Variable(NamedTuple):
    address: int
    size: int
    """In bytes."""


class _NoSuchKernel(UsageError, KeyError):
    """Also what a mapping must raise."""


class Library(Mapping[str, Function]):
    """Kernels by name. A key can also be a symbol, or a pair of an artifact and a name."""

    def __init__(self, library: _Code) -> None:
        self._code = library
        self._functions: dict[_Key, Function] = {}

    def __getitem__(self, key: _Key) -> Function:
        if key not in self._functions:
            try:
                self._functions[key] = Function((self._code, key))
            except UsageError as error:
                raise _NoSuchKernel(*error.args) from None
        return self._functions[key]

    @property
    def variables(self) -> list[str]:
        """The `__device__` and `__constant__` variables, and those that host code exports."""
        return self._code.library.variables()

    def variable(self, key: _Key, device: str = "host") -> Variable:
        """Where a variable lies on a device, such as "cuda:0"."""
        artifact, name = _artifact_and_name(key)
        return Variable(*self._code.library.variable(name, device_of(device), artifact))

    def __iter__(self) -> Iterator[str]:
        return iter(self._code.library.names())

    def __len__(self) -> int:
        return len(self._code.library.names())

    def __repr__(self) -> str:
        return f"<hawk.Library of {', '.join(self)}>"


def load(built: Result | str | os.PathLike[str]) -> Library:
    """Loads a build's result, or a bundle's folder. That needs no compiler and no cache."""
    if not isinstance(built, (Result, str, os.PathLike)):
        raise UsageError(
            f"load takes a build's result or a bundle's folder, not a {type(built).__name__}"
        )
    result = built if isinstance(built, Result) else _native.read_bundle(os.fspath(built))
    return Library(_Code(result))
