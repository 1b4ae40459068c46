"""The counts, occupancy and sizes that hawk inspect gives, beside NVIDIA's own tools."""

import itertools
import re

import pytest
from binaries import HUNGRY, cuobjdumps_counts, gpu_section_bytes, hawks_counts, ptx_of
from harness import cuda_toolkit, need, need_program

RECURSIVE = """__device__ int sum(int n) { return n < 2 ? n : sum(n - 1) + sum(n - 2); }
__global__ void recursive(int* x) { *x = sum(*x); }
"""


@pytest.mark.slow
@pytest.mark.parametrize("name", ["libcublas.so", "libcurand.so", "libnccl.so"])
def test_the_toolkits_libraries(ws, name):
    need_program("cuobjdump")
    library = next(cuda_toolkit().glob(f"lib*/{name}*"), None) or pytest.skip(
        f"the toolkit has no {name}"
    )
    found = ws.ok("inspect", library).json
    assert hawks_counts(found["kernels"]) == cuobjdumps_counts(library) != set()

    images = sum(each["stored_bytes"] for each in found["sizes"] if each["arch"])
    (headers,) = [
        each["stored_bytes"] for each in found["sizes"] if each["form"] == "headers and padding"
    ]
    assert images + headers == gpu_section_bytes(library)
    # A fatbin's own header has 16 bytes, so next to nothing is unaccounted for.
    assert 16 * found["fatbins"] <= headers <= 64 * found["fatbins"]
    assert sum(each["stored_bytes"] for each in found["sizes"]) == library.stat().st_size


def test_a_cubin_with_no_attribute_for_its_registers(ws):
    """Many of cuBLASLt's kernels for sm_75 and sm_80 are like this."""
    need("nvrtc")
    ws.write("k.cu", HUNGRY)
    cubin = ws.output(ws.build("k.cu", "--plugin=nvrtc", "--arch=sm_80", "--emit=cubin"))
    attribute, unknown = b"\x04\x2f\x08\x00", b"\x04\xfe\x08\x00"
    assert attribute in cubin
    with_it, without = (
        ws.ok("inspect", ws.write("k.cubin", each)).json["kernels"][0]["registers"]
        for each in (cubin, cubin.replace(attribute, unknown))
    )
    assert with_it == without > 8


def test_a_device_link_with_spills_and_recursion(ws):
    need("nvcc")
    cuobjdump = need_program("cuobjdump")
    ws.write("k.cu", HUNGRY + RECURSIVE)
    archs = ["-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=sm_90"]
    flags = [
        "-shared",
        "-Xcompiler=-fPIC",
        "-rdc=true",
        "-maxrregcount=24",
        "-Xfatbin=-compress-all",
    ]
    ws.tool("nvcc", "k.cu", *archs, *flags, "-o", "k.so")
    found = ws.ok("inspect", "k.so").json
    assert hawks_counts(found["kernels"]) == cuobjdumps_counts(ws.dir / "k.so")
    stacks = {each["name"]: each.get("stack_bytes") for each in found["kernels"]}
    assert (stacks["hungry"] > 0, stacks["recursive"]) == (True, None)

    ws.tool(cuobjdump, "-xelf", "all", "k.so")
    unpacked = sum(each.stat().st_size for each in ws.dir.glob("*.sm_80.cubin"))
    (share,) = [
        each for each in found["sizes"] if (each["form"], each["arch"]) == ("machine code", "sm_80")
    ]
    assert 0 < share["unpacked_bytes"] - unpacked <= 128
    kernels = [each for each in found["kernels"] if each["arch"] == "sm_80"]
    for size in "stored_bytes", "unpacked_bytes":
        assert share[size] / 4 < sum(each[size] for each in kernels) < share[size]


# The most threads and KiB of shared memory of a multiprocessor, from NVIDIA's programming guide.
DEVICES = {
    75: (1024, 64),
    80: (2048, 164),
    86: (1536, 100),
    89: (1536, 100),
    90: (2048, 228),
    100: (2048, 228),
    120: (1536, 100),
}
CALCULATOR = """#include <cuda_occupancy.h>
extern "C" int warps(int arch, int threads, int shared_kib, int registers, int shared, int block) {
  cudaOccDeviceProp device;
  device.computeMajor = arch / 10, device.computeMinor = arch % 10, device.numSms = 1;
  device.maxThreadsPerBlock = 1024, device.maxThreadsPerMultiprocessor = threads;
  device.regsPerBlock = device.regsPerMultiprocessor = 65536, device.warpSize = 32;
  device.sharedMemPerBlock = 48 << 10, device.sharedMemPerMultiprocessor = shared_kib << 10;
  device.reservedSharedMemPerBlock = arch >= 80 ? 1024 : 0;
  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = 1024, kernel.numRegs = registers, kernel.sharedSizeBytes = shared;
  cudaOccDeviceState state;
  cudaOccResult result;
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, block, 0))
    return -1;
  return result.activeBlocksPerMultiprocessor * ((block + 31) / 32);
}
"""
SHAPED = """template <int values, int shared, int bound>
__global__ void __launch_bounds__(bound) k(float* x) {
  __shared__ float tile[shared / 4];
  float v[values];
#pragma unroll
  for (int i = 0; i < values; ++i) v[i] = x[i * 33];
  tile[threadIdx.x] = v[0];
  __syncthreads();
#pragma unroll
  for (int i = 0; i < values; ++i) x[i * 35] = v[values - 1 - i] * v[i] + tile[*(int*)x];
}
"""


