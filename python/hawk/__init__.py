"""Builds kernels for CPUs and for NVIDIA and AMD GPUs, loads them and calls them."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

from hawk import _native, exc
from hawk._kernel import Kernel, kernel
from hawk._language import (
    Array,
    Matrix,
    Max,
    Min,
    Mutable,
    Param,
    Scalar,
    Sum,
    Vector,
    dot,
    index,
    normal,
    uniform,
)
from hawk._settings import Settings, set_default_settings
from hawk.exc import Error

if TYPE_CHECKING:
    from hawk import artifact, compile, results, tensorcore
    from hawk._cache import Cache
    from hawk._inspect import inspect, inspect_diff
    from hawk._runtime import Function, Library, load
    from hawk._sources import Source
    from hawk._tune import tune
    from hawk.artifact import build

__version__ = _native.version()
__all__ = [
    "Array",
    "Cache",
    "Error",
    "Function",
    "Kernel",
    "Library",
    "Matrix",
    "Max",
    "Min",
    "Mutable",
    "Param",
    "Scalar",
    "Settings",
    "Source",
    "Sum",
    "Vector",
    "artifact",
    "build",
    "compile",
    "dot",
    "exc",
    "index",
    "inspect",
    "inspect_diff",
    "kernel",
    "load",
    "normal",
    "results",
    "set_default_settings",
    "tensorcore",
    "tune",
    "uniform",
]

# A process that only calls a kernel need not wait for these.
_SUBMODULES = ("artifact", "compile", "results", "tensorcore")
_HOMES = {
    "Cache": "_cache",
    "Function": "_runtime",
    "Library": "_runtime",
    "Source": "_sources",
    "build": "artifact",
    "inspect": "_inspect",
    "inspect_diff": "_inspect",
    "load": "_runtime",
    "tune": "_tune",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in _SUBMODULES:
            return importlib.import_module(f"hawk.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'hawk' has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module(f"hawk.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
