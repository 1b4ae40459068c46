"""Runs clang-tidy on every C and C++ source of the project: tidy.py BUILD_FOLDER."""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# The second kind is for gcc's optimiser, and clang refuses it.
LEFT_OUT = ("-Werror", "-fno-tree-")


def compile_flags(build: Path) -> dict[Path, list[str]]:
    """One set for each file, although some are compiled many times."""
    flags: dict[Path, list[str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        kept = [word for word in words[1 : words.index("-MD")] if not word.startswith(LEFT_OUT)]
        flags.setdefault((build / entry["file"]).resolve(), kept)
    return flags


def sources_in(build: Path, file: Path) -> set[Path]:
    """A unity build compiles files that only include the sources."""
    if build not in file.parents:
        return {file}
    names = re.findall(r"#include ?<(.*)>", file.read_text())
    return {(build / name).resolve() for name in names}


def kernel_flags(source: Path) -> list[str]:
    """For examples and what hawk itself builds, which are not in the build's list."""
    if source.suffix == ".c":
        return ["-std=c11", f"-I{ROOT}/core/include", f"-I{ROOT}/modules/c_api/include"]
    folders = [
        source.parents[1] / "include",
        *ROOT.glob("*/include"),
        *ROOT.glob("modules/*/include"),
    ]
    macros = [f"-D{name}=4" for name in ("ROWS", "VECTORS", "LANES", "DEPTH", "WIDTH")]
    dry_run = subprocess.getoutput("nvcc --dryrun -cubin none.cu") if "gpu" in source.parts else ""
    toolkit = [f"-isystem{each}/../include" for each in re.findall(r"_HERE_=(.*)", dry_run)]
    return ["-std=c++20", *(f"-I{each}" for each in folders), *macros, *toolkit]


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "*.c", "*.cpp"]
    left = {Path(name).resolve() for name in subprocess.check_output(listing, text=True).split()}
    flags = {}
    for file, words in compile_flags(build).items():
        if covered := sources_in(build, file) & left:
            flags[file], left = words, left - covered
    flags |= {source: kernel_flags(source) for source in left}

    def tidy(source: Path) -> bool:
        command = ["clang-tidy-22", "--quiet", f"--config-file={ROOT}/.clang-tidy", str(source)]
        command += ["--", *flags[source]]
        done = subprocess.run(command, cwd=build, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            print(done.stdout or done.stderr, flush=True)
        return done.returncode == 0

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(tidy, flags))) else 1


if __name__ == "__main__":
    sys.exit(main())
