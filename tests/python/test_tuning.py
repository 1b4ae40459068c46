"""The autotuner from Python, and the settings that steer it."""

import contextlib
import logging
import re
import signal
import subprocess
import sys

import numpy
import pytest
from harness import HAWK, lines_in, wait_until

import hawk
from hawk import Mutable, Scalar

# The sleeps are so far apart that noise cannot change the winner.
SOURCE = """
extern "C" int usleep(unsigned);
#if MODE == 4
#error planted
#endif
extern "C" void k(int n, const float* x, float* y) {
  if (MODE == 1) *(volatile int*)0 = 1;
  while (MODE == 2) usleep(1000);
  for (int i = 0; i < n; ++i)
    y[i] += x[i] * (MODE == 3 && i == 5 ? 2.01f : MODE == 6 ? 2.000002f : 2);
  if (MODE == 5) const_cast<float*>(x)[0] = 7;
  usleep(MODE == 6 ? 0 : MODE == 0 ? 9000 : 3000);
}"""

ARGUMENTS = "(numpy.int32(8), *numpy.ones((2, 8), 'f4'))"

pytestmark = pytest.mark.usefixtures("own_cache")


def arguments(count=8):
    return numpy.int32(count), numpy.ones(count, "f4"), numpy.ones(count, "f4")


def tune(modes=(0, 6), count=8, **settings):
    return hawk.tune(SOURCE, arguments(count), tunables={"MODE": modes}, **settings)


def drops(tuned):
    return {each.config["MODE"]: each.dropped for each in tuned.trials}


@pytest.fixture
def compiles(ws, monkeypatch):
    """The modes compiled so far. Mode 9 takes for ever."""
    ws.compiler(f'echo "$*" >> {ws.root}/log; case "$*" in *MODE=9*) exec sleep 600;; esac')
    monkeypatch.setenv("HAWK_HOST_GCC_PATH", ws.env["HAWK_HOST_GCC_PATH"])
    return lambda: re.findall(r"MODE=(\d+)", "".join(lines_in(ws.root / "log")))


def test_planted_candidates_are_dropped_and_the_arrays_are_unharmed(capsys):
    given = arguments()
    tuned = hawk.tune(SOURCE, given, tunables={"MODE": range(8)})
    assert drops(tuned) == {
        0: None,
        1: "crashed",
        2: "hung",
        3: "wrong",
        4: "compile",
        5: "wrong",
        6: None,
        7: None,
    }
    assert [each.config["MODE"] for each in tuned.trials[:3]] == [6, 7, 0]
    assert (tuned.origin, set(given[1]), set(given[2])) == ("search", {1}, {1})
    said = capsys.readouterr().err
    for part in [
        "Segmentation fault",
        "argument 3, item 5 is 3.0099",
        "#error planted",
        "(default)",
    ]:
        assert part in said
    assert said.endswith('hawk.toml:  config = { MODE = 6 }\nPython:     config={"MODE": 6}\n')
    tuned.function(*given)
    assert given[2] == pytest.approx(3, abs=1e-5)


def test_the_next_process_neither_searches_nor_compiles(ws, script, compiles):
    text = f"""
import hawk, numpy
tuned = hawk.tune({SOURCE!r}, {ARGUMENTS}, tunables={{"MODE": [0, 6]}})
print(tuned.origin, tuned.config, len(tuned.trials))"""
    assert script(text).stdout == "search {'MODE': 6} 2\n"
    again = script(text)
    assert (again.stdout, again.stderr, compiles()) == ("stored {'MODE': 6} 2\n", "", ["0", "6"])
    subprocess.run([HAWK, "cache", "prune", "--unused-for", "0s"], check=True)
    assert (tune().origin, compiles()) == ("stored", ["0", "6", "6"])


def test_the_winner_is_stored_by_shape_settings_space_and_headers(ws):
    assert [tune().origin, tune(count=9).origin, tune(opt_level=1).origin, tune((0, 7)).origin] == [
        "search"
    ] * 4
    assert tune(autotune_budget=50).origin == "stored"
    source = ws.write("k.cpp", '#include "h.h"\n' + SOURCE.replace("2.000002f", "FACTOR"))
    for factor, winner in [("2", 6), ("3", 0)]:
        ws.write("h.h", f"#define FACTOR {factor}")
        assert hawk.tune(source, arguments(), tunables={"MODE": [0, 6]}).config == {"MODE": winner}


