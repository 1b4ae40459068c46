"""What a kernel's author is told of slips, limits and failures."""

import warnings

import numpy
import pytest

import hawk


def kernel_text(body, decorator="@hawk.kernel"):
    return f"{decorator}\ndef k(x: Scalar, a: Param, y: Mutable[Scalar]):\n    " + body.replace(
        "\n", "\n    "
    )


@pytest.mark.parametrize(
    ("body", "line", "message", "marked"),
    [
        ("z = 2 * x", 3, "the output 'y' is never written", "y: Mutable[Scalar]"),
        ("y = x\nx = 2 * x", 5, "'x' is an input, so this assignment is lost", "x"),
        ("if x:\n    y = a\n    a += 1", 6, "'a' is an input", "a"),
    ],
)
def test_a_slip_gets_a_warning_with_its_line(module, body, line, message, marked):
    with pytest.warns(hawk.exc.NoEffect, match=message) as seen:
        made = module(kernel_text(body))
    (warning,) = seen
    _, text, carets = str(warning.message).splitlines()
    assert (warning.filename, warning.lineno) == (made.__file__, line)
    assert text[carets.index("^") : len(carets)] == marked


def test_an_assignment_that_is_read_or_excused_gets_none(module):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        module(kernel_text("x = abs(x); y = x"))
        module(kernel_text("for i in range(3):\n    y += x\n    x = a"))
        module(kernel_text("pass", "@hawk.kernel(ignore_warnings=hawk.exc.NoEffect)"))


def test_a_failure_names_the_line_the_parameter_and_the_index(module):
    made = module("""
    def share(n):
        return 6 // n
    @hawk.kernel
    def k(x: Scalar, table: Param[Vector[3]], y: Mutable[Scalar]):
        if x < 0:
            y = share(int(x) + 1)
        else:
            y = table[int(x)]
    """)
    for x, line, told, shown in [
        (-1, 3, "an integer is divided by zero", "return 6 // n"),
        (7, 9, "an index is out of range: 7 for 'table', whose length is 3", "y = table[int(x)]"),
    ]:
        with pytest.raises(hawk.Error) as raised:
            made.k(numpy.array([0.0, x]), (1, 2, 3), numpy.zeros(2))
        assert str(raised.value).splitlines()[:2] == [
            f"{made.__file__}:{line}: k: {told} (sample 1)",
            f"    {shown}",
        ]


def test_a_param_that_fits_only_as_float32(module):
    k = module("""
    @hawk.kernel
    def k(x: Scalar, table: Param[Vector[512]], y: Mutable[Scalar]):
        y = table[int(x)]
    """).k
    k(numpy.float32([511]), numpy.arange(512), y := numpy.zeros(1, "f4"))
    assert y == 511
    with pytest.raises(
        hawk.exc.TranslationError,
        match=r"py:3: 'table' takes 4096 bytes as float64.*mark it as Array",
    ):
        k(numpy.zeros(1), numpy.arange(512), numpy.zeros(1))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("total += total", "a Sum cannot be read"),
        ("total = x", "can only be added to"),
        ("total *= x", "can only be added to"),
        ("least = max(least, x)", r"as in least = min\(least, y\)"),
        ("t[0] = x", r"mark the array as Mutable\[Array\]"),
        ("r = t[1:]; r[0] += x", r"mark the array as Mutable\[Array\]"),
        ("out = t", "work on the items of 'out'"),
        ("total += t * 2", "has no arithmetic"),
        ("total += sum(t[::2])", "have no step"),
        ("total += hawk.index(int(x))", "an axis that is a constant"),
        ("if x: return x", "on every path"),
        ("return t", "cannot return a whole array"),
    ],
)
@pytest.mark.filterwarnings("ignore::hawk.exc.NoEffect")
def test_a_misuse_of_what_samples_share_is_explained(module, body, message):
    parameters = "x: Scalar, t: hawk.Array, out: Mutable[hawk.Array], "
    parameters += "total: hawk.Sum[Scalar], least: hawk.Min[Scalar]"
    with pytest.raises(hawk.exc.TranslationError, match=message):
        hawk.build(module(f"@hawk.kernel\ndef k({parameters}):\n    {body}").k)
