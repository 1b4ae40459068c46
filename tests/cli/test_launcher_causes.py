"""What hawk gives as the cause of a wrapped command's miss."""

import time

import pytest
from launching import launch

COMPILE = ["g++", "-c", "k.cpp"]


def last_miss(ws):
    return ws.run("cache", "misses", "--json").json["misses"][-1]


def causes(ws):
    return [(each["what"], each["name"]) for each in last_miss(ws)["changed"]]


def prepare_checkout(ws, source, build, *flags):
    ws.write(f"{build}/kept", "")
    source = ws.write(f"{source}/k.cpp", "const char* file = __FILE__;\n")
    return ["g++", *flags, "-c", source, "-o", "k.o"]


def compile_in(ws, source, build, *flags):
    return launch(ws, *prepare_checkout(ws, source, build, *flags), cwd=ws.dir / build)


def explained_in(ws, source, build, *flags):
    command = prepare_checkout(ws, source, build, *flags)
    return ws.run("explain", "--json", "--", *command, cwd=ws.dir / build).json


def test_the_header_that_was_edited_last_is_blamed(ws):
    ws.write("k.cpp", '#include "a.h"\n#include "b.h"\n')
    for value in 1, 2, 1:
        for name in "ab":
            ws.write(f"{name}.h", f"int {name} = {value};")
        launch(ws, *COMPILE)
    time.sleep(0.05)
    ws.write("a.h", "int a = 2;")
    explained = ws.run("explain", "--json", "--", *COMPILE).json
    assert [each["name"] for each in explained["changed"]] == ["a.h"]


@pytest.mark.parametrize("is_remote", [False, True])
@pytest.mark.parametrize(
    ("base_dir", "second", "flags", "advice"),
    [
        ("", ("a/src", "a/other"), ["-g"], "set launcher.base_dir"),
        ("", ("b/src", "b/build"), [], "set launcher.base_dir"),
        ("a/src", ("a/src", "a/other"), ["-g"], "has no effect"),
        (".", ("b/src", "b/build"), ["-g"], "debug information"),
        (".", ("b/src", "b/deep/build"), [], "relative path of the source"),
    ],
)
def test_another_folder_is_named_with_advice(ws, is_remote, base_dir, second, flags, advice):
    if base_dir:
        ws.env["HAWK_LAUNCHER_BASE_DIR"] = str(ws.dir / base_dir)
    if is_remote:
        ws.env["HAWK_CACHE_REMOTE"] = f"file://{ws.root}/remote"
    compile_in(ws, "a/src", "a/build", *flags)
    if is_remote:
        ws.env["HAWK_CACHE_DIR"] = str(ws.root / "second")
    explained = explained_in(ws, *second, *flags)
    names = {(each["what"], each["name"]) for each in explained["changed"]}
    assert set() < names <= {("source", "folder"), ("source", "path")}
    assert advice in explained["detail"]


def test_another_machines_flags_are_blamed_and_not_shown(ws):
    ws.write("k.cpp", "int k;")
    ws.env["HAWK_CACHE_REMOTE"] = f"file://{ws.root}/remote"
    launch(ws, *COMPILE, "-DTOKEN=hunter2")
    ws.env["HAWK_CACHE_DIR"] = str(ws.root / "second")
    shown = ws.run("explain", "--", *COMPILE).out
    assert "the same source was built with other flags" in shown
    assert "hunter2" not in shown


def test_a_link_is_known_by_its_output_and_each_input_is_blamed_once(ws):
    ws.write("k.cpp", "int v();\nint main() { return v(); }")
    ws.tool(*COMPILE)
    for value in 1, 2:
        ws.write("v.cpp", f"int v() {{ return {value}; }}")
        ws.tool("sh", "-c", "g++ -c v.cpp && ar rcD libv.a v.o")
        ws.run("g++", "k.o", "libv.a", "-o", "app")
    assert (last_miss(ws)["source"], causes(ws)) == ("app", [("source", "libv.a")])


@pytest.mark.parametrize("warning", ["remote-rejected", "remote-unavailable"])
def test_a_warning_that_the_build_tool_hides_is_in_the_summary_and_the_miss(ws, warning):
    ws.write("k.cpp", "int k;")
    key = ws.write(ws.root / "key", "the first machine's key")
    ws.env.update(HAWK_CACHE_REMOTE=f"file://{ws.root}/remote", HAWK_CACHE_REMOTE_KEY_FILE=str(key))
    assert "warning" not in ws.run("run", "--", *COMPILE).err
    ws.env["HAWK_CACHE_DIR"] = str(ws.root / "second")
    key.write_text("the second machine's key" if warning == "remote-rejected" else "")
    assert ws.run("explain", "--json", "--", *COMPILE).json["reason"] == warning
    (summary,) = ws.run("run", "--", *COMPILE).err.splitlines()
    assert summary.endswith(f"[{warning}]")
    assert (last_miss(ws)["outcome"], last_miss(ws)["reason"]) == ("miss", warning)


def test_explain_says_that_a_build_tool_is_no_compiler(ws):
    outcome = ws.run("explain", "--", "sh", "build.sh")
    assert (outcome.status, "'sh' is not a compiler" in outcome.err) == (2, True)
