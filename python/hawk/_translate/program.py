"""A kernel and its helpers, as one source."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from types import FunctionType
from typing import Any

from hawk._language import Annotation
from hawk._translate.assignments import Assignments
from hawk._translate.expressions import Expressions
from hawk._translate.names import Guard, Outside, identifier
from hawk._translate.operators import Unsupported, call
from hawk._translate.scope import Lines, rendered
from hawk._translate.source import Definition
from hawk._translate.statements import Statements
from hawk._translate.values import Type, Value, constant

_PREAMBLE = """\
#include <hawk/kernel.hpp>
#include <hawk/kernel/python.hpp>

namespace py = hawk::python;
using py::Int;
"""
_FORMS = {"in": "{}", "out": "hawk::Mutable<{}>", "param": "hawk::Param<{}>"}
_CONFIG_KINDS = {bool: "bool", int: "int", float: "real"}


def read_parameters(definition: Definition, namespace: Mapping[str, Any]) -> dict[str, Annotation]:
    """`namespace` is where it is being defined, for annotations that are text."""
    function, arguments = definition.function, definition.tree.args
    if extra := arguments.vararg or arguments.kwarg or next(iter(arguments.defaults), None):
        definition.refuse(extra, "a kernel's arguments are fixed, and have no defaults")
    parameters = {}
    for node in arguments.posonlyargs + arguments.args:
        annotation = function.__annotations__.get(node.arg)
        try:
            while isinstance(annotation, str):
                annotation = eval(annotation, function.__globals__, namespace)
        except Exception as error:
            definition.refuse(node, str(error))
        if not isinstance(annotation, Annotation) or not annotation.is_complete:
            definition.refuse(
                node, "mark this as Scalar, Vector[n], Matrix[rows, columns], Param or Mutable[...]"
            )
        parameters[node.arg] = annotation
    if all(each.role != "out" for each in parameters.values()):
        definition.refuse(definition.tree, "a kernel needs a Mutable parameter for its result")
    return parameters


class Program:
    def __init__(self, definition: Definition, parameters: dict[str, Annotation]) -> None:
        self.guards: list[Guard] = []
        self._helpers: dict[tuple[FunctionType, tuple[Type, ...]], tuple[str, Statements]] = {}
        self._texts: dict[str, str] = {}
        self._open: list[FunctionType] = []
        kernel = self._kernel(definition, parameters)
        # A loop whose types have yet to settle leaves helpers that nothing calls.
        for name, text in reversed(self._texts.items()):
            kernel = f"{text}\n{kernel}" if f"{name}<" in kernel else kernel
        self.text = f"{_PREAMBLE}\n{kernel}"

    def _translate(
        self, definition: Definition, expressions: Expressions, first: Lines, outputs: set[str]
    ) -> tuple[str, Statements]:
        assignments = Assignments(
            definition.tree, expressions, outputs, set(expressions.known) - outputs
        )
        statements = Statements(expressions, assignments, is_kernel=bool(outputs))
        body = rendered(first + statements.block(definition.tree.body, expressions.known))
        return "\n".join(["{", *expressions.scope.declarations(body), *body, "}\n"]), statements

    def _expressions(self, definition: Definition) -> Expressions:
        return Expressions(definition, Outside(definition, self.guards), self._call_helper)

    def _kernel(self, definition: Definition, parameters: dict[str, Annotation]) -> str:
        expressions = self._expressions(definition)
        assigned = {
            each.id
            for each in ast.walk(definition.tree)
            if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)
        }
        declared = []
        first: Lines = []
        for name, annotation in parameters.items():
            type = expressions.known[name] = Type(annotation.kind, annotation.shape)
            form = _FORMS[annotation.role]
            own = expressions.scope.parameter(name, type)
            declared.append(f"{form.format(type.cpp)} {own}")
            if annotation.role == "param" and name in assigned:
                first.append(f"{expressions.scope.renew(name, type)} = {own};")
        macros = "".join(
            self._config(definition, each, expressions, first)
            for each in definition.tree.args.kwonlyargs
        )
        outputs = {name for name, annotation in parameters.items() if annotation.role == "out"}
        body, _ = self._translate(definition, expressions, first, outputs)
        return (
            f"{macros}HAWK_KERNEL({identifier(definition.tree.name)}, {', '.join(declared)}) {body}"
        )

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
        name, statements = self._helpers[key]
        assert statements.result
        shared = (
            each.sharing
            for each in arguments.values()
            if each.type.shape and statements.result_shares
        )
        code = call(f"{name}<Real>", *(each.code for each in arguments.values()))
        return Value(code, statements.result, sharing=frozenset().union(*shared))

    def _helper(
        self, function: FunctionType, arguments: dict[str, Value]
    ) -> tuple[str, Statements]:
        definition = Definition(function)
        # A notebook's autoreload replaces these in the function itself.
        for attribute in ("__code__", "__defaults__", "__kwdefaults__"):
            self.guards.append((function, attribute, getattr(function, attribute)))
        expressions = self._expressions(definition)
        expressions.known = {name: value.type for name, value in arguments.items()}
        declared = [
            f"{type.cpp} {expressions.scope.parameter(name, type)}"
            for name, type in expressions.known.items()
        ]
        body, statements = self._translate(definition, expressions, [], set())
        if statements.is_reachable or not statements.result:
            definition.refuse(definition.tree, "a helper must return a value on every path")
        name = f"{identifier(definition.tree.name)}_helper{len(self._texts) + 1}"
        self._texts[name] = (
            "template <class Real>\nstatic HAWK_FUNCTION "
            f"{statements.result.cpp} {name}({', '.join(declared)}) {body}"
        )
        return name, statements
