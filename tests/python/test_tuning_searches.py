"""Which calls share a search, where it starts, and when it ends."""

import numpy
import pytest

import hawk
from hawk import Mutable, Scalar

pytestmark = pytest.mark.usefixtures("own_cache")

PLAIN = """extern "C" int usleep(unsigned);
extern "C" void k(int n, float* y) { y[0] += n; usleep(A == 37 ? 0 : 3000); }"""


def plain(count, values=(0, 1), **settings):
    arguments = numpy.int32(count), numpy.zeros(count, "f4")
    return hawk.tune(PLAIN, arguments, tunables={"A": values}, **settings)


def double(y: Mutable[Scalar]):
    y *= 2


def test_a_portable_kernel_searches_once_for_each_power_of_two(capsys):
    def searches(kernel, *counts):
        found = []
        for count in counts:
            kernel(y := numpy.arange(float(count)))
            assert list(y) == list(range(0, 2 * count, 2))
            found.append("done" in capsys.readouterr().err)
        return found

    tunables = {"unroll": [1, 2]}
    assert searches(hawk.kernel(double, tunables=tunables), 100, 65, 128, 129) == [
        True,
        False,
        False,
        True,
    ]
    exact = hawk.kernel(double, tunables=tunables, autotune_shapes="exact")
    assert searches(exact, 100, 101, 100) == [True, True, False]


def test_a_plain_kernels_user_says_which_shapes_share():
    def origins(*counts, **settings):
        return [plain(count, **settings).origin for count in counts]

    assert origins(9, 10) == ["search"] * 2
    assert origins(9, 11, 16, 17, autotune_shapes="power-of-two") == [
        "stored",
        "search",
        "stored",
        "search",
    ]
    assert origins(1, 1000, autotune_shapes="any") == ["search", "stored"]
    assert origins(2, 3, autotune_shapes="any", autotune_key="decode") == ["search", "stored"]


def test_a_search_starts_from_the_winner_of_the_nearest_shape():
    values = range(30, 44)
    assert plain(100, values).config == {"A": 37}
    assert plain(200, values, autotune_budget=2).config == {"A": 37}
    assert plain(300, values, autotune_budget=2, autotune_key="apart").config != {"A": 37}


def test_a_budget_of_time_ends_the_search():
    assert hawk.Settings(autotune_budget="90s").autotune_budget == "90s"
    assert len(plain(1, range(1000), autotune_budget="0.001s").trials) == 1
    assert len(plain(2, range(3), autotune_budget="1h").trials) == 3


def test_a_function_is_a_constraint(capsys):
    def tried(*constraints):
        tuned = plain(1, range(6), constraints=constraints)
        return tuned.origin, sorted(each.config["A"] for each in tuned.trials)

    assert tried(lambda config: config["A"] % 2 == 0, "max(A, 3) < 4") == ("search", [0, 2])
    assert tried(lambda config: config["A"] in (0, 2), "max(A, 3) < 4") == ("stored", [0, 2])
    assert tried(lambda config: config["A"] < 2, "max(A, 3) < 4") == ("search", [0, 1])
    capsys.readouterr()
    hawk.kernel(
        double, tunables={"unroll": [1, 2, 4]}, constraints=lambda config: config["unroll"] != 2
    )(numpy.ones(8))
    assert "trying all 2 configs" in capsys.readouterr().err
    with pytest.raises(hawk.exc.UsageError, match=r"only hawk\.tune and"):
        hawk.Settings(constraints=[bool])
