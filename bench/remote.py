"""What the remote cache costs, with a Redis on loopback."""

import contextlib
import json
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from measure import (
    CUDA,
    HAWK,
    HOST,
    Kernel,
    amount,
    has_plugin,
    has_program,
    medians,
    milliseconds,
    output,
    row,
    share,
    timer,
    warm,
)

VARIANTS = 21


@contextlib.contextmanager
def redis() -> Iterator[list[str]]:
    """Gives the option that names it."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = f"--bind 127.0.0.1 --port {port} --requirepass bench".split()
    with subprocess.Popen(
        ["redis-server", *options, "--save", ""], stdout=subprocess.PIPE
    ) as server:
        try:
            if not any(b"Ready to accept" in line for line in server.stdout or []):
                sys.exit("redis-server did not start")
            Path("key").write_text("the key of the benchmark's fleet")
            url = f"redis://:bench@127.0.0.1:{port}"
            yield ["--set", f"cache.remote={url}", "--set", "cache.remote_key_file=key"]
        finally:
            server.kill()


def counters(*options: str) -> dict[str, int]:
    counted: dict[str, int] = json.loads(output(HAWK, "cache", "stats", "--json", *options))[
        "remote"
    ]
    return counted


def time_hits(kernel: Kernel, remote: list[str]) -> None:
    def variant(number: int, node: str) -> list[str]:
        place = f"{node}-{kernel.source}"
        return kernel.hawk(
            f"-DVARIANT={number}", *remote, "--cache-dir", place, "-o", f"out-{place}"
        )

    for number in range(VARIANTS + 1):
        output(*variant(number, "maker"))
    local = warm(variant(VARIANTS, "node"))
    time.sleep(0.1)
    numbers = iter(range(VARIANTS))
    near, far = medians(
        VARIANTS, timer(local), lambda: milliseconds(variant(next(numbers), "node"))
    )

    # These have only asked the toolchain what it is, and have hashed none of its headers.
    def first_fetch() -> float:
        node = f"new{next(numbers)}"
        output(*[word if word != "build" else "explain" for word in variant(-1, node)])
        return milliseconds(variant(0, node))

    numbers = iter(range(VARIANTS))
    near_too, first = medians(VARIANTS, timer(local), first_fetch)
    for node in "node", "new0":
        counted = counters(*remote, "--cache-dir", f"{node}-{kernel.source}")
        if counted["stored"] or counted["errors"] or not counted["hits"]:
            sys.exit(f"{kernel.source} did not come from the remote cache")
    share(f"Remote hit, {kernel.source}", far, "a local hit", near, 3)
    share("The same as a machine's first kernel", first, "a local hit", near_too, 3)


def count_a_cold_start(kernel: Kernel, remote: list[str]) -> None:
    entry = '[[kernel]]\nname = "k{0}"\nsource = "{1}"\ndefines.VARIANT = {0}\n'
    Path("eight.toml").write_text("".join(entry.format(i, kernel.source) for i in range(8)))
    options = [*remote, "--cache-dir", f"cold-{kernel.source}"]
    output(
        HAWK,
        "build",
        "--project",
        "eight.toml",
        "--plugin",
        kernel.plugin,
        *kernel.arch.split(),
        *options,
    )
    counted = counters(*options)
    if counted["misses"]:
        sys.exit(f"the cold start of {kernel.source} compiled")
    got, sent = (amount(counted[f"bytes_{way}"] / 1000, "KB") for way in ("received", "sent"))
    ours = f"round trips: {counted['round_trips']}; {got} in, {sent} out"
    row(f"Cold start, 8 variants of {kernel.source}", ours, "", "", "", is_met=True)


def against_a_local_hit() -> None:
    if not has_program("redis-server"):
        return
    with redis() as remote:
        for kernel in HOST, *CUDA[:2]:
            if has_plugin(kernel.plugin):
                time_hits(kernel, remote)
                count_a_cold_start(kernel, remote)
