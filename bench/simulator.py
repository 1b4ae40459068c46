"""The tensor-core simulator, beside OpenBLAS's sgemm."""

import ctypes
import importlib
import os
import subprocess
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from measure import BUILD, HAWK, amount, medians, row, share

SIDE = 1024
ROUNDS = 31
DEPS = BUILD.parent / ".deps"


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


def one_thread_sgemm(a: Any, b: Any) -> Callable[[], object]:
    # These would keep it from choosing the best code for this CPU.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    library = ctypes.CDLL(str(next(DEPS.glob("openblas/*/lib/libscipy_openblas*.so"))))
    d = a.copy()
    x, y, z = (ctypes.c_void_p(each.ctypes.data) for each in (a, b, d))
    row_major, plain, one, zero = 101, 111, ctypes.c_float(1), ctypes.c_float(0)

    def multiply() -> object:
        sizes = SIDE, SIDE, SIDE
        library.scipy_cblas_sgemm(
            row_major, plain, plain, *sizes, one, x, SIDE, y, SIDE, zero, z, SIDE
        )
        return d

    return multiply


def peak_megabytes(*command: str) -> float:
    done = subprocess.run(["time", "-f%M", *command], capture_output=True, text=True, check=True)
    return int(done.stderr) * 1024 / 1e6


def against_sgemm() -> None:
    # Only here, so that the other parts need none of them.
    np, ml_dtypes, tensorcore = map(
        importlib.import_module, ["numpy", "ml_dtypes", "hawk.tensorcore"]
    )
    floats = np.random.default_rng(0).standard_normal((2, SIDE, SIDE), np.float32)
    a, b = floats.astype(ml_dtypes.bfloat16)
    works = [
        one_thread_sgemm(*floats),
        lambda: tensorcore.matmul(a, b, gpu="hopper", threads=1),
        lambda: tensorcore.matmul(a, b, gpu="hopper", threads=2),
    ]
    sgemm, one, two = medians(ROUNDS, *(partial(timed, work) for work in works))
    cells = amount(one, "ms"), f"sgemm {amount(sgemm, 'ms')}", f"{one / sgemm:.1f} of its time"
    row(f"Hopper's bf16 product, {SIDE}³", *cells, "3", one / sgemm <= 3)
    cells = amount(two, "ms"), f"one thread {amount(one, 'ms')}", f"{one / two:.2f} times the rate"
    row("The same on two threads", *cells, "1.8", one / two >= 1.8)

    np.save("a.npy", a)
    np.save("b.npy", b)
    peak = peak_megabytes(HAWK, "sim", "matmul", "a.npy", "b.npy", "-o", "d.npy", "--gpu=hopper")
    operands = (a.nbytes + b.nbytes) / 1e6
    cells = amount(peak, "MB"), f"A and B {amount(operands, 'MB')}", f"{peak / operands:.1f} times"
    row("Peak memory of `hawk sim matmul` on them", *cells, "4", peak <= 4 * operands)


def narrow_formats() -> None:
    np, _, tensorcore = map(importlib.import_module, ["numpy", "ml_dtypes", "hawk.tensorcore"])
    random = np.random.default_rng(0)
    floats = random.standard_normal((2, SIDE, SIDE), np.float32)
    e4m3, e5m2, e2m1, ue8m0 = "float8_e4m3fn", "float8_e5m2", "float4_e2m1fn", "float8_e8m0fnu"
    modes = [
        ("Hopper, e4m3 by e5m2", "hopper", "", e4m3, e5m2, ""),
        ("The same by `mmasync`", "hopper", "mmasync", e4m3, e5m2, ""),
        ("Blackwell, e4m3 by e2m1", "blackwell", "", e4m3, e2m1, ""),
        ("MXFP8", "blackwell", "", e4m3, e4m3, ue8m0),
        ("MXFP4", "blackwell", "", e2m1, e2m1, ue8m0),
        ("NVFP4", "blackwell", "", e2m1, e2m1, e4m3),
        ("CDNA 3, e4m3 by e5m2", "cdna3", "", "float8_e4m3fnuz", "float8_e5m2fnuz", ""),
        ("RDNA 4, e4m3 by e5m2", "rdna4", "", e4m3, e5m2, ""),
        ("int8", "hopper", "", "int8", "int8", ""),
        ("int8, clamped on RDNA 3", "rdna3", "wmmaclamp", "int8", "int8", ""),
    ]
    for name, gpu, instruction, *dtypes, scales in modes:
        a, b = ((2 * each).astype(dtype) for each, dtype in zip(floats, dtypes, strict=True))
        options = {"gpu": gpu, "instruction": instruction, "threads": 1}
        if scales:
            blocks = SIDE // (32 if scales == ue8m0 else 16)
            of_a, of_b = (2.0 ** random.integers(-5, 0, (2, SIDE, blocks))).astype(scales)
            options.update(scale_a=of_a, scale_b=of_b.T)
        works = one_thread_sgemm(*floats), partial(tensorcore.matmul, a, b, **options)
        sgemm, ours = medians(11, *(partial(timed, work) for work in works))
        share(name, ours, "sgemm", sgemm, 8)


def awkward_inputs() -> None:
    np, _, tensorcore = map(importlib.import_module, ["numpy", "ml_dtypes", "hawk.tensorcore"])
    random, side = np.random.default_rng(0), SIDE // 2
    a, b = random.standard_normal((2, side, side)).astype("bfloat16")
    mask = np.triu(np.full((side, side), -np.inf, "f4"), 1)
    scores = 30 * a.astype("f4") + mask
    peaked = np.exp(scores - scores.max(1, keepdims=True)).astype("bfloat16")
    x, w = (
        random.standard_normal(shape).astype("bfloat16") for shape in [(16, 1, 2048), (2048, 2048)]
    )
    for name, awkward, plain in [
        ("A causal mask as C", (a, b, mask), (a, b)),
        ("A peaked softmax as A", (peaked, b), (a, b)),
        ("A batch of 16 single rows", (x, w), (x[:, 0], w)),
    ]:
        works = (
            partial(tensorcore.matmul, *each, gpu="hopper", threads=1) for each in (awkward, plain)
        )
        ours, usual = medians(ROUNDS, *(partial(timed, work) for work in works))
        share(name, ours, "the plain product", usual, 3)

    a, b = (random.standard_normal(shape).astype("bfloat16") for shape in [(16, 4096), (4096, 64)])
    for output in "fp32", "bf16":
        d = tensorcore.matmul(a, b, gpu="ampere", recipe="split-k=4", output=output)
        seconds = timed(partial(tensorcore.compare, a, b, result=d)) / 1000
        row(
            f"`compare` of 16 x 4,096 x 64 in {output}, with all recipes",
            amount(seconds, "s"),
            "",
            "",
            "10 s",
            seconds < 10,
        )
