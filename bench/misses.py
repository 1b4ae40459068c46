"""What a miss costs."""

import ctypes
import itertools
import json
import re
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path

from measure import (
    CUDA,
    HAWK,
    HOST,
    amount,
    has_plugin,
    kernels,
    medians,
    milliseconds,
    output,
    share,
    timer,
)

BLOCKS = [32 * (i + 1) for i in range(20)]
serial_numbers = itertools.count()


def entries(cache: list[str]) -> int:
    return int(json.loads(output(HAWK, "cache", "stats", "--json", *cache))["entries"])


def cold(source: str, flags: list[str], subject: list[str] | None = None) -> Callable[[], float]:
    """Each run gets a new cache, which knows the toolchain from building an empty file."""
    Path(f"empty{Path(source).suffix}").write_text("")

    def run() -> float:
        cache = ["--cache-dir", f"cold-{next(serial_numbers)}"]
        output(HAWK, "build", f"empty{Path(source).suffix}", *flags, *cache)
        known = entries(cache)
        elapsed = milliseconds([HAWK, "build", *(subject or [source]), *flags, *cache])
        if entries(cache) <= known:
            sys.exit(f"{source} stored nothing")
        shutil.rmtree(cache[1])
        return elapsed

    return run


def first_compile() -> None:
    for kernel in kernels():
        bare = kernel.bare(kernel.default_output, "-MD", "-MF", "peer.d", "-o", "peer")
        theirs, ours = medians(
            41 if kernel is HOST else 9, timer(bare), cold(kernel.source, kernel.hawk()[3:])
        )
        share(
            f"First compile, {kernel.source}", ours, bare[0], theirs, 1.1 if theirs < 100 else 1.05
        )


def many_archs() -> None:
    archs = [80, 86, 89, 90]
    Path("archs").write_text("".join(f"{arch}\n" for arch in archs))
    flags = [f"-gencode=arch=compute_{arch},code=sm_{arch}" for arch in archs]
    flags.append("-gencode=arch=compute_90,code=compute_90")
    for kernel, goal in zip(CUDA, (0.7, 0.6, 0.6), strict=True) if has_plugin("nvcc") else []:
        bare = ["nvcc", "-O3", "-std=c++17", "-fatbin", *flags, kernel.source, "-o", "peer"]
        ours = ["-j2", "--arch", ",".join(f"sm_{arch}" for arch in archs)]
        each = [
            "nvcc",
            "-O3",
            "-std=c++17",
            "-cubin",
            kernel.source,
            "-arch=sm_{}",
            "-o",
            "{}.cubin",
        ]
        by_hand = ["xargs", "-a", "archs", "-P2", "-I{}", *each]
        theirs, mine, floor = medians(5, timer(bare), cold(kernel.source, ours), timer(by_hand))
        peer = f"nvcc, two archs at a time, {amount(floor, 'ms')}; in one call"
        share(f"4 archs and PTX, {kernel.source}", mine, peer, theirs, goal)


def project_of_variants(source: str) -> list[str]:
    entry = '[[kernel]]\nname = "k{0}"\nsource = "{1}"\ndefines = {{ BLOCK = {0} }}\n'
    Path("variants.toml").write_text("".join(entry.format(block, source) for block in BLOCKS))
    return ["--project", "variants.toml", "-j2"]


def bare_nvrtc() -> float:
    toolkit = Path(shutil.which("nvcc") or "").resolve().parents[1]
    nvrtc = ctypes.CDLL(str(next(toolkit.glob("lib*/libnvrtc.so.*"))))
    source, start = Path("cub.cu").read_bytes(), time.perf_counter()
    for block in BLOCKS:
        words = ["-arch=sm_90", "-std=c++17", "--no-cache", f"-DBLOCK={block}"]
        words += [f"-I{toolkit}/include", f"-I{toolkit}/include/cccl"]
        program = ctypes.c_void_p()
        nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, b"cub.cu", 0, None, None)
        options = (ctypes.c_char_p * len(words))(*(word.encode() for word in words))
        if nvrtc.nvrtcCompileProgram(program, len(words), options) != 0:
            sys.exit("NVRTC failed")
        nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    return (time.perf_counter() - start) * 1000


def variants() -> None:
    if has_plugin("nvrtc") and has_plugin("nvcc"):
        flags = ["--plugin", "nvrtc", "--arch", "sm_90"]
        theirs, mine = medians(3, bare_nvrtc, cold("cub.cu", flags, project_of_variants("cub.cu")))
        share("20 variants, cub.cu", mine, "NVRTC", theirs, 0.3)
    if re.search(r"\bsse2\b", Path("/proc/cpuinfo").read_text()):
        bare = [*HOST.compiler.split(), "-O3", "-std=c++17", "-shared", "simd.cpp", "-o", "peer"]
        theirs, mine = medians(
            3,
            lambda: sum(milliseconds([*bare, f"-DBLOCK={block}"]) for block in BLOCKS),
            cold("simd.cpp", [], project_of_variants("simd.cpp")),
        )
        share("20 variants, simd.cpp", mine, "g++", theirs, 0.3)
