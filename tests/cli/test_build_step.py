"""--depfile and --embed, under the real Make and Ninja."""

import subprocess
import time

import pytest
from harness import FAKES, HAWK, HOST, lines_in, need, need_program

ODD = "odd $dir #1"
COMMAND = f"{HAWK} build src/k.cpp --embed out/k.c --depfile out/k.d && echo run >>out/runs"
BUILD_FILES = {
    "make": ("Makefile", f"out/k.c:\n\t{COMMAND}\n-include out/k.d\n"),
    "ninja": (
        "build.ninja",
        f"rule hawk\n  command = {COMMAND}\n  depfile = out/k.d\nbuild out/k.c: hawk\n",
    ),
}


@pytest.mark.parametrize("tool", BUILD_FILES)
def test_a_build_system_reruns_hawk_when_needed(ws, tool):
    need_program(tool)
    ws.write(*BUILD_FILES[tool])
    ws.write("hawk.toml", f'include_dirs = ["first", "{ODD}"]\n')
    ws.write("src/k.cpp", HOST.source(before="#include <a b.h>"))
    ws.write(f"{ODD}/a b.h", '#include "inner.h"\n')
    ws.write(f"{ODD}/inner.h", "#define VALUE 1\n")
    for name in "first/unused.h", "src/unused.h", "out/other":
        ws.write(name, "")
    ws.compiler(":")

    def reruns(name=None, text=""):
        time.sleep(0.02)
        if name:
            ws.write(name, text)
        before = len(lines_in(ws.dir / "out/runs"))
        ws.tool(tool)
        ws.tool(tool)
        return len(lines_in(ws.dir / "out/runs")) - before

    assert reruns() == 1
    assert [reruns(name) for name in ("first/unused.h", "src/new.h", "out/new", "first.cpp")] == [
        0
    ] * 4
    first = (ws.dir / "out/k.c").read_text()
    assert reruns(f"{ODD}/inner.h", "#define VALUE 1\n") == 1
    assert (ws.dir / "out/k.c").read_text() == first
    assert reruns(f"{ODD}/inner.h", "#define VALUE 2\n") == 1
    assert (ws.dir / "out/k.c").read_text() != first
    assert reruns("first/a b.h", "#define VALUE 1\n") == 1
    assert (ws.dir / "out/k.c").read_text() == first
    (ws.dir / "first/a b.h").unlink()
    assert reruns() == 1
    assert reruns("hawk.toml", f'include_dirs = ["{ODD}"]\n') == 1
    time.sleep(0.02)
    ws.compiler("true")
    assert reruns() == 1
    assert reruns("src/k.cpp", HOST.source("__TIME__[7]")) == 2
    assert not (ws.dir / "hawk-out").exists()


def test_a_depfile_names_the_bundles_binaries_and_a_failure_writes_none(ws, plugin):
    ws.write(plugin.file, plugin.source(before='#include "value.h"'))
    ws.write("value.h", "#define VALUE oops\n")
    args = ["build", plugin.file, *plugin.args, "-o", "out", "--depfile", "k.d", "--embed", "k.c"]
    ws.fails(1, "compile", *args)
    assert not {"k.d", "k.c"} & {path.name for path in ws.dir.iterdir()}
    ws.write("value.h", "#define VALUE 1\n")
    for _ in "compiled", "hit":
        path = ws.ok(*args[:-2]).entry["path"]
        rule = (ws.dir / "k.d").read_text().replace("\\\n", "").splitlines()[0].split()
        assert rule[0] == path + ":"
        assert {plugin.file, "value.h"} <= set(rule)
        assert [name for name in rule[1:] if not (ws.dir / name).exists()] == []


def test_no_input_is_overwritten(ws):
    files = {"k.cpp": HOST.source(before='#include "value.h"'), "value.h": "#define VALUE 1\n"}
    for name, text in files.items():
        ws.write(name, text)
    for args in "--embed k.cpp", "--depfile ./value.h", "--embed x.c --depfile ./x.c":
        ws.fails(2, "usage", "build", "k.cpp", *args.split())
    ws.fails(2, "input", "build", "k.cpp", "--embed", "x.c", "--depfile", ".git")
    assert {name: (ws.dir / name).read_text() for name in files} == files
    assert not (ws.dir / "x.c").exists()


@pytest.mark.parametrize("language", [["gcc", "-std=c99"], ["g++", "-x", "c++"]])
def test_an_embedded_binary_is_the_same_bytes(ws, language):
    need("host_gcc")
    contents = {"1 a*": b'xx??/"\\' + bytes(range(256)) * 20 + b"\0" + b"7", "b": b"text"}
    for name, content in contents.items():
        ws.write(f"{name}.echo", content)
    ws.env["HAWK_PLUGIN_PATH"] = str(FAKES)
    ws.build("1 a*.echo", "b.echo", "--embed", "gen/k.c")
    ws.tool(*language, "-Wall", "-Wextra", "-pedantic", "-Werror", "-c", "gen/k.c", "-o", "k.o")
    ws.write(
        "main.c",
        """#include <stdio.h>
        extern const unsigned char _1_a__echo[], b_echo[];
        extern const size_t _1_a__echo_size, b_echo_size;
        int main(void) {
          fwrite(_1_a__echo, 1, _1_a__echo_size, stdout);
          fwrite(b_echo, 1, b_echo_size + 1, stdout);
          return (size_t)b_echo % 64;
        }""",
    )
    ws.tool("gcc", "main.c", "k.o", "-o", "main")
    assert subprocess.check_output(ws.dir / "main") == b"".join(contents.values()) + b"\0"
    ws.write("1-a-.echo", "other")
    error = ws.fails(2, "usage", "build", "1 a*.echo", "1-a-.echo", "--embed", "k.c")
    assert "_1_a__echo" in error["message"]