def test_an_interrupted_search_resumes(ws, capsys):
    note = f'FILE* log = fopen("{ws.root}/runs", "a"); fprintf(log, "%d\\n", MODE); fclose(log);'
    text = "#include <stdio.h>\n" + SOURCE.replace("usleep(MODE", note + "usleep(MODE")
    call = f"hawk.tune({text!r}, {ARGUMENTS}, tunables={{'MODE': [0, 3, 1, 2, 6]}})"
    process = subprocess.Popen(
        [sys.executable, "-c", f"import hawk, numpy; {call}"], stderr=subprocess.PIPE, text=True
    )
    next(line for line in process.stderr if "MODE=1: dropped" in line)
    process.send_signal(signal.SIGINT)
    assert process.communicate()[1].endswith("KeyboardInterrupt\n")
    wait_until(lambda: not ws.work_folders())
    tuned = eval(call)
    assert drops(tuned) == {0: None, 1: "crashed", 2: "hung", 3: "wrong", 6: None}
    assert "resuming after 3 configs" in capsys.readouterr().err
    assert lines_in(ws.root / "runs").count("3") == 1


def test_a_given_config_use_default_config_and_force_autotune(compiles):
    def outcome(**settings):
        tuned = tune(**settings)
        return tuned.origin, tuned.config["MODE"]

    assert (outcome(config={"MODE": 7}), outcome(use_default_config=True)) == (
        ("given", 7),
        ("default", 0),
    )
    assert compiles() == ["7", "0"]
    assert outcome(config={"MODE": 7}, force_autotune=True) == ("search", 6)
    assert [outcome(), outcome(force_autotune=True)] == [("stored", 6), ("search", 6)]
    assert outcome(use_default_config=True, force_autotune=True) == ("default", 0)


def test_disallow_autotuning():
    hawk.Settings().check_autotuning_disabled()
    with hawk.set_default_settings(disallow_autotuning=True):
        for action in (tune, hawk.Settings().check_autotuning_disabled):
            with pytest.raises(hawk.exc.SettingError, match="disallow_autotuning forbids a search"):
                action()
        assert tune(disallow_autotuning=False).origin == "search"
        assert tune().origin == "stored"


def test_autotune_compile_timeout(compiles):
    hawk.build(SOURCE, defines={"MODE": 6})
    assert drops(tune((0, 9, 6), autotune_compile_timeout=0.5)) == {
        0: None,
        9: "compile-timeout",
        6: None,
    }


@pytest.mark.parametrize(
    ("is_on", "order"), [(True, "c0 r0 c7 c8 r7 r8"), (False, "c0 r0 c7 r7 c8 r8")]
)
def test_autotune_precompile(ws, compiles, is_on, order):
    note = f'FILE* log = fopen("{ws.root}/log", "a"); fprintf(log, "run=%d\\n", MODE); fclose(log);'
    source = f'#include <stdio.h>\nextern "C" void k() {{ {note} }}'
    hawk.tune(source, (), tunables={"MODE": [0, 7, 8]}, autotune_precompile=is_on, jobs=1)
    events = re.findall(r"(MODE|run)=(\d)", (ws.root / "log").read_text())
    assert (
        " ".join(dict.fromkeys({"MODE": "c", "run": "r"}[what] + mode for what, mode in events))
        == order
    )


def test_autotune_log_level(capsys):
    said = {}
    for level in (0, "critical", logging.WARNING, "INFO", logging.DEBUG):
        tune((6, 0, 3), autotune_log_level=level, force_autotune=True, autotune_precompile=False)
        text = capsys.readouterr().err
        said[level] = (
            [part in text for part in ("dropped (wrong)", "config =", "building MODE=0")]
            if text
            else None
        )
    assert list(said.values()) == [
        None,
        None,
        [True, False, False],
        [True, True, False],
        [True] * 3,
    ]


def test_autotune_tolerance():
    assert drops(tune((0, 3, 6), autotune_tolerance=0)) == {0: None, 3: "wrong", 6: "wrong"}
    assert drops(tune((0, 3, 6), autotune_tolerance=0.01))[3] is None


def test_skipping_work_is_wrong_even_if_the_output_holds_the_answer():
    source = """extern "C" void k(const int* steps, const float* x, int* y) {
      for (int i = 0; i < COUNT; i += steps[0]) y[i] = 100 / steps[0] * x[i];
    }"""
    given = numpy.ones(1, "i"), numpy.ones(8, "f4"), numpy.full(8, 100, "i")
    tuned = hawk.tune(source, given, tunables={"COUNT": [8, 7]})
    assert [each.dropped for each in tuned.trials] == [None, "wrong"]


