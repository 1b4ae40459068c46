"""hawk tune, and the settings of portable kernels from the command."""

import pytest
from harness import HOST, ROOT, need

PROGRAM = r"""
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main() {
  if (MODE == 1) abort();
  while (MODE == 2) sleep(1);
  printf("run %d, ", getpid());
  printf("sum = %.9f, count = %d\n", MODE == 6 ? 1.0000001 : 1.0, MODE == 3 ? 100001 : 100000);
  printf("hawk_seconds=%g\n", MODE == 6 ? 1e-3 : 4e-3);
  return MODE == 4;
}"""
PROJECT = """
[[kernel]]
source = "k.c"
host.emit = "executable"
tunables = { MODE = [0, 1, 2, 3, 4, 5, 6], NAME = ["a b"] }
constraints = ["MODE != 5"]
"""


def test_a_program_is_tuned_and_its_config_can_be_pasted(ws):
    ws.write("k.c", PROGRAM)
    ws.write("hawk.toml", PROJECT)
    command = ["--", "sh", "-c", 'echo "$HAWK_CONFIG" >> configs; exec "$0"', "{}"]
    first = ws.run("tune", "k", "--json", *command)
    assert first.status == 0, first.err
    trials = {
        each["config"]["MODE"]: each["dropped"] or each["seconds"] for each in first.json["trials"]
    }
    assert trials == {
        "6": 1e-3,
        "0": 4e-3,
        "1": "crashed",
        "2": "hung",
        "3": "wrong",
        "4": "failed",
    }
    assert "MODE=6 'NAME=a b'\n" in (ws.dir / "configs").read_text()
    winner = (ws.dir / first.json["path"]).read_bytes()

    again = ws.run("tune", "k", *command)
    assert (again.out.splitlines()[0], again.err) == (
        "There was no search: this is the stored config.",
        "",
    )
    assert not again.started_processes
    assert ws.output(ws.build("k")) != winner
    ws.write("hawk.toml", PROJECT + again.out.splitlines()[1].removeprefix("hawk.toml:"))
    pasted = ws.build("k")
    assert (pasted.entry["hit"], ws.output(pasted)) == (True, winner)


def test_a_winner_is_taken_over_when_the_plugins_version_rises(ws):
    """The plugin's output is the file `value`, which stands for a header too."""
    ws.write("k.echo", "")
    text = (ROOT / "tests/fakes/echo_plugin.c").read_text()
    text = text.replace('"%s/%s", call->work_dir(call), unit->source', f'"{ws.dir}/value"')
    text = text.replace("call->depend(call, unit->source)", "(void)unit, call->depend(call, path)")
    ws.env["HAWK_PLUGIN_PATH"] = str(ws.dir / "plugins")
    timed = ["--", "sh", "-c", "echo 1; echo hawk_seconds=$((9 - ${HAWK_CONFIG#N=}))", "{}"]

    def origin(version, value):
        ws.write("value", value)
        source = ws.write(
            "plugins/echo.c", text.replace('.version = "1"', f'.version = "{version}"')
        )
        ws.tool(
            "gcc", "-shared", "-fPIC", f"-I{ROOT}/core/include", source, "-o", "plugins/echo.so"
        )
        found = ws.run("tune", "k.echo", "--json", "--tunable", "N=1,2", *timed).json
        assert found["config"] == {"N": "2"}
        return found["origin"]

    assert [origin(1, "a"), origin(3, "b"), origin(3, "b")] == ["search", "stored", "stored"]
    # The earlier version's winner must not hide a change from the later one's.
    assert [origin(3, "c"), origin("next", "c")] == ["search", "search"]


def test_a_candidate_over_the_register_budget_is_dropped(ws):
    need("nvrtc")
    ws.write(
        "k.cu",
        """extern "C" __global__ void k(float* x, int n) {
      float sums[COUNT] = {};
      for (int j = 0; j < n; ++j) for (int i = 0; i < COUNT; ++i) sums[i] += x[i * n + j];
      for (int i = 0; i < COUNT; ++i) x[i] = sums[i];
    }""",
    )
    options = [
        "--plugin",
        "nvrtc",
        "--arch",
        "sm_80",
        "--set",
        "max_registers=40",
        "--tunable",
        "COUNT=1,64",
    ]
    outcome = ws.run("tune", "k.cu", *options, "--", "test", "-s", "{}")
    assert "COUNT=64: dropped (check): k (cuda): 'k' has" in outcome.err
    assert "prints no number that is the same in each run" in outcome.err
    assert "these dropped: 1 check" in outcome.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--tunable VALUE=1,2", "name the program to time"),
        ("-- true {}", "nothing to tune"),
        ("--tunable VALUE=1,2 -- true", "must hold {}"),
        ("--tunable VALUE -- true {}", "has no values"),
        ("--tunable VALUE=1,2 --constraint VALUE> -- true {}", "ends too soon"),
        ("--tunable VALUE=1,2 -- no-such-program {}", "is not a program"),
    ],
)
def test_a_bad_command(ws, arguments, message):
    ws.write("k.cpp", HOST.source())
    outcome = ws.run("tune", "k.cpp", *arguments.split())
    assert (outcome.status, message in outcome.err) == (2, True), outcome.err


def test_a_portable_kernel_needs_no_include_path(ws, plugin):
    source = ROOT / "examples/portable/scale.cpp"
    outcome = ws.build(source, *plugin.args, "--set", "print_output_code=on")
    assert {each["name"] for each in outcome.entry["kernels"]} == {"scale_f32", "scale_f64"}
    assert (outcome.entry["log"], source.read_text() in outcome.err) == ("", True)


def test_warnings_are_ignored_for_one_kernel_or_for_all(ws):
    for name in "ab":
        ws.write(f"{name}.cpp", "const char* now = __TIME__;")
    kernels = '[[kernel]]\nsource = "a.cpp"\nignore_warnings = ["uncacheable"]\n'
    kernels += '[[kernel]]\nsource = "b.cpp"'
    ws.write("hawk.toml", f"[other_compiler]\nflags = []\n{kernels}")
    assert [each["message"][:5] for each in ws.build().json["warnings"]] == ["other", "b.cpp"]
    ws.env["HAWK_IGNORE_WARNINGS"] = "unknown-table, uncacheable"
    ws.write("c.cpp", "int c;")
    assert [ws.build(*names).warnings for names in ([], ["c.cpp"], ["c.cpp"], ["c.cpp"])] == [
        []
    ] * 4
    assert ws.ok("config").warnings == []
