"""A hit that skips the plugins notices all that the long way would."""

import json
import os
import shutil
import time

from harness import BUILD, HOST, ROOT, need


def build(ws, *args):
    """The outcome, and whether it was a shortcut."""
    outcome = ws.build(*args, "--trace", "trace.json")
    events = json.loads((ws.dir / "trace.json").read_text())["traceEvents"]
    assert all(event["ph"] == "X" and event["dur"] >= 0 for event in events)
    return outcome, not any(event["name"].startswith("plan ") for event in events)


def settle(ws, *args):
    time.sleep(0.05)  # A file this young could change again unseen.
    build(ws, *args)
    outcome, is_shortcut = build(ws, *args)
    assert is_shortcut
    return outcome


def test_it_gives_what_the_long_way_gives(ws, plugin):
    ws.write(plugin.file, plugin.source("1", '#warning "mind this"'))
    args = [plugin.file, *plugin.args, "-O2"]
    ws.build(*args)
    short, is_shortcut = build(ws, *args)
    long, is_long_a_shortcut = build(ws, *args, "--set", "timeout=99", "-o", "long")
    assert (is_shortcut, is_long_a_shortcut) == (True, False)
    assert ws.output(short) == ws.output(long)
    assert (short.err, short.out) == (long.err, long.out.replace("long/", "hawk-out/"))


def test_every_input_ends_it(ws):
    ws.write(
        "k.cpp",
        HOST.source("A + B", '#include "a.h"\n#if __has_include(<b.h>)\n#include <b.h>\n#endif'),
    )
    ws.write("second/a.h", "#define A 1\n#define B 0\n")
    args = ["k.cpp", "-Ifirst", "-Isecond"]

    def same_size_and_time():
        before = (ws.dir / "second/a.h").stat()
        ws.write("second/a.h", "#define A 2\n#define B 0\n")
        os.utime(ws.dir / "second/a.h", ns=(before.st_atime_ns, before.st_mtime_ns))

    def compiler_on_path():
        ws.script("bin/g++", f'exec {shutil.which("g++")} "$@" -DEXTRA')

    (ws.root / "bin").mkdir()
    ws.env["PATH"] = f"{ws.root}/bin:{ws.env['PATH']}"
    ws.write("more/b.h", "#undef B\n#ifdef EXTRA\n#define B 20\n#else\n#define B 10\n#endif\n")
    for change, value in [
        (same_size_and_time, 2),
        (lambda: ws.write("first/a.h", "#define A 3\n#define B 0\n"), 3),
        (lambda: ws.env.update(CPATH=str(ws.dir / "more")), 13),
        (compiler_on_path, 23),
        (lambda: ws.write("a.h", "#define A C\n#ifndef C\n#define C 4\n#endif\n"), 24),
        (lambda: ws.write("hawk.toml", "defines = { C = 5 }"), 25),
        (lambda: ws.env.update(HAWK_DEFINES="C=6"), 26),
    ]:
        settle(ws, *args)
        change()
        assert ws.value(ws.build(*args)) == value


def test_a_touched_header_costs_one_long_hit(ws):
    ws.write("k.cpp", HOST.source("1", '#include "a.h"'))
    ws.write("a.h", "")
    settle(ws, "k.cpp")
    (ws.dir / "a.h").touch()
    assert settle(ws, "k.cpp").entry["hit"]


def test_a_new_plugin_ends_it(ws):
    need("nvcc")
    need("nvrtc")
    ws.write("k.cu", "")
    ws.env["HAWK_PLUGIN_PATH"] = str(ws.root / "plugins")
    (ws.root / "plugins").mkdir()
    assert settle(ws, "k.cu", "--arch", "sm_80").warnings == []
    ws.write(ws.root / "plugins/broken.so", "")
    assert ws.build("k.cu", "--arch", "sm_80").warnings == ["plugin-skipped"]


def test_another_device_ends_it(ws):
    ws.write("k.cu", need("nvrtc").source("1"))
    ws.fake_devices("8 0", "9 0")
    args = ["k.cu", "--plugin", "nvrtc"]
    ws.env["CUDA_VISIBLE_DEVICES"] = "0"
    assert settle(ws, *args).entry["images"][0] == "sm_80"
    ws.env["CUDA_VISIBLE_DEVICES"] = "1"
    assert settle(ws, *args).entry["images"][0] == "sm_90"
    ws.fake_devices("8 0", "8 9")
    assert ws.build(*args).entry["images"][0] == "sm_89"


def test_a_check_that_rests_on_another_request_leaves_none(ws):
    ws.write("k.cu", need("nvrtc").source("1"))
    ws.write("k.hip", need("hipcc").source("1"))
    ws.write("hawk.toml", 'must_run_on = "MI250"\ncuda.arch = "sm_80"\nhip.arch = "gfx90a"')
    for _ in range(2):
        ws.build("k.cu", "k.hip")
    ws.fails(1, "check", "build", "k.cu")


def test_a_depfile_takes_one_too(ws):
    ws.write("k.cpp", HOST.source("1", '#include "a.h"'))
    ws.write("second/a.h", "")
    args = ["k.cpp", "-Ifirst", "-Isecond", "--depfile", "k.d", "--embed", "k.c"]
    ws.build(*args, "--set", "timeout=99")
    long = [(ws.dir / name).read_text() for name in ("k.d", "k.c")]
    settle(ws, *args)
    assert [(ws.dir / name).read_text() for name in ("k.d", "k.c")] == long
    assert "second/a.h" in long[0]


def test_the_checking_mode_finds_a_plugin_that_hides_a_look(ws):
    """This one names its toolchain after a variable that it does not ask hawk for."""
    text = (ROOT / "tests/fakes/echo_plugin.c").read_text()
    text = text.replace('"echo", archs', 'getenv("HIDDEN"), archs')
    text = text.replace(".version =", ".flags = HAWK_PLUGIN_NAMES_ITS_INPUTS, .version =")
    source = ws.write("plugins/echo.c", text)
    ws.tool("gcc", "-shared", "-fPIC", f"-I{ROOT}/core/include", source, "-o", "plugins/echo.so")
    ws.write("k.echo", "text")
    ws.env.update(HAWK_PLUGIN_PATH=str(source.parent), HIDDEN="old")
    settle(ws, "k.echo")
    ws.env["HIDDEN"] = "new"
    assert "the long way misses" in ws.fails(1, "check", "build", "k.echo")["message"]


def test_a_plugin_must_ask_for_them(ws):
    ws.write("k.echo", "text")
    ws.env["HAWK_PLUGIN_PATH"] = str(BUILD / "tests/fakes")
    time.sleep(0.05)
    assert [build(ws, "k.echo")[1] for _ in range(3)] == [False] * 3
