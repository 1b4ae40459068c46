"""NVRTC is found, with its own headers, wherever it was installed."""

import os

import pytest
from harness import cuda_toolkit, installed, need

HALF = '#include <cuda_fp16.h>\nextern "C" __global__ void k(__half* x) { *x = __hadd(*x, *x); }'
PACKAGES = "lib/python3.12/site-packages/nvidia"


def install(ws, lib, include=None, builtins=True):
    """Lays the toolkit's NVRTC out under another prefix."""
    need("nvrtc")
    toolkit = cuda_toolkit()
    version = installed()["nvrtc"]["toolchain"].split()[1]
    prefix = ws.root / "env"
    (prefix / lib).mkdir(parents=True)
    for name in [f"libnvrtc.so.{version.split('.')[0]}", f"libnvrtc-builtins.so.{version}"][
        : 1 + builtins
    ]:
        found = [*toolkit.glob(f"lib*/{name}")] or pytest.skip(
            "NVRTC is not part of nvcc's toolkit"
        )
        (prefix / lib / name).write_bytes(found[0].read_bytes())
    if include:
        (prefix / include).parent.mkdir(parents=True, exist_ok=True)
        (prefix / include).symlink_to(next(toolkit.glob("**/include/cuda_fp16.h")).parent)
    ws.write("k.cu", HALF)
    ws.env = {name: ws.env[name] for name in ("HAWK_CACHE_DIR", "TMPDIR")}
    ws.env.update(HAWK_CUDA_ARCH="sm_80", VIRTUAL_ENV=str(prefix))
    return prefix


@pytest.mark.parametrize(
    ("variable", "lib", "include"),
    [
        ("CUDA_HOME", "lib64", "include"),
        ("VIRTUAL_ENV", f"{PACKAGES}/cu13/lib", f"{PACKAGES}/cu13/include"),
        ("VIRTUAL_ENV", f"{PACKAGES}/cuda_nvrtc/lib", f"{PACKAGES}/cuda_runtime/include"),
        ("CONDA_PREFIX", "targets/linux/lib", "targets/linux/include"),
    ],
)
def test_layout(ws, variable, lib, include):
    prefix = install(ws, lib, include)
    ws.env[variable] = ws.env.pop("VIRTUAL_ENV")
    if variable == "CONDA_PREFIX":
        (prefix / "lib").symlink_to(lib)
    assert ws.build("k.cu").entry["plugin"] == "nvrtc"

    ws.env[variable] = str(prefix.rename(ws.root / "moved"))
    assert ws.build("k.cu").entry["hit"]
    os.unlink(ws.root / "moved" / include)
    message = ws.fails(1, "compile", "build", "k.cu")["message"]
    assert "there are no CUDA headers" in message
    assert "nvidia-cuda-runtime" in message


def test_headers_of_another_version_are_named(ws):
    prefix = install(ws, "lib")
    ws.write(prefix / "include/cuda_runtime_api.h", "#define CUDART_VERSION  11080\n")
    ws.write(prefix / "include/cuda_fp16.h", "")
    assert "are CUDA 11's" in ws.fails(1, "compile", "build", "k.cu")["message"]


def test_missing_builtins_are_the_toolchains_fault(ws):
    install(ws, "lib", builtins=False)
    assert "libnvrtc-builtins" in ws.fails(3, "toolchain", "build", "k.cu")["message"]
