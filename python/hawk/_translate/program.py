"""A kernel and its helpers, as one source."""

from __future__ import annotations

import ast
import functools
from types import FunctionType

from hawk._language import Annotation
from hawk._translate.assignments import Assignments
from hawk._translate.expressions import Expressions
from hawk._translate.forms import Forms
from hawk._translate.names import Guard, Outside, identifier
from hawk._translate.origins import Origins
from hawk._translate.parameters import Declarations, returns_value
from hawk._translate.sample import Sample
from hawk._translate.scope import Lines, rendered
from hawk._translate.source import Definition
from hawk._translate.statements import Returning, Statements
from hawk._translate.values import Type, Unsupported, Value, bare, call, constant, converted

_PREAMBLE = """\
#include <hawk/kernel.hpp>
#include <hawk/kernel/python.hpp>

namespace py = hawk::python;
using py::Int;
"""
_CONFIG_KINDS = {bool: "bool", int: "int", float: "real"}


def _return_from_helper(values: list[Value], result: Type) -> list[str]:
    codes = [bare(converted(*pair)) for pair in zip(values, result.parts or [result], strict=True)]
    return [f"return {'{' + ', {'.join(codes) + '}' * len(codes) if result.parts else codes[0]};"]


class Program:
    def __init__(
        self, definition: Definition, parameters: dict[str, Annotation], forms: Forms | None
    ) -> None:
        """Without forms, it is for contiguous arrays that are all float32 or all float64."""
        self.guards: list[Guard] = []
        self.origins = Origins()
        self._sample = Sample(forms.sample_rank if forms else None)
        self.declarations = Declarations(definition, parameters, forms, self._sample)
        self._helpers: dict[
            tuple[FunctionType, tuple[Type, ...]], tuple[str, Statements, bool]
        ] = {}
        self._texts: dict[str, str] = {}
        self._open: list[FunctionType] = []
        kernel = self._kernel(definition, parameters)
        # A loop whose types have yet to settle leaves helpers that nothing calls.
        for name, text in reversed(self._texts.items()):
            kernel = f"{text}\n{kernel}" if f"{name}<" in kernel else kernel
        self.text = self.origins.unmarked(f"{_PREAMBLE}\n{kernel}")

    def _statements(
        self,
        definition: Definition,
        expressions: Expressions,
        outputs: set[str],
        returning: Returning | None,
    ) -> Statements:
        assignments = Assignments(
            definition.tree, expressions, outputs, set(expressions.known) - outputs
        )
        return Statements(
            expressions, assignments, returning, functools.partial(self.origins.mark, definition)
        )

    def _body(self, expressions: Expressions, lines: Lines) -> str:
        body = rendered(lines)
        return "\n".join(["{", *expressions.scope.declarations(body), *body, "}\n"])

    def _expressions(self, definition: Definition) -> Expressions:
        return Expressions(
            definition, Outside(definition, self.guards), self._sample, self._call_helper
        )

    def _kernel(self, definition: Definition, parameters: dict[str, Annotation]) -> str:
        expressions = self._expressions(definition)
        first: Lines = [*self.declarations.enter(expressions)]
        macros = "".join(
            self._config(definition, each, expressions, first)
            for each in definition.tree.args.kwonlyargs
        )
        outputs = {name for name, annotation in parameters.items() if annotation.is_output}
        returning = self.declarations.store_results if returns_value(definition.tree) else None
        statements = self._statements(definition, expressions, outputs, returning)
        lines = first + statements.block(definition.tree.body, expressions.known)
        if returning and statements.is_reachable:
            definition.refuse(
                definition.tree, "a kernel that returns a value must do so on every path"
            )
        head = self.declarations.head(statements.result)
        return f"{macros}{head} {self._body(expressions, lines)}"

    def _config(
        self, definition: Definition, node: ast.arg, expressions: Expressions, first: Lines
    ) -> str:
        """A keyword-only parameter is a constant of the config."""
        default = (definition.function.__kwdefaults__ or {}).get(node.arg)
        written = ast.unparse(node.annotation) if node.annotation else type(default).__name__
        kind = {each.__name__: kind for each, kind in _CONFIG_KINDS.items()}.get(written)
        if not kind or not node.arg.isascii() or type(default) not in (*_CONFIG_KINDS, type(None)):
            definition.refuse(
                node, "a keyword-only parameter comes from the config, and is an int, float or bool"
            )
        macro, own = f"HAWK_CONFIG_{node.arg}", Type(kind)
        expressions.known[node.arg] = own
        # Braces refuse a value that would be cut short.
        value = f"Real({macro})" if kind == "real" else f"{own.cpp}{{{macro}}}"
        first.append(f"{expressions.scope.variable(node.arg, own).code} = {value};")
        if node.arg in ("block_size", "unroll") and default is not None:
            definition.refuse(
                node, f"{node.arg!r} has a default of hawk's own; give another with config="
            )
        fallback = (
            f'#error "the config lacks {node.arg}"'
            if default is None
            else f"#define {macro} {constant(default).code}"
        )
        return f"#ifndef {macro}\n{fallback}\n#endif\n\n"

    def _call_helper(self, function: FunctionType, arguments: dict[str, Value]) -> Value:
        key = function, tuple(each.type for each in arguments.values())
        if function in self._open:
            raise Unsupported("a kernel's helpers cannot be recursive")
        if key not in self._helpers:
            self._open.append(function)
            self._helpers[key] = self._helper(function, arguments)
            self._open.pop()
        name, statements, needs_sample = self._helpers[key]
        self._sample.uses += needs_sample
        assert statements.result
        shared = (
            each.sharing
            for each in arguments.values()
            if each.type.shape and statements.result_shares
        )
        code = call(
            f"{name}<Real>", *(each.code for each in arguments.values()), *["sample"] * needs_sample
        )
        return Value(code, statements.result, sharing=frozenset().union(*shared))

    def _helper(
        self, function: FunctionType, arguments: dict[str, Value]
    ) -> tuple[str, Statements, bool]:
        definition = Definition(function)
        # A notebook's autoreload replaces these in the function itself.
        for attribute in ("__code__", "__defaults__", "__kwdefaults__"):
            self.guards.append((function, attribute, getattr(function, attribute)))
        expressions = self._expressions(definition)
        expressions.is_in_helper = True
        expressions.known = {name: value.type for name, value in arguments.items()}
        declared = [
            f"{type.cpp} {expressions.scope.parameter(name, type)}"
            for name, type in expressions.known.items()
        ]
        statements, uses = (
            self._statements(definition, expressions, set(), _return_from_helper),
            self._sample.uses,
        )
        body = self._body(expressions, statements.block(definition.tree.body, expressions.known))
        needs_sample = self._sample.uses > uses
        declared += ["const Sample& sample"] * needs_sample
        if statements.is_reachable or not statements.result:
            definition.refuse(definition.tree, "a helper must return a value on every path")
        name = f"{identifier(definition.tree.name)}_helper{len(self._texts) + 1}"
        self._texts[name] = (
            f"template <class Real{', class Sample' * needs_sample}>\nstatic HAWK_FUNCTION "
            f"{statements.result.cpp} {name}({', '.join(declared)}) {body}"
        )
        return name, statements, needs_sample
