"""What a hit costs."""

import contextlib
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from measure import (
    BUILD,
    CUDA,
    HAWK,
    HOST,
    amount,
    faster,
    has_plugin,
    has_program,
    kernels,
    medians,
    megabytes,
    output,
    row,
    share,
    timer,
    warm,
)

ROUNDS = 200


def against_ccache() -> None:
    for kernel in kernels() if has_program("ccache") else []:
        peer = ["ccache", *kernel.bare("-c", "-o", "peer.o")]
        ours = warm(kernel.hawk("-o", f"out-{kernel.source}"))
        output(*peer)
        output("ccache", "--zero-stats")
        theirs, mine = medians(ROUNDS, timer(peer), timer(ours))
        if f"direct_cache_hit\t{ROUNDS}\n" not in output("ccache", "--print-stats"):
            sys.exit(f"ccache did not hit every time on {kernel.source}")
        faster(f"Hit, {kernel.source}", mine, "ccache", theirs, 3)


@contextlib.contextmanager
def sccache_server() -> Iterator[Callable[[], bool]]:
    """Gives a function that tells whether it has only hit since its statistics were zeroed."""

    def has_only_hit() -> bool:
        stats = json.loads(output("sccache", "--show-stats", "--stats-format=json"))["stats"]
        return bool(stats["cache_hits"]["counts"]) and not stats["cache_misses"]["counts"]

    os.environ.update(
        SCCACHE_DIR=f"{Path.cwd()}/sccache", SCCACHE_SERVER_UDS=f"{Path.cwd()}/socket"
    )
    output("sccache", "--start-server")
    try:
        yield has_only_hit
    finally:
        output("sccache", "--stop-server")


def against_sccache() -> None:
    if not has_program("sccache") or not has_plugin("nvcc"):
        return
    with sccache_server() as has_only_hit:
        for kernel in CUDA:
            peer = ["sccache", *kernel.bare("-cubin", "-o", "peer.cubin")]
            ours = warm(kernel.hawk("--emit", "cubin", "-o", f"cubin-{kernel.source}"))
            output(*peer)
            output("sccache", "--zero-stats")
            theirs, mine = medians(11, timer(peer), timer(ours))
            if not has_only_hit():
                sys.exit(f"sccache did not hit every time on {kernel.source}")
            faster(f"Hit, {kernel.source} as a cubin", mine, "sccache", theirs, 50)


def with_a_depfile() -> None:
    for kernel in kernels():
        plain = warm(kernel.hawk("-o", f"out-{kernel.source}"))
        listed = warm([*plain, "--depfile", f"{kernel.source}.d"])
        without, with_it = medians(ROUNDS, timer(plain), timer(listed))
        share(f"Hit with `--depfile`, {kernel.source}", with_it, "without", without, 1.3)


def peak_memory() -> None:
    if not has_program("time"):
        return
    most = max(megabytes(warm(kernel.hawk("-o", f"out-{kernel.source}"))) for kernel in kernels())
    row("Peak memory of a hit, the most", amount(most, "MB"), "", "", "16 MB", most < 16)

    Path("large.cpp").write_text("char pad[100'000'000] = {1};")
    large = warm([HAWK, "build", "large.cpp", "-o", "out-large"])
    with_shortcut = megabytes(large)
    Path("large.cpp").touch()
    without = megabytes(large)
    cells = amount(with_shortcut, "MB"), f"with no shortcut {amount(without, 'MB')}", ""
    row("The same for a library of 100 MB", *cells, "150 MB", max(with_shortcut, without) < 150)


def api_medians(mode: str) -> list[float]:
    runs = [
        [float(word) for word in output(str(BUILD / "bench/api"), mode).split()] for _ in range(7)
    ]
    return [statistics.median(column) for column in zip(*runs, strict=True)]


def in_stat_calls(work: str, ours: float, stat: float, goal: int) -> None:
    cells = amount(ours, "µs"), f"`stat` {amount(stat, 'µs')}", f"{ours / stat:.1f} calls"
    row(work, *cells, str(goal), ours / stat <= goal)


def through_the_api() -> None:
    Path("shared.h").write_text("#include <cmath>\ninline float f(float x) { return std::exp(x); }")
    for i in range(1000):
        body = f'extern "C" float k(float x) {{ return f(x) + {i}; }}'
        Path(f"{i}.cpp").write_text(f'#include <cmath>\n#include "shared.h"\n{body}')
    output(str(BUILD / "bench/api"), "fill")
    time.sleep(5)  # A toolchain that has only just changed is checked on every call.
    stat, alone, both = api_medians("repeated")
    in_stat_calls("Repeated hit, C++", alone, stat, 10)
    cells = amount(both, "µs"), f"one thread {amount(alone, 'µs')}"
    row(
        "The same from two threads",
        *cells,
        f"{alone / both:.2f} times the rate",
        "1.8",
        alone / both >= 1.8,
    )
    stat, first = api_medians("first")
    in_stat_calls("First hits on 1,000 kernels, C++", first, stat, 50)


def with_immutable_headers() -> None:
    Path("library").mkdir()
    for i in range(800):
        Path(f"library/{i}.h").write_text(f"inline int f{i}() {{ return {i}; }}\n")
    Path("library/all.h").write_text("".join(f"#include <{i}.h>\n" for i in range(800)))
    Path("uses_library.cpp").write_text("#include <all.h>\n" + Path("host.cpp").read_text())
    time.sleep(5)
    plain, immutable, checked = api_medians("immutable")
    peer = f"checked {amount(checked, 'µs')}; no user headers"
    share("Repeated hit with 800 immutable headers", immutable, peer, plain, 1.1, "µs")


def among_many() -> None:
    commands = []
    for count in (100, 100_000):
        place = ["--cache-dir", f"cache-{count}"]
        settings = {"HAWK_CACHE_DIR": place[1], "HAWK_PLUGIN_PATH": str(BUILD / "tests/fakes")}
        subprocess.run(
            [BUILD / "bench/fill", str(count)], env={**os.environ, **settings}, check=True
        )
        if json.loads(output(HAWK, "cache", "stats", "--json", *place))["entries"] != count:
            sys.exit(f"the cache does not hold {count} entries")
        commands.append(warm(HOST.hawk(*place, "-o", f"out-{count}")))
    small, large = medians(ROUNDS, *map(timer, commands))
    share("Hit among 100,000 entries", large, "among 100", small, 1.2)
