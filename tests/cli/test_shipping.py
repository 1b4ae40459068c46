"""Building for many GPUs: checks that fail a build, diagnoses, and the vendors' tools as judges."""

import re
import subprocess

import pytest
from harness import HOST, ROOT, installed, machine_code, need, need_program, use_newer_clang

HUNGRY = """
extern "C" __global__ void __launch_bounds__(1024, 2) hungry(float* x, int n) {
  __shared__ float tile[64];
  float sums[192];
  _Pragma("unroll") for (int i = 0; i < 192; ++i) sums[i] = x[i * n + threadIdx.x];
  _Pragma("nounroll") for (int k = 0; k < n; ++k) {
    tile[threadIdx.x] = x[k];
    __syncthreads();
    _Pragma("unroll") for (int i = 0; i < 192; ++i) sums[i] = sums[i] * tile[i % 64] + k;
  }
  _Pragma("unroll") for (int i = 0; i < 192; ++i) x[i * n + threadIdx.x] = sums[i];
}
"""


@pytest.fixture(params=["nvcc", "nvrtc", "hipcc"])
def gpu(request):
    return need(request.param)


def test_budgets(ws, gpu):
    ws.write(gpu.file, gpu.source("1", HUNGRY))
    args = [gpu.file, *gpu.args]
    first = ws.build(*args).entry
    hungry = next(kernel for kernel in first["kernels"] if kernel["name"] == "hungry")
    assert (hungry["shared_bytes"], hungry["spill_bytes"] > 0) == (256, True)
    assert (
        f"hungry ({gpu.arch}): {hungry['registers']} registers, 256 B shared"
        in ws.run("build", *args).out
    )

    for setting, count in [("max_registers", "registers"), ("max_spill_bytes", "spill_bytes")]:
        met = ws.build(*args, "--set", f"{setting}={hungry[count]}")
        assert (met.entry["hit"], met.entry["kernels"], met.warnings) == (
            True,
            first["kernels"],
            [],
        )
        over = ["--set", f"{setting}={hungry[count] - 1}", "-o", "refused"]
        message = ws.fails(1, "check", "build", *args, *over)["message"]
        assert re.fullmatch(
            f".*'hungry' has {hungry[count]} .* on {gpu.arch}, and {setting} .*", message
        )
        assert not (ws.dir / "refused").exists()


def test_a_budget_that_cannot_be_checked_says_so(ws):
    ws.write("k.cu", need("nvrtc").source("1"))
    ws.env["HAWK_MAX_REGISTERS"] = "1"
    assert ws.build("k.cu", "--plugin", "nvrtc", "--arch", "compute_80").warnings == ["not-checked"]
    # The device link adds the registers of the functions that a kernel calls.
    relocatable = ["--arch", "sm_80", "--flag=-rdc=true"]
    assert ws.build("k.cu", "--plugin", "nvrtc", *relocatable).warnings == ["not-checked"]


def test_must_run_on(ws):
    ws.write("k.cu", need("nvrtc").source("1"))
    ws.write("k.cpp", HOST.source("1"))
    ws.write("hawk.toml", 'must_run_on = ["A100", "RTX 4090", "H100"]\ncuda.plugin = "nvrtc"')
    assert ws.build("k.cu", "--arch", "sm_80").warnings == []

    narrow = ["--set", "cuda.arch=sm_86", "--set", "cuda.ptx_fallback=no"]
    failed = ws.run("build", "k.cu", "k.cpp", *narrow, "--json")
    assert (failed.status, list(failed.json["artifacts"][0]["entries"])) == (1, ["host"])
    first, second = failed.json["error"]["message"].splitlines()
    assert re.search("on A100, .*hawk.toml:1.*add sm_80 to cuda.arch", first)
    assert re.search("on H100, .*add sm_90 to cuda.arch", second)
    assert ws.build("k.cu", "--arch", "sm_80,sm_86").entry["hit"]

    ltoir = ws.fails(1, "check", "build", "k.cu", "--arch", "sm_80", "--emit", "ltoir")
    assert "until it is linked" in ltoir["message"]
    ws.fake_devices("7 5")
    ws.env["HAWK_MUST_RUN_ON"] = "native"
    assert "add sm_75" in ws.fails(1, "check", "build", "k.cu", "--arch", "sm_80")["message"]
    ws.env["HAWK_MUST_RUN_ON"] = "H100, MI300Z"
    assert "HAWK_MUST_RUN_ON): 'MI300Z'" in ws.fails(2, "setting", "build", "k.cu")["message"]


def test_must_run_on_for_two_vendors(ws):
    ws.write("k.cu", need("nvrtc").source("1"))
    ws.write("k.hip", need("hipcc").source("1"))
    ws.write("hawk.toml", 'cuda = {arch = "sm_80", plugin = "nvrtc"}\nhip.arch = "gfx90a"')
    both = ["--set", "must_run_on=A100,MI250"]
    assert ws.build("k.cu", "k.hip", *both).warnings == []
    assert ws.build("k.cu", *both).warnings == ["not-checked"]
    amd = ["--set", "must_run_on=MI300X"]
    assert "build it for hip" in ws.fails(1, "check", "build", "k.cu", *amd)["message"]
    message = ws.fails(1, "check", "build", "k.cu", "k.hip", *amd)["message"]
    assert re.fullmatch(r"k \(hip\) .*; add gfx942 to hip.arch", message)


