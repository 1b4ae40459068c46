"""How the autotuner tells a wrong candidate from a right one."""

import numpy
import pytest

import hawk

pytestmark = pytest.mark.usefixtures("own_cache")

# With STEP=8, each of these skips seven eighths of its work.
SKIPPING = {
    "overwrite": "y[i] = 2 * x[i];",
    "accumulate": "y[i] += 2 * x[i];",
    "in place": "y[i] *= 2;",
    "reduce": "y[0] = (i ? y[0] : 1) + x[i];",
    "gather": "y[i] = x[at[i]] + at[i];",
}


def tune(body, *arrays, values=(1, 8), **options):
    source = f"""extern "C" void k(const float* x, float* y, int* at) {{
      for (int i = 0; i < 64; i += STEP) {{ {body} }} }}"""
    arrays = arrays or (numpy.zeros(64, "f4"), numpy.zeros(64, "f4"), numpy.zeros(64, "i"))
    return hawk.tune(source, arrays, tunables={"STEP": values}, autotune_log_level=0, **options)


def dropped(tuned):
    return {each.config["STEP"]: each.dropped for each in tuned.trials if each.dropped}


def real_data():
    return numpy.arange(1, 65, dtype="f4"), numpy.zeros(64, "f4"), numpy.zeros(64, "i")


@pytest.mark.parametrize("body", SKIPPING.values(), ids=SKIPPING)
def test_zeros_do_not_hide_skipped_work(body):
    tuned = tune(body)
    assert (tuned.config, dropped(tuned)) == ({"STEP": 1}, {8: "wrong"})


def test_a_config_may_count_on_an_output_of_zeros():
    body = "for (int j = i; j < i + STEP; ++j) y[j] = (STEP > 1 ? y[j] : 0) + x[j];"
    assert dropped(tune(body)) == dropped(tune(body, *real_data(), force_autotune=True)) == {}


def test_numbers_on_which_the_default_fails_are_not_used():
    assert dropped(tune("if (at[i]) __builtin_trap(); y[i] += x[i];")) == {8: "wrong"}


def test_a_check_that_cannot_fail_allows_no_search():
    for options in {}, {"check": lambda *_: True}:
        with pytest.warns(hawk.exc.NotChecked, match="a wrong candidate would pass"):
            tuned = tune("y[i] += 0 * x[i];", **options)
        assert (tuned.origin, tuned.config) == ("default", {"STEP": 1})
    assert tune("y[i] += 0 * x[i];", outputs=[]).origin == "search"


WITH_WORKSPACE = "at[0] = STEP; for (int j = i; j < i + STEP; ++j) y[j] = x[j] + (STEP == 4);"


def test_outputs_expected_answers_and_checks_leave_a_workspace_alone():
    x, y, _ = arrays = real_data()

    def asserts(x, y, _):
        numpy.testing.assert_array_equal(y, x)

    assert dropped(tune(WITH_WORKSPACE, *arrays, values=(1, 4, 8))) == {4: "wrong", 8: "wrong"}
    for options in (
        {"outputs": [y]},
        {"outputs": -2, "force_autotune": True},
        {"expected": {1: x.astype("f8")}},
        {"check": lambda x, y, _: (x == y).all()},
        {"check": asserts, "force_autotune": True},
    ):
        tuned = tune(WITH_WORKSPACE, *arrays, values=(1, 4, 8), **options)
        assert (tuned.origin, dropped(tuned)) == ("search", {4: "wrong"}), options
    assert not y.any()


def test_a_checking_function_sees_varied_numbers_too_and_its_faults_arrive():
    assert dropped(tune(SKIPPING["overwrite"], check=lambda x, y, _: (2 * x == y).all())) == {
        8: "wrong"
    }
    with pytest.raises(ZeroDivisionError):
        tune(SKIPPING["reduce"], check=lambda *_: 1 / 0)


def test_a_portable_kernels_outputs_have_names(module):
    split = module("""
        @hawk.kernel
        def split(x: Scalar, y: Mutable[Scalar], note: Mutable[Scalar], *, STEP: int = 1):
            y, note = x, STEP
        """).split
    arrays = numpy.arange(8.0), numpy.zeros(8), numpy.zeros(8)
    assert dropped(hawk.tune(split, arrays, tunables={"STEP": [1, 2]}, outputs=["y"])) == {}


def copying(dtype, *values):
    """Tunes a kernel whose candidates each give one of the values."""
    source = f"""extern "C" void k(const char* x, char* y) {{
      __builtin_memcpy(y, x + STEP * {dtype.itemsize}, {dtype.itemsize}); }}"""
    arrays = numpy.array(values, dtype), numpy.zeros(1, dtype)
    return lambda **options: dropped(
        hawk.tune(
            source,
            arrays,
            tunables={"STEP": range(len(values))},
            outputs=1,
            autotune_log_level=0,
            **options,
        )
    )


@pytest.mark.parametrize(
    ("name", "near", "far"),
    [
        ("float8_e5m2", 1.25, 2),
        ("float8_e4m3fn", 1.125, 1.5),
        ("bfloat16", 1.04, 1.1),
        ("float16", 1.01, 1.04),
        ("complex64", 1 + 1e-5j, 1 + 1e-3j),
        ("complex128", 1 + 1e-10j, 1 + 1e-7),
        ("longdouble", 1 + 1e-13, 1 + 1e-10),
    ],
)
def test_each_floating_type_has_its_tolerance(name, near, far):
    if "float8" in name or name == "bfloat16":
        pytest.importorskip("ml_dtypes", reason="ml_dtypes is not installed")
    assert copying(numpy.dtype(name), 1, near, far)() == {2: "wrong"}


def test_a_tolerance_is_set_for_one_type():
    run = copying(numpy.dtype("complex64"), 1, 1.01, 1.5)
    assert run(autotune_tolerance={numpy.float32: 0.1}) == {2: "wrong"}
    assert run(autotune_tolerance="float16=1,complex64=0") == {1: "wrong", 2: "wrong"}
