"""What a compiler's own command line costs under hawk, for each kind of edit."""

import itertools
import os
import resource
import shutil
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

from hits import ROUNDS, sccache_server
from measure import (
    HAWK,
    amount,
    faster,
    has_plugin,
    has_program,
    medians,
    megabytes,
    milliseconds,
    output,
    row,
    share,
    timer,
)

COMPILERS = {
    "host.cpp": ("host_gcc", "g++"),
    "gemm.cu": ("nvcc", "nvcc -gencode=arch=compute_90,code=sm_90"),
    "thrust.cu": ("nvcc", "nvcc -gencode=arch=compute_90,code=sm_90"),
    "trivial.hip": ("hipcc", "hipcc --offload-arch=gfx90a"),
}
EDIT_ROUNDS = 3
serial_numbers = itertools.count(1)


def commands(*plugins: str) -> dict[str, list[str]]:
    return {
        source: f"{compiler} -O3 -std=c++17 -MD -MF k.d -c {source} -o k.o".split()
        for source, (plugin, compiler) in COMPILERS.items()
        if plugin in plugins and has_plugin(plugin)
    }


def expect(outcome: str, count: int) -> None:
    line = output(HAWK, "cache", "stats", "--zero")
    if f" {count} {outcome}" not in line:
        sys.exit(f"{count} times {outcome} was expected:\n{line}")


def hits() -> None:
    peaks = []
    for source, command in commands("host_gcc", "nvcc", "hipcc").items():
        ours = [HAWK, *command]
        output(*ours)
        output(HAWK, "cache", "stats", "--zero")
        if has_program("time"):
            peaks.append(megabytes(ours))
            expect("hit", 1)
        if has_program("ccache"):
            output("ccache", *command)
            output("ccache", "--zero-stats")
            theirs, mine = medians(ROUNDS, timer(["ccache", *command]), timer(ours))
            if f"direct_cache_hit\t{ROUNDS}\n" not in output("ccache", "--print-stats"):
                sys.exit(f"ccache did not hit every time on {source}")
            expect("hit", ROUNDS)
            faster(f"`hawk {command[0]}` hits, {source}", mine, "ccache", theirs, 2)
        if command[0] == "nvcc" and has_program("sccache"):
            with sccache_server() as has_only_hit:
                output("sccache", *command)
                output("sccache", "--zero-stats")
                theirs, mine = medians(5, timer(["sccache", *command]), timer(ours))
                if not has_only_hit():
                    sys.exit(f"sccache did not hit every time on {source}")
            faster("The same", mine, "sccache", theirs, 100)
    if peaks:
        row("Their peak memory", amount(max(peaks), "MB"), "", "", "16 MB", max(peaks) < 16)


def processor_milliseconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1000


def cold_compile(source: str, command: list[str]) -> None:
    empty = f"empty{Path(source).suffix}"
    Path(empty).write_text("")

    def measure(words: list[str]) -> tuple[float, float]:
        before = processor_milliseconds()
        return milliseconds(words), processor_milliseconds() - before

    is_host = command[0] == "g++"
    rounds = []
    for _ in range(21 if is_host else EDIT_ROUNDS):
        # Each run gets a new cache, which has only hashed the toolchain for an empty file.
        shutil.rmtree(os.environ["HAWK_CACHE_DIR"], ignore_errors=True)
        output(HAWK, *(empty if word == source else word for word in command))
        rounds.append((*measure([HAWK, *command]), *measure(command)))
        expect("misses", 2)
    ours, our_cpu, bare, bare_cpu = map(statistics.median, zip(*rounds, strict=True))
    share(f"Cold, {source}", ours, command[0], bare, 1.05 if is_host else 0.9)
    share("Its processor time", our_cpu, command[0], bare_cpu, 1.05 if is_host else 1.1)


def cold() -> None:
    for source, command in commands("host_gcc", "nvcc", "hipcc").items():
        cold_compile(source, command)


def after_edit(work: str, edit: Callable[[], list[str]], goal: float) -> None:
    """`edit` makes a new edit, and returns the command that follows it."""
    times = []
    for _ in range(EDIT_ROUNDS):
        command = edit()
        time.sleep(0.05)
        output(HAWK, "cache", "stats", "--zero")
        times.append((milliseconds([HAWK, *command]), milliseconds(command)))
        expect("partial hit", 1)
    ours, bare = (statistics.median(column) for column in zip(*times, strict=True))
    share(work, ours, command[0], bare, goal)


def edits_of(source: str, command: list[str]) -> None:
    original = Path(source).read_text()

    def write(comment: int = 0, addend: int = 0) -> list[str]:
        text = original.replace("threadIdx.x", f"(threadIdx.x + {addend})", 1)
        Path(source).write_text(text.replace("{\n", f"{{  // {comment}\n", 1))
        return command

    def add_third_arch() -> list[str]:
        two = [*write(addend=next(serial_numbers)), "-gencode=arch=compute_80,code=sm_80"]
        output(HAWK, *two)
        return [*two, "-gencode=arch=compute_86,code=sm_86"]

    output(HAWK, *write())
    after_edit(
        f"An unused `-D`, {source}", lambda: [*command, f"-DUNUSED{next(serial_numbers)}"], 0.2
    )
    after_edit(f"A comment, {source}", lambda: write(comment=next(serial_numbers)), 0.2)
    after_edit(f"A kernel's body, {source}", lambda: write(addend=next(serial_numbers)), 0.55)
    # CUB and Thrust put the list of archs into their names.
    if source == "gemm.cu":
        after_edit(f"A third arch, {source}", add_third_arch, 0.55)
    Path(source).write_text(original)


def edits() -> None:
    for source, command in commands("nvcc").items():
        edits_of(source, command)


def edits_under_build() -> None:
    if not has_plugin("nvcc"):
        return
    source = Path("thrust.cu")
    original = source.read_text()
    ours = [HAWK, "build", str(source), "--emit", "object", "--arch", "sm_90"]
    bare = ["nvcc", "-arch=sm_90", "-O3", "-std=c++17", "-Xcompiler=-fPIC", "-c", str(source)]

    def with_unused_define() -> float:
        return milliseconds([*ours, f"-DUNUSED{next(serial_numbers)}"])

    def with_edited_kernel() -> float:
        index = f"(threadIdx.x + {next(serial_numbers)})"
        source.write_text(original.replace("threadIdx.x", index, 1))
        return milliseconds(ours)

    output(*ours)
    edited, defined, alone = medians(
        EDIT_ROUNDS, with_edited_kernel, with_unused_define, timer(bare)
    )
    share(f"`hawk build` with an unused `-D`, {source}", defined, "nvcc", alone, 0.2)
    share(f"`hawk build` after a kernel's body, {source}", edited, "nvcc", alone, 0.55)
    source.write_text(original)
