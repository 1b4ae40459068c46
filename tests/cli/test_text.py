"""Users' text stays text, however it is saved or spelt."""

import os
import resource
import subprocess

import pytest
from harness import HOST, need, need_program

PAIR = "template <class A, class B> struct Pair { A a; B b; };"


def hostile(marker):
    """A name that makes the file `marker`, if any shell expands it."""
    return f"a b,c 'd' \"e\" $(touch${{IFS}}{marker}) `touch {marker}` é日本;&#\\x"


@pytest.fixture
def marker(ws):
    """Shows whether `touch` was run."""
    ran = ws.root / "ran"
    ws.script("bin/touch", f": > {ran}")
    ws.env["PATH"] = f"{ws.root}/bin:{ws.env['PATH']}"
    return ran


def test_the_marker_shows_an_expansion(ws, marker):
    subprocess.run(
        ["sh", "-c", f'echo "{hostile("x")}"'], env=ws.env, capture_output=True, check=False
    )
    assert marker.exists()


@pytest.mark.parametrize("debug", [False, True])
def test_awkward_paths_and_defines(ws, plugin, marker, debug):
    odd = hostile("x")
    ws.dir = ws.root / odd
    ws.env["TMPDIR"] = str(ws.dir / odd)
    ws.env["HAWK_CACHE_DIR"] = str(ws.dir / odd / "cache")
    ws.write(f"{odd}/inc/i.h", "#define FROM_DIR 1\n")
    ws.write(f"{odd}/flag/f.h", "#define FROM_FLAG 10\n")
    ws.write(f"{odd}/sibling.h", PAIR)
    text = odd.replace("\\", "\\\\").replace('"', '\\"')
    size = len(odd.encode()) + 1
    checks = f'static_assert(sizeof(TEXT) == {size} && sizeof(BY_FLAG) == {size}, "");'
    includes = '#include "sibling.h"\n#include <i.h>\n#include <f.h>\n'
    source = ws.write(
        f"{odd}/real{plugin.extension}",
        plugin.source("FROM_DIR + FROM_FLAG + sizeof(ELEM)", includes + checks),
    )
    # ptxas cannot read line information about a file with a quote in its own name.
    in_ptx = debug and plugin.target == "cuda"
    link = source.with_name(
        (odd.translate({34: None, 92: None}) if in_ptx else odd) + plugin.extension
    )
    link.symlink_to(source)

    args = [
        link,
        *plugin.args,
        "-I",
        f"{odd}/inc",
        f'-DTEXT="{text}"',
        "-DELEM=Pair<int,float>",
        "-o",
        odd,
    ]
    args += ["--flag", f"-I{odd}/flag", "--flag", f'-DBY_FLAG="{text}"']
    if debug:
        args += ["--flag", "-lineinfo" if plugin.target == "cuda" else "-g"]
    if plugin.name != "nvrtc":
        args += ["--emit", "shared"]
    outcome = ws.build(*args)
    assert not marker.exists()
    assert outcome.warnings == []
    assert ws.build(*args).entry["hit"]
    if plugin.target == "host":
        assert ws.value(outcome) == 19


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("host_gcc", "'-Wl,-rpath,$ORIGIN/a b'"),
        ("nvcc", "-Xlinker '-rpath,$ORIGIN/a b'"),
        ("nvcc", "-Xlinker -rpath -Xlinker '$ORIGIN/a b'"),
        ("hipcc", "'-Wl,-rpath,$ORIGIN/a b'"),
    ],
)
def test_link_flags(ws, name, flags):
    plugin = need(name)
    ws.write(plugin.file, plugin.source("1"))
    outcome = ws.build(
        plugin.file, *plugin.args, "--emit", "shared", "--set", f"{name}.link_flags={flags}"
    )
    assert b"$ORIGIN/a b" in ws.output(outcome)


def test_a_flag_that_nvcc_would_expand_is_refused(ws, marker):
    ws.write("k.cu", need("nvcc").source("1"))
    message = ws.fails(2, "setting", "build", "k.cu", "--flag", "-Xptxas=$(touch x)")["message"]
    assert "nvcc.flags" in message
    assert not marker.exists()


@pytest.mark.parametrize("name", ["nvcc", "nvrtc"])
def test_line_information_for_a_name_with_a_quote_is_explained(ws, name):
    source = ws.write('a"b.cu', need(name).source("1"))
    error = ws.fails(1, "compile", "build", source, "--plugin", name, "--flag", "-lineinfo")
    assert "no quote or backslash" in error["message"]


def test_a_byte_order_mark_and_crlf_change_nothing(ws, plugin):
    files = {
        plugin.file: plugin.source("V", '#include "v.h"'),
        "v.h": "#pragma once\n#define V \\\n  __LINE__\n",
    }
    outputs = []
    for save in (str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")):
        for name, text in files.items():
            ws.write(name, save(text))
        outputs.append(ws.output(ws.build(plugin.file, *plugin.args)))
    assert outputs[0] == outputs[1]


def test_control_characters_do_not_reach_the_terminal(ws):
    ws.write("k.cpp", HOST.source("1"))
    ws.build("k.cpp")
    ws.write("hawk.toml", 'defines = { A = "\\u001b[2J\\u009b" }')
    shown = [ws.run("config").out, ws.run("explain", "k.cpp").out]
    assert all("\\x1b[2J\\x9b" in text for text in shown)
    assert "\x1b" not in ws.run("build", "k.cpp", "--set", "\x1b[2J=1").err


@pytest.mark.parametrize("folder", ["a|b", "a;touch marked", "SHELL=a", "a%b"])
def test_make_reads_any_folder_in_a_depfile_as_a_name(ws, folder):
    header = ws.write(f"{folder}/v.h", "#define V 1\n")
    ws.write("k.cpp", HOST.source("V", "#include <v.h>"))
    ws.build("k.cpp", "-I", folder, "--embed", "e.c", "--depfile", "e.d")
    ws.write("Makefile", "e.c:\n\t@echo rebuilt\n-include e.d\n")
    os.utime(header, (4e9, 4e9))
    assert "rebuilt" in ws.tool(need_program("make"), "-s")
    assert not (ws.dir / "marked").exists()


def test_a_huge_unknown_key_is_refused_in_linear_time(ws):
    ws.write("hawk.toml", "x" * (3 << 20) + " = 1")
    limited = ws.run("config", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (10, 10)))
    assert limited.status == 2


def test_an_arch_does_not_lose_a_digit_as_a_number(ws):
    ws.write("hawk.toml", "[cuda]\narch = [8.0, 12.10]")
    assert "in quotes" in ws.fails(2, "setting", "config")["message"]
    ws.write("hawk.toml", "[cuda]\narch = [8.0, 12.1]")
    ws.ok("config")
