"""Choosing archs, probing devices, and packing images."""

import pytest
from harness import HOST, installed, lines_in, need, need_program


@pytest.fixture(params=["nvcc", "nvrtc"])
def cuda(request, ws):
    ws.write("k.cu", need(request.param).source("1"))
    return ["k.cu", "--plugin", request.param]


def resolved(ws, *args, target="cuda"):
    setting = ws.ok("config", *args).json["settings"][f"{target}.arch"]
    return " ".join(setting["value"]), setting["from"]


def test_order_of_resolution(ws):
    assert resolved(ws) == ("sm_61", "default")
    ws.fake_devices("8 6")
    assert resolved(ws) == ("sm_86", "probe")
    ws.write("hawk.toml", '[cuda]\narch = "sm_75"')
    assert resolved(ws) == ("sm_75", "project")
    ws.env["HAWK_CUDA_ARCH"] = "sm_80"
    assert resolved(ws) == ("sm_80", "env")
    assert resolved(ws, "--arch", "sm_90") == ("sm_90", "call")


def test_the_default_is_raised_to_what_the_compiler_has(ws, cuda):
    archs = installed()[cuda[-1]]["archs"]
    outcome = ws.build(*cuda)
    expected = ("sm_61", []) if "sm_61" in archs else (archs[0], ["arch-raised"])
    assert (outcome.entry["images"][0], outcome.warnings) == expected
    again = ws.build(*cuda)
    assert (again.warnings, again.started_processes) == (outcome.warnings, False)


def test_a_host_build_never_probes_and_has_no_device_arch_in_its_key(ws):
    inits = ws.fake_devices("8 6")
    ws.write("k.cpp", HOST.source("1"))
    key = ws.build("k.cpp").entry["key"]
    ws.env["HAWK_CUDA_ARCH"] = "sm_90"
    again = ws.build("k.cpp", "-t", "host", "--arch", "sm_80").entry
    assert (again["hit"], again["key"], lines_in(inits)) == (True, key, [])


def test_the_probe_runs_apart_and_once_for_each_visibility(ws, cuda):
    inits = ws.fake_devices("12 0 GPU-aa11", "8 6 GPU-bb22", "8 6 MIG-cc33")
    ws.build(*cuda, "--arch", "sm_80")
    assert lines_in(inits) == []
    process = ws.start("explain", *cuda)
    process.communicate()
    assert ws.ok("explain", *cuda).entry["images"] == ["sm_86", "sm_120", "compute_120"]
    assert len(lines_in(inits)) == 1
    assert str(process.pid) not in lines_in(inits)
    for visible, first in [
        ("1,0", "sm_86"),
        ("0,2,-1,1", "sm_120"),
        ("GPU-a", "sm_120"),
        ("MIG-cc33", "sm_86"),
    ] * 2:
        ws.env["CUDA_VISIBLE_DEVICES"] = visible
        assert ws.ok("explain", *cuda, "--arch", "native:0").entry["images"][0] == first
    assert len(lines_in(inits)) == 5


@pytest.mark.parametrize("devices", ["", "error", "crash", "-3 77"])
def test_a_failed_probe_falls_through(ws, devices):
    ws.fake_devices(devices)
    assert resolved(ws) == ("sm_61", "default")
    assert resolved(ws, target="hip") == ("", "default")
    assert (
        "needs a visible GPU"
        in ws.fails(2, "setting", "config", "--arch", "cuda=native")["message"]
    )


def test_a_gpu_newer_than_the_compiler_gets_ptx(ws, cuda):
    ws.fake_devices("19 0")
    outcome = ws.build(*cuda)
    newest = [arch for arch in installed()[cuda[-1]]["archs"] if arch[-1].isdigit()][-1]
    assert (outcome.entry["images"], outcome.warnings) == (
        [newest.replace("sm", "compute")],
        ["arch-lowered"],
    )


def test_a_gpu_that_the_compiler_lacks_is_skipped_beside_another(ws, cuda):
    ws.fake_devices("3 0", "8 6")
    outcome = ws.build(*cuda)
    assert (outcome.entry["images"], outcome.warnings) == (
        ["sm_86", "compute_86"],
        ["arch-skipped"],
    )


def test_amds_runtime_is_found_beside_hipcc(ws):
    ws.write("k.hip", need("hipcc").source("1"))
    drivers = ws.fake_devices("gfx90a", "gfx1399").parent
    (ws.root / "sdk/bin").mkdir(parents=True)
    drivers.rename(ws.root / "sdk/lib")
    hipcc = ws.script(ws.root / "sdk/bin/hipcc", 'exec hipcc "$@"')
    outcome = ws.build("k.hip", "--set", f"hipcc.path={hipcc}")
    assert (outcome.entry["images"], outcome.warnings) == (["gfx90a"], ["arch-skipped"])


