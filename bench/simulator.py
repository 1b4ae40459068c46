"""The tensor-core simulator, beside OpenBLAS's sgemm."""

import ctypes
import importlib
import os
import subprocess
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from measure import BUILD, HAWK, amount, medians, row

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
    row(f"Hopper's bf16 product, {SIDE}³", *cells, "6", one / sgemm <= 6)
    cells = amount(two, "ms"), f"one thread {amount(one, 'ms')}", f"{one / two:.2f} times the rate"
    row("The same on two threads", *cells, "1.8", one / two >= 1.8)

    np.save("a.npy", a)
    np.save("b.npy", b)
    peak = peak_megabytes(HAWK, "sim", "matmul", "a.npy", "b.npy", "-o", "d.npy", "--gpu=hopper")
    operands = (a.nbytes + b.nbytes) / 1e6
    cells = amount(peak, "MB"), f"A and B {amount(operands, 'MB')}", f"{peak / operands:.1f} times"
    row("Peak memory of `hawk sim matmul` on them", *cells, "4", peak <= 4 * operands)
