"""Makes up kernels, as Python's text."""

import ast
import operator
import random

import numpy

TO_INT = ["int", "round", "math.floor", "math.ceil"]


class Generator:
    """With `is_single`, it keeps to what Single rounds as float32 does."""

    def __init__(self, seed, is_single):
        self.random, self.is_single = random.Random(seed), is_single
        self.name, self.helpers = f"k{seed}", []
        self.reals, self.ints = ["x", "a"], ["n"]

    def real(self, depth=3):
        pick, inner = self.random.choice, lambda: self.real(depth - 1)
        if depth <= 0:
            return pick(self.reals)

        def other():
            return pick(
                [
                    inner,
                    inner,
                    lambda: self.integer(1),
                    lambda: str(round(self.random.uniform(-4, 4), 2)),
                ]
            )()

        forms = [
            *[lambda: f"({inner()} {pick('+-*/')} {other()})"] * 3,
            lambda: f"({other()} {pick(['-', '//', '%'])} {inner()})",
            lambda: f"({inner()} {pick(['//', '%'])} {other()})",
            lambda: f"(-{inner()})",
            lambda: f"{pick(['min', 'max'])}({inner()}, {inner()})",
            lambda: f"({inner()} if {self.condition(depth - 1)} else {inner()})",
            lambda: f"({inner()} {pick(['and', 'or'])} {inner()})",
            lambda: f"v[{self.integer(1)} % 6 - 3]",
            lambda: f"{pick(self.helpers)}({inner()}, {self.integer(1)})"
            if self.helpers
            else inner(),
        ]
        if not self.is_single:
            forms += [
                lambda: f"math.{pick(['sin', 'cos', 'tanh', 'atan', 'erf'])}({inner()})",
                lambda: f"math.{pick(['sqrt', 'log1p'])}(abs({inner()}))",
                lambda: f"(abs({inner()}) ** {pick(['0.5', '3', '-1', 'math.sin(x)'])})",
                lambda: f"({self.integer(1)} / {pick(['3', '-7', '(n * n + 1)'])})",
            ]
        return pick(forms)()

    def integer(self, depth=2):
        pick, inner = self.random.choice, lambda: self.integer(depth - 1)
        if depth <= 0:
            return pick([*self.ints, str(self.random.randint(1, 9))])
        forms = [
            lambda: f"({inner()} {pick('+-*')} {inner()})",
            lambda: f"({inner()} {pick(['//', '%'])} {pick(['3', '-4', f'({inner()} or 1)'])})",
            lambda: f"{pick(TO_INT)}({pick(self.reals)} % 9 - 4)",
            lambda: f"({inner()} ** 2 - ({self.condition(0)}))",
        ]
        return pick(forms)()

    def condition(self, depth=2):
        pick = self.random.choice
        side = pick([lambda: self.real(depth), lambda: self.integer(depth)])
        text = " ".join(
            [
                side(),
                *(
                    f"{pick(['<', '<=', '>', '>=', '==', '!='])} {side()}"
                    for _ in range(pick([1, 1, 2]))
                ),
            ]
        )
        if depth > 0 and self.random.random() < 0.4:
            return f"({pick(['', 'not '])}{text} {pick(['and', 'or'])} {self.condition(depth - 1)})"
        return text

    def block(self, depth, in_loop=False):
        lines = []
        for _ in range(self.random.randint(1, 3)):
            lines += self.statement(depth, in_loop)
        return ["    " + line for line in lines]

    def statement(self, depth, in_loop):
        pick = self.random.choice
        kind = pick(
            ["real", "update", "int"] + ["if", "for", "while"] * (depth > 0) + ["leave"] * in_loop
        )
        if kind in ("real", "update"):
            sign = "=" if kind == "real" else pick(["+=", "-=", "*="])
            return [f"{pick('pqy')} {sign} {self.real()}"]
        if kind == "int":
            return [f"m = {self.integer()} % 97 - 40"]
        if kind == "leave":
            return [f"if {self.condition(1)}:", "    " + pick(["break", "continue"])]
        if kind == "if":
            return [
                f"if {self.condition()}:",
                *self.block(depth - 1, in_loop),
                "else:",
                *self.block(depth - 1, in_loop),
            ]
        if kind == "for":
            bounds = pick(["3", f"{self.integer(1)} % 5", "n % 4, -3, -2"])
            return [f"for i in range({bounds}):", "    m += i", *self.block(depth - 1, True)]
        count = f"count{depth}"
        head = [f"{count} = 0", f"while {count} < 4 and {self.condition(1)}:", f"    {count} += 1"]
        return head + self.block(depth - 1, True)

    def text(self):
        """The helper, and the kernel without its decorator."""
        helper = f"def {self.name}_part(x, n):\n    v, a = (x, x + 1, x * x), x - 0.5\n"
        helper += f"    return {self.real(2)}\n"
        self.helpers.append(f"{self.name}_part")
        self.reals += ["p", "q", "y"]
        self.ints.append("m")
        head = f"def {self.name}(x: Scalar, v: Vector[3], "
        head += "a: Param, n: Param[int], y: Mutable[Scalar]):"
        lines = [
            head,
            "    p, q, m = x, v[0], n",
            *self.block(2),
            *self.block(1),
            "    y = y + p - q + m",
        ]
        return helper, "\n".join(lines) + "\n"


