"""What the benchmarks share: the kernels, timing, and the table."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(__file__).resolve().parents[1] / "build"
HAWK = str(BUILD / "cli/hawk")


@dataclass
class Kernel:
    source: str
    plugin: str
    arch: str
    compiler: str  # The bare command for an object file, without the file.
    default_output: str  # The bare flags for what hawk emits by default.

    def hawk(self, *more: str) -> list[str]:
        return [HAWK, "build", self.source, "--plugin", self.plugin, *self.arch.split(), *more]

    def bare(self, *more: str) -> list[str]:
        return [*self.compiler.split(), "-O3", "-std=c++17", self.source, *more]


def cuda(source: str) -> Kernel:
    return Kernel(source, "nvcc", "--arch sm_90", "nvcc -arch=sm_90 -Xcompiler -fPIC", "-fatbin")


HOST = Kernel("host.cpp", "host_gcc", "", "g++ -march=native -fPIC", "-shared")
CUDA = [cuda("trivial.cu"), cuda("cub.cu"), cuda("gemm.cu")]
HIP = Kernel("trivial.hip", "hipcc", "--arch gfx90a", "hipcc --offload-arch=gfx90a", "--genco")


def output(*command: str) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def has_plugin(name: str) -> bool:
    listed = json.loads(output(HAWK, "plugins", "--json"))["plugins"]
    (plugin,) = (each for each in listed if each["name"] == name)
    if not plugin["available"]:
        print(f"Skipped for {name}: {plugin['reason']}", file=sys.stderr)
    return bool(plugin["available"])


def has_program(name: str) -> bool:
    if not shutil.which(name):
        print(f"Skipped: {name} is not installed", file=sys.stderr)
    return shutil.which(name) is not None


def kernels() -> list[Kernel]:
    return [kernel for kernel in [HOST, *CUDA, HIP] if has_plugin(kernel.plugin)]


def milliseconds(command: list[str]) -> float:
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    program, environment = shutil.which(command[0]) or command[0], dict(os.environb)
    start = time.perf_counter()
    _, status = os.waitpid(os.posix_spawn(program, command, environment, file_actions=quiet), 0)
    elapsed = time.perf_counter() - start
    if status != 0:
        sys.exit(f"{command} failed")
    return elapsed * 1000


def medians(rounds: int, *timers: Callable[[], float]) -> list[float]:
    """The timers take turns, so that noise falls on all alike."""
    results = [[timer() for timer in timers] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*results, strict=True)]


def timer(command: list[str]) -> Callable[[], float]:
    return lambda: milliseconds(command)


def warm(command: list[str]) -> list[str]:
    output(*command)
    (artifact,) = json.loads(output(*command, "--json"))["artifacts"]
    if not all(entry["hit"] for entry in artifact["entries"].values()):
        sys.exit(f"{command} does not hit")
    return command


def megabytes(command: list[str]) -> float:
    # GNU time is small. A child of Python would be charged for Python's own pages.
    output("time", "-f", "%M", "-o", "peak", *command)
    return int(Path("peak").read_text()) / 1000


def amount(value: float, unit: str) -> str:
    return f"{value:,.{0 if value >= 100 else 1}f} {unit}"


def row(work: str, ours: str, theirs: str, result: str, goal: str, is_met: bool) -> None:
    print(f"| {work} | {ours} | {theirs} | {result} | {goal}{'' if is_met else ', missed'} |")
    sys.stdout.flush()


def faster(work: str, ours: float, peer: str, theirs: float, goal: float) -> None:
    cells = amount(ours, "ms"), f"{peer} {amount(theirs, 'ms')}"
    row(work, *cells, f"{theirs / ours:.1f} times as fast", f"{goal:g}", theirs / ours >= goal)


def share(work: str, ours: float, peer: str, theirs: float, goal: float, unit: str = "ms") -> None:
    cells = amount(ours, unit), f"{peer} {amount(theirs, unit)}"
    row(work, *cells, f"{ours / theirs:.2f} of its time", f"{goal:g}", ours / theirs <= goal)
