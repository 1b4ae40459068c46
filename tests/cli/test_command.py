"""Errors, and the commands beside `build`."""

import os
import pty
import shutil
import subprocess
import sys

import pytest
from harness import BUILD, HAWK, HOST, ROOT, installed, need


def test_a_syntax_error_is_quoted_and_nothing_is_stored(ws, plugin):
    ws.write("src/" + plugin.file, plugin.source("1 +"))
    error = ws.fails(1, "compile", "build", "src/" + plugin.file, *plugin.args)
    assert "expected" in error["message"]
    assert "src/" + plugin.file in error["log"]
    assert ws.ok("cache", "stats").json["entries"] == 0
    assert not (ws.dir / "hawk-out").exists()


def test_a_missing_header_names_the_mend(ws, plugin):
    ws.write(plugin.file, plugin.source("1", '#include "absent.h"'))
    message = ws.fails(1, "compile", "build", plugin.file, *plugin.args)["message"]
    assert "absent.h" in message
    assert "include_dirs" in message


def test_an_unknown_arch_lists_the_known_ones(ws, plugin):
    ws.write(plugin.file, plugin.source("1"))
    unknown = {"host": "pentium9", "cuda": "sm_999", "hip": "gfx999"}[plugin.target]
    ws.write("hawk.toml", f'[{plugin.target}]\narch = "{unknown}"')
    message = ws.fails(2, "setting", "build", plugin.file, "--plugin", plugin.name)["message"]
    assert all(part in message for part in (unknown, "hawk.toml:2", plugin.arch))


def test_an_arch_flag_that_conflicts_names_the_setting(ws, plugin):
    ws.write(plugin.file, plugin.source("1"))
    flag = {"host": "-march=x", "cuda": "-arch=sm_90", "hip": "--offload-arch=gfx900"}[
        plugin.target
    ]
    message = ws.fails(2, "setting", "build", plugin.file, *plugin.args, "--flag", flag)["message"]
    assert f"{plugin.name}.flags" in message
    assert f"{plugin.target}.arch" in message


def test_a_missing_compiler_is_not_replaced_by_another(ws, plugin):
    ws.write(plugin.file, plugin.source("1"))
    setting = f"{plugin.name}.path"
    choice = [] if plugin.name == "nvcc" else plugin.args
    message = ws.fails(
        3, "toolchain", "build", plugin.file, *choice, "--set", f"{setting}=/no/such"
    )["message"]
    assert setting in message
    assert "/no/such" in message


@pytest.mark.parametrize(
    ("args", "status", "kind", "words"),
    [
        (["build", "kernl.cpp"], 2, "input", "did you mean 'kernel.cpp'?"),
        (["build", "folder.cpp"], 2, "input", "not a regular file"),
        (["build", "notes.txt"], 2, "usage", "--target"),
        (["build", "wide.cpp"], 2, "input", "save it as UTF-8"),
        (["build", "huge.cpp"], 2, "input", "limit of 256 MiB"),
        (["build"], 2, "usage", "hawk init"),
        (["biuld"], 2, "usage", "did you mean 'build'?"),
        (["cache", "clean"], 2, "usage", "did you mean 'clear'?"),
        (["build", "kernel.cpp", "--fast"], 2, "usage", "--fast"),
        (["build", "kernel.cpp", "--set", "opt_levl=2"], 2, "setting", "did you mean 'opt_level'?"),
        (["build", "kernel.cpp", "--emit", "ptx"], 2, "setting", "shared, object, executable"),
        (["build", "kernel.cpp", "--plugin", "gcc"], 2, "usage", "host_gcc"),
        (["build", "kernel.cpp", "--arch", "x86-64"], 2, "setting", "--arch host=x86-64"),
        (["build", "kernel.cpp", "-o", "notes.txt"], 2, "input", "Not a directory"),
        (["build", "kernel.cpp", "-o", "web"], 2, "input", "not one that this hawk wrote"),
        (["build", "kernel.cpp", "sub/kernel.cpp"], 2, "usage", "would overwrite"),
        (["build", "kernel.cpp", "--project", "none.toml"], 2, "input", "none.toml"),
    ],
)
def test_mistakes(ws, args, status, kind, words):
    for name in ("kernel.cpp", "sub/kernel.cpp", "notes.txt", "folder.cpp/x"):
        ws.write(name, "")
    ws.write("wide.cpp", "int x;".encode("utf-16"))
    ws.write("web/manifest.json", '{"name": "a site"}')
    os.truncate(ws.write("huge.cpp", ""), 1 << 33)
    assert words in ws.fails(status, kind, *args)["message"]
    assert (ws.dir / "web/manifest.json").read_text() == '{"name": "a site"}'


def test_what_did_build_stands_beside_the_error(ws):
    ws.write("good.cpp", HOST.source("5"))
    ws.write("bad.cpp", "nonsense")
    outcome = ws.run("build", "bad.cpp", "good.cpp", "--json")
    assert (outcome.status, outcome.json["error"]["kind"], ws.value(outcome)) == (1, "compile", 5)


def test_with_no_toolchain_the_plugins_say_why(ws):
    ws.write("k.cpp", "")
    ws.limit_path()
    ws.hide_toolkits()
    listed = {each["name"]: each for each in ws.ok("plugins").json["plugins"]}
    assert not listed["host_gcc"]["available"]
    assert "set nvcc.path" in listed["nvcc"]["reason"]
    assert [name for name, each in listed.items() if not each["accepts_opt_level"]] == ["nvrtc"]
    assert "apt install g++" in ws.fails(3, "toolchain", "build", "k.cpp")["message"]


