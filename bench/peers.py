"""hawk, ccache and sccache under one nvcc command, for the chart of the README."""

import itertools
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from hits import sccache_server
from measure import BUILD, HAWK, amount, has_plugin, has_program, medians, milliseconds, output, row

ROUNDS = 5
NVCC = ["nvcc", *(f"-gencode=arch=compute_{arch},code=sm_{arch}" for arch in (80, 90))]
LAUNCHERS = {"hawk": [HAWK], "ccache": ["ccache"], "sccache": ["sccache"], "nvcc alone": []}
serial_numbers = itertools.count(1)


def write(source: str, text: str) -> None:
    Path(source).write_text(text)
    # ccache does not trust a file that has only just been written.
    earlier = time.time() - 10
    os.utime(source, (earlier, earlier))


def times_after(edit: Callable[[], list[str]], rounds: int) -> dict[str, float]:
    """`edit` makes a new edit, and returns more flags. Each launcher gets an edit of its own."""
    command = [*NVCC, "-O3", "-c", "gemm.cu", "-o", "k.o"]

    def timer(launcher: list[str]) -> Callable[[], float]:
        return lambda: milliseconds([*launcher, *command, *edit()])

    return dict(zip(LAUNCHERS, medians(rounds, *map(timer, LAUNCHERS.values())), strict=True))


def edits() -> dict[str, dict[str, float]]:
    original = Path("gemm.cu").read_text()

    def edit_kernel() -> list[str]:
        index = f"(threadIdx.x + {next(serial_numbers)})"
        write("gemm.cu", original.replace("threadIdx.x", index, 1))
        return []

    def edit_host_code() -> list[str]:
        write("gemm.cu", f"{original}int version() {{ return {next(serial_numbers)}; }}\n")
        return []

    times_after(list, 1)
    times = {
        "No change": times_after(list, ROUNDS),
        "An unused -D": times_after(lambda: [f"-DUNUSED{next(serial_numbers)}"], ROUNDS),
        "An edit to host code": times_after(edit_host_code, ROUNDS),
        "An edit to a kernel": times_after(edit_kernel, ROUNDS),
    }
    write("gemm.cu", original)
    return times


def sees_edit_for_one_arch(launcher: list[str]) -> bool:
    for text in "before_the_edit", "after_the_edit":
        body = f'#if __CUDA_ARCH__ == 900\n*out = "{text}";\n#endif\n'
        write("one.cu", f"__global__ void k(const char** out) {{\n{body}}}\n")
        output(*launcher, *NVCC, "-c", "one.cu", "-o", "one.o")
    return b"after_the_edit" in Path("one.o").read_bytes()


def against_both() -> None:
    if not (has_plugin("nvcc") and has_program("ccache") and has_program("sccache")):
        return
    with sccache_server():
        times = edits()
        is_right = {name: sees_edit_for_one_arch(words) for name, words in LAUNCHERS.items()}
    for work, each in times.items():
        peers = "; ".join(f"{name} {amount(each[name], 'ms')}" for name in list(each)[1:])
        ratio = min(each["ccache"], each["sccache"]) / each["hawk"]
        result = f"{ratio:.1f} times as fast as the faster cache"
        row(f"{work}, gemm.cu", amount(each["hawk"], "ms"), peers, result, "", is_met=True)
    verdicts = [f"{name} is {'right' if is_right[name] else 'stale'}" for name in LAUNCHERS]
    row("An edit that only sm_90 sees", verdicts[0], "; ".join(verdicts[1:]), "", "", is_met=True)

    # matplotlib is installed with a NumPy of its own.
    subprocess.run(
        [sys.executable, Path(__file__).with_name("chart.py"), BUILD / "peers.svg"],
        input=json.dumps(times),
        text=True,
        env={**os.environ, "PYTHONPATH": str(BUILD.parent / ".deps/plot")},
        check=True,
    )
