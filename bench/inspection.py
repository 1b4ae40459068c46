"""What hawk inspect costs on a large library."""

import resource
import shutil
import subprocess
import sys
from pathlib import Path

from measure import HAWK, faster, has_program, medians, row, timer


def fits_in(megabytes: int, command: list[str]) -> bool:
    """The limit counts the heap and every other private writable page, but no mapped file."""

    def limit() -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes * 10**6,) * 2)

    return subprocess.run(command, preexec_fn=limit, capture_output=True).returncode == 0


def against_cuobjdump() -> None:
    if not has_program("cuobjdump") or not has_program("nvcc"):
        return
    toolkit = Path(shutil.which("nvcc") or "").resolve().parents[1]
    library = next(toolkit.glob("lib*/libnccl.so*"), None)
    if not library:
        print("Skipped: the toolkit has no libnccl", file=sys.stderr)
        return
    ours = [HAWK, "inspect", str(library)]
    theirs, mine = medians(7, timer(["cuobjdump", "-lelf", "-lptx", str(library)]), timer(ours))
    faster("`hawk inspect` of libnccl", mine, "cuobjdump", theirs, 1)
    heap = next(size for size in range(5, 2000, 5) if fits_in(size, ours))
    row("Its heap", f"under {heap} MB", "", "", "100 MB", heap <= 100)
