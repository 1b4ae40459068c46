"""A kernel's parameters, as Python declares them and as C++ does."""

from __future__ import annotations

import ast
import math
from collections.abc import Mapping
from typing import Any, NoReturn

from hawk._language import Annotation
from hawk._translate.expressions import Expressions
from hawk._translate.forms import Forms
from hawk._translate.indexing import all_indices_of, root_of
from hawk._translate.names import identifier
from hawk._translate.sample import Sample
from hawk._translate.shared import check_wide, is_only_added_to
from hawk._translate.source import Definition
from hawk._translate.values import Type, Unsupported, Value, stored

_MOST_ARGUMENT_BYTES = 4096
_WRAPPERS = {"out": "hawk::Mutable<{}>", "param": "hawk::Param<{}>"}


def read_parameters(definition: Definition, namespace: Mapping[str, Any]) -> dict[str, Annotation]:
    """`namespace` is where it is being defined, for annotations that are text."""
    function, arguments = definition.function, definition.tree.args
    if extra := arguments.vararg or arguments.kwarg:
        definition.refuse(extra, "a kernel's arguments are fixed")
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
                node,
                "mark this as Scalar, Vector[n], Matrix[rows, columns], Array, Param, "
                "Mutable[...] or Sum[...]",
            )
        parameters[node.arg] = annotation
    if not any(each.is_output for each in parameters.values()) and not returns_value(
        definition.tree
    ):
        definition.refuse(
            definition.tree, "a kernel needs a Mutable parameter, a Sum or a return for its result"
        )
    return parameters


def returns_value(tree: ast.FunctionDef) -> bool:
    return any(
        isinstance(node, ast.Return) and node.value and ast.unparse(node.value) != "None"
        for node in ast.walk(tree)
    )


def _type_of(name: str, annotation: Annotation, tree: ast.FunctionDef, forms: Forms | None) -> Type:
    """Without forms, an array holds floats, and has the rank that its uses show."""
    form = forms.arrays.get(name) if forms else None
    type = (
        forms.type_of(form.dtype, annotation.shape)
        if forms and form
        else Type(annotation.kind, annotation.shape)
    )
    if not annotation.is_whole:
        return type._replace(role=annotation.role) if annotation.is_reduced else type
    role = annotation.role
    if role == "out_view" and is_only_added_to(name, tree):
        role = "sum_view"
    elif form and form.is_strided:
        role = "strided_view"
    return type._replace(role=role, rank=form.rank if form else _rank_in_use(name, tree))


def _rank_in_use(name: str, tree: ast.FunctionDef) -> int:
    subscripts = (node for node in ast.walk(tree) if isinstance(node, ast.Subscript))
    return max(
        (len(all_indices_of(each)) for each in subscripts if root_of(each) == name), default=1
    )


