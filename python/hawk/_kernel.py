"""@hawk.kernel."""

from __future__ import annotations

import contextlib
import functools
import sys
import warnings
from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any, overload

from hawk import _native
from hawk._arrays import empty_like
from hawk._calling import Call, Callee
from hawk._configs import Constraint, without_functions
from hawk._language import Annotation
from hawk._settings import Defaults, Settings, Values, macro_names, set_default_settings, values_of
from hawk._translate.forms import decode
from hawk._translate.names import Guard, NotYetDefined
from hawk._translate.no_effect import slips_in
from hawk._translate.parameters import read_parameters, returns_value
from hawk._translate.program import Program
from hawk._translate.source import Definition
from hawk._translate.values import WrongKind
from hawk.exc import NoEffect, TranslationError, UsageError, _error

# What python/native/forms.hpp calls is_a_value and is_not_per_sample.
_VALUE, _NOT_PER_SAMPLE = -1, -2
_MOST_JITS = 64


class Kernel(Callee):
    """A function of one sample. A call runs it on every sample of its arrays, where they live, and
    builds it first if need be. On a GPU it takes `stream=`, by default the arrays' current one.
    `samples=` gives the samples' number or shape, where no array does."""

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
        definition = Definition(function)
        self._set_up(definition, read_parameters(definition, namespace), values, scopes, constraint)
        # What a whole array's uses mean depends on its rank, which only a call tells.
        if not any(each.is_whole for each in self._declared.values()):
            try:
                self._program(None)
            except TranslationError as error:
                # The name may be further down the file, and the arrays may hold integers.
                if not isinstance(error, NotYetDefined) and not isinstance(
                    error.__context__, WrongKind
                ):
                    raise
        self._warn_of_slips()

    def _set_up(
        self,
        definition: Definition,
        declared: dict[str, Annotation],
        values: Values,
        scopes: list[_native.Scope],
        constraint: Constraint | None,
    ) -> None:
        functools.update_wrapper(self, definition.function)
        self._definition, self._declared, self._values = definition, declared, values
        self._scopes, self._constraint = scopes, constraint
        self._returns = returns_value(definition.tree)
        # They are by the key of a call's forms, and None stands for no call.
        self._programs: dict[bytes | None, Program] = {}
        self._built_for: bytes | None = None
        self._jits: dict[str, _native.Jit] = {}
        # C++ checks these before each call, so that a redefined helper or constant takes effect.
        self._guards: tuple[Guard, ...] = ()
        ranks = [
            _VALUE
            if each.role == "param"
            else len(each.shape)
            if each.role in ("in", "out")
            else _NOT_PER_SAMPLE
            for each in declared.values()
        ]
        self._declare(ranks, self._returns)

    @property
    def source(self) -> str:
        """Its translation into the form of hawk/kernel.hpp."""
        try:
            return self._program(self._built_for).text
        except TranslationError as error:
            if self._built_for is None and isinstance(error.__context__, WrongKind):
                cause, _, picture = str(error).partition("\n")
                advice = f"for other dtypes or ranks, build {self.__name__}.for_arguments(...)"
                error.args = (f"{cause}; {advice}\n{picture}",)
            raise

    def for_arguments(self, *arguments: Any, **keywords: Any) -> Kernel:
        """The same kernel, whose `source` and builds are for the dtypes, ranks and layouts of these
        arguments. Otherwise they are for contiguous arrays of floats."""
        return self._for_call(self._bind(arguments, keywords))

    def _for_call(self, call: Call) -> Kernel:
        key, _ = self._forms_of(call)
        made = Kernel.__new__(Kernel)
        Callee.__init__(made)
        made._set_up(self._definition, self._declared, self._values, self._scopes, self._constraint)
        made._built_for = key
        made._program(key)
        return made

    @property
    def settings(self) -> Settings:
        """What it would be built with now."""
        with Defaults(self._scopes):
            return Settings(**self._values)

    def _warn_of_slips(self) -> None:
        slips = list(slips_in(self._definition.tree, self._declared))
        if not slips or "no-effect" in self.settings.ignore_warnings:
            return
        for node, why in slips:
            text = f"{self.__name__}: {why} [no-effect]"
            warnings.warn_explicit(
                text + self._definition.picture(node),
                NoEffect,
                self._definition.file,
                self._definition.line_of(node),
                self.__module__,
            )

    def _forget(self) -> None:
        """C++ calls this when a guard has failed."""
        self._unbind()
        self._programs, self._guards = {}, ()

    def _program(self, key: bytes | None) -> Program:
        if not self._guards_hold():
            self._forget()
        if key not in self._programs:
            self._programs[key] = program = self._translate(key)
            known = {(id(holder), name) for holder, name, _ in self._guards}
            self._guards += tuple(
                each for each in program.guards if (id(each[0]), each[1]) not in known
            )
        return self._programs[key]

    def _translate(self, key: bytes | None) -> Program:
        forms = None if key is None else decode(key, self.__name__, self._declared)
        is_plain = not self._returns and all(
            each.role in ("in", "out", "param") for each in self._declared.values()
        )
        if forms and forms.are_plain and is_plain:
            # One binary then serves both float types, as after a build ahead of time.
            with contextlib.suppress(TranslationError):
                if (general := self._program(None)).declarations.serves_any_plain_call:
                    return general
        return Program(self._definition, self._declared, forms)

    def _request(self, values: Values, source: str = "") -> _native.Request:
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
        return _native.Request(f"{self.__name__}.cpp", source or self.source, {}, values)

    def _prepare(self, key: bytes) -> _native.Jit:
        """C++ calls this for the first call with these forms."""
        source = self._program(key).text
        if source not in self._jits:
            self._jits = dict(list(self._jits.items())[1 - _MOST_JITS :])
            self._jits[source] = _native.Jit(self._request(self._values, source), self._scopes)
        return self._jits[source]

    def _locate(self, key: bytes, failure: str) -> str:
        """C++ calls this when the kernel has failed."""
        return self._program(key).origins.locate(failure)

    def _parameters(self) -> list[str]:
        return list(self._declared)

    def _defaults(self) -> dict[str, Any]:
        given = self._definition.function.__defaults__ or ()
        return dict(zip(reversed(self._declared), reversed(given), strict=False))

    def _bind(self, given: tuple[Any, ...], keywords: dict[str, Any]) -> Call:
        names = self._parameters()
        if len(given) > len(names) or (
            not keywords and len(given) + len(self._defaults()) < len(names)
        ):
            raise UsageError(
                f"{self.__name__}: it takes {len(names)} arguments ({', '.join(names)}), "
                f"and got {len(given)}"
            )
        return super()._bind(given, keywords)

    def _forms_of(self, call: Call) -> tuple[bytes, list[int]]:
        return self._describe((*call.arguments, *call.samples), call.launch)

    def _new_results(self, call: Call) -> tuple[list[Any], bool]:
        """The arrays that the call returns, and whether it returns a tuple of them."""
        if not self._returns:
            return [], False
        key, shape = self._forms_of(call)
        if not call.samples and not any(
            each.role in ("in", "out") for each in self._declared.values()
        ):
            raise UsageError(
                f"{self.__name__}: no array has one item for each sample, "
                "so give their number as `samples`"
            )
        declarations = self._program(key).declarations
        arrays = [
            given
            for given, each in zip(call.arguments, self._declared.values(), strict=True)
            if each.role != "param"
        ]
        results = [
            empty_like(arrays, [*shape, *item], dtype) for dtype, item in declarations.results
        ]
        return results, declarations.returns_tuple

    def _call_with_keywords(self, given: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        call = self._bind(given, keywords)
        results, is_tuple = self._new_results(call)
        self._call((*call.arguments, *results, *call.samples), call.launch)
        if is_tuple:
            return tuple(results)
        return results[0] if results else None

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
