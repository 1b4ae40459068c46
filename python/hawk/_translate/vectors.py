"""Making vectors, and working on their items."""

from __future__ import annotations

from collections.abc import Callable

from hawk._language import _MOST_ITEMS
from hawk._translate.scope import Scope
from hawk._translate.values import (
    Type,
    Unsupported,
    Value,
    bare,
    call,
    common_type,
    converted,
    subject,
)


def check_apart(items: list[Value]) -> None:
    shared = [each.code for each in items if each.type.shape and each.sharing]
    if len(set(shared)) < len(shared):
        raise Unsupported("this holds one vector twice; make one of them a .copy()")


def sequence(items: list[Value], is_list: bool) -> Value:
    item = common_type(*(each.type for each in items))
    if (
        not item
        or item.rank
        or len(item.shape) > 1
        or len(items) * (*item.shape, 1)[0] > _MOST_ITEMS
    ):
        raise Unsupported(
            f"a tuple or list holds 1 to {_MOST_ITEMS} numbers, or rows of one length"
        )
    check_apart(items)
    # A float may be stored in a list later.
    item = item._replace(kind="real") if is_list or item.shape else item
    rows = frozenset(name for each in items if item.shape for name in each.sharing)
    whole = _assembled(items, item)
    return Value(whole.code, whole.type._replace(is_sequence=True), sharing=rows)


def _assembled(items: list[Value], item: Type) -> Value:
    type = Type(item.kind, (len(items), *item.shape))
    return Value(
        f"{type.cpp}{{{{{', '.join(bare(converted(each, item)) for each in items)}}}}}", type
    )


def for_each_item(scope: Scope, function: Callable[..., Value], *operands: Value) -> Value:
    """The vector of the function's results for the operands' items. A number serves for all."""
    lengths = {each.type.shape[0] for each in operands if each.type.shape}
    if len({each.type.shape for each in operands if each.type.shape}) > 1:
        raise Unsupported(
            f"{' and '.join(str(each.type) for each in operands)} do not have the same shape"
        )
    uses = [scope.kept(each) for each in operands]
    results = [function(*(_item(again, place) for _, again in uses)) for place in range(*lengths)]
    whole = _assembled(results, results[0].type)
    savings = [first.code for first, again in uses if first is not again]
    return whole._replace(code=f"({', '.join([*savings, whole.code])})")


def for_each_number(scope: Scope, function: Callable[..., Value], *operands: Value) -> Value:
    if not any(each.type.shape for each in operands):
        return function(*operands)
    return for_each_item(scope, lambda *items: for_each_number(scope, function, *items), *operands)


def _item(whole: Value, place: int) -> Value:
    if not whole.type.shape:
        return whole
    return Value(f"{whole.code}[{place}]", Type(whole.type.kind, whole.type.shape[1:]))


def as_vector(value: Value, shape: tuple[int, ...]) -> Value:
    """Reads a row of a whole array as a vector of this shape. Anything else stays as it is."""
    if value.type.rank != 1 or len(shape) != 1:
        return value
    function = f"py::to_vector<{Type(value.type.kind).cpp}, {shape[0]}>"
    name = min(value.sharing, default="")
    return Value(call(function, value.code, subject(name)), Type(value.type.kind, shape))
