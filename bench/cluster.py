"""What a job costs the client, and how well one client keeps many workers busy."""

import ctypes
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from measure import CUDA, HAWK, HOST, Kernel, amount, has_plugin, output, row, share

JOBS, SLOTS, SLEEP_SECONDS = 256, 64, 5
ROUNDS = 5


def own_cpu(command: list[str]) -> float:
    """The milliseconds of all its threads, without those of its children, which are the workers."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        clock = ctypes.c_int()
        ctypes.CDLL(None).clock_getcpuclockid(process.pid, ctypes.byref(clock))
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        used = time.clock_gettime(clock.value) * 1000
    if process.returncode != 0:
        sys.exit(f"{command} failed")
    return used


def use_workers() -> None:
    """They have a cache of their own, and what goes to and from them is kept."""
    here = Path.cwd()
    counting = f"""sh -c 'tee -a {here}/sent | "$@" | tee -a {here}/received' sh"""
    os.environ["HAWK_CLUSTER_COMMAND"] = f"{counting} env HAWK_CACHE_DIR={here}/worker"


def take_traffic(jobs: int) -> str:
    sizes = []
    for name in "sent", "received":
        sizes.append(amount(Path(name).stat().st_size / jobs / 1000, "KB"))
        Path(name).unlink()
    return f"{sizes[0]} out, {sizes[1]} in"


def report_job(work: str, job: float, hit: float, traffic: str) -> None:
    ours = f"{amount(job, 'ms')} of CPU; {traffic}"
    row(
        work,
        ours,
        f"a hit {amount(hit, 'ms')}",
        f"{amount(job - hit, 'ms')} more",
        "50 ms",
        job - hit <= 50,
    )


def write_variants(source: str, first: int, count: int) -> list[str]:
    entry = '[[kernel]]\nname = "k{0}"\nsource = "{1}"\ndefines.VARIANT = {0}\n'
    Path("variants.toml").write_text("".join(entry.format(first + i, source) for i in range(count)))
    return [HAWK, "build", "--project", "variants.toml"]


def cost_in_a_build(kernel: Kernel) -> None:
    count = 8
    options = ["--plugin", kernel.plugin, *kernel.arch.split(), "--set", "cluster.jobs=2"]
    first = json.loads(output(*write_variants(kernel.source, 0, 1), *options, "--json"))
    if first["warnings"]:
        sys.exit(f"{kernel.source} was not compiled on a worker: {first['warnings']}")
    take_traffic(1)
    command = [*write_variants(kernel.source, 1, count), *options]
    job, hit = own_cpu(command) / count, own_cpu(command) / count
    report_job(f"A job of `hawk build`, {kernel.source}", job, hit, take_traffic(count))


def cost_of_a_command(kernel: Kernel) -> None:
    def command(number: int) -> list[str]:
        # Another function changes what every step has to do.
        added = f"{'__global__' if kernel is not HOST else ''} void added{number}() {{}}\n"
        Path("added.h").write_text(added)
        return [HAWK, *kernel.bare("-include", "added.h", "-c")]

    output(*command(0))
    take_traffic(1)
    job = statistics.median(own_cpu(command(number + 1)) for number in range(ROUNDS))
    latest = json.loads(output(HAWK, "cache", "misses", "--json"))["misses"][-1]
    if latest["detail"] != "compiled on a worker":
        sys.exit(f"{kernel.source} was {latest['detail']}")
    hit = own_cpu(command(ROUNDS))
    report_job(f"All steps of a wrapped command, {kernel.source}", job, hit, take_traffic(ROUNDS))


def client_cost() -> None:
    use_workers()
    time.sleep(3)  # Files that have just been written are hashed at each use.
    for kernel in HOST, CUDA[1]:
        if has_plugin(kernel.plugin):
            cost_in_a_build(kernel)
            cost_of_a_command(kernel)
    del os.environ["HAWK_CLUSTER_COMMAND"]


def many_slots() -> None:
    """The compiler reads its source, sleeps, and copies an object that was made before."""
    output("g++", "-c", "host.cpp", "-o", "made.o")
    script = Path("sleeping/g++").resolve()
    script.parent.mkdir()
    sleeping = f"read -r _ <_hawk/source/host.cpp; sleep {SLEEP_SECONDS}"
    sleeping += f"; exec cp {Path.cwd()}/made.o unit.o"
    script.write_text(
        f'#!/bin/sh\ncase " $* " in *" -c "*) {sleeping};; esac\nexec {shutil.which("g++")} "$@"\n'
    )
    script.chmod(0o755)
    settings = [f"host_gcc.path={script}", "cluster.command=env", f"cluster.jobs={SLOTS}"]
    options = ["--json", *(f"--set={each}" for each in settings)]
    output(*write_variants("host.cpp", JOBS, 1), *options)
    start = time.perf_counter()
    built = json.loads(output(*write_variants("host.cpp", 0, JOBS), *options))
    seconds = time.perf_counter() - start
    if any(each["entries"]["host"]["origin"] != "worker" for each in built["artifacts"]):
        sys.exit(f"not all jobs ran on workers: {built['warnings']}")
    work = f"{JOBS} jobs of {SLEEP_SECONDS} s on {SLOTS} slots"
    share(work, seconds, "ideal", JOBS / SLOTS * SLEEP_SECONDS, 1.25, "s")
