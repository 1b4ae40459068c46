"""Measures hawk beside its peers, and prints one table: main.py [PART...]."""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import calls
import cluster
import hits
import inspection
import jit
import launcher
import misses
import peers
import remote
import science
import simulator
import tuning

PARTS = {
    "peers": peers.against_both,
    "launcher-hits": launcher.hits,
    "launcher-cold": launcher.cold,
    "launcher-edits": launcher.edits,
    "build-edits": launcher.edits_under_build,
    "extensions": jit.extensions,
    "cuda-extension": jit.cuda_extension,
    "nvrtc": jit.nvrtc,
    "ccache": hits.against_ccache,
    "sccache": hits.against_sccache,
    "depfile": hits.with_a_depfile,
    "memory": hits.peak_memory,
    "api": hits.through_the_api,
    "scale": hits.among_many,
    "immutable": hits.with_immutable_headers,
    "remote": remote.against_a_local_hit,
    "job": cluster.client_cost,
    "slots": cluster.many_slots,
    "first": misses.first_compile,
    "archs": misses.many_archs,
    "variants": misses.variants,
    "inspect": inspection.against_cuobjdump,
    "call": calls.one_call,
    "fused": calls.fused_kernel,
    "science": science.against_numba,
    "start": calls.first_result,
    "tune": tuning.gemm,
    "search": tuning.measured_spaces,
    "sim": simulator.against_sgemm,
    "sim-formats": simulator.narrow_formats,
    "sim-inputs": simulator.awkward_inputs,
}


def run_in_new_folder(part: Callable[[], None]) -> None:
    """Some parts write thousands of sources, which a later part would send to its workers."""
    kernels = Path(__file__).resolve().parent / "kernels"
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(shutil.copytree(kernels, Path(folder) / "work"))
        os.environ.update(
            HAWK_CACHE_DIR=f"{folder}/hawk", CCACHE_DIR=f"{folder}/ccache", HIP_PLATFORM="amd"
        )
        time.sleep(2)  # ccache does not trust a file that has only just been written.
        part()
        os.chdir(kernels)


def main() -> None:
    parts = sys.argv[1:] or list(PARTS)
    if not set(parts) <= set(PARTS):
        sys.exit(f"The parts are: {' '.join(PARTS)}")
    for name in [name for name in os.environ if name.startswith(("HAWK_", "CCACHE_", "SCCACHE_"))]:
        del os.environ[name]
    print("| Work | hawk | Peer | Result | Goal |\n|---|---|---|---|---|")
    for part in parts:
        run_in_new_folder(PARTS[part])


if __name__ == "__main__":
    main()
