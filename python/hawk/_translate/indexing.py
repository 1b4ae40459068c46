"""Items, slices and attributes of vectors, matrices and whole arrays."""

from __future__ import annotations

import ast
from collections.abc import Callable

from hawk._translate.operators import integer
from hawk._translate.sample import Sample
from hawk._translate.scope import Scope
from hawk._translate.values import (
    INT,
    LENGTH,
    Near,
    Type,
    Unsupported,
    Value,
    WrongKind,
    bare,
    call,
    constant,
    loaded,
    subject,
)
from hawk._translate.vectors import for_each_item, sequence


def root_of(node: ast.expr) -> str:
    """The variable that is indexed, or an empty string."""
    while isinstance(node, ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def indices_of(node: ast.Subscript) -> list[ast.expr]:
    return node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]


def all_indices_of(node: ast.expr) -> list[ast.expr]:
    """Those of `a[i][j]` are those of `a[i, j]`."""
    return (
        [*all_indices_of(node.value), *indices_of(node)] if isinstance(node, ast.Subscript) else []
    )


def _length_type(whole: Value, axis: int) -> Type:
    if not whole.stencil:
        return LENGTH
    array, first_axis = whole.stencil
    return Type("int", near=Near(first_axis + axis, array=array))


def length_of(value: Value) -> Value:
    if value.type.rank:
        return Value(f"{value.code}.shape[0]", _length_type(value, 0))
    if not value.type.shape:
        raise Unsupported(f"{value.type} has no length")
    return constant(value.type.shape[0])


def attribute(whole: Value, name: str) -> Value:
    type = whole.type
    if (
        not (type.rank or type.shape)
        or type.is_sequence
        or name not in ("shape", "size", "ndim", "T")
    ):
        raise Unsupported(
            "a kernel can use an attribute only if it is an array's shape, size, ndim or T"
        )
    if name == "ndim":
        return constant(type.rank or len(type.shape))
    if name == "size":
        return (
            Value(call("py::size", whole.code), INT)
            if type.rank
            else constant(type.shape[0] * (*type.shape, 1)[1])
        )
    if name == "shape" and type.rank:
        lengths = ", {".join(f"{whole.code}.shape[{axis}]" for axis in range(type.rank))
        parts = Type("tuple", parts=tuple(_length_type(whole, axis) for axis in range(type.rank)))
        return Value(f"{parts.cpp}{{{lengths}{'}' * type.rank}", parts)
    if name == "shape":
        return sequence([*map(constant, type.shape)], is_list=False)
    if type.rank > 1:
        raise Unsupported("a whole array has no T in a kernel; pass it transposed")
    if len(type.shape) < 2:
        return whole
    return Value(
        call("hawk::transpose", whole.code),
        type._replace(shape=type.shape[::-1]),
        sharing=whole.sharing,
    )


class Indexing:
    def __init__(self, scope: Scope, sample: Sample, evaluate: Callable[[ast.expr], Value]) -> None:
        self._scope, self._sample, self._evaluate = scope, sample, evaluate

    def subscript(self, whole: Value, node: ast.Subscript) -> Value:
        name, first_axis = root_of(node), len(all_indices_of(node.value))
        has_axes = first_axis + whole.type.rank > 1
        indices = indices_of(node)
        if 0 < whole.type.rank < len(indices):
            raise WrongKind(f"{whole.type} cannot take {len(indices)} indices")
        for place, index in enumerate(indices):
            if isinstance(index, ast.Slice):
                return self._slice(whole, index, indices[place + 1 :])
            part = f"axis {first_axis + place} of " * has_axes
            whole = self.item(whole, self._evaluate(index), subject(name, part))
        return whole

    def item(self, whole: Value, index: Value, named: str = "nullptr") -> Value:
        if whole.type.rank:
            return self._item_of_array(whole, index, named)
        if not whole.type.shape:
            raise Unsupported(f"{whole.type} has no items")
        length, place = whole.type.shape[0], integer(index)
        if index.constant is not None and not -length <= index.constant < length:
            raise Unsupported(f"the index {index.constant} is out of range for {whole.type}")
        place = (
            f"py::index({bare(place)}, {length})"
            if index.constant is None
            else str(index.constant % length)
        )
        inner = whole.type._replace(
            shape=whole.type.shape[1:],
            is_sequence=whole.type.is_sequence and len(whole.type.shape) > 1,
        )
        return Value(f"{whole.code}[{place}]", inner, sharing=whole.sharing)

    def places(self, whole: Value, node: ast.Slice) -> range:
        """The items of a vector or matrix that a slice names."""
        if not whole.type.shape:
            raise Unsupported(f"{whole.type} has no items")
        bounds = [
            self._evaluate(each) if each else None for each in (node.lower, node.upper, node.step)
        ]
        if any(each and not isinstance(each.constant, int) for each in bounds):
            raise Unsupported("a vector has a fixed length, so its slices need constant ints")
        start, stop, step = (each.constant if each else None for each in bounds)
        places = range(whole.type.shape[0])[start:stop:step] if step != 0 else range(0)
        if not places:
            raise Unsupported(f"this slice of {whole.type} is empty")
        return places

    def _item_of_array(self, whole: Value, index: Value, named: str) -> Value:
        arguments, stencil = [whole.code, integer(index), named], None
        if whole.stencil:
            array, axis = whole.stencil
            stencil = array, axis + 1
            if index.type.near and index.type.near.axis == axis and not index.type.near.array:
                self._sample.read_near(array, index.type.near.offset)
                arguments.append("sample.is_interior")
        code, type = call("py::item", *arguments), whole.type
        if index.truncated:
            code = call("py::item_at_float", whole.code, index.truncated, named)
        if type.rank > 1:
            return Value(
                code,
                type._replace(rank=type.rank - 1),
                sharing=whole.sharing,
                stencil=stencil,
            )
        return Value(code, Type(type.kind, storage=type.storage))

    def _slice(self, whole: Value, node: ast.Slice, later: list[ast.expr]) -> Value:
        if whole.type.rank:
            if later or node.step:
                raise Unsupported(
                    "a slice of a whole array must be its last index, and have no step"
                )
            start = integer(self._evaluate(node.lower)) if node.lower else "0"
            stop = integer(self._evaluate(node.upper)) if node.upper else length_of(whole).code
            return Value(
                call("py::slice", whole.code, start, stop),
                whole.type,
                sharing=whole.sharing,
            )
        whole = loaded(whole)
        places = self.places(whole, node)
        step = places.step if len(places) > 1 else 1
        code = call(f"hawk::slice<{places.start}, {len(places)}, {step}>", whole.code)
        part = Value(code, whole.type._replace(shape=(len(places), *whole.type.shape[1:])))
        if later:
            rest = ast.Subscript(ast.Constant(None), ast.Tuple(later))
            part = for_each_item(self._scope, lambda row: self.subscript(row, rest), part)
        # A slice of a list is a copy, and one of an array is a view.
        is_copy = whole.type.is_sequence and len(whole.type.shape) == 1
        return part._replace(sharing=frozenset() if is_copy else whole.sharing)
