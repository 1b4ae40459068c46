"""What @hawk.kernel translates, and what it refuses."""

import math
import subprocess
import sys
import textwrap

import numpy
import pytest

import hawk

INPUTS = [-7.5, -3.0, -0.0, 0.0, 0.1, 0.5, 1.0, 2.5, 3.5, 12.0]
HELPERS = """
TABLE = (3, 1, 2)
WEIGHTS = ((1.0, 2.0), (0.5, -1.0))
def clamp(v, low=0, high=1.5):
    if v < low:
        return low
    return min(v, high)
def parts(v):
    whole = math.floor(v)
    return whole, v - whole
def draw(seed):
    if seed < 0:
        return draw_from(-seed)
    return draw_from(seed)
def draw_from(seed):
    seed = seed * 48271 % 2147483647
    return seed, seed / 2147483647, (seed, 1.5)
def fresh(v):
    w = [v[1], v[0]]
    return w
def twice(v):
    return v, v
def same(v):
    return v
def forever(v):
    return forever(v)
def lacking(v):
    if v:
        return 1
def mutating(v):
    v[0] = 1
    return 0
"""
BODIES = [
    "y = x // 0.1 + x % -2 + x % 2.5 + 1 // 0.1",
    "y = int(x) // 2 + int(x) % -3 + -7 // 2 + int(x) / 4",
    "y = x**2 + 2**x + abs(x) ** 0.5 + int(x) ** 3 + 2 ** int(x) + 10**-2",
    "y = round(x) + math.floor(x) * 10 + math.ceil(x) * 100 + math.trunc(x) * 1000",
    "y = math.copysign(1, x % 3) + math.copysign(2, math.ceil(x / 9)) + math.copysign(4, x // 20)",
    "y = (x or 5) + (x and 3) + (not x) + (0 < x < 3 != x) + (x > 0) * (True + True)",
    "y = min(x, 1, 2.5) + max(int(x), -2) + (1 if x > 1 else 0.25)",
    "y = math.log(abs(x) + 1, 3) + math.hypot(x, 4) + math.degrees(x) * math.atan2(x, -1) + math.e",
    "y = math.isnan(x) + math.isinf(x * math.inf) + math.isfinite(x) + (x * 1e308 == -math.inf)",
    "y = clamp(x) + clamp(high=4, v=int(x)) + parts(x)[1]",
    "s = 12345\nfor i in range(9):\n    s = (s * 1103515245 + 12345) % 2**31\n"
    "s = s / 2**31\ny = s + i",
    "s = 0\nfor i in range(int(x), -9, -4):\n    s += i * x\n    i = 100\ny = s",
    "n = 3\ny = 0\nfor i in range(n):\n    n += 1.5\n    y += n",
    "y = 0\nfor i in range(2**63 - 5, 2**63 - 1, 3):\n    y += 1",
    "n = 0\nwhile True:\n    n += 1\n    if n % 2:\n        continue\n    t = n\n"
    "    if n > x:\n        n = n / 8\n        break\ny = n + t",
    "a, b = 0, 1\nwhile b < x * 9:\n    a, b = b, a + b\ny = a",
    "y = 5\nif x < 0:\n    return\nelif x < 1:\n    y = 6\nelse:\n    pass",
    "v = [0.0] * 3\nfor i in range(len(v)):\n    v[TABLE[i] - 1] += x * i\n"
    "p, q, r = v\ny = p - q * r + v[-1]",
    "s = int(x) * 2**40 + 1\nfor i in range(3):\n    s, u, pair = draw(s % 2**45 + 2**30)\n"
    "y = u + TABLE[draw(s)[0] % 3] + pair[1]",
    "r = parts(x)\nv = [x, r[1]]\nw = fresh(v)\nw[0] += 1\ny = w[0] + v[0] + (x < float('-inf'))",
    "y = 1 - int(x) - " + " + ".join(f"{i}.1 * x - (x - 1)" for i in range(300)),
    "y = WEIGHTS[x > 0][int(x) % 2]",
    "y = 0\nfor i, w in enumerate(TABLE[::-1]):\n"
    "    for row in WEIGHTS[1:]:\n        y += i * w * row[1]\n"
    "y += sum(TABLE) + min((x, 1.0)) + max(TABLE[1:]) + (int(x) >> 1 ^ ~int(x) << 2 | 64 & int(x))",
    "new = double = α = linux = t1 = x\ny: float = new + double + α + linux + t1",  # noqa: RUF001
]


