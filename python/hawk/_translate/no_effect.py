"""Slips that translate and run, but leave an output as it was."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from hawk._language import Annotation
from hawk._translate.assignments import changed_in_place


def slips_in(
    tree: ast.FunctionDef, parameters: dict[str, Annotation]
) -> Iterator[tuple[ast.AST, str]]:
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    for declared in tree.args.posonlyargs + tree.args.args:
        name, annotation = declared.arg, parameters[declared.arg]
        uses = [each for each in names if each.id == name]
        stores = [each for each in uses if isinstance(each.ctx, ast.Store)]
        if not annotation.is_output:
            for store in stores:
                if not _is_read_after(store, tree):
                    yield (
                        store,
                        f"{name!r} is an input, so this assignment is lost; mark it as Mutable",
                    )
        elif (
            not stores
            and name not in changed_in_place(tree)
            and not (annotation.is_whole and _has_alias(name, tree))
        ):
            yield declared, f"the output {name!r} is never written"


def _has_alias(name: str, tree: ast.FunctionDef) -> bool:
    """Whether a variable that is changed in place may be a row of this array."""
    changed = changed_in_place(tree)
    for node in ast.walk(tree):
        if isinstance(node, (ast.Assign, ast.For)):
            targets, source = (
                (node.targets, node.value)
                if isinstance(node, ast.Assign)
                else ([node.target], node.iter)
            )
            if name in _names_in(source) and any(changed & _names_in(each) for each in targets):
                return True
    return False


def _names_in(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _is_read_after(store: ast.Name, tree: ast.FunctionDef) -> bool:
    around = [
        node for node in ast.walk(tree) if isinstance(node, ast.stmt) and store in ast.walk(node)
    ]
    loops = [node for node in around if isinstance(node, (ast.For, ast.While))]
    # In a loop, what stands before the assignment also runs after it.
    start = (
        (loops[0].lineno, loops[0].col_offset)
        if loops
        else (around[-1].end_lineno or 0, around[-1].end_col_offset or 0)
    )
    return any(
        isinstance(node, ast.Name)
        and node.id == store.id
        and isinstance(node.ctx, ast.Load)
        and (node.lineno, node.col_offset) >= start
        for node in ast.walk(tree)
    ) or any(
        isinstance(node, ast.AugAssign)
        and node is not around[-1]
        and _names_in(node.target) == {store.id}
        and (node.lineno, node.col_offset) >= start
        for node in ast.walk(tree)
    )
