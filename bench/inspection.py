"""What hawk inspect costs on a large library."""

import shutil
import sys
from pathlib import Path

from measure import HAWK, amount, faster, has_program, medians, megabytes, row, timer


def against_cuobjdump() -> None:
    if not all(map(has_program, ("cuobjdump", "nvcc", "time"))):
        return
    toolkit = Path(shutil.which("nvcc") or "").resolve().parents[1]
    library = next(toolkit.glob("lib*/libnccl.so*"), None)
    if not library:
        print("Skipped: the toolkit has no libnccl", file=sys.stderr)
        return
    ours = [HAWK, "inspect", "--json", str(library)]
    peer = ["cuobjdump", "-res-usage", str(library)]
    theirs, mine = medians(7, timer(peer), timer(ours))
    faster("`hawk inspect --json` of libnccl", mine, "`cuobjdump -res-usage`", theirs, 3)
    own, other = megabytes(ours), megabytes(peer)
    row(
        "Its peak memory",
        amount(own, "MB"),
        f"cuobjdump {amount(other, 'MB')}",
        f"{own / other:.2f} of its memory",
        "200 MB",
        own <= 200,
    )