def function(name, body, decorator="@hawk.kernel\n"):
    return (
        f"{decorator}def {name}(x: Scalar, y: Mutable[Scalar]):\n{textwrap.indent(body, '    ')}\n"
    )


def test_each_construct_means_what_it_does_in_python(module):
    kernels = module(HELPERS + "".join(function(f"k{i}", body) for i, body in enumerate(BODIES)))
    returning = (body.replace("return", "return y") + "\nreturn y" for body in BODIES)
    plain = module(
        HELPERS + "".join(function(f"k{i}", body, "") for i, body in enumerate(returning))
    )
    library = hawk.load(
        hawk.build([getattr(kernels, f"k{i}") for i in range(len(BODIES))], host_math="libm")
    )
    for i, body in enumerate(BODIES):
        library[f"k{i}"](numpy.array(INPUTS), y := numpy.zeros(len(INPUTS)))
        assert list(y) == [getattr(plain, f"k{i}")(x, 0) for x in INPUTS], body


def test_every_math_function(module):
    names = (
        "acos asin atan atanh asinh cos cosh erf erfc exp expm1 fabs log log10 log1p log2 sin sinh"
    )
    calls = [f"math.{name}(x)" for name in (names + " sqrt tan tanh radians gamma lgamma").split()]
    calls += [f"math.{name}(x, 0.3)" for name in ("atan2", "fmod", "pow", "remainder")] + [
        "math.acosh(x + 1)"
    ]
    head = f"@hawk.kernel\ndef k(x: Scalar, y: Mutable[Vector[{len(calls)}]]):"
    kernel = module(f"{head} y = {', '.join(calls)}").k
    for dtype, tolerance in [("f8", 1e-14), ("f4", 2e-6)]:
        kernel(numpy.array(0.8125, dtype), y := numpy.zeros(len(calls), dtype))
        numpy.testing.assert_allclose(
            y, [eval(each, {"math": math, "x": 0.8125}) for each in calls], tolerance
        )


