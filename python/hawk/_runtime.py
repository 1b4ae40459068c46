"""Loading what was built."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping

from hawk import _native
from hawk._calling import Callee, device_of
from hawk._results import Result
from hawk.exc import UsageError


class Function(Callee):
    """A kernel, on every target that it was built for. It runs where its arrays live.

    A call takes the keywords `stream` and `device`, and for a GPU kernel that is not portable
    `grid`, `block`, `cluster` and `shared_bytes`. Such a kernel's numbers must have a C type, as
    NumPy's and ctypes' do; a ctypes structure or bytes are passed by value.
    """

    def __init__(self, function: _native.Function) -> None:
        super().__init__()
        self._function = function
        self._bind_function(function)

    @property
    def name(self) -> str:
        return self._function.name()

    @property
    def parameters(self) -> list[str]:
        """A portable kernel's parameters' names. Empty for any other."""
        return self._function.parameters()

    def native(self, device: str = "host") -> tuple[int, int]:
        """The module's and the function's handles, which last as long as this does."""
        return self._function.native(device_of(device))

    def _parameters(self) -> list[str]:
        return self.parameters

    def __repr__(self) -> str:
        return f"<hawk.Function {self.name}>"


class _NoSuchKernel(UsageError, KeyError):
    """Also what a mapping must raise."""


class Library(Mapping[str, Function]):
    """Kernels by name. A key can also be a symbol, or a pair of an artifact and a name."""

    def __init__(self, library: _native.Library) -> None:
        self._library = library
        self._functions: dict[str | tuple[str, str], Function] = {}

    def __getitem__(self, key: str | tuple[str, str]) -> Function:
        if key not in self._functions:
            artifact, name = key if isinstance(key, tuple) else ("", key)
            try:
                self._functions[key] = Function(self._library.function(name, artifact))
            except UsageError as error:
                raise _NoSuchKernel(*error.args) from None
        return self._functions[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._library.names())

    def __len__(self) -> int:
        return len(self._library.names())

    def __repr__(self) -> str:
        return f"<hawk.Library of {', '.join(self)}>"


def load(built: Result | str | os.PathLike[str]) -> Library:
    """Loads a build's result, or a bundle's folder. That needs no compiler and no cache."""
    if isinstance(built, Result):
        return Library(_native.load_result(built))
    if not isinstance(built, (str, os.PathLike)):
        raise UsageError(
            f"load takes a build's result or a bundle's folder, not a {type(built).__name__}"
        )
    return Library(_native.load_bundle(os.fspath(built)))