def test_amd_is_probed_and_never_guessed(ws):
    ws.write("k.hip", need("hipcc").source("1"))
    assert "hip.arch is not set" in ws.fails(2, "setting", "build", "k.hip")["message"]
    ws.fake_devices("gfx90a:sramecc+:xnack-", "gfx1030")
    assert resolved(ws, target="hip") == ("gfx1030 gfx90a:sramecc+:xnack-", "probe")
    ws.env["HIP_VISIBLE_DEVICES"] = "0"
    assert ws.build("k.hip").entry["images"] == ["gfx90a:sramecc+:xnack-"]


def test_one_more_arch_costs_one_compile(ws, cuda):
    assert ws.build(*cuda, "--arch", "sm_80,sm_90").entry["compiled"] == ["sm_80", "sm_90"]
    more = ws.build(*cuda, "--arch", "sm_90a,sm_90", "--arch", "8.0").entry
    assert (more["compiled"], more["images"]) == (
        ["sm_90a"],
        ["sm_80", "sm_90", "sm_90a", "compute_90"],
    )
    fewer = ws.build(*cuda, "--arch", "sm_80", "--set", "cuda.ptx_fallback=false")
    assert (fewer.entry["hit"], fewer.entry["images"], fewer.started_processes) == (
        True,
        ["sm_80"],
        False,
    )


def test_a_fatbin_equals_the_one_that_fatbinary_writes(ws, cuda):
    fatbinary = need_program("fatbinary")
    archs = [
        arch
        for arch in installed()[cuda[-1]]["archs"]
        if arch in ("sm_80", "sm_90a", "sm_100f", "sm_120")
    ]
    images = []
    for emit, kind in (("cubin", "elf"), ("ptx", "ptx")):
        for arch in archs:
            file = ws.write(
                f"{arch}.{emit}", ws.output(ws.build(*cuda, "--arch", arch, "--emit", emit))
            )
            images.append(f"--image3=kind={kind},sm={arch[3:]},file={file}")
    ws.tool(fatbinary, "--create=theirs", "-64", "--compress=false", *images)
    ours = ws.output(ws.build(*cuda, "--arch", ",".join(arch + "+PTX" for arch in archs)))
    assert ours == (ws.dir / "theirs").read_bytes()


def test_a_hip_bundle_equals_the_one_that_hipcc_writes(ws):
    ws.write("k.hip", need("hipcc").source("1"))
    ws.build("k.hip", "--arch", "gfx90a")
    outcome = ws.build("k.hip", "--arch", "gfx90a,gfx1030")
    assert outcome.entry["compiled"] == ["gfx1030"]
    archs = ["--offload-arch=gfx1030", "--offload-arch=gfx90a"]
    ws.tool("hipcc", "--genco", *archs, "-std=c++17", "k.hip", "-o", "theirs")
    assert ws.output(outcome) == (ws.dir / "theirs").read_bytes()


def test_a_kernel_in_an_anonymous_namespace_has_one_name(ws, cuda):
    ws.write("k.cu", "namespace { template <int N> __global__ void hidden(int* p) { *p = N; } }")
    kernels = ws.build(*cuda, "--arch", "sm_80,sm_90", "--set", "name_expressions=hidden<1>").entry[
        "kernels"
    ]
    assert len(kernels) == 2
    assert kernels[0]["symbol"] == kernels[1]["symbol"]


def test_kernels_that_differ_between_archs_need_one_nvcc_call(ws):
    need("nvcc")
    ws.write(
        "k.cu",
        "template <int...> __global__ void k() {}\n"
        "template __global__ void k<__CUDA_ARCH_LIST__>();",
    )
    args = ["k.cu", "--arch", "sm_80,sm_90"]
    assert "nvcc.split_archs = false" in ws.fails(1, "compile", "build", *args)["message"]
    kernels = ws.build(*args, "--set", "nvcc.split_archs=false").entry["kernels"]
    assert [kernel["name"] for kernel in kernels] == ["k<800, 900>"] * 2


def test_each_arch_goes_to_the_target_that_understands_it(ws):
    need("nvrtc")
    need("hipcc")
    ws.write("k.cpp", "")

    def images(*args):
        (artifact,) = ws.ok("explain", "k.cpp", *args).json["artifacts"]
        return {target: entry["images"] for target, entry in artifact["entries"].items()}

    assert images("--arch", "gfx90a") == {"hip": ["gfx90a"]}
    both = ["-t", "cuda", "-t", "hip", "--arch", "gfx90a;8.0"]
    assert images(*both, "--emit", "cuda=ptx") == {"cuda": ["compute_80"], "hip": ["gfx90a"]}
    assert (
        "--emit hip=ptx"
        in ws.fails(2, "usage", "explain", "k.cpp", *both, "--emit", "ptx")["message"]
    )
    assert (
        "is for hip"
        in ws.fails(2, "setting", "explain", "k.cpp", "-t", "cuda", "--arch", "gfx90a")["message"]
    )