def test_a_plugin_is_dropped_in_and_other_files_are_skipped(ws):
    ws.write("plugins/text.so", "no library")
    for name in ("conformance/toy_none.so", "conformance/toy_other_abi.so", "fakes/faults.fake"):
        shutil.copy(BUILD / "tests" / name, ws.dir / "plugins" / (os.path.basename(name) + ".so"))
    ws.write("hawk.toml", 'plugin_path = "plugins"')
    ws.write("k.toy", "int answer() { return 42; }")
    outcome = ws.build("k.toy")
    assert b"42" in ws.output(outcome)
    assert outcome.warnings == ["plugin-skipped"] * 3
    assert "built for ABI 2" in outcome.err
    assert "hawk_plugin_entry" in outcome.err


def test_init_writes_a_project_that_builds_from_a_subfolder(ws):
    ws.write("src/k.cpp", HOST.source("3"))
    ws.ok("init", "src/k.cpp")
    text = (ws.dir / "hawk.toml").read_text()
    assert "exists already" in ws.fails(2, "input", "init")["message"]
    assert (ws.dir / "hawk.toml").read_text() == text
    assert ws.value(ws.build(cwd=ws.dir / "src"), ws.dir / "src") == 3
    assert ws.build("k").entry["hit"]
    assert "did you mean 'k'?" in ws.fails(2, "input", "build", "kk")["message"]


def test_progress_is_shown_only_on_a_terminal(ws):
    ws.write("k.cpp", "")
    ws.env["TERM"] = "xterm"
    ours, theirs = pty.openpty()
    ws.start("build", "k.cpp", stderr=theirs).communicate()
    assert b"[0/1] k.cpp (native)" in os.read(ours, 4096)
    assert ws.run("build", "k.cpp", "-O1").err == ""


def test_cache_commands(ws):
    assert ws.ok("cache", "list").json["entries"] == []
    ws.write("k.cpp", "")
    ws.build("k.cpp", "--emit", "object")
    (entry,) = ws.ok("cache", "list").json["entries"]
    assert (entry["source"], entry["plugin"]) == ("k.cpp", "host_gcc")
    assert ws.ok("cache", "verify").json == {"damaged": False, "kept": 1, "warnings": []}
    assert ws.ok("cache", "prune", "--unused-for", "30d").json["kept"] == 1
    assert ws.ok("cache", "clear").json["removed"] == 1
    assert not ws.build("k.cpp", "--emit", "object").entry["hit"]


def test_doctor_tells_what_is_wrong_and_what_to_do(ws):
    def findings(status):
        outcome = ws.run("doctor", "--json")
        assert outcome.status == status
        return [
            (each["status"], each["subject"], each["message"]) for each in outcome.json["checks"]
        ]

    ws.limit_path("g++", "as", "ld")
    ws.hide_toolkits()
    ws.fake_devices("8 6")
    healthy = findings(0)
    assert ("ok", "cuda", "visible devices: sm_86") in healthy
    assert any(
        each[:2] == ("ok", "host_gcc") and installed()["host_gcc"]["toolchain"] in each[2]
        for each in healthy
    )
    assert any(each[:2] == ("note", "nvcc") and "nvcc.path" in each[2] for each in healthy)

    ws.ok("plugins")
    os.truncate(ws.store_file(), 100)
    ws.compiler("echo 'error: licence expired'; exit 1")
    problems = {subject: message for status, subject, message in findings(1) if status == "problem"}
    assert "licence expired" in problems["host_gcc"]
    assert "hawk cache verify" in problems["cache"]


def test_a_host_compiler_that_nvcc_refuses_names_the_setting(ws):
    ws.write("k.cu", need("nvcc").source("1"))
    too_new = ws.script("bin/g++", 'exec g++ -U__GNUC__ -D__GNUC__=99 "$@"')
    message = ws.fails(3, "toolchain", "build", "k.cu", "--set", f"nvcc.host_compiler={too_new}")[
        "message"
    ]
    assert "nvcc.host_compiler" in message
    assert installed()["nvcc"]["toolchain"] in message


def test_the_settings_page_is_current():
    page = subprocess.run(
        [sys.executable, ROOT / "scripts/settings_page.py", HAWK],
        capture_output=True,
        text=True,
        check=True,
    )
    assert page.stdout == (ROOT / "docs/settings-reference.md").read_text(), (
        "run scripts/settings_page.py"
    )


def test_every_command_has_an_example_of_itself(ws):
    def check(*words):
        found = ws.ok(*words, "--help").json
        assert " ".join(["hawk", *words]) in found["notes"] or words == ("worker",), words
        assert found["notes"].startswith("Examples:")
        return [name for each in found["commands"] for name in [each, *check(*words, each)]]

    commands = check()
    assert commands[0] == "run"
    assert {"prune", "characterize", "worker"} <= set(commands)


def test_config_shows_what_was_set_first(ws):
    ws.write("hawk.toml", 'std = "c++20"\n')
    rows = ws.run("config", "--set", "timeout=5").out.splitlines()[1:]
    first_default = next(i for i, row in enumerate(rows) if row.endswith(" default"))
    assert {"cache.dir", "std", "timeout"} <= {row.split()[0] for row in rows[:first_default]}
    assert all(row.endswith(" default") for row in rows[first_default:])


def test_a_python_file_is_pointed_to_the_package(ws):
    ws.write("k.py", "import hawk\n")
    assert "hawk.build(kernel)" in ws.fails(2, "usage", "build", "k.py", "-t", "host")["message"]
