"""Runs gpu_cases.py on the fake drivers."""

import os
import subprocess

import gpu_cases
import numpy
import pytest
from gpu_machine import by_name, run_case, visible_archs
from harness import BUILD, ROOT, cuda_toolkit, need

import hawk

FAKES = ROOT / "tests/fakes/gpu"
FAKE_DEVICES = {"cuda": "sm_90 sm_86", "hip": "gfx90a:sramecc+:xnack- gfx1030"}
DRIVER_NAMES = {"cuda": "libcuda.so.1", "hip": "libamdhip64.so"}


def library(ws, name, text, *folders):
    result = hawk.build(
        text, targets="host", include_dirs=[FAKES, *folders], std="c++20", opt_level=0
    )
    return ws.write(ws.root / "drivers" / name, result.artifacts[0].entries["host"].binary)


def fake_driver(ws, target):
    need({"cuda": "nvcc", "hip": "hipcc"}[target])
    headers = [cuda_toolkit() / "include"] if target == "cuda" else []
    driver = library(ws, DRIVER_NAMES[target], FAKES / f"{target}.cpp", *headers)
    kernels = f'#include "emulate.hpp"\n{gpu_cases.PLAIN.read_text()}{gpu_cases.blend.source}'
    kernels += gpu_cases.grow.source + "EMULATE(grow_f64) "
    emulated = library(ws, "kernels.so", kernels + "EMULATE(blend_f32) EMULATE(blend_f64)")
    return {
        **os.environ,
        "LD_LIBRARY_PATH": f"{driver.parent}:{os.environ.get('LD_LIBRARY_PATH', '')}",
        "FAKE_DEVICES": FAKE_DEVICES[target],
        "FAKE_KERNELS": str(emulated),
        "FAKE_LOG": str(ws.write("log", "")),
        f"HAWK_{target.upper()}_ARCH": {"cuda": "sm_86,sm_90", "hip": "gfx90a,gfx1030"}[target],
    }


@pytest.mark.parametrize("target", ["cuda", "hip"])
@by_name(gpu_cases.ANYWHERE + gpu_cases.ON_FAKES)
def test_on_a_fake_driver(ws, case, target):
    run_case(case, target, fake_driver(ws, target))


def test_ptx_on_a_fake_driver(ws):
    need("nvrtc")
    run_case("ptx_serves_a_later_gpu_if_the_driver_knows_it", "cuda", fake_driver(ws, "cuda"))


def test_a_runtime_that_only_the_caller_has(ws):
    run_case("a_trial_finds_the_runtime_that_only_the_caller_has", "hip", fake_driver(ws, "hip"))


def test_exclusive_mode(ws):
    run_case(
        "an_exclusive_gpu_is_named", "cuda", {**fake_driver(ws, "cuda"), "FAKE_EXCLUSIVE": "1"}
    )


def test_a_driver_that_is_older_than_the_first_compiler(ws):
    older = ROOT / ".deps/cuda12"
    if not older.exists():
        pytest.skip("CUDA 12 is not installed; scripts/setup --all installs it")
    variables = fake_driver(ws, "cuda")
    variables["PYTHONPATH"] += f":{older}"
    run_case("an_older_driver_gets_a_compiler_that_it_can_load", "cuda", variables)


def run_program(ws, target, compiler, source, *arguments):
    folder = BUILD / "packaging"
    headers = [
        f"-I{each}" for pattern in ("*/include", "modules/*/include") for each in ROOT.glob(pattern)
    ]
    ws.tool(*compiler, FAKES / source, *headers, f"-L{folder}", "-lhawk", f"-Wl,-rpath,{folder}")
    return subprocess.check_output(["./a.out", *arguments], env=fake_driver(ws, target), text=True)


@pytest.mark.parametrize("target", ["cuda", "hip"])
def test_the_c_api_launches_and_outlives_the_driver(ws, target):
    assert run_program(ws, target, ["gcc"], "launch.c", target, gpu_cases.PLAIN).splitlines() == [
        "16 3",
        "count_up: argument 1 has 4 bytes, but the kernel's parameter has 8",
    ]
    assert (ws.dir / "log").read_text().endswith("block=2,1,1 shared=0 stream=0 cooperative\n")


def test_a_buffer_is_freed_later_than_it_is_dropped(ws):
    assert run_program(ws, "cuda", ["g++", "-std=c++20"], "buffers.cpp") == ""


def test_a_missing_driver_is_named():
    need("nvcc")
    if visible_archs("cuda"):
        pytest.skip("this machine has NVIDIA's driver")
    count_up = hawk.load(hawk.build(gpu_cases.PLAIN, device_arch="sm_86,sm_90"))["count_up"]
    with pytest.raises(hawk.Error, match=r"NVIDIA's driver is not installed|cuInit failed"):
        count_up(numpy.uint64(0), grid=1, block=1)
