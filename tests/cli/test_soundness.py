"""A hit gives what the compiler would give now, and a miss says why."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from harness import HOST, cuda_toolkit, need, unwatched


def test_headers_that_change_appear_or_come_back(ws, plugin):
    probe = '#include "v.h"\n#if __has_include(<extra.h>)\n'
    probe += "#define MORE 100\n#else\n#define MORE 0\n#endif"
    ws.write("src/" + plugin.file, plugin.source("V + MORE", probe))
    ws.write("second/v.h", "#define V 1\n")
    args = ["src/" + plugin.file, *plugin.args, "-Ifirst", "-Isecond"]
    outputs = [ws.output(ws.build(*args))]
    for name, content, reported in [
        ("second/v.h", "#define V 2\n", "second/v.h"),
        ("first/v.h", "#define V 3\n", "first"),
        ("src/v.h", "#define V 4\n", "src/v.h"),
        ("second/extra.h", "", "second/extra.h"),
    ]:
        ws.write(name, content)
        explained, built = ws.ok("explain", *args), ws.build(*args)
        assert explained.changes == built.changes == [("header", reported)]
        assert (explained.entry["hit"], explained.started_processes, "path" in explained.entry) == (
            False,
            False,
            False,
        )
        assert explained.entry["key"] == built.entry["key"]
        outputs.append(ws.output(built))
    assert len(set(outputs)) == len(outputs)

    for name in ("first/v.h", "src/v.h", "second/extra.h"):
        (ws.dir / name).unlink()
    (ws.dir / "first").rmdir()
    ws.write("second/v.h", "#define V 1\n")
    ws.write("second/.v.h.swp", "")
    back = ws.build(*args)
    assert (back.entry["hit"], ws.output(back)) == (True, outputs[0])


def test_a_miss_gives_old_and_new_values(ws):
    def changed(*args):
        return [tuple(each.values()) for each in ws.build("k.cpp", *args).entry["changed"]]

    ws.write("k.cpp", HOST.source("N", '#include "h.h"'))
    ws.write("h.h", "")
    assert changed("-DN=1") == [("new", "k.cpp", "", "")]
    assert changed("-DN=2") == [("setting", "defines.N", "N=1", "N=2")]
    assert changed("-DN=2", "-O1") == [("setting", "opt_level", "O3", "O1")]
    assert changed("-DN=1", "--flag", "-fwrapv") == [("setting", "host_gcc.flags", "", "-fwrapv")]
    ws.env["CPATH"] = "/somewhere"
    ws.write("h.h", "\n")
    assert changed("-DN=1") == [
        ("environment", "CPATH", "", "/somewhere"),
        ("header", "h.h", "e3b0c44298fc1c14", "01ba4719c80b6fe9"),
    ]
    assert "setting defines.N: N=1 -> N=3" in ws.run("explain", "k.cpp", "-DN=3").out


@pytest.mark.parametrize(
    ("name", "variable", "form"),
    [
        ("host_gcc", "CPATH", "{}"),
        ("host_gcc", "CPLUS_INCLUDE_PATH", "{}"),
        ("nvcc", "NVCC_APPEND_FLAGS", "-I{}"),
        ("nvcc", "NVCC_PREPEND_FLAGS", "-ccbin g++ -I {}"),
        ("hipcc", "CPATH", "{}"),
    ],
)
def test_variables_that_steer_a_compiler(ws, name, variable, form):
    plugin = need(name)
    ws.write(plugin.file, plugin.source("V", "#include <v.h>"))
    outputs = []
    for value in "12":
        ws.write(f"{value}/v.h", f"#define V {value}\n")
        ws.env[variable] = form.format(value)
        outcome = ws.build(plugin.file, *plugin.args)
        outputs.append(ws.output(outcome))
    assert outputs[0] != outputs[1]
    assert outcome.changes == [("environment", variable)]


def test_other_variables_do_not_reach_the_compiler_unless_passed(ws):
    ws.write("k.cpp", HOST.source())
    ws.compiler('set -- "$@" -DVALUE=${CHOICE:-0}')
    ws.env["CHOICE"] = "5"
    assert ws.value(ws.build("k.cpp")) == 0
    assert ws.value(ws.build("k.cpp", "--set", "pass_env=CHOICE")) == 5


@pytest.mark.parametrize(
    ("name", "archs", "device", "second"),
    [
        ("nvcc", "sm_80,sm_90", "__CUDA_ARCH__", "__CUDA_ARCH__ == 900"),
        ("hipcc", "gfx908,gfx90a", "__HIP_DEVICE_COMPILE__", "defined(__gfx90a__)"),
    ],
)
def test_every_pass_of_a_compile_is_watched(ws, name, archs, device, second):
    plugin = need(name)
    ws.write(
        plugin.file,
        plugin.source(
            "1", f'#ifndef {device}\n#include "host.h"\n#elif {second}\n#include "device.h"\n#endif'
        ),
    )
    for header in ("host.h", "device.h"):
        ws.write(header, "")
    args = [plugin.file, "--arch", archs, "--emit", "object"]
    ws.build(*args)
    for header in ("host.h", "device.h"):
        ws.write(header, "// edited")
        assert ws.build(*args).changes == [("header", header)]


def test_what_native_means_is_in_the_key(ws):
    features = ws.write(
        ws.root / "features",
        "-fno-math-errno -mno-red-zone" if os.uname().machine == "x86_64" else "-mstrict-align",
    )
    ws.env["HAWK_HOST_GCC_PATH"] = str(ws.script("bin/c++", f'exec g++ "$@" $(cat {features})'))
    ws.write("k.cpp", HOST.source("1"))
    before = ws.build("k.cpp").entry["key"]
    features.write_text("")
    after = ws.build("k.cpp")
    assert after.entry["key"] != before
    assert after.changes == [("toolchain", "native")]


@pytest.mark.slow
def test_swapping_any_tool_behind_a_fixed_path_misses(ws):
    plugin = need("nvcc")
    real = cuda_toolkit()
    copy = ws.root / "cuda"
    for folder in ("bin", "nvvm"):
        shutil.copytree(real / folder, copy / folder)
    for item in real.iterdir():
        if not (copy / item.name).exists():
            (copy / item.name).symlink_to(item)
    host = ws.root / "g++"
    host.symlink_to(shutil.which("g++"))
    ws.env.update(HAWK_NVCC_PATH=str(copy / "bin/nvcc"), HAWK_NVCC_HOST_COMPILER=str(host))
    ws.write("k.cu", plugin.source("1"))
    ws.build("k.cu", *plugin.args)

    moved = copy.rename(ws.root / "moved")
    ws.env["HAWK_NVCC_PATH"] = str(moved / "bin/nvcc")
    assert ws.build("k.cu", *plugin.args).entry["hit"]
    for tool in ("bin/nvcc", "bin/ptxas", "nvvm/bin/cicc"):
        with open(moved / tool, "ab") as file:
            file.write(b"patched")
        assert ws.build("k.cu", *plugin.args).changes == [("toolchain", Path(tool).name)]
    host.unlink()
    host.symlink_to(ws.script("other-g++", 'exec g++ "$@"'))
    assert ("toolchain", "g++") in ws.build("k.cu", *plugin.args).changes


def test_inputs_that_no_depfile_lists(ws):
    data = 'asm(".data\\n.hidden blob\\nblob: .incbin \\"data.bin\\"\\n.text");'
    data += 'extern "C" char blob; int from_library();'
    ws.write("k.cpp", HOST.source("blob + from_library() + FROM_FILE", data))
    ws.write("hawk.toml", '[host_gcc]\nflags = ["@more.rsp"]\nlink_flags = ["-Llib", "-lextra"]')

    def library(value):
        ws.write("lib/extra.cpp", f"int from_library() {{ return {value}; }}")
        subprocess.run(
            "g++ -fPIC -c extra.cpp && ar rcs libextra.a extra.o",
            shell=True,
            cwd=ws.dir / "lib",
            check=True,
        )

    ws.write("data.bin", b"\x01")
    ws.write("more.rsp", "-DFROM_FILE=100")
    library(10)
    assert ws.value(ws.build("k.cpp")) == 111
    assert ws.build("k.cpp").entry["hit"]
    ws.write("data.bin", b"\x02")
    assert ws.value(ws.build("k.cpp")) == 112
    ws.write("more.rsp", "-DFROM_FILE=200")
    assert ws.value(ws.build("k.cpp")) == 212
    library(20)
    relinked = ws.build("k.cpp")
    assert (ws.value(relinked), relinked.entry["compiled"], relinked.changes) == (
        222,
        [],
        [("header", "lib/libextra.a")],
    )


def test_a_new_precompiled_header_and_a_retargeted_link(ws):
    for value in "123":
        ws.write(f"a_folder_{value}/v.h", f"#define V {value}\n")
    link = ws.dir / "a_link_with_a_longer_name"
    link.symlink_to("a_folder_1")
    ws.write("k.cpp", HOST.source("V", "#include <v.h>"))
    args = ["k.cpp", "--flag", f"-isystem{link}"]
    assert ws.value(ws.build(*args)) == 1
    link.unlink()
    link.symlink_to("a_folder_2")
    assert ws.value(ws.build(*args)) == 2
    precompile = (
        "g++ -O3 -march=native -fPIC -std=c++17 -x c++-header a_folder_3/v.h -o a_folder_2/v.h.gch"
    )
    subprocess.run(precompile.split(), cwd=ws.dir, check=True)
    assert ws.value(ws.build(*args)) == 3


def test_a_folder_on_path_can_shadow_a_header_too(ws):
    ws.env["PATH"] += f":{ws.dir}"
    ws.write("inc/v.h", "#define V 1\n")
    ws.write("k.cpp", HOST.source("V", '#include "v.h"'))
    args = ["k.cpp", "-Iinc", "--flag", "-g"]
    assert ws.value(ws.build(*args)) == 1
    ws.write("v.h", "#define V 2\n")
    assert ws.value(ws.build(*args)) == 2


def test_a_folders_stamp_vouches_for_nothing_that_can_change_without_it(ws):
    ws.write("second/v.h", "#define V 1\n")
    ws.write("k.cpp", HOST.source("V", '#include "v.h"'))
    for folder in ("plain", "linked", "hawk-out"):
        (ws.dir / folder).mkdir()
    (ws.dir / "linked/v.h").symlink_to(ws.root / "later.h")
    time.sleep(0.1)  # A stamp is trusted only once the file system's clock has moved on.
    args = ["k.cpp", "-Iplain", "-Ilinked", "-Isecond"]
    assert ws.value(ws.build(*args)) == 1
    ws.write(ws.root / "later.h", "#define V 2\n")
    assert ws.value(ws.build(*args)) == 2
    before = (ws.dir / "plain").stat()
    ws.write("plain/v.h", "#define V 3\n")
    os.utime(ws.dir / "plain", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert ws.value(ws.build(*args)) == 3


@pytest.mark.parametrize("name", ["host_gcc", "nvcc"])
def test_a_retargeted_link_reaches_a_system_headers_siblings(ws, name):
    plugin = need(name)
    link = ws.dir / "current"
    ws.env["CPLUS_INCLUDE_PATH"] = str(link)
    ws.write(plugin.file, plugin.source("V", "#include <outer.h>"))
    outputs = []
    for value in "12":
        ws.write(f"{value}/outer.h", '#include "inner.h"\n')
        ws.write(f"{value}/inner.h", f"#define V {value}\n")
        link.unlink(missing_ok=True)
        link.symlink_to(value)
        outputs.append(ws.output(ws.build(plugin.file, *plugin.args)))
    assert outputs[0] != outputs[1]


def test_pragma_once_tells_twins_apart_by_more_than_their_bytes(ws):
    for name in "ab":
        os.utime(ws.write(f"{name}/x.h", "#pragma once\n+ 1\n"), (1e9, 1e9))
    ws.write("k.cpp", HOST.source('0\n#include "a/x.h"\n#include "b/x.h"\n'))
    assert ws.value(ws.build("k.cpp")) == 1
    os.utime(ws.dir / "b/x.h", (2e9, 2e9))
    outcome = ws.build("k.cpp")
    assert (ws.value(outcome), outcome.changes) == (2, [("header", "a/x.h"), ("header", "b/x.h")])
    assert ws.build("k.cpp").entry["hit"]


@pytest.mark.slow
def test_a_miss_is_told_in_the_users_terms(ws):
    def changed(*args):
        outcome = ws.build("k.cu", "-j1", *args)
        return [tuple(each.values()) for each in outcome.entry["changed"]]

    ws.write("k.cu", need("nvcc").source("1"))
    assert changed("--arch", "sm_80,sm_90") == [("new", "k.cu", "", "")]
    ws.env["HAWK_CUDA_ARCH"] = "sm_80,sm_86,sm_90"
    assert changed() == [
        ("setting", "cuda.arch", "sm_80 sm_90 compute_90", "sm_80 sm_86 sm_90 compute_90")
    ]
    assert changed("--emit", "object") == [("setting", "cuda.emit", "fatbin", "object")]
    assert changed("--set", "nvcc.split_archs=no") == [
        ("setting", "nvcc.split_archs", "true", "false")
    ]
    ws.dir = ws.root / "another project"
    ws.write("k.cu", "")
    assert changed() == [("new", "k.cu", "", "")]


def test_time_macros_are_not_stored(ws, plugin):
    ws.write("h.h", "#define WHEN __TIME__\n")
    ws.write(plugin.file, plugin.source("WHEN[7]", '#include "h.h"'))
    for _ in range(2):
        outcome = ws.build(plugin.file, *plugin.args)
        assert (outcome.entry["hit"], outcome.warnings) == (False, ["uncacheable"])


@pytest.mark.parametrize(
    ("when", "file"), [("before", "k.cpp"), ("after", "k.cpp"), ("after", "v.h")]
)
def test_an_input_that_changes_during_the_compile_is_not_stored(ws, when, file):
    ws.write("k.cpp", HOST.source("V", '#include "v.h"'))
    ws.write("v.h", "#define V 1\n")
    original = (ws.dir / file).read_text()
    trigger = ws.write(ws.root / "trigger", "")
    # Unwatched, like an editor.
    edit = f"rm {unwatched(trigger)} && echo >> {unwatched(ws.dir / file)}"
    ws.compiler(edit if when == "before" else f'g++ "$@"; {edit}; exit 0')
    outcome = ws.build("k.cpp")
    assert outcome.warnings == ["uncacheable"]
    assert "changed during the compile" in outcome.err
    ws.write(file, original)
    assert ws.build("k.cpp").entry["compiled"] == ["native"]


def test_a_compiler_that_cannot_be_watched_is_not_trusted(ws):
    ws.write("k.cpp", HOST.source("1"))
    ws.compiler("unset LD_PRELOAD")
    outcome = ws.build("k.cpp")
    assert (ws.value(outcome), outcome.warnings) == (1, ["uncacheable"])


def test_a_second_checkout_hits_unless_its_path_is_in_the_binary(ws, plugin):
    ws.write("hawk.toml", f'include_dirs = ["inc"]\n{plugin.name}.flags = "-Ivendor"')
    ws.write("inc/a.h", "#define A sizeof(__FILE__)\n")
    ws.write("vendor/b.h", "")
    ws.write("src/" + plugin.file, plugin.source("A", "#include <a.h>\n#include <b.h>"))
    other = shutil.copytree(ws.dir, ws.root / "a second checkout")
    args = ["src/" + plugin.file, *plugin.args]
    ws.build(*args)
    ws.env["TMPDIR"] = str(other)
    there = ws.build(*args, cwd=other)
    cached = ws.output(there, other)
    assert there.entry["hit"]
    assert cached == ws.output(ws.build(*args, "--set", "cache.mode=off", cwd=other), other)

    debug = (
        ["--flag", "-lineinfo", "--emit", "ptx"] if plugin.target == "cuda" else ["--flag", "-g"]
    )
    for folder in (ws.dir, other):
        outcome = ws.build(*args, *debug, cwd=folder)
        assert not outcome.entry["hit"]
        assert f"{folder}/src".encode() in ws.output(outcome, folder)
    assert ws.build(*args, *debug).entry["hit"]


def test_many_folders_with_one_source_do_not_push_each_other_out(ws):
    ws.write("k.cpp", HOST.source("V", "#include <v.h>"))
    for value in range(20):
        ws.write(f"{value}/v.h", f"#define V {value}\n")
    for is_hit in (False, True):
        for value in range(20):
            outcome = ws.build("k.cpp", "-I", str(value))
            assert (outcome.entry["hit"], ws.value(outcome)) == (is_hit, value)
