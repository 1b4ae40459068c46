"""Real kernels through the real compilers."""

import ctypes
import hashlib
import json
import os
import shutil
import subprocess

import pytest
from harness import HOST, ROOT, installed, lines_in, machine_code, need

KERNELS = ROOT / "bench/kernels"
MAGIC = {
    "fatbin": b"\x50\xed\x55\xba",
    "ptx": b"//",
    "ltoir": b"\xed\x43\x4e\x7f",
    "optixir": b"\xed\x43\x4e\x7f",
    "codeobject": b"__CLANG_OFFLOAD_BUNDLE__",
}
EMITS = {
    "host_gcc": ["shared", "object", "executable"],
    "nvcc": ["fatbin", "cubin", "ptx", "ltoir", "object", "shared", "executable"],
    "nvrtc": ["fatbin", "cubin", "ptx", "ltoir", "optixir"],
    "hipcc": ["codeobject", "object", "shared", "executable"],
}


def build_twice(ws, *args):
    first = ws.build(*args)
    made = ws.output(first)
    shutil.rmtree(ws.dir / "hawk-out")
    second = ws.build(*args)
    assert (first.entry["hit"], first.started_processes) == (False, True)
    assert (second.entry["hit"], second.started_processes) == (True, False)
    assert ws.output(second) == made
    assert second.entry["kernels"] == first.entry["kernels"]
    return second


@pytest.mark.parametrize("name", ["nvcc", "nvrtc"])
def test_cub_reduction(ws, name):
    need(name)
    entry = build_twice(ws, KERNELS / "cub.cu", "--plugin", name, "--arch", "sm_80,sm_90").entry
    assert entry["images"] == ["sm_80", "sm_90", "compute_90"]
    sums = [kernel for kernel in entry["kernels"] if kernel["name"] == "block_sum"]
    assert [kernel["arch"] for kernel in sums] == ["sm_80", "sm_90"]
    assert all(kernel["registers"] > 0 and kernel["shared_bytes"] > 0 for kernel in sums)
    assert entry["log"] == ""


def test_hip_kernel(ws):
    need("hipcc")
    outcome = build_twice(ws, KERNELS / "trivial.hip", "--arch", "gfx90a")
    assert b"amdgcn-amd-amdhsa--gfx90a" in ws.output(outcome)
    (kernel,) = outcome.entry["kernels"]
    assert (kernel["name"], kernel["arch"], kernel["spill_bytes"]) == ("axpy", "gfx90a", 0)
    assert kernel["registers"] > 0


def test_host_kernel_gives_the_right_numbers(ws):
    x, y = (ctypes.c_float * 3)(3, 5, 8), (ctypes.c_float * 3)(4, 12, 15)
    ws.load(build_twice(ws, KERNELS / "host.cpp")).lengths(3, x, y)
    assert list(y) == [5, 13, 17]


def test_every_output(ws, plugin):
    assert installed()[plugin.name]["emits"] == EMITS[plugin.name]
    for emit in EMITS[plugin.name]:
        has_host_code = emit in ("object", "shared", "executable")
        ws.write(
            plugin.file, plugin.source("1") + ("int main() { return 7; }" if has_host_code else "")
        )
        outcome = ws.build(plugin.file, *plugin.args, "--emit", emit)
        assert ws.output(outcome).startswith(MAGIC.get(emit, b"\x7fELF")), emit
        assert (outcome.warnings, outcome.entry["log"]) == ([], "")
        kernels = [kernel["name"] for kernel in outcome.entry["kernels"]]
        assert emit in ("ltoir", "optixir") or "k" in kernels
        if emit == "executable":
            assert subprocess.run([ws.dir / outcome.entry["path"]], check=False).returncode == 7


def test_name_expressions(ws, plugin):
    template = (
        f"namespace n {{ template <class T, int N> {plugin.qualifier} void k(T* p) {{ *p = N; }} }}"
    )
    ws.write(plugin.file, plugin.prologue + template)
    entry = build_twice(
        ws, plugin.file, *plugin.args, "--set", "name_expressions=n::k<float, 2+2>; n::k<int,1>"
    ).entry
    assert {kernel["name"]: kernel["symbol"] for kernel in entry["kernels"]} == {
        "n::k<float, 2+2>": "_ZN1n1kIfLi4EEEvPT_",
        "n::k<int,1>": "_ZN1n1kIiLi1EEEvPT_",
    }
    assert (
        "missing"
        in ws.fails(
            1, "compile", "build", plugin.file, *plugin.args, "--set", "name_expressions=missing<1>"
        )["log"]
    )


