"""What JIT libraries take under `hawk run`, beside the same libraries alone."""

import contextlib
import itertools
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from launcher import expect
from measure import BUILD, HAWK, has_plugin, medians, output, share
from remote import redis

PACKAGES = BUILD.parent / ".deps/jit-all"
UNDER_HAWK = [HAWK, "run", "--"]
TINY = 'extern "C" __global__ void k(int* x) { *x = SHAPE; }'
HEADER_HEAVY = """#include <cub/block/block_reduce.cuh>
#include <cuda_bf16.h>
extern "C" __global__ void k(float* x) {
  using Reduce = cub::BlockReduce<float, 128>;
  __shared__ Reduce::TempStorage room;
  *x = Reduce(room).Sum(x[threadIdx.x] * SHAPE);
}"""
serial_numbers = itertools.count(1)


def load_inline(prefix: list[str], language: str, name: str, number: int) -> float:
    own_cache = Path("extensions" if prefix else "bare-extensions").resolve()
    # PyTorch itself keeps the C++ half of a CUDA extension when only the kernel changes.
    if language == "cpp":
        shutil.rmtree(own_cache, ignore_errors=True)
    variables = {
        "PYTHONPATH": str(PACKAGES),
        "TORCH_EXTENSIONS_DIR": str(own_cache),
        "TORCH_CUDA_ARCH_LIST": "9.0",
        "TORCH_NO_COMPILER_WRAPPER": "1",
    }
    settings = [f"{name}={value}" for name, value in variables.items()]
    return float(
        output(
            "env", *settings, *prefix, sys.executable, "with_torch.py", language, name, str(number)
        )
    )


def extensions() -> None:
    def new_extension(prefix: list[str]) -> float:
        number = next(serial_numbers)
        return load_inline(prefix, "cpp", f"extension{number}", number)

    always = [HAWK, "run", "--set", "precompiled_headers=always", "--"]
    first = new_extension(always)
    ours, alone = medians(3, lambda: new_extension(UNDER_HAWK), lambda: new_extension([]))
    share("A new C++ extension, once hawk has `<torch/extension.h>`", ours, "alone", alone, 0.5)
    print(
        f"The extension that precompiled it took {first / alone:.2f} of the time.", file=sys.stderr
    )

    with redis() as options:
        shared = [HAWK, "run", *options, "--"]
        load_inline(shared, "cpp", "shared", 0)

        def on_new_machine() -> float:
            shutil.rmtree(os.environ["HAWK_CACHE_DIR"])
            taken = load_inline(shared, "cpp", "shared", 0)
            expect("hits", 2)
            return taken

        (ours,) = medians(3, on_new_machine)
    share("The same on a second machine, with a filled remote", ours, "alone", alone, 0.05)


def cuda_extension() -> None:
    if not has_plugin("nvcc"):
        return

    def edit(prefix: list[str]) -> Callable[[], float]:
        load_inline(prefix, "cuda", "edited", 0)
        return lambda: load_inline(prefix, "cuda", "edited", next(serial_numbers))

    ours, alone = medians(1, edit(UNDER_HAWK), edit([]))
    share("A kernel's body edited in a CUDA extension", ours, "alone", alone, 0.6)


@contextlib.contextmanager
def compiler(prefix: list[str], *arguments: str) -> Iterator[Callable[[], float]]:
    """Gives a function that times a new shape, in a process that has compiled one."""
    command = [*prefix, sys.executable, "with_nvrtc.py", *arguments]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:

        def new_shape() -> float:
            assert process.stdin
            assert process.stdout
            print(next(serial_numbers), file=process.stdin, flush=True)
            return float(process.stdout.readline())

        new_shape()
        yield new_shape


def nvrtc() -> None:
    nvcc = shutil.which("nvcc")
    if not nvcc or not has_plugin("nvrtc"):
        return
    toolkit = Path(nvcc).resolve().parents[1]
    library = str(next(toolkit.glob("lib*/libnvrtc.so.1?")))
    tiny = [TINY, "-arch=sm_90"]
    with compiler(UNDER_HAWK, library, *tiny) as ours, compiler([], library, *tiny) as bare:
        stand_in, alone = medians(51, ours, bare)
    share("A tiny NVRTC miss through the stand-in", stand_in, "NVRTC", alone, 1.3)

    heavy = [HEADER_HEAVY, "-arch=sm_90", "--pch"]
    folders = [f"-I{toolkit}/include", f"-I{toolkit}/include/cccl"]
    with (
        compiler(UNDER_HAWK, library, *heavy, *folders) as ours,
        compiler([], "hawk", *heavy) as api,
        compiler([], library, *heavy, *folders) as bare,
    ):
        stand_in, built, alone = medians(15, ours, api, bare)
    share("A further shape with `--pch`, through the stand-in", stand_in, "NVRTC", alone, 1)
    share("The same through `hawk.build`", built, "NVRTC", alone, 1)
