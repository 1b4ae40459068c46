"""Flags that work with the bare compiler work through hawk, or are refused with the mend."""

import subprocess

import pytest
from harness import HOST, need

MAIN = "int from_library(); int main() { return from_library(); }"


def library(ws, command):
    ws.write("lib.cpp", "int from_library() { return 9; }")
    subprocess.run(command, shell=True, cwd=ws.dir, check=True)


def status_of(ws, outcome):
    return subprocess.run([ws.dir / outcome.entry["path"]], cwd="/", check=False).returncode


def test_a_shared_library_named_by_a_relative_path_is_found_at_run_time(ws):
    library(ws, "g++ -shared -fPIC lib.cpp -o libx.so")
    ws.write("m.cpp", MAIN)
    outcome = ws.build("m.cpp", "--emit", "executable", "--set", "host_gcc.link_flags=./libx.so")
    assert status_of(ws, outcome) == 9


@pytest.mark.parametrize(
    ("name", "language"), [("host_gcc", "c++"), ("nvcc", "cu"), ("hipcc", "hip")]
)
def test_a_library_and_a_language_among_the_flags(ws, name, language):
    plugin = need(name)
    library(ws, "g++ -c -fPIC lib.cpp && ar rcs libx.a lib.o")
    ws.write(plugin.file, MAIN)
    flags = f"{name}.flags=-x {language} -L. -lx"
    assert (
        status_of(ws, ws.build(plugin.file, *plugin.args, "--emit", "executable", "--set", flags))
        == 9
    )


def test_paths_inside_linker_lists_are_anchored_and_names_are_not(ws):
    ws.write("k.cpp", HOST.source("1", 'extern "C" void hidden() {}'))
    ws.write("v.map", "{ global: k; local: *; };")
    ws.write("libk.so.1", "")
    flags = "host_gcc.link_flags=-Wl,--version-script,v.map -Xlinker -soname -Xlinker libk.so.1"
    outcome = ws.build("k.cpp", "--set", flags)
    assert b"\0libk.so.1\0" in ws.output(outcome)
    assert not hasattr(ws.load(outcome), "hidden")


@pytest.mark.parametrize(
    ("name", "flag"),
    [
        ("host_gcc", "@more.rsp"),
        ("nvcc", "-Xcompiler=-Iinc,-DA=1"),
        ("nvcc", '-Xcompiler="-Wall"'),
        ("nvcc", "-Xcompiler=-Wall -Wextra -DA=(1)"),
        ("nvcc", "-G"),
    ],
)
def test_flags_that_must_build(ws, name, flag):
    plugin = need(name)
    ws.write("more.rsp", "-I inc\n")
    ws.write("inc/v.h", "")
    ws.write(
        plugin.file, plugin.source("1", "#include <v.h>" if "inc" in flag or "@" in flag else "")
    )
    assert ws.build(plugin.file, *plugin.args, f"--flag={flag}").warnings == []
    assert ws.build(plugin.file, *plugin.args, f"--flag={flag}").entry["hit"]


@pytest.mark.parametrize(
    ("name", "flag", "mend"),
    [
        ("nvrtc", "-arch=sm_90", "give only one of them"),
        ("nvcc", "-gencode=arch=compute_86,code=sm_80", "cannot be built from"),
        ("nvcc", "--generate-dependencies-with-compile", "--depfile"),
        ("nvcc", "-Xcompiler=-Wall,-save-temps", "beside the output"),
        ("hipcc", "--offload-arch=gfx900", "give only one of them"),
        ("host_gcc", "-MMD", "--depfile"),
        ("host_gcc", "-Wl,-Map=k.map", "beside the output"),
        ("host_gcc", "--coverage", "=DIR"),
    ],
)
def test_flags_that_cannot_work(ws, name, flag, mend):
    plugin = need(name)
    ws.write(plugin.file, plugin.source("1"))
    assert (
        mend
        in ws.fails(2, "setting", "build", plugin.file, *plugin.args, f"--flag={flag}")["message"]
    )


def test_a_profile_is_made_and_used(ws):
    ws.write("m.cpp", "int main(int count, char**) { return count > 5; }")
    args = ["m.cpp", "--emit", "executable"]
    assert status_of(ws, ws.build(*args, "--flag=-fprofile-generate=prof")) == 0
    assert len(list((ws.dir / "prof").iterdir())) == 1
    assert (
        ws.build(*args, "--flag=-fprofile-use=prof", "--flag=-Werror=missing-profile").entry["log"]
        == ""
    )


def test_a_level_among_the_flags_warns_only_against_one_that_was_set(ws):
    ws.write("k.cpp", "")
    assert (
        ws.build("k.cpp", "--flag=-O0").warnings == ws.build("k.cpp", "--flag=-Os").warnings == []
    )
    assert ws.build("k.cpp", "-O2", "--flag=-O0").warnings == ["opt-level-ignored"]
