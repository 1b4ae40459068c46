"""Runs clang-tidy on every C and C++ source of the project: tidy.py BUILD_FOLDER."""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def compile_flags(build: Path) -> dict[Path, list[str]]:
    """One set for each source, although some are compiled many times."""
    flags: dict[Path, list[str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        kept = [word for word in words[1 : words.index("-MD")] if word != "-Werror"]
        flags.setdefault((build / entry["file"]).resolve(), kept)
    return flags


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    flags = compile_flags(build)
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "*.c", "*.cpp"]
    sources = [Path(name).resolve() for name in subprocess.check_output(listing, text=True).split()]

    def tidy(source: Path) -> bool:
        # Kernels are built by hawk, and so are not in the build's list.
        words = flags.get(source, ["-std=c++17", f"-I{source.parents[1]}/include"])
        command = ["clang-tidy-19", "--quiet", str(source), "--", *words]
        done = subprocess.run(command, cwd=build, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            print(done.stdout or done.stderr, flush=True)
        return done.returncode == 0

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(tidy, sources))) else 1


if __name__ == "__main__":
    sys.exit(main())
