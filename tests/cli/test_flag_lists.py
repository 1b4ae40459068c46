"""A library's own list of flags means what hawk's settings mean."""

import pytest
from harness import HOST, cuda_toolkit, need


def as_flags(text):
    return [f"--flag={word}" for word in text.split()]


@pytest.mark.parametrize(
    ("name", "flags", "settings"),
    [
        ("host_gcc", "-O3 -O1 -std=c++20 -I inc -DA=1 -march=x86-64", "-O1 --arch x86-64"),
        ("host_gcc", "@more.rsp -O1 --std=c++20", "-O1"),
        (
            "nvcc",
            "-O1 --std c++20 -Iinc -D A=1 -arch=sm_80 --threads=4 -ccbin g++",
            "-O1 --arch sm_80",
        ),
        (
            "nvcc",
            "--options-file more.rsp -std=c++20 -gencode arch=compute_80,code=[sm_80,compute_80]",
            "--arch sm_80",
        ),
        (
            "nvrtc",
            "--gpu-architecture=sm_80 --std=c++20 --include-path=inc -DA=1 --pch",
            "--arch sm_80",
        ),
        (
            "hipcc",
            "--offload-arch=gfx900 --offload-arch=gfx90a -std=c++20 -Iinc -DA=1",
            "--arch gfx900,gfx90a",
        ),
    ],
)
def test_flags_give_the_entry_that_the_settings_give(ws, name, flags, settings):
    plugin = need(name)
    ws.write("inc/v.h", "#define V A")
    ws.write("more.rsp", "\ufeff-Iinc\r\n-DA=1\r\n")
    ws.write(plugin.file, plugin.source("V", "#include <v.h>"))
    command = [plugin.file, "--plugin", name]
    first = ws.build(*command, *as_flags(flags))
    assert (first.warnings, first.entry["log"]) == ([], "")
    settings = settings.replace("x86-64", "host=x86-64").split()
    assert ws.build(*command, *settings, "-Iinc", "-DA=1", "--set", "std=c++20").entry["hit"]


def test_a_flag_that_agrees_with_the_setting_is_no_conflict(ws):
    plugin = need("nvcc")
    ws.write("k.cu", plugin.source("1"))
    flags = as_flags("-gencode=arch=compute_80,code=[sm_80,compute_80] -O2 -Xptxas -O1")
    outcome = ws.build("k.cu", "--arch", "8.0", "-O2", *flags)
    assert (outcome.warnings, outcome.entry["log"]) == ([], "")


@pytest.mark.parametrize(
    ("flags", "value"), [("-DA=1 -UA", 0), ("-UA -DA=2", 2), ("-w -DA=1 -DA=2 -DA=1", 1)]
)
def test_defines_keep_their_order(ws, flags, value):
    ws.write("k.cpp", HOST.source("A", "#ifndef A\n#define A 0\n#endif"))
    assert ws.value(ws.build("k.cpp", *as_flags(flags))) == value


@pytest.mark.parametrize("standard", ["c++20", "gnu++20"])
def test_a_standard_goes_only_to_its_own_language(ws, standard):
    ws.write("a.cpp", "static_assert(__cplusplus == 202002);")
    ws.write("b.c", '_Static_assert(__STDC_VERSION__ == 201112, "");')
    flags = as_flags(f"-std={standard} -std=c11 -Werror")
    assert ws.build("a.cpp", "b.c", "--link", "both", *flags).entry["log"] == ""


@pytest.mark.parametrize("flags", ["-I@", "-isystem @", "-include @/v.h -I@", "-iquote @"])
def test_a_path_in_a_flag_can_move_and_its_files_still_count(ws, flags):
    ws.write("k.cpp", HOST.source("V + sizeof(__FILE__) * 0", '#include "v.h"'))
    found = []
    for prefix, value in ("one", 1), ("another", 1), ("third", 2):
        folder = ws.write(ws.root / prefix / "v.h", f"#pragma once\n#define V {value}\n").parent
        outcome = ws.build("k.cpp", *as_flags(flags.replace("@", str(folder))))
        found.append((outcome.entry["hit"], ws.value(outcome)))
    assert found == [(False, 1), (True, 1), (False, 2)]


