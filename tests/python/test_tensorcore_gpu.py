"""A GPU as a black box. The real compilers build its kernels, and the fake drivers emulate them."""

import pytest
from harness import BUILD, cuda_toolkit, installed, need, use_newer_clang
from test_gpu import DRIVER_NAMES, FAKES, library

NVIDIA = [70, 75, 80, 86, 87, 88, 89, 90, 100, 103, 120, 121]
NO_KERNEL = {"int8", "uint8", "fp64", "e2m1", "e2m3", "e3m2"}


def fake_gpu(ws, arch, instruction=""):
    target = "hip" if arch.startswith("gfx") else "cuda"
    need({"cuda": "nvcc", "hip": "hipcc"}[target])
    headers = [cuda_toolkit() / "include"] if target == "cuda" else []
    driver = library(ws, DRIVER_NAMES[target], FAKES / f"{target}.cpp", *headers)
    ws.env.update(
        LD_LIBRARY_PATH=f"{driver.parent}:{ws.env.get('LD_LIBRARY_PATH', '')}",
        FAKE_DEVICES=arch,
        FAKE_INSTRUCTION=instruction,
        FAKE_KERNELS=str(BUILD / "tests/tensorcore/kernels.fake"),
        FAKE_LOG=str(ws.write("log", "")),
    )
    return [f"--device={target}", *(["--instruction", instruction] if instruction else [])]


@pytest.mark.parametrize(
    ("arch", "instruction"),
    [
        *((f"sm_{each}", "") for each in NVIDIA),
        ("sm_90", "wgmma"),
        ("gfx908", ""),
        ("gfx90a", ""),
        ("gfx90a", "mfma"),
        ("gfx942", ""),
    ],
)
def test_the_kernels_build_and_get_their_operands(ws, arch, instruction):
    options = fake_gpu(ws, arch, instruction)
    plugin = need("hipcc" if arch.startswith("gfx") else "nvrtc")
    if arch == "gfx942" and arch not in installed()["hipcc"]["archs"]:
        use_newer_clang(ws)
    elif arch not in installed()[plugin.name]["archs"]:
        pytest.skip(f"this {plugin.name} cannot build for {arch}")
    ws.env[f"HAWK_{plugin.target.upper()}_PLUGIN"] = plugin.name
    checks = ws.ok("sim", "verify", "--tiles=7", *options).json["checks"]
    modes = ws.ok("sim", "profiles", arch).json["profiles"][0]["modes"]
    assert {
        (each["mode"]["input"], each["mode"]["output"], each["different"]) for each in checks
    } == {(mode["input"], mode["output"], 0) for mode in modes if mode["input"] not in NO_KERNEL}


def test_verify_says_that_it_left_modes_out(ws):
    fake_gpu(ws, "sm_80")
    assert "The others were not checked" in ws.run("sim", "verify", "--tiles=7").out
    assert "not checked" not in ws.run("sim", "verify", "--tiles=7", "--input=fp16").out


def test_a_gpu_is_characterised(ws):
    fake_gpu(ws, "sm_90")
    ws.write("hawk.toml", 'must_run_on = ["T4"]')
    (mode,) = ws.ok("sim", "characterize", "--input=tf32").json["profile"]["modes"]
    hopper = ws.ok("sim", "profiles", "h100").json["profiles"][0]["modes"]
    assert {**mode, "instruction": None, "evidence": "hardware"} in hopper
    ws.fails(1, "check", "sim", "verify", "--gpu=a100", "--tiles=7")
    for option, cause in [
        ("--device=cuda:1", "no device cuda:1"),
        ("--device=gpu", "is no GPU"),
        ("--instruction=wmma", "only by mmasync, wgmma"),
        ("--input=e4m3fnuz", "does not multiply e4m3fnuz"),
    ]:
        assert cause in ws.fails(2, "usage", "sim", "characterize", option)["message"]


def test_without_a_gpu(ws):
    assert "no GPU to probe" in ws.fails(3, "toolchain", "sim", "characterize")["message"]