def test_levels_never_share_an_entry(ws):
    ws.write("k.cpp", HOST.source("1"))
    assert ws.build("k.cpp").entry["opt_level"] == "O3"
    ws.write("hawk.toml", 'opt_level = "O2"')
    entries = [ws.build("k.cpp").entry]
    ws.env["HAWK_OPT_LEVEL"] = "O1"
    entries += [ws.build("k.cpp").entry, ws.build("k.cpp", "-O0").entry]
    assert [(entry["opt_level"], entry["hit"]) for entry in entries] == [
        ("O2", False),
        ("O1", False),
        ("O0", False),
    ]
    assert ws.build("k.cpp", "--opt-level", "3").entry["hit"]


def test_nvcc_gets_the_level_twice(ws):
    need("nvcc")
    calls = ws.root / "calls"
    ws.env["HAWK_NVCC_PATH"] = str(ws.script("bin/nvcc", f'echo "$*" >> {calls}; exec nvcc "$@"'))
    code = []
    for level in ("-O0", "-O3"):
        outcome = ws.build(KERNELS / "trivial.cu", level, "--arch", "sm_80", "--emit", "cubin")
        assert f" {level} -Xptxas {level} " in lines_in(calls)[-1]
        code.append(machine_code(ws.output(outcome)))
    assert code[0] != code[1]


def test_nvrtc_ignores_the_level(ws):
    args = [KERNELS / "trivial.cu", *need("nvrtc").args]
    unset, given = ws.build(*args), ws.build(*args, "-O0")
    assert unset.entry["ignored"] == given.entry["ignored"] == ["opt_level"]
    assert (unset.warnings, given.warnings, given.entry["hit"]) == ([], ["opt-level-ignored"], True)


def test_without_nvcc_on_path_nvrtc_is_used(ws):
    need("nvrtc")
    if nvcc := shutil.which("nvcc"):
        ws.env["CUDA_HOME"] = os.path.dirname(os.path.dirname(os.path.realpath(nvcc)))
    ws.limit_path()
    ws.hide_toolkits()
    assert ws.build(KERNELS / "trivial.cu", "--arch", "sm_80").entry["plugin"] == "nvrtc"
    assert (
        "nvcc is not on PATH"
        in ws.fails(3, "toolchain", "build", KERNELS / "trivial.cu", "--emit", "shared")["message"]
    )


@pytest.mark.parametrize("name", ["nvcc", "hipcc"])
def test_linked_sources_are_cached_one_by_one(ws, name):
    device = need(name)
    ws.write(
        device.file,
        device.source("1").replace(" k(", " on_device(") + 'extern "C" int base() { return 100; }',
    )
    args = [device.file, "host.cpp", "--link", "both", *device.args]
    ws.write("host.cpp", HOST.source("base() + 1", 'extern "C" int base();'))
    first = ws.build(*args)
    assert (first.entry["emit"], first.entry["compiled_sources"]) == (
        "shared",
        [device.file, "host.cpp"],
    )
    assert ws.value(first) == 101

    ws.write("host.cpp", HOST.source("base() + 2", 'extern "C" int base();'))
    second = ws.build(*args)
    assert (second.entry["compiled_sources"], second.changes) == (
        ["host.cpp"],
        [("source", "host.cpp")],
    )
    assert ws.value(second) == 102

    ws.write(device.file, (ws.dir / device.file).read_text().replace("100", "200"))
    third = ws.build(*args)
    assert (third.entry["compiled_sources"], ws.value(third)) == ([device.file], 202)
    assert not ws.build(*args).started_processes


def test_c_stays_c(ws):
    ws.write("k.c", "void k(int* restrict new) { *new = 4; }")
    assert ws.value(ws.build("k.c")) == 4


def test_a_hit_replays_the_log_with_the_users_paths(ws, plugin):
    ws.write("inc/h.h", '#pragma message("take note")\n')
    ws.write(plugin.file, plugin.source("1", "#include <h.h>"))
    first, second = (ws.build(plugin.file, *plugin.args, "-Iinc") for _ in range(2))
    assert second.entry["hit"]
    assert first.entry["log"] == second.entry["log"]
    assert "take note" in second.err
    assert "inc/h.h" in second.err
    assert "hawk_" not in second.err
    assert "_hawk" not in second.err


def test_a_bundle_gathers_builds_and_leaves_unchanged_files_alone(ws):
    for name in "ab":
        ws.write(f"{name}.cpp", HOST.source("1"))
        ws.build(f"{name}.cpp", "-o", "out/deep")
    out = ws.dir / "out/deep"
    before = {file.name: file.stat().st_ino for file in out.iterdir()}
    ws.build("a.cpp", "-o", out)
    assert {file.name: file.stat().st_ino for file in out.iterdir()} == before
    assert sorted(before) == ["a.host.so", "b.host.so", "manifest.json"]
    artifacts = json.loads((out / "manifest.json").read_text())["artifacts"]
    assert [artifact["name"] for artifact in artifacts] == ["a", "b"]
    entry = artifacts[1]["entries"]["host"]
    assert entry["sha256"] == hashlib.sha256((out / entry["file"]).read_bytes()).hexdigest()
    assert "-march=" in entry["details"]["native"]