def test_maths_of_a_vector(module):
    text = (
        "@hawk.kernel\ndef k(v: Vector[3]): return math.sqrt(v) + math.atan2(v, 2) + math.floor(v)"
    )
    v = numpy.array([0.5, 2, 9])
    numpy.testing.assert_allclose(module(text).k(v), v**0.5 + numpy.arctan2(v, 2) + v // 1, 1e-15)


def test_vectors_and_matrices_are_numpys(module):
    text = """
    @hawk.kernel
    def k(v: Vector[3], m: Matrix[2, 3], t: Param[Matrix[3, 3]],
          y: Mutable[Vector[2]], z: Mutable[Matrix[2, 3]]):
        w = -v * 2 + v**2 // 0.3 % 2 - (1, 2, 3)
        w[0] += m[1, 2] + m[0][-1]
        w /= 3
        y = m @ w + hawk.dot(v, w) + (v @ t @ t)[1]
        z = m @ (t @ t) - z
        z[0] = v
        z[1, 1] = 0
        z[1, ::2] += m[:, 1] * m.T[0] + v[1:].sum() + max(w) + m.shape[1]
        w[1:] = w[:2]
        y += abs(w[::-2])
    """
    kernel, random = module(text).k, numpy.random.default_rng(1)
    plain = module(text.replace("@hawk.kernel", "") + "    return y, z").k
    v, m, t, y, z = (
        random.random(shape) for shape in [(5, 3), (5, 2, 3), (3, 3), (5, 2), (5, 2, 3)]
    )
    expected = [plain(v[i], m[i], t, y[i], z[i]) for i in range(5)]
    kernel(v, m, t, y, z)
    numpy.testing.assert_allclose(y, [each[0] for each in expected], 1e-13)
    numpy.testing.assert_allclose(z, [each[1] for each in expected], 1e-13)


def test_integers_stay_exact_beside_float32(module):
    body = "s, u, pair = draw(16777217)\ny = s % 1000 + (-1) ** (16777216 + int(x)) * 0.5"
    module(HELPERS + function("k", body)).k(numpy.array(1, "f4"), y := numpy.array(0, "f4"))
    assert y == 16777217 * 48271 % 2147483647 % 1000 - 0.5


def test_where_python_would_raise_or_grow_the_kernel_fails(module):
    reasons = {
        "y = 1 // int(x - 3)": "divided by zero",
        "y = 1 % int(x - 3)": "divided by zero",
        "y = int(x) ** 50 + 1": "does not fit 64 bits",
        "y = int(x) + 2**70": "does not fit 64 bits",
        "y = 2 ** -int(x) + 1": "negative exponent",
        "y = int(x * 1e30) + 1": "too large",
        "y = int(x) << 62": "does not fit 64 bits",
        "y = 1 >> -int(x)": "shift count is negative",
        "for i in range(0, 9, int(x - 3)): y = i": "step of a range is zero",
    }
    kernels = module("".join(function(f"k{i}", body) for i, body in enumerate(reasons)))
    library = hawk.load(hawk.build([getattr(kernels, f"k{i}") for i in range(len(reasons))]))
    for i, reason in enumerate(reasons.values()):
        with pytest.raises(hawk.Error, match=reason):
            library[f"k{i}"](numpy.array(3.0), numpy.array(0.0))


@pytest.mark.parametrize(
    ("body", "marked", "message"),
    [
        ("print(x)", "print(x)", "cannot call print"),
        ("y = numpy.arctan(x)", "numpy.arctan(x)", "use math.atan"),
        ("y = sum([x for i in range(2)])", "[x for i in range(2)]", "a comprehension"),
        ("v = [x for i in range(2)]", "[x for i in range(2)]", "a comprehension"),
        ("y = 'é' + x", "'é'", "cannot use a str"),
        ("y = x.real", "x.real", "an attribute"),
        ("y = x << 1", "x << 1", "needs an int"),
        ("y = x is None", "None", "cannot use a NoneType"),
        ("y = math.sin(x, x)", "math.sin(x, x)", "takes 1 argument"),
        ("y = math.sine(x)", "math.sine", "is not defined"),
        ("y = missing", "missing", "is not defined"),
        ("try: pass\nfinally: pass", "try: pass", "cannot have 'try'"),
        ("assert x", "assert x", "cannot have 'assert'"),
        ("x + 1", "x + 1", "not used"),
        ("for i in x: pass", "x", "has no length"),
        ("a = [x, x]\nfor b in a: a[1] = b", "a", "the loop changes this"),
        ("y = sum(TABLE[int(x) :])", "TABLE[int(x) :]", "constant ints"),
        ("y = sum(TABLE[3:])", "TABLE[3:]", "is empty"),
        ("for i in range(x): pass", "x", "needs an int"),
        ("while x: pass\nelse: y = 1", "y = 1", "cannot have an else"),
        ("if x: t = 1\ny = t", "t", "may have no value"),
        ("for i in range(int(x)): pass\ny = i", "i", "may have no value"),
        ("y = (x, x)", "y", "cannot be given a Vector"),
        ("y = ((x, x) * 2)[0]", "(x, x) * 2", "no arithmetic"),
        ("y = TABLE[3]", "TABLE[3]", "out of range"),
        ("TABLE[0] = 1", "TABLE[0]", "not Mutable"),
        ("a = [x, x]\nb = a\na[0] = 1", "b", "share its items"),
        ("a = [x, x]\nb = same(a)\nb[0] = 1", "b", "share its items"),
        ("a = b = [x, x]\nb[0] = 1", "a", "share its items"),
        ("m = [[x], [x]]\nm[0] = m[1]", "m[0]", "share its items"),
        ("m = [[x], [x]]\nm[0], m[1] = m[1], m[0]", "m[0]", "yet to be assigned"),
        ("a, b = twice([x])", "v, v", "one vector twice"),
        ("y = clamp(x, 1, 2, 3)", "clamp(x, 1, 2, 3)", "too many positional"),
        ("y = forever(x)", "forever(v)", "recursive"),
        ("y = lacking(x)", "def lacking(v):", "on every path"),
        ("y = mutating([x])", "v[0]", "not Mutable"),
    ],
)
@pytest.mark.filterwarnings("ignore::hawk.exc.NoEffect")
def test_anything_else_is_an_error_that_points_at_it(module, body, marked, message):
    with pytest.raises(hawk.exc.TranslationError, match=message) as raised:
        hawk.build(module(HELPERS + function("k", body)).k)
    head, line, carets = str(raised.value).splitlines()
    assert head.startswith(f"{raised.value.filename}:{raised.value.lineno}: ")
    with open(raised.value.filename) as file:
        assert file.readlines()[raised.value.lineno - 1].strip() == line.strip()
    assert line[carets.index("^") : len(carets)] == marked


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ("x, y: Mutable[Scalar]", "mark this as Scalar"),
        ("x: float, y: Mutable[Scalar]", "mark this as Scalar"),
        ("x: Vector, y: Mutable[Scalar]", "mark this as Scalar"),
        ("x: Scalar", "needs a Mutable"),
        ("y: hawk.Sum[Vector[65]]", "over 64 numbers"),
        ("y: Mutable[Scalar], *more", "are fixed"),
        ("y: Mutable[Scalar], *, n: str", "int, float or bool"),
        ("y: Mutable[Param]", "is no parameter"),
        ("y: Mutable[Vector[0]]", "1 to 1024"),
    ],
)
def test_bad_parameters(module, parameters, message):
    with pytest.raises(hawk.Error, match=message):
        module(f"@hawk.kernel\ndef k({parameters}): pass")