class Declarations:
    def __init__(
        self,
        definition: Definition,
        parameters: dict[str, Annotation],
        forms: Forms | None,
        sample: Sample,
    ) -> None:
        self._definition, self._parameters, self._forms, self._sample = (
            definition,
            parameters,
            forms,
            sample,
        )
        self._types = {
            name: _type_of(name, each, definition.tree, forms) for name, each in parameters.items()
        }
        self._strided = {
            name
            for name, each in parameters.items()
            if forms and each.role == "in" and forms.arrays[name].is_strided
        }
        self.results: list[tuple[str, tuple[int, ...]]] = []
        """The dtype of each array that the kernel returns, and the shape of one sample of it."""
        self.returns_tuple = False
        self.serves_any_plain_call = False
        """Whether it is for both float types, and for samples of any shape."""

    def enter(self, expressions: Expressions) -> list[str]:
        """Makes the parameters known, and returns the kernel's first lines."""
        assigned = {
            each.id
            for each in ast.walk(self._definition.tree)
            if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)
        }
        first = []
        for name, type in self._types.items():
            expressions.known[name] = type
            own = expressions.scope.parameter(name, type)
            if name in self._strided:
                self._sample.need_axes()
                first.append(f"{expressions.scope.renew(name, type)} = {own}.value;")
            elif name in assigned and self._parameters[name].role == "param":
                first.append(f"{expressions.scope.renew(name, type)} = {own};")
            elif name not in assigned and self._sample.can_be_stencil(type):
                expressions.stencils.add(name)
            if type.role in ("sum", "min", "max", "sum_view"):
                try:
                    check_wide(type, name)
                except Unsupported as error:
                    self._refuse(name, str(error))
        return first

    def store_results(self, values: list[Value], result: Type) -> list[str]:
        places = self._places_for(result)
        return [
            *(
                f"{name} = {stored(value, type, name)};"
                for value, (name, type) in zip(values, places.items(), strict=True)
            ),
            "return;",
        ]

    def head(self, result: Type | None) -> str:
        """The macro that begins the kernel. The body must have been translated."""
        places = self._places_for(result) if result else {}
        dtypes = {
            "real": self._forms.returned_float if self._forms else "",
            "int": "int64",
            "bool": "bool",
        }
        self.results = [(dtypes[each.kind], each.shape) for each in places.values()]
        self.returns_tuple = bool(result and result.parts)
        declared = [identifier(self._definition.tree.name), *map(self._declaration, self._types)]
        declared += [f"hawk::Mutable<{type.cpp}> {name}" for name, type in places.items()]
        declared += [f"hawk::Sample<{self._sample.axes}> sample"] * bool(self._sample.uses)
        reals = self._choose_reals(places)
        self.serves_any_plain_call = len(reals) == 2 and self._sample.axes == 0
        if len(reals) == 2:
            return f"HAWK_KERNEL({', '.join(declared)})"
        real = "float, f32" if reals == ["float32"] else "double, f64"
        return f"HAWK_DETAIL_KERNEL({real}, {', '.join(declared)})"

    def _refuse(self, name: str, why: str) -> NoReturn:
        arguments = self._definition.tree.args
        self._definition.refuse(
            next(each for each in arguments.posonlyargs + arguments.args if each.arg == name), why
        )

    def _declaration(self, name: str) -> str:
        type, own = self._types[name], f"{identifier(name)}_"
        if own in self._sample.stencils:
            item = Type(type.kind, storage=type.storage).cpp
            return f"hawk::Stencil<{item}, {type.rank}, {self._sample.reach}> {own}"
        wrapper = (
            "hawk::Strided<{}>"
            if name in self._strided
            else _WRAPPERS.get(self._parameters[name].role, "{}")
        )
        return f"{wrapper.format(type.cpp)} {own}"

    def _places_for(self, result: Type) -> dict[str, Type]:
        places = {}
        for number, part in enumerate(result.parts or [result], 1):
            if part.rank:
                self._definition.refuse(
                    self._definition.tree, "a kernel cannot return a whole array or a row of one"
                )
            type = Type(part.kind, part.shape)
            if self._forms and part.kind == "real":
                type = self._forms.type_of(self._forms.returned_float, part.shape)
            places[f"result{number}" if result.parts else "result"] = type
        return places

    def _choose_reals(self, results: dict[str, Type]) -> list[str]:
        arrays = [
            type for name, type in self._types.items() if self._parameters[name].role != "param"
        ]
        has_floats = any(each.kind == "real" for each in [*arrays, *results.values()])
        wanted = [self._forms.real] if self._forms else ["float32"] * has_floats + ["float64"]
        sizes = {
            real: {name: self._slot_bytes(name, real) for name in self._types} for real in wanted
        }
        others = 8 * (1 + len(results) + (max(self._sample.axes, 1) if self._sample.uses else 0))
        if fitting := [
            real for real in wanted if others + sum(sizes[real].values()) <= _MOST_ARGUMENT_BYTES
        ]:
            return fitting
        size, name = max((size, name) for name, size in sizes[wanted[0]].items())
        self._refuse(
            name,
            f"{name!r} takes {size} bytes as {wanted[0]}, and all arguments together may take "
            f"{_MOST_ARGUMENT_BYTES}; mark it as Array",
        )

    def _slot_bytes(self, name: str, real: str) -> int:
        """As hawk/kernel/arguments.hpp lays them out."""
        type = self._types[name]
        if self._parameters[name].role != "param":
            return 8 * (1 + (10 if name in self._strided else 2 * type.rank))
        size = {"bool": 1, "int": 8, "real": 4 if real == "float32" else 8}[type.kind]
        return 8 * math.ceil(size * math.prod(type.shape) / 8)
