"""What a cache hit costs as a whole process: hits.py BUILD_FOLDER [peers] [scale]."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 200
KERNELS = Path(__file__).resolve().parent / "kernels"
# The source, hawk's plugin and arguments, and the compiler's command for the same object file.
CASES = [
    ("host.cpp", "host_gcc", "", "g++ -march=native -fPIC"),
    ("trivial.cu", "nvcc", "--arch sm_90", "nvcc -arch=sm_90 -Xcompiler -fPIC"),
    ("cub.cu", "nvcc", "--arch sm_90", "nvcc -arch=sm_90 -Xcompiler -fPIC"),
    ("trivial.hip", "hipcc", "--arch gfx90a", "hipcc --offload-arch=gfx90a -fPIC"),
]


def output(*command: str) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def milliseconds(command: list[str]) -> float:
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    environment = dict(os.environb)
    start = time.perf_counter()
    _, status = os.waitpid(os.posix_spawn(command[0], command, environment, file_actions=quiet), 0)
    elapsed = time.perf_counter() - start
    if status != 0:
        sys.exit(f"{command} failed")
    return elapsed * 1000


def medians(*commands: list[str]) -> list[float]:
    """The commands take turns, so that noise falls on all alike."""
    rounds = [[milliseconds(command) for command in commands] for _ in range(ROUNDS)]
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def warm(command: list[str]) -> list[str]:
    output(*command)
    (artifact,) = json.loads(output(*command, "--json"))["artifacts"]
    if not all(entry["hit"] for entry in artifact["entries"].values()):
        sys.exit(f"{command} does not hit")
    return command


def compare_with_ccache(hawk: str) -> None:
    ccache = shutil.which("ccache") or sys.exit("ccache is not installed")
    plugins = {
        each["name"]: each for each in json.loads(output(hawk, "plugins", "--json"))["plugins"]
    }
    print(f"A hit, against {output(ccache, '--version').splitlines()[0]}\n")
    print(
        "| Source | ccache `-c`, ms | hawk `--emit object`, ms | Times faster "
        "| hawk's default output, ms | Times faster |"
    )
    print("|---|---|---|---|---|---|")
    for source, plugin, arguments, compiler in CASES:
        if not plugins[plugin]["available"]:
            print(f"| {source} | skipped: {plugins[plugin]['reason']} |")
            continue
        peer = [ccache, *compiler.split(), "-O3", "-std=c++17", "-c", source, "-o", "peer.o"]
        build = [hawk, "build", source, "--plugin", plugin, *arguments.split()]
        output(*peer)
        output(ccache, "--zero-stats")
        theirs, *ours = medians(
            peer,
            warm([*build, "--emit", "object", "-o", f"object-{source}"]),
            warm([*build, "-o", f"default-{source}"]),
        )
        if f"direct_cache_hit\t{ROUNDS}\n" not in output(ccache, "--print-stats"):
            sys.exit(f"ccache did not hit every time on {source}")
        cells = " | ".join(f"{each:.1f} | {theirs / each:.1f}" for each in ours)
        print(f"| {source} | {theirs:.1f} | {cells} |", flush=True)


def compare_sizes(hawk: str, build: Path) -> None:
    commands = []
    for count in (100, 100_000):
        settings = {
            "HAWK_CACHE_DIR": f"cache-{count}",
            "HAWK_PLUGIN_PATH": str(build / "tests/fakes"),
        }
        subprocess.run(
            [build / "bench/fill", str(count)], env={**os.environ, **settings}, check=True
        )
        place = ["--cache-dir", f"cache-{count}"]
        if json.loads(output(hawk, "cache", "stats", "--json", *place))["entries"] != count:
            sys.exit(f"the cache does not hold {count} entries")
        commands.append(warm([hawk, "build", "host.cpp", *place, "-o", f"out-{count}"]))
    small, large = medians(*commands)
    print(
        f"\nA hit among 100 entries: {small:.2f} ms; among 100,000: {large:.2f} ms; "
        f"ratio {large / small:.2f}"
    )


def main() -> None:
    build, parts = Path(sys.argv[1]).resolve(), sys.argv[2:] or ["peers", "scale"]
    for name in [name for name in os.environ if name.startswith(("HAWK_", "CCACHE_"))]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(shutil.copytree(KERNELS, Path(folder) / "kernels"))
        os.environ.update(
            HAWK_CACHE_DIR=f"{folder}/hawk", CCACHE_DIR=f"{folder}/ccache", HIP_PLATFORM="amd"
        )
        time.sleep(2)  # Neither cache trusts a file that has only just been written.
        if "peers" in parts:
            compare_with_ccache(str(build / "cli/hawk"))
        if "scale" in parts:
            compare_sizes(str(build / "cli/hawk"), build)


if __name__ == "__main__":
    main()
