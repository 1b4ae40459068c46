"""@hawk.kernel."""

from __future__ import annotations

import contextlib
import functools
import sys
from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any, overload

from hawk import _native
from hawk._calling import Callee
from hawk._configs import Constraint, without_functions
from hawk._settings import Defaults, Settings, Values, macro_names, set_default_settings, values_of
from hawk._translate.names import Guard, NotYetDefined
from hawk._translate.program import Program, read_parameters
from hawk._translate.source import Definition
from hawk.exc import UsageError, _error


class Kernel(Callee):
    """A function of one sample. A call runs it on every sample of its arrays, where they live, and
    builds it first if need be. On a GPU it takes `stream=`, by default the arrays' current one."""

    __name__: str
    __qualname__: str

    def __init__(
        self,
        function: Callable[..., Any],
        values: Values,
        scopes: list[_native.Scope],
        namespace: Mapping[str, Any],
        constraint: Constraint | None = None,
    ) -> None:
        super().__init__()
        if not isinstance(function, FunctionType):
            raise UsageError(
                f"@hawk.kernel goes on a function and takes keywords, not {function!r}"
            )
        functools.update_wrapper(self, function)
        self._definition, self._values, self._scopes = Definition(function), values, scopes
        self._constraint = constraint
        self._declared = read_parameters(self._definition, namespace)
        self._source = self._bound_source = ""
        # C++ checks these before each call, so that a redefined helper or constant takes effect.
        self._guards: tuple[Guard, ...] = ()
        with contextlib.suppress(NotYetDefined):  # It may be further down the file.
            self._translate()

    @property
    def source(self) -> str:
        """Its translation into the form of hawk/kernel.hpp."""
        if not self._source or not self._guards_hold():
            self._translate()
        return self._source

    @property
    def settings(self) -> Settings:
        """What it would be built with now."""
        with Defaults(self._scopes):
            return Settings(**self._values)

    def _translate(self) -> None:
        program = Program(self._definition, self._declared)
        self._unbind()
        self._source, self._guards = program.text, tuple(program.guards)

    def _request(self, values: Values) -> _native.Request:
        known = [each.arg for each in self._definition.tree.args.kwonlyargs] + [
            "block_size",
            "unroll",
        ]
        for setting in ("config", "tunables"):
            if unknown := [name for name in macro_names(values, setting) if name not in known]:
                raise _error(
                    "setting",
                    f"{setting}: {self.__name__} has no keyword-only parameter {unknown[0]!r}; its "
                    f"config can have {', '.join(known)}",
                )
        return _native.Request(f"{self.__name__}.cpp", self.source, {}, values)

    def _prepare(self) -> None:
        """C++ calls this at first, and when a guard has failed."""
        request = self._request(self._values)
        if self._source != self._bound_source:
            self._jit = _native.Jit(request, self._scopes)
        self._bound_source = self._source
        self._bind_jit(self._jit)

    def _parameters(self) -> list[str]:
        return list(self._declared)

    def __reduce__(self) -> str:
        return self.__qualname__

    def __repr__(self) -> str:
        listed = ", ".join(f"{name}: {each}" for name, each in self._declared.items())
        return f"<hawk.kernel {self.__name__}({listed})>"


@overload
def kernel(
    function: Callable[..., Any], /, *, settings: Settings | None = None, **keywords: Any
) -> Kernel: ...
@overload
def kernel(
    *, settings: Settings | None = None, **keywords: Any
) -> Callable[[Callable[..., Any]], Kernel]: ...


def kernel(
    function: Callable[..., Any] | None = None,
    /,
    *,
    settings: Settings | None = None,
    **keywords: Any,
) -> Kernel | Callable[[Callable[..., Any]], Kernel]:
    """Makes a kernel of a function. The keywords are settings, and `config`, `tunables` and
    `constraints`. It keeps the thread's default settings of this moment."""
    keywords, constraint = without_functions(keywords)
    values = values_of(keywords)

    def decorate(function: Callable[..., Any], depth: int = 1) -> Kernel:
        with set_default_settings(settings):
            scopes = _native.thread_scopes()
        if values:
            _native.settings(values)  # A misspelt one is refused here, and not at the first call.
        return Kernel(function, values, scopes, sys._getframe(depth).f_locals, constraint)

    return decorate if function is None else decorate(function, 2)
