"""For `hawk doctor`: prints whether hawk covers each JIT library of this Python, and imports none.

Each line has "ok" or "note", the library and a message, with tabs between them.
"""

from __future__ import annotations

import os
from importlib import metadata
from pathlib import Path

LAUNCHER, STAND_IN = "its compilers run through hawk", "its NVRTC calls go through hawk"
COVERED = {
    "torch": f"{LAUNCHER}, and {STAND_IN}",
    "cupy": f"{LAUNCHER}, and {STAND_IN}",
    "flashinfer-python": LAUNCHER,
    "apache-tvm-ffi": LAUNCHER,
    "deep-gemm": LAUNCHER,
    "cuda-core": STAND_IN,
    "numba-cuda": f"{STAND_IN}; Numba's own compiler does not",
}
UNCOVERED = {"warp-lang": "it has its own copy of NVRTC", "jaxlib": "it has its own compiler"}


def triton_status(package: metadata.Distribution) -> tuple[str, str]:
    if os.environ.get("TRITON_CACHE_MANAGER"):
        return "note", "not covered, since TRITON_CACHE_MANAGER names another cache"
    file = Path(str(package.locate_file("triton/runtime/cache.py")))
    if not file.exists() or "knobs.cache.manager_class" not in file.read_text():
        return "note", "not covered, since this version lacks the hook that hawk knows"
    return "ok", "hawk is behind its cache"


def main() -> None:
    for package in sorted(metadata.distributions(), key=lambda each: str(each.metadata["Name"])):
        name = str(package.metadata["Name"]).lower().replace("_", "-")
        family = "cupy" if name.startswith("cupy-cuda") else name
        if "triton" in name.split("-") and Path(str(package.locate_file("triton"))).is_dir():
            status, message = triton_status(package)
        elif family in COVERED:
            status, message = "ok", COVERED[family]
        elif name in UNCOVERED:
            status, message = "note", f"not covered, since {UNCOVERED[name]}"
        else:
            continue
        print(status, name, f"{package.version}: {message}", sep="\t")


if __name__ == "__main__":
    main()