class ArrayGenerator(Generator):
    """It also uses whole arrays, the index, integer inputs, bits, slices and shared results."""

    MORE = "k: Scalar, t: hawk.Array, u: hawk.Array, counts: Mutable[hawk.Array], "
    MORE += "total: hawk.Sum[Scalar], most: hawk.Max[Scalar]"

    def __init__(self, seed):
        super().__init__(seed, is_single=False)

    def is_in_kernel(self):
        return bool(self.helpers) and self.random.random() < 0.3

    def real(self, depth=3):
        if depth <= 0 or not self.is_in_kernel():
            return super().real(depth)
        pick = self.random.choice
        part = pick(
            ["v", "v[1:]", "v[::-2]", f"t[{self.integer(1)} % 4][: {self.integer(0)} % 3 + 1]"]
        )
        return pick(
            [
                f"t[{self.integer(1)} % 8 - 4, {self.integer(1)} % len(t[0])]",
                f"u[hawk.index(0) - {pick('01')}, hawk.index(1) {pick(['- 2', '+ 0', '+ 1'])}]",
                f"{pick(['sum', 'min', 'max'])}({part})",
            ]
        )

    def integer(self, depth=2):
        if not self.is_in_kernel():
            return super().integer(depth)
        pick = self.random.choice
        if depth <= 0:
            return pick(["k", "hawk.index()", "hawk.index(1)", "t.shape[1]"])
        a, b = (self.integer(depth - 1) for _ in range(2))
        return pick([f"({a} {pick('&|^')} {b})", f"({a} {pick(['<<', '>>'])} {b} % 5)", f"(~{a})"])

    def statement(self, depth, in_loop):
        if not self.is_in_kernel():
            return super().statement(depth, in_loop)
        if depth > 0 and self.random.random() < 0.3:
            return [
                f"for p in {self.random.choice(['v', 't[1]', 'v[:2]'])}:",
                *self.block(depth - 1, True),
            ]
        return [
            self.random.choice(
                [
                    f"counts[{self.integer(1)} % 5] {self.random.choice('+-')}= {self.integer(0)}",
                    f"total += {self.integer(1)}",
                    f"most = max(most, {self.real(2)})",
                ]
            )
        ]

    def text(self):
        helper, kernel = super().text()
        return helper, kernel.replace("):", f", {self.MORE}):", 1)


class Single(float):
    """A float whose arithmetic is NumPy's for float32."""

    def __new__(cls, value):
        return super().__new__(cls, numpy.float32(value))

    def __neg__(self):
        return Single(-float(self))


def _add_operator(name):
    def apply(a, b):
        return Single(getattr(operator, name)(numpy.float32(a), numpy.float32(b)))

    setattr(Single, f"__{name}__", apply)
    setattr(Single, f"__r{name}__", lambda a, b: apply(b, a))


for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod"):
    _add_operator(_name)


def as_python(helper, kernel, namespace, results="y"):
    """The kernel as a function that returns its outputs."""
    tree = ast.parse(f"{helper}{kernel}    return {results}\n")
    exec(compile(tree, "kernel", "exec"), namespace)
    return namespace[tree.body[1].name]
