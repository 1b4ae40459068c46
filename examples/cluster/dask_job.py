"""Runs one of hawk's jobs on Dask, for builds that do not start from Python.

export HAWK_CLUSTER_COMMAND='python3 /path/to/dask_job.py tcp://scheduler:8786'
export HAWK_CLUSTER_TRANSPORT=files
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from distributed import Client


def work(command: list[str], job: bytes) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "job").write_bytes(job)
        subprocess.run(command, cwd=folder, check=True)
        return Path(folder, "result").read_bytes()


if __name__ == "__main__":
    with Client(sys.argv[1]) as client:
        future = client.submit(work, sys.argv[2:], Path("job").read_bytes(), pure=False)
        Path("result").write_bytes(future.result())
