"""Runs gpu_cases.py on the fake drivers, and on real GPUs where there are some."""

import functools
import json
import os
import subprocess
import sys

import gpu_cases
import numpy
import pytest
from harness import HAWK, ROOT, cuda_toolkit, need

import hawk

FAKES = ROOT / "tests/fakes/gpu"
MACHINE = dict(os.environ)  # Before any test hides the GPUs.
FAKE_DEVICES = {"cuda": "sm_90 sm_86", "hip": "gfx90a:sramecc+:xnack- gfx1030"}
DRIVER_NAMES = {"cuda": "libcuda.so.1", "hip": "libamdhip64.so"}


def by_name(cases):
    return pytest.mark.parametrize("case", [each.__name__ for each in cases])


def run(case, target, variables):
    command = [sys.executable, gpu_cases.__file__, case, target]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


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
    emulated = library(ws, "kernels.so", kernels + "EMULATE(blend_f32) EMULATE(blend_f64)")
    return {
        **os.environ,
        "LD_LIBRARY_PATH": f"{driver.parent}:{os.environ.get('LD_LIBRARY_PATH', '')}",
        "FAKE_DEVICES": FAKE_DEVICES[target],
        "FAKE_KERNELS": str(emulated),
        "FAKE_LOG": str(ws.write("log", "")),
        f"HAWK_{target.upper()}_ARCH": {"cuda": "sm_86,sm_90", "hip": "gfx90a,gfx1030"}[target],
    }


@functools.cache
def has_gpu(target):
    command = [HAWK, "config", "--json", "--set", "cache.mode=off"]
    variables = {name: value for name, value in MACHINE.items() if not name.startswith("HAWK_")}
    settings = json.loads(subprocess.check_output(command, env=variables, cwd="/"))["settings"]
    return settings[f"{target}.arch"]["from"] == "probe"


def real_gpu(target):
    if not has_gpu(target):
        pytest.skip(f"this machine has no GPU for {target}")
    return {**MACHINE, "HAWK_CACHE_DIR": os.environ["HAWK_CACHE_DIR"]}


@pytest.mark.parametrize("target", ["cuda", "hip"])
@by_name(gpu_cases.ANYWHERE + gpu_cases.ON_FAKES)
def test_on_a_fake_driver(ws, case, target):
    run(case, target, fake_driver(ws, target))


def test_ptx_on_a_fake_driver(ws):
    need("nvrtc")
    run("ptx_serves_a_later_gpu_if_the_driver_knows_it", "cuda", fake_driver(ws, "cuda"))


@pytest.mark.parametrize("target", ["cuda", "hip"])
@by_name(gpu_cases.ANYWHERE)
def test_on_hardware(case, target):
    run(case, target, real_gpu(target))


@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_a_librarys_arrays_on_hardware(library):
    variables = real_gpu("hip" if has_gpu("hip") and not has_gpu("cuda") else "cuda")
    found = pytest.importorskip(library, reason=f"{library} is not installed")
    if library == "torch" and not found.backends.cuda.is_built():
        pytest.skip("this PyTorch was built without GPUs")
    run(f"with_{library}", "", variables)


def test_a_missing_driver_is_named():
    need("nvcc")
    if has_gpu("cuda"):
        pytest.skip("this machine has NVIDIA's driver")
    count_up = hawk.load(hawk.build(gpu_cases.PLAIN, device_arch="sm_86,sm_90"))["count_up"]
    with pytest.raises(hawk.Error, match=r"NVIDIA's driver is not installed|cuInit failed"):
        count_up(numpy.uint64(0), grid=1, block=1)