def test_a_kernel_made_in_a_function_with_annotations_as_text(module):
    made = module('''
    def make(size, factor):
        @hawk.kernel(opt_level="O1")
        def größe(v: "Vector[size]", a: "Param", y: "Mutable[Scalar]"):
            """Its words
    may start at the margin."""
    # And so may a comment.
            a = a * later(factor)
            y = v[-1] * a
        return größe
    k = make(2, 10)
    def later(n):
        return n + 1
    ''')
    made.k(numpy.array([1.0, 2.0]), 2, y := numpy.array(0.0))
    assert (y, made.k.__name__, made.k.__doc__[:9]) == (44, "größe", "Its words")
    assert hawk.load(hawk.build(made.k))["größe"].parameters == ["v", "a", "y"]


def test_a_notebook_sees_redefined_helpers_and_constants(script, ws):
    pytest.importorskip("IPython", reason="IPython is not installed")
    text = """
    from IPython.core.interactiveshell import InteractiveShell
    for cell in [
        "import hawk, array; from hawk import *; y = array.array('d', [1]); GAIN = 2",
        "def f(v): return v * GAIN",
        "%time pass\\n@hawk.kernel\\ndef k(y: Mutable[Scalar]):\\n    y = abs(f(y))",
        "k(y); print(y[0])",
        "GAIN = 10; k(y); print(y[0])",
        "def f(v): return v + 1\\nk(y); print(y[0])",
        "def abs(v): return -v\\nk(y); print(y[0])",
    ]:
        InteractiveShell.instance().run_cell(cell, store_history=True).raise_error()
    """
    assert script(text, IPYTHONDIR=str(ws.temp)).stdout.split()[-4:] == [
        "2.0",
        "20.0",
        "21.0",
        "-22.0",
    ]


def test_sources_that_python_does_not_keep_in_a_file():
    text = "import hawk; from hawk import *\n" + function("k", "y = x") + "print(len(k.source) > 0)"
    assert subprocess.check_output([sys.executable, "-c", text]) == b"True\n"
    with pytest.raises(hawk.exc.TranslationError, match="define it in a file or a notebook"):
        exec(text, {})


def test_a_file_that_changed_since_its_import_is_not_believed(module):
    made = module("def f(v):\n    return v + 1\n" + function("k", "y = f(x)", ""))
    with open(made.__file__, "r+") as file:
        text = file.read()
        file.seek(0)
        file.write(text.replace("v + 1", "v - 1"))
    with pytest.raises(hawk.exc.TranslationError, match="'f' has changed in its file"):
        hawk.kernel(made.k)
