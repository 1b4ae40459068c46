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
@by_name(gpu_cases.ANYWHERE + gpu_cases.WITH_WHOLE_ARRAYS)
def test_launch(with_gpu, case, target):
    run_case(case, target, with_gpu(target))


def test_a_portable_kernel_from_nvrtc(with_gpu):
    variables = {**with_gpu("cuda"), "HAWK_CUDA_PLUGIN": "nvrtc"}
    need("nvrtc")
    run_case("a_portable_kernel_gives_the_hosts_bits", "cuda", variables)


@pytest.mark.parametrize("case", ["with_torch", "in_a_torch_graph", "with_cupy"])
def test_a_librarys_arrays(with_gpu, case):
    library = "torch" if "torch" in case else "cupy"
    variables = with_gpu("hip" if visible_archs("hip") and not visible_archs("cuda") else "cuda")
    if not importlib.util.find_spec(library):
        pytest.skip(f"{library} is not installed")
    if library == "torch" and not importlib.import_module("torch").backends.cuda.is_built():
        pytest.skip("this PyTorch was built without GPUs")
    run_case(case, "", variables)


PROGRAM = """#include <cstdio>
namespace {{ __device__ int value; }}
template <int N> __global__ void set() {{ value = N * {}; }}
int main() {{
  int found = 0;
  set<7><<<1, 1>>>();
  cudaMemcpyFromSymbol(&found, value, sizeof found);
  std::printf("%d", found);
}}
int external;
"""


def test_an_object_with_a_reused_host_half_links_and_runs(with_gpu, tmp_path):
    variables = with_gpu("cuda")
    need("nvcc")

    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, env=variables, text=True)

    for factor in 2, 3:
        (tmp_path / "k.cu").write_text(PROGRAM.format(factor))
        run(HAWK, "cache", "stats", "--zero")
        run(HAWK, "nvcc", f"-arch={visible_archs('cuda')[0]}", "-c", "k.cu")
        counters = json.loads(run(HAWK, "cache", "stats", "--json"))["counters"]
        run("nvcc", "k.o", "-o", "program")
        assert (run("./program"), counters["partial_hits"]) == (str(7 * factor), factor - 2)


@pytest.mark.parametrize("target", TARGETS)
def test_the_matrix_unit_matches_its_profile(with_gpu, target):
    command = [HAWK, "sim", "verify", "--device", target, "--json"]
    done = subprocess.run(command, env=with_gpu(target), capture_output=True, check=False)
    if b"has no kernel" in done.stderr:
        pytest.skip("this GPU has no matrix unit that hawk can probe")
    found = json.loads(done.stdout)
    assert "error" not in found, found["error"]["message"]
    assert {each["different"] for each in found["checks"]} == {0}
