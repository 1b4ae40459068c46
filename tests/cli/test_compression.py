"""Compressed fatbins, beside nvcc's own."""

import pytest
from harness import need, need_program

SOURCE = """template <int N> __global__ void k(float* x) {
#pragma unroll
  for (int i = 0; i < 64; ++i) x[i * N] = x[i] * N + 1;
}
template __global__ void k<2>(float*);
template __global__ void k<3>(float*);
"""
GENCODE = "-gencode=arch=compute_80,code=[sm_80,compute_80]"


def compressed_archs(ws, file):
    sizes = [each for each in ws.ok("inspect", file).json["sizes"] if each["arch"]]
    return {each["arch"] for each in sizes if each["stored_bytes"] < each["unpacked_bytes"]}


@pytest.mark.parametrize(
    ("flags", "compressed"),
    [
        ("-compress-mode=size", {"sm_80", "compute_80"}),
        ("--compress-mode balance", {"compute_80"}),
        ("-Xfatbin -compress-all", {"sm_80", "compute_80"}),
        ("-Xfatbin=-compress-all,--compress-mode=speed", {"sm_80", "compute_80"}),
        ("-Xfatbin=-compress-all -no-compress", set()),
    ],
)
def test_nvccs_flags_give_nvccs_sizes(ws, flags, compressed):
    need("nvcc")
    cuobjdump = need_program("cuobjdump")
    ws.write("k.cu", SOURCE)
    ws.tool("nvcc", "-fatbin", GENCODE, *flags.split(), "k.cu", "-o", "theirs")
    built = ws.build("k.cu", "--arch=sm_80", *(f"--flag={each}" for each in flags.split()))
    ours = built.entry["path"]
    assert compressed_archs(ws, ours) == compressed_archs(ws, "theirs") == compressed
    assert len(ws.output(built)) == pytest.approx((ws.dir / "theirs").stat().st_size, rel=0.1)
    listing = ws.tool(cuobjdump, "-res-usage", "-ptx", ours)
    assert (listing.count("REG:"), listing.count(".entry")) == (2, 2)


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        ("nvrtc", "speed", ""),
        ("nvrtc", "size", "--set cuda.device_link=lto"),
        ("nvcc", "balance", "--emit object"),
    ],
)
def test_the_setting_compresses_every_image(ws, name, mode, options):
    need(name)
    ws.write("k.cu", SOURCE)
    command = ["k.cu", "--arch=sm_80", "--plugin", name, *options.split()]
    built = ws.build(*command, f"--set=cuda.compress={mode}")
    assert compressed_archs(ws, built.entry["path"]) == {"sm_80", "compute_80"}
    assert ws.output(ws.build(*command, f"--set=cuda.compress={mode}")) == ws.output(built)
    plain = ws.build(*command, "--set=cuda.compress=none")
    assert compressed_archs(ws, plain.entry["path"]) == set()


@pytest.mark.parametrize("mode", ["speed", "balance", "size"])
def test_nvjitlink_links_a_compressed_fatbin(ws, mode):
    need("nvrtc")
    ws.write("twice.cu", "__device__ int twice(int x) { return 2 * x; }")
    ws.write("k.cu", "__device__ int twice(int);\n__global__ void k(int* x) { *x = twice(*x); }")
    common = ["--plugin=nvrtc", "--set=cuda.ptx_fallback=no"]
    # sm_80 takes the cubin, and sm_90 the PTX.
    library = ws.build(
        "twice.cu", *common, "--arch=8.0+PTX", "--flag=-rdc=true", f"--set=cuda.compress={mode}"
    )
    assert compressed_archs(ws, library.entry["path"]) == {"sm_80", "compute_80"}
    linked = ws.build("k.cu", library.entry["path"], "--link=both", *common, "--arch=sm_80,sm_90")
    assert [each["arch"] for each in linked.entry["kernels"]] == ["sm_80", "sm_90"]