@pytest.mark.slow
def test_occupancy_is_that_of_the_toolkits_calculator(ws):
    need("nvrtc")
    header = next(cuda_toolkit().glob("**/include/cuda_occupancy.h"), None) or pytest.skip(
        "the toolkit has no cuda_occupancy.h"
    )
    ws.write("calculator.cpp", CALCULATOR)
    warps = ws.load(ws.build("calculator.cpp", f"-I{header.parent}")).warps
    shapes = itertools.product((2, 70), (8, 9000, 45000), (32, 200, 1024))
    ws.write(
        "k.cu",
        SHAPED
        + "".join(f"template __global__ void k<{a}, {b}, {c}>(float*);\n" for a, b, c in shapes),
    )
    file = ws.build("k.cu", "--plugin=nvrtc", "--arch=sm_75,sm_80,sm_90,sm_100,sm_120").entry[
        "path"
    ]
    found = ws.ok("inspect", file, "--on", ",".join(f"sm_{arch}" for arch in DEVICES)).json
    limits = []
    for kernel in found["kernels"]:
        _, shared, bound = map(int, re.findall(r"\d+", kernel["name"]))
        for device, ours in kernel.get("occupancy", {}).items():
            threads, shared_kib = DEVICES[int(device[3:])]
            facts = int(device[3:]), threads, shared_kib, kernel["registers"], shared
            best = max(warps(*facts, block) for block in range(1, bound + 1))
            assert ours["fraction"] == best * 32 / threads, (kernel, device)
            assert warps(*facts, ours["threads"]) == best
            limits.append(ours["limit"])
    assert len(limits) == 18 * len(DEVICES)
    assert set(limits) == {None, "registers", "shared memory", "block size"}
    worst = ws.ok("inspect", file, "--on=H100", "--sort=occupancy", "--top=1").json["kernels"]
    assert re.fullmatch(r"k<\d+, 45000, 32>", worst[0]["name"])


def test_kernels_are_sorted_and_filtered(ws):
    need("nvrtc")
    ws.write("k.cu", HUNGRY + 'extern "C" __global__ void a_light(int* x) { *x = 1; }')
    file = ws.build("k.cu", "--plugin=nvrtc", "--arch=sm_80,sm_90").entry["path"]

    def listed(*options):
        return [
            (each["name"], each["arch"])
            for each in ws.ok("inspect", file, *options).json["kernels"]
        ]

    assert listed("--sort=shared", "--top=2") == [("hungry", "sm_90"), ("hungry", "sm_80")]
    for order in "size", "registers":
        assert listed(f"--sort={order}", "--arch=sm_80") == [
            ("hungry", "sm_80"),
            ("a_light", "sm_80"),
        ]
    assert listed("--sort=name", "--top=1") == [("a_light", "sm_80")]
    assert listed("--top=1") == listed("--sort=size")[:1] != listed()[:1]
    assert (
        listed("--kernel=ligh")
        == listed("--kernel=a_*t")
        == [("a_light", arch) for arch in ("sm_80", "sm_90", "compute_90")]
    )
    text = ws.run("inspect", file, "--on=H100", "--kernel=hungry").out
    assert re.search(
        r"kernels +sm_90 .* registers +0 B stack +1424 B shared +\d+% on H100.* hungry\n\n", text
    )
    for option, words in [
        ("--sort=speed", "registers"),
        ("--sort=occupancy", "H100"),
        ("--arch=sm_75", "sm_80"),
    ]:
        assert words in ws.fails(2, "usage", "inspect", file, option)["message"]


def test_long_names_are_shortened_so_that_they_still_differ(ws):
    def symbol(first, last):
        filler = "".join(f"21a_rather_long_type_{i:02}" for i in range(10))
        middle, end = (filler.replace("a_", each) for each in ("b_", "c_"))
        return f"_ZN4some9namespace6kernelI{filler}Li{first}E{middle}Li{last}E{end}EEvv"

    overloads = ["_Z4samei", "_Z4samef"]
    ws.write(
        "k.ptx",
        ptx_of([symbol(first, last) for first in (111, 222) for last in (333, 444)] + overloads),
    )
    names = re.findall(r"compute_80 +\d+ B stored +(\S.*)", ws.run("inspect", "k.ptx").out)
    assert names[4:] == ["same(int)", "same(float)"]
    assert all(len(name) <= 80 and "kernel<" in name for name in names[:4])
    assert [re.findall(r"\d{3}", name) for name in names[:4]] == [
        ["111", "333"],
        ["111", "444"],
        ["222", "333"],
        ["222", "444"],
    ]