def test_a_bundle_and_a_depfile_know_the_files_behind_flags(ws):
    ws.write("k.cpp", HOST.source("V + A", "#include <v.h>"))
    ws.write("inc/v.h", "#define V 1")
    ws.write("more.rsp", "-Iinc -DA=1")
    command = ["k.cpp", "--flag=@more.rsp"]
    ws.build(*command, "-o", "shipped", "--depfile", "k.d")
    assert "more.rsp" in (ws.dir / "k.d").read_text()
    command += ["--set", "bundle_path=shipped"]
    assert ws.build(*command).entry["origin"] == "bundle"
    ws.write("more.rsp", "-Iinc -DA=2")
    assert ws.value(ws.build(*command)) == 3
    ws.write("more.rsp", "-Iinc -DA=1")
    ws.write("inc/v.h", "#define V 5")
    assert ws.value(ws.build(*command)) == 6


@pytest.mark.parametrize("compiler", ["env g++", "hawk g++", "hawk-c++"])
def test_a_launcher_in_cxx_is_passed_over(ws, compiler):
    ws.env["CXX"] = compiler
    ws.write("k.cpp", HOST.source("3"))
    assert ws.value(ws.build("k.cpp")) == 3


def test_host_flags_beside_a_device_source_raise_a_warning(ws):
    ws.write("k.cu", need("nvcc").source("1"))
    ws.write("main.cpp", "")
    command = ["explain", "main.cpp", "k.cu", "--link", "both", "--arch", "sm_80"]
    assert ws.ok(*command, "--set", "host_gcc.flags=-DA").warnings == ["flags-ignored"]


def test_a_new_compiler_is_not_told_as_an_edit_to_the_source(ws):
    ws.write("k.cpp", HOST.source("1"))
    ws.build("k.cpp", "--emit", "object")
    other = ws.script("bin/c++", 'exec g++ -ffunction-sections "$@"')
    ws.build("k.cpp", "--set", f"host_gcc.path={other}")
    assert {what for what, _ in ws.build("k.cpp").changes} == {"toolchain"}


def test_nvrtc_has_the_basic_standard_headers_and_optix_ir(ws):
    plugin = need("nvrtc")
    before = "#include <stdint.h>\n#include <cfloat>\n#include <cstdint>"
    before += "\n#include <limits>\nusing F = std::numeric_limits<float>;"
    before += "\nusing D = std::numeric_limits<double>;"
    for prefix, limits in ("FLT", "F"), ("DBL", "D"):
        for name in "min", "max", "epsilon":
            before += f"\nstatic_assert({prefix}_{name.upper()} == {limits}::{name}());"
    ws.write("k.cu", plugin.source("uint8_t(FLT_RADIX) + std::int32_t(1)", before))
    assert ws.build("k.cu", *plugin.args).entry["log"] == ""
    assert ws.build("k.cu", "--arch", "sm_80", "--emit", "optixir").entry["plugin"] == "nvrtc"


def test_ptx_that_is_newer_than_the_toolkit_goes_to_the_ptxas_that_is_named(ws):
    need("nvcc")
    ws.write(
        "k.ptx", ".version 99.0\n.target sm_80\n.address_size 64\n.visible .entry k() { ret; }\n"
    )
    command = ["build", "k.ptx", "--arch", "sm_80", "--emit", "cubin"]
    assert "cuda.ptxas" in ws.run(*command).err
    real = cuda_toolkit() / "bin/ptxas"
    body = f'sed s/99.0/7.0/ "$2" > old.ptx; arch=$1; shift 2; exec {real} $arch old.ptx "$@"'
    newer = ws.script("bin/ptxas", body)
    kernels = ws.ok(*command, "--set", f"cuda.ptxas={newer}").entry["kernels"]
    assert [each["name"] for each in kernels] == ["k"]