def test_must_run_on_sees_what_the_link_brings_in(ws):
    ws.write("k.cu", need("nvcc").source("1"))
    ws.write("old.cu", "__global__ void old() {}")
    ws.tool("nvcc", "-c", "old.cu", "-Xcompiler", "-fPIC", "-gencode", "arch=compute_80,code=sm_80")
    args = ["k.cu", "--arch", "sm_80", "--emit", "shared", "--set", "must_run_on=H100"]
    ws.build(*args)
    assert (
        "'old'" in ws.fails(1, "check", "build", *args, "--set", "nvcc.link_flags=old.o")["message"]
    )


def test_cuobjdump_finds_the_machine_code_of_one_nvcc_call(ws):
    cuobjdump = need_program("cuobjdump")
    ws.write("k.cu", need("nvcc").source("1", HUNGRY))
    ws.build("k.cu", "--arch", "sm_80,sm_90")
    outcome = ws.build("k.cu", "--arch", "sm_80,sm_90,sm_100")
    assert outcome.entry["compiled"] == ["sm_100"]
    ws.write("ours", ws.output(outcome))
    archs = [f"-gencode=arch=compute_{arch},code=sm_{arch}" for arch in (80, 90, 100)]
    ws.tool("nvcc", "-fatbin", "-O3", *archs, "k.cu", "-o", "theirs")
    code = {}
    for name in ("ours", "theirs"):
        ws.tool(cuobjdump, "-xelf", "all", name)
        code[name] = [
            machine_code(file.read_bytes()) for file in sorted(ws.dir.glob(f"{name}.*.cubin"))
        ]
    assert (len(code["ours"]), code["ours"]) == (3, code["theirs"])
    assert "sm_100.ptx" in ws.tool(cuobjdump, "-lptx", "ours")


def test_the_offload_bundler_reads_a_hip_bundle(ws):
    bundler = need_program(
        "clang-offload-bundler", "clang-offload-bundler-19", "clang-offload-bundler-15"
    )
    ws.write("k.hip", need("hipcc").source("1"))
    ws.write("ours", ws.output(ws.build("k.hip", "--arch", "gfx90a:xnack-,gfx1030")))
    target = "--targets=hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-"
    ws.tool(bundler, "--unbundle", "--type=o", target, "--input=ours", "--output=one")
    ws.tool(
        "hipcc",
        "--genco",
        "--no-gpu-bundle-output",
        "--offload-arch=gfx90a:xnack-",
        "k.hip",
        "-o",
        "theirs",
    )
    assert machine_code((ws.dir / "one").read_bytes()) == machine_code(
        (ws.dir / "theirs").read_bytes()
    )


def documented_commands(tool):
    """The hawk column of the docs' table of direct commands."""
    page = (ROOT / "docs/shipping.md").read_text()
    commands = re.findall(rf"^\| `{tool} .*` \| `hawk (.*)` \|$", page, re.MULTILINE)
    assert len(commands) >= 3
    return [command.split() for command in commands]


def test_the_documented_forms_of_nvcc_commands(ws):
    ws.write("kernel.cu", need("nvcc").source("1") + "int main() {}")
    for command in documented_commands("nvcc"):
        assert "sm_90" in ws.run(*command).out
    assert subprocess.run([ws.dir / "hawk-out/kernel.cuda.exe"], check=False).returncode == 0


def test_the_documented_forms_of_hipcc_commands(ws):
    ws.write("kernel.cpp", need("hipcc").source("1") + "int main() {}")
    if "gfx942" not in installed()["hipcc"]["archs"]:
        error = ws.fails(2, "setting", *documented_commands("hipcc")[0])
        assert "gfx942: the toolchain is too old for it; set hipcc.path" in error["message"]
        use_newer_clang(ws)
    ws.fake_devices("gfx942:sramecc+:xnack-")
    for command in documented_commands("hipcc"):
        ws.ok("inspect", ws.ok(*command).entry["path"], "--on", "MI300X")
    generic = ws.build("kernel.cpp", "--arch", "gfx11-generic").entry["path"]
    assert ws.ok("inspect", generic, "--on", "RX 7900").json["images"] == ["gfx11-generic"]


@pytest.mark.parametrize(
    ("name", "body", "mend"),
    [
        ("nvcc", "std::vector<V> many(3);", "Mark the function __host__ __device__"),
        ("nvcc", "*x = std::max(x[1], x[2]);", "--expt-relaxed-constexpr"),
        ("nvcc", "throw 1;", "it has no exceptions"),
        ("hipcc", "std::vector<V> many(3);", "Mark the function __host__ __device__"),
        ("hipcc", "throw 1;", "it has no exceptions"),
        ("nvrtc", "std::vector<V> many(3);", "use <cuda/std/...>"),
    ],
)
def test_host_only_code_in_a_kernel_gets_a_mend(ws, name, body, mend):
    plugin = need(name)
    kernel = f"template <class V> __global__ void k(V* x) {{ {body} }}"
    instance = "template __global__ void k(int*);"
    ws.write(plugin.file, f"{plugin.prologue}#include <vector>\n{kernel}\n{instance}")
    assert mend in ws.fails(1, "compile", "build", plugin.file, *plugin.args)["message"]


@pytest.mark.parametrize(
    ("arch", "mend"), [("sm_190", "needs an upgrade"), ("sm_20", "use an older toolkit")]
)
def test_an_unsupported_arch_gets_a_mend(ws, arch, mend):
    ws.write("k.cu", need("nvcc").source("1"))
    assert mend in ws.fails(2, "setting", "build", "k.cu", "--arch", arch)["message"]
