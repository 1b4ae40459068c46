"""Statements, and the types that variables have where paths meet."""

from __future__ import annotations

import ast
from collections.abc import Callable

from hawk._translate.assignments import Assignments, changed_in_place
from hawk._translate.expressions import Expressions
from hawk._translate.indexing import length_of
from hawk._translate.operators import integer
from hawk._translate.scope import Known, Lines, common_types, sure_on
from hawk._translate.values import (
    INT,
    Type,
    Unsupported,
    Value,
    bare,
    common_type,
    constant,
    loaded,
)
from hawk._translate.vectors import check_apart

Returning = Callable[[list[Value], Type], list[str]]
"""Gives the lines that return some values, as the type that all the function's results have."""


class _Loop:
    def __init__(self) -> None:
        self.repeats: list[Known] = []
        self.breaks: list[Known] = []
        self.types: Known = {}


class Statements:
    def __init__(
        self,
        expressions: Expressions,
        assignments: Assignments,
        returning: Returning | None,
        mark: Callable[[ast.stmt], str],
    ) -> None:
        """`returning` is None for a kernel that returns nothing. `mark` gives the line that goes
        before a statement's own."""
        self._expressions, self._assignments = expressions, assignments
        self._returning, self._mark = returning, mark
        self._refuse = expressions.refuse
        self._loops: list[_Loop] = []
        self.is_reachable = True
        self.result: Type | None = None
        self._returned: set[str] = set()

    @property
    def result_shares(self) -> bool:
        """Whether a result may be one of the arguments."""
        return bool(self._returned & self._assignments.borrowed)

    def block(self, nodes: list[ast.stmt], known: Known) -> Lines:
        self._expressions.known, self.is_reachable = dict(known), True
        lines: Lines = []
        for node in nodes:
            method = getattr(
                self, f"_{type(node).__name__.lower()}", self._expressions.refuse_construct
            )
            try:
                own = method(node) if self.is_reachable else []
            except RecursionError:
                self._refuse(node, "this is nested too deeply; give its parts names")
            lines += [self._mark(node), *own] if own else []
        return lines

    def _pass(self, node: ast.Pass) -> list[str]:
        return []

    def _expr(self, node: ast.Expr) -> list[str]:
        if not (
            isinstance(node.value, ast.Constant) and isinstance(node.value.value, (str, type(...)))
        ):
            self._expressions.value(node.value)
            self._refuse(node, "this value is not used")
        return []

    def _assign(self, node: ast.Assign) -> list[str]:
        return self._assignments.assign(node.targets, node.value)

    def _annassign(self, node: ast.AnnAssign) -> list[str]:
        return self._assignments.assign([node.target], node.value) if node.value else []

    def _augassign(self, node: ast.AugAssign) -> list[str]:
        return self._assignments.update(node)

    def _return(self, node: ast.Return) -> Lines:
        self.is_reachable = False
        source = None if ast.unparse(node) == "return None" else node.value
        returning = self._returning
        if not returning:
            return ["return;"]
        source = source or self._refuse(node, "this function must return a value")
        lines, parts = self._expressions.parts(source) or ([], [])
        try:
            check_apart(parts)
        except Unsupported as error:
            self._refuse(source, str(error))
        values: list[Value] = parts or [self._expressions.value(source)]
        own = Type("tuple", parts=tuple(each.type for each in parts)) if parts else values[0].type
        earlier, self.result = self.result, common_type(own, self.result or own)
        if not self.result:
            self._refuse(node, f"this returns {own}, but elsewhere it returns {earlier}")
        self._returned.update(*(each.sharing for each in values if each.type.shape))

        return [*lines, lambda: returning(values, self.result or own)]

    def _if(self, node: ast.If) -> Lines:
        condition, before = bare(self._expressions.condition(node.test)), self._expressions.known
        branches, ends = [], []
        for nodes in (node.body, node.orelse):
            branches.append(self.block(nodes, before))
            if self.is_reachable:
                ends.append((branches[-1], self._expressions.known))
        paths = [known for _, known in ends]
        after = sure_on(paths, common_types(paths))
        for lines, known in ends:
            lines += self._expressions.scope.conversions(known, after)
        self._expressions.known, self.is_reachable = after, bool(ends)
        otherwise: Lines = ["} else {", branches[1]] if branches[1] else []
        return [f"if ({condition}) {{", branches[0], *otherwise, "}"]

    def _leave(self, paths: list[Known], statement: list[str]) -> Lines:
        known, loop = self._expressions.known, self._loops[-1]
        paths.append(known)
        self.is_reachable = False
        return [lambda: self._expressions.scope.conversions(known, loop.types) + statement]

    def _break(self, node: ast.Break) -> Lines:
        return self._leave(self._loops[-1].breaks, ["break;"])

    def _continue(self, node: ast.Continue) -> Lines:
        return self._leave(self._loops[-1].repeats, ["continue;"])

    def _loop(
        self, node: ast.For | ast.While, begin: Callable[[], tuple[str, list[str]]], ends_by: str
    ) -> Lines:
        """`begin` gives the head and the first lines. The loop `ends_by` its "test", by that
        "after one round" at least, or only by "break"."""
        if node.orelse:
            self._refuse(node.orelse[0], "a kernel's loop cannot have an else")
        before, entry = self._expressions.known, None
        settled = before
        while settled != entry:
            entry, loop = settled, _Loop()
            self._loops.append(loop)
            self._expressions.known = dict(entry)
            head, first = begin()
            body: Lines = [*first, *self.block(node.body, self._expressions.known)]
            body += self._leave(loop.repeats, []) if self.is_reachable else []
            self._loops.pop()
            loop.types = common_types([entry, *loop.repeats, *loop.breaks])
            settled = sure_on([entry, *loop.repeats], loop.types)
        exits = (
            loop.breaks + {"test": [entry], "after one round": loop.repeats, "break": []}[ends_by]
        )
        self._expressions.known, self.is_reachable = sure_on(exits, loop.types), bool(exits)
        return [*self._expressions.scope.conversions(before, entry), f"{head} {{", body, "}"]

    def _while(self, node: ast.While) -> Lines:
        is_endless = isinstance(node.test, ast.Constant) and bool(node.test.value)

        def begin() -> tuple[str, list[str]]:
            return f"while ({bare(self._expressions.condition(node.test))})", []

        return self._loop(node, begin, "break" if is_endless else "test")

    def _for(self, node: ast.For) -> Lines:
        if not self._calls(node.iter, range):
            return self._for_items(node)
        start, stop, step = self._range(node.iter)
        scope = self._expressions.scope
        counter = scope.temporary(INT)
        # The bounds are read once, before the loop can change their variables or their types.
        lines: Lines = [f"{counter} = {bare(integer(start))};"]
        bounds = [
            integer(each) if each.constant is not None else scope.temporary(INT)
            for each in (stop, step)
        ]
        lines += [
            f"{name} = {bare(integer(each))};"
            for name, each in zip(bounds, (stop, step), strict=True)
            if each.constant is None
        ]
        state = ", ".join([counter, *bounds])
        head = f"for (; py::is_before({state}); {counter} = py::advance({state}))"
        if step.constant in (1, -1):
            sign, stride = ("<", "++") if step.constant > 0 else (">", "--")
            head = f"for (; {counter} {sign} {bounds[0]}; {stride}{counter})"
        known = [each.constant for each in (start, stop, step)]
        is_sure = None not in known and step.constant and range(*known)

        def begin() -> tuple[str, list[str]]:
            return head, self._assignments.store(node.target, Value(counter, INT))

        return lines + self._loop(node, begin, "after one round" if is_sure else "test")

    def _for_items(self, node: ast.For) -> Lines:
        source, is_numbered = node.iter, self._calls(node.iter, enumerate)
        targets = [node.target]
        if is_numbered and isinstance(source, ast.Call):
            if (
                source.keywords
                or len(source.args) != 1
                or not isinstance(node.target, ast.Tuple)
                or len(node.target.elts) != 2
            ):
                self._refuse(source, "write this as in: for i, item in enumerate(vector)")
            source, targets = source.args[0], node.target.elts
        scope, before = self._expressions.scope, list[str]()
        length = self._expressions.value(source, length_of)
        whole = scope.saved(self._expressions.value(source), before)
        if whole.type.shape and whole.sharing & changed_in_place(node):
            self._refuse(source, "the loop changes this; loop over a .copy(), or over its indices")
        counter = Value(scope.temporary(INT), INT)
        head = (
            f"for ({counter.code} = 0; {counter.code} < {length_of(whole).code}; ++{counter.code})"
        )

        def begin() -> tuple[str, list[str]]:
            values = [counter] * is_numbered + [
                loaded(self._expressions.indexing.item(whole, counter))
            ]
            return head, [
                line
                for pair in zip(targets, values, strict=True)
                for line in self._assignments.store(*pair)
            ]

        return [*before, *self._loop(node, begin, "after one round" if length.constant else "test")]

    def _calls(self, node: ast.expr, function: object) -> bool:
        outside = self._expressions.outside
        return (
            isinstance(node, ast.Call)
            and outside.holds(node.func)
            and outside.look_up(node.func) is function
        )

    def _range(self, node: ast.expr) -> list[Value]:
        assert isinstance(node, ast.Call)
        if node.keywords or not 1 <= len(node.args) <= 3:
            self._refuse(node, "range takes 1 to 3 arguments")
        given = [
            self._expressions.value(each, lambda value: integer(value) and value)
            for each in node.args
        ]
        return [*([constant(0)] if len(given) == 1 else []), *given, constant(1)][:3]