def test_a_budget_and_constraints_limit_the_search():
    tuned = tune(range(10, 60), constraints="MODE % 2 == 0", autotune_budget=5, autotune_seed=3)
    assert len(tuned.trials) == 5
    assert all(mode % 2 == 0 for mode in drops(tuned))


def test_allow_warp_specialize_changes_a_build():
    source = 'extern "C" void k(int* out) { *out = warp_specialize; }'
    for is_allowed in (True, False):
        for choice in (
            {"config": {"warp_specialize": True}},
            {"tunables": {"warp_specialize": [1, 0]}},
        ):
            hawk.load(hawk.build(source, allow_warp_specialize=is_allowed, **choice))["k"](
                out := numpy.zeros(1, "i")
            )
            assert out[0] == is_allowed


def test_a_template_argument_is_tuned_on_arrays_that_overlap():
    source = """template <class A, class B> struct Pair { using Type = B; };
    template <class P> void k(const float* x, float* y) {
      y[1] = 0.5; y[0] = typename P::Type(x[0]); }"""
    memory = numpy.zeros(3, "f4")
    values = ["Pair<int, float>", "Pair<int, double>", "Pair<float, int>"]
    tuned = hawk.tune(
        source, (memory[1:], memory[:2]), tunables={"KIND": values}, name_expressions=["k<KIND>"]
    )
    assert [each.config["KIND"] for each in tuned.trials if each.dropped] == ["Pair<float, int>"]


def test_a_kernel_tunes_itself_when_it_is_called(capsys):
    def series(x: Scalar, y: Mutable[Scalar], *, terms: int = 2):
        y = 0
        for i in range(terms):
            y += x**i

    x, y = numpy.full(100, 0.01), numpy.zeros(100)
    for config, wanted in [(None, 1.01), ({"terms": 1, "unroll": 4}, 1)]:
        hawk.kernel(series, config=config)(x, y)
        assert set(y) == {wanted}
    for is_searched in (True, False):
        hawk.kernel(series, tunables={"terms": [3000, 2, 8]})(x, y)
        assert y == pytest.approx(1 / 0.99, rel=1e-12)
        assert ('config={"terms": 8}' in capsys.readouterr().err) == is_searched
    for searching in ({"force_autotune": True}, {"tunables": {"unroll": [1, 2]}}):
        hawk.kernel(series, config={"terms": 1}, **searching)(x, y)
        assert 'config={"terms": 1, "unroll":' in capsys.readouterr().err
    with pytest.raises(hawk.exc.SettingError, match="no keyword-only parameter 'trems'"):
        hawk.kernel(series, config={"trems": 1})(x, y)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"modes": (1, 0)}, "the default config, MODE=1, must work .* crashed"),
        ({"modes": (4, 0)}, "the default config, MODE=4, .* did not build: .*planted"),
        (
            {"constraints": [lambda config: config["MODE"]]},
            "MODE=0, breaks the constraint function",
        ),
        ({"autotune_budget": "soon"}, "nor a time such as 90s"),
        ({"autotune_tolerance": {"half": 1}}, "'half' is not one of"),
        ({"outputs": [0]}, "the output '0' is no array"),
        ({"outputs": [numpy.ones(8)]}, "must be one of the arguments"),
        ({"expected": {2: numpy.ones(7)}}, "is 7 items of float64, but the array is 8 of float32"),
        (
            {"expected": {2: numpy.ones(8)}},
            "MODE=0, .* is wrong: in argument 3, item 0 is 3, not 1",
        ),
        ({"check": lambda *_: False}, "MODE=0, .* is wrong: the check refused it"),
        ({"modes": ()}, "'MODE' has no values"),
        ({"constraints": "MODE > 0"}, "the default config, MODE=0, breaks the constraint"),
        ({"constraints": "MDOE < 9"}, "'MDOE' is no tunable; did you mean 'MODE'"),
        ({"config": {"MOD": 1}}, "'MOD' is no tunable"),
        ({"kernel": "j"}, "no kernel 'j'"),
    ],
)
def test_a_bad_search(settings, message):
    with pytest.raises(hawk.Error, match=message), contextlib.redirect_stderr(None):
        tune(**settings)
