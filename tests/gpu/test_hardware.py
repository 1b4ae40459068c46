"""The tests that need a real GPU. scripts/gpu-kit packs every test in this folder."""

import importlib.util
import json
import subprocess

import gpu_cases
import pytest
from gpu_machine import TARGETS, VARIABLES, by_name, run_case, visible_archs
from harness import HAWK, need


@pytest.fixture(scope="session")
def with_gpu(tmp_path_factory):
    """Gives the environment for a process that uses a target's GPU, or skips the test."""
    cache = tmp_path_factory.mktemp("cache")

    def variables(target):
        if not visible_archs(target):
            pytest.skip(f"this machine has no GPU for {target}")
        return {**VARIABLES, "HAWK_CACHE_DIR": str(cache)}

    return variables


@pytest.mark.parametrize("target", TARGETS)
@by_name(gpu_cases.ANYWHERE)
def test_launch(with_gpu, case, target):
    run_case(case, target, with_gpu(target))


def test_a_portable_kernel_from_nvrtc(with_gpu):
    variables = {**with_gpu("cuda"), "HAWK_CUDA_PLUGIN": "nvrtc"}
    need("nvrtc")
    run_case("a_portable_kernel_gives_the_hosts_bits", "cuda", variables)


@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_a_librarys_arrays(with_gpu, library):
    variables = with_gpu("hip" if visible_archs("hip") and not visible_archs("cuda") else "cuda")
    if not importlib.util.find_spec(library):
        pytest.skip(f"{library} is not installed")
    if library == "torch" and not importlib.import_module("torch").backends.cuda.is_built():
        pytest.skip("this PyTorch was built without GPUs")
    run_case(f"with_{library}", "", variables)


@pytest.mark.parametrize("target", TARGETS)
def test_the_matrix_unit_matches_its_profile(with_gpu, target):
    command = [HAWK, "sim", "verify", "--device", target, "--json"]
    done = subprocess.run(command, env=with_gpu(target), capture_output=True, check=False)
    if b"has no kernel" in done.stderr:
        pytest.skip("this GPU has no matrix unit that hawk can probe")
    found = json.loads(done.stdout)
    assert "error" not in found, found["error"]["message"]
    assert {each["different"] for each in found["checks"]} == {0}
