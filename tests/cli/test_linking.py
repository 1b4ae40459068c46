"""Device code is linked across sources, prebuilt inputs and libraries."""

import os
import re
import shutil
import subprocess

import pytest
from harness import HOST, cuda_toolkit, installed, need, need_program

CALLER = """
extern __device__ float scale;
__device__ float heavy(const float* x, int n);
extern "C" __global__ void k(float* x, int n) {
  __shared__ float tile[64];
  tile[threadIdx.x] = x[n];
  __syncthreads();
  *x = heavy(x, n) * scale * tile[n];
}
template <int N> __global__ void fill(int* x) { *x = N; }
"""
# It needs more registers than its caller has by itself.
CALLEE = """
__device__ float scale = 2;
__device__ float heavy(const float* x, int n) {
  float a[32], sum = 0;
  _Pragma("unroll") for (int i = 0; i < 32; ++i) a[i] = x[i];
  _Pragma("unroll 1") for (int j = 0; j < n; ++j) {
    _Pragma("unroll") for (int i = 0; i < 32; ++i) a[i] = a[i] * a[(i + 7) % 32] + x[j];
  }
  _Pragma("unroll") for (int i = 0; i < 32; ++i) sum += a[i];
  return sum;
}
"""
ASKS = HOST.source("answer()", 'extern "C" int answer();')
BOTH = ["a.cu", "b.cu", "--link", "both"]
LTO = ["--set", "cuda.device_link=lto"]
FILL = ["--set", "name_expressions=fill<3>"]


def use(ws, name):
    plugin = need(name)
    if plugin.target == "cuda" and not [*cuda_toolkit().glob("**/libnvJitLink.so.*")]:
        pytest.skip("nvJitLink is not installed")
    ws.env[f"HAWK_{plugin.target.upper()}_PLUGIN"] = name
    ws.env[f"HAWK_{plugin.target.upper()}_ARCH"] = plugin.arch
    ws.write("a" + plugin.extension, plugin.prologue + CALLER)
    ws.write("b" + plugin.extension, plugin.prologue + CALLEE)


def kernel(outcome, name="k", arch=None):
    kernels = outcome.entry["kernels"]
    (found,) = [each for each in kernels if each["name"] == name and arch in (None, each["arch"])]
    return found


def registers_in(ws, outcome):
    """What NVIDIA's own tool finds for the kernel k in each image."""
    usage = ws.tool(need_program("cuobjdump"), "-res-usage", outcome.entry["path"])
    return [int(count) for count in re.findall(r"Function k:\s+REG:(\d+)", usage)]


def make_library(ws, name, value):
    ws.write("my libs/answer.c", f"int answer(void) {{ return {value}; }}")
    ws.tool("gcc", "-shared", "-fPIC", "my libs/answer.c", "-o", f"my libs/lib{name}.so")


def keep(ws, outcome, name):
    return ws.write(name, ws.output(outcome)).name


@pytest.mark.parametrize("name", ["nvcc", "nvrtc"])
def test_sources_call_each_other(ws, name):
    use(ws, name)
    args = [*BOTH, *FILL, "--emit", "cubin"]
    first = ws.build(*args)
    k = kernel(first)
    assert k["registers"] > 32
    assert ([k["registers"]], k["shared_bytes"]) == (registers_in(ws, first), 256)
    assert kernel(first, "fill<3>")["symbol"] == "_Z4fillILi3EEvPi"
    assert not ws.build(*args).started_processes
    over = ws.fails(1, "check", "build", *args, "--set", "max_registers=32")
    assert f"'k' has {k['registers']} registers" in over["message"]


def test_an_edit_compiles_one_source(ws):
    use(ws, "nvrtc")
    args = [*BOTH, "--emit", "cubin"]
    ws.build(*args)
    ws.write("b.cu", CALLEE.replace("32", "2"))
    second = ws.build(*args, "--set", "max_registers=32")
    assert (second.entry["compiled_sources"], second.warnings) == (["b.cu"], [])

    ws.write("b.cu", "__device__ float scale;")
    message = ws.fails(1, "compile", "build", *args)["message"]
    assert "'_Z5heavyPKfi' (heavy) in 'a.cu'" in message


@pytest.mark.parametrize("name", ["nvcc", "nvrtc"])
def test_link_time_optimisation(ws, name):
    use(ws, name)
    linked = ws.build(*BOTH, *LTO, *FILL, "--emit", "fatbin", "--set", "must_run_on=sm_80,H100")
    assert (linked.entry["images"], linked.warnings) == (["sm_80", "compute_80"], [])
    assert [kernel(linked)["registers"]] == registers_in(ws, linked)
    assert kernel(linked, "fill<3>")["registers"] < 32

    ptx = ws.build(*BOTH, *LTO, *FILL, "--emit", "ptx")
    assert ptx.entry["compiled"] == []
    assert kernel(ptx, "fill<3>")["arch"] == "compute_80"
    assert b"heavy" not in ws.output(ptx)


def test_lto_leaves_nothing_undefined(ws):
    use(ws, "nvrtc")
    # By itself nvJitLink would accept both: the first as PTX, and the second with a warning.
    for callee, missing in [
        ("__device__ float scale;", "heavy"),
        (CALLEE.split(";", 1)[1], "scale"),
    ]:
        ws.write("b.cu", callee)
        assert missing in ws.fails(1, "compile", "build", *BOTH, "--emit", "ptx")["message"]


def test_lto_keeps_the_flags_on_floating_point(ws):
    use(ws, "nvrtc")
    ws.write("k.cu", "__global__ void k(float* x) { *x = x[1] * x[2] + x[3]; }")
    for flag, instruction in [
        ("-w", b"fma.rn.f32"),
        ("--fmad=false", b"mul.rn.f32"),
        ("--use_fast_math", b"fma.rn.ftz.f32"),
    ]:
        assert instruction in ws.output(ws.build("k.cu", *LTO, "--emit=ptx", f"--flag={flag}"))


def test_several_archs_and_the_fallback(ws):
    use(ws, "nvrtc")
    ws.build(*BOTH)
    linked = ws.build(*BOTH, "--arch", "sm_80,sm_90")
    assert (linked.entry["images"], linked.entry["compiled"]) == (["sm_80", "sm_90"], ["sm_90"])
    assert linked.warnings == ["no-ptx-fallback"]
    kernels = [kernel(linked, arch=arch) for arch in ("sm_80", "sm_90")]
    assert [each["registers"] for each in kernels] == registers_in(ws, linked)
    assert [each["shared_bytes"] for each in kernels] == [256, 256]
    assert ws.build(*BOTH, "--set", "cuda.ptx_fallback=false").warnings == []
    ws.fails(1, "check", "build", *BOTH, "--set", "must_run_on=H100")

    named = [*BOTH, "--arch", "sm_80,compute_90"]
    assert ws.ok("inspect", ws.build(*named).entry["path"]).json["images"] == [
        "sm_80",
        "compute_90",
    ]
    ws.fails(2, "setting", "build", *named, "--set", "cuda.device_link=on")
    ws.fails(2, "setting", "build", *BOTH, "--set", "cuda.device_link=off")


def test_a_callees_spills_count(ws):
    use(ws, "nvrtc")
    tight = ["--emit", "cubin", "--flag=-maxrregcount=24"]
    assert kernel(ws.build(*BOTH, *tight))["spill_bytes"] > 0
    # Those of prebuilt machine code are not known.
    callee = keep(ws, ws.build("b.cu", *tight, "--flag=-rdc=true"), "b.cubin")
    linked = ws.build("a.cu", callee, "--link", "both", *tight, "--set", "max_spill_bytes=0")
    assert (kernel(linked).get("spill_bytes"), linked.warnings) == (None, ["not-checked"])


def test_prebuilt_images(ws):
    use(ws, "nvrtc")
    for emit in ("ltoir", "ptx", "fatbin", "cubin"):
        make = ["b.cu", "--emit", emit, "--flag=-rdc=true"]
        args = ["a.cu", keep(ws, ws.build(*make), f"b $(x).{emit}"), "--link", "both"]
        first = ws.build(*args)
        assert kernel(first)["registers"] > 32
        assert ("compute_80" in first.entry["images"]) == (emit == "ltoir")

    ws.write("b.cu", CALLEE.replace("32", "2"))
    keep(ws, ws.build(*make), args[1])
    second = ws.build(*args)
    assert (second.entry["compiled"], second.changes) == ([], [("source", args[1])])
    assert kernel(second)["registers"] <= 32


def test_inputs_that_cannot_be_linked(ws):
    use(ws, "nvrtc")
    newer = ws.build("b.cu", "--emit", "cubin", "--flag=-rdc=true", "--arch", "sm_90")
    ws.write("junk.ptx", "junk")
    for name in (keep(ws, newer, "newer.cubin"), "junk.ptx"):
        message = ws.fails(1, "compile", "build", "a.cu", name, "--link", "x")["message"]
        assert f"'{name}' has no code that can be linked for sm_80" in message
    ws.write("host.cpp", "")
    assert (
        "is host code" in ws.fails(2, "input", "build", "a.cu", "host.cpp", "--link=x")["message"]
    )
    refusal = ws.fails(2, "input", "build", "host.cpp", "junk.ptx", "--link=x")
    assert "host_gcc cannot link 'junk.ptx'" in refusal["message"]
    ws.fails(2, "setting", "build", *BOTH, "--set", "nvrtc.link_flags=-no-such-option")


def test_what_the_linker_would_let_pass_is_an_error(ws):
    use(ws, "nvrtc")
    ws.write("c.cu", "__device__ float scale = 3;")
    twice = ["build", "c.cu", *BOTH, "--emit", "cubin"]
    assert "Multiple definition of 'scale'" in ws.fails(1, "compile", *twice)["message"]
    ws.write("d.cu", "__global__ void other() {}")
    final = keep(ws, ws.build("d.cu", "--emit", "cubin"), "d.cubin")
    error = ws.fails(2, "input", "build", final, *BOTH, "--emit", "cubin")
    assert "'d.cubin' is not relocatable" in error["message"]
    ws.write("thin.a", "!<thin>\n")
    assert "thin archive" in ws.fails(2, "input", "build", "thin.a", *BOTH)["message"]


def test_a_device_library(ws):
    use(ws, "nvrtc")
    need("nvcc")
    (ws.dir / "lib").mkdir()
    callee = ws.build("b.cu", "--plugin", "nvcc", "--emit", "object", "--flag=-rdc=true")
    ws.env.update(HAWK_CUDA_DEVICE_LINK="on", HAWK_NVRTC_LINK_FLAGS="-Llib -lheavy")
    assert "cannot find 'libheavy.a'" in ws.fails(1, "compile", "build", "a.cu")["message"]
    ws.tool("ar", "rc", "lib/libheavy.a", callee.entry["path"])
    assert kernel(ws.build("a.cu"))["registers"] > 32
    assert ws.build("a.cu").entry["hit"]

    ws.write("lib/libheavy.a", "!<arch>\n")
    assert ws.ok("explain", "a.cu").changes == [("header", "lib/libheavy.a")]
    ws.fails(1, "compile", "build", "a.cu")


def test_a_static_kernel_has_one_symbol_in_every_image(ws):
    use(ws, "nvcc")
    if "--frandom-seed" not in ws.tool("nvcc", "--help"):
        pytest.skip("nvcc before 12.9 puts its process id into a static kernel's symbol")
    ws.write("k.cu", "static __global__ void k() {}")
    linked = ws.build("k.cu", "--arch", "sm_80,sm_90", "--set", "cuda.device_link=on")
    assert kernel(linked, arch="sm_80")["symbol"] == kernel(linked, arch="sm_90")["symbol"]


def test_the_device_runtime(ws):
    use(ws, "nvrtc")
    ws.write("k.cu", "__global__ void child() {}\n__global__ void k() { child<<<1, 1>>>(); }")
    ws.env["HAWK_CUDA_DEVICE_LINK"] = "on"
    assert "-lcudadevrt" in ws.fails(1, "compile", "build", "k.cu")["message"]
    linked = ws.build("k.cu", "--set", "nvrtc.link_flags=-lcudadevrt")
    assert sorted(each["name"] for each in linked.entry["kernels"]) == ["child", "k"]


def test_only_links_need_the_linker(ws):
    use(ws, "nvrtc")
    version = installed()["nvrtc"]["toolchain"].split()[1]
    major = version.split(".")[0]

    def install(name, folder):
        found = [*cuda_toolkit().glob(f"lib*/{name}")] or pytest.skip(f"nvcc has no {name}")
        (ws.root / "env" / folder).mkdir(parents=True, exist_ok=True)
        return shutil.copy(found[0], ws.root / "env" / folder)

    # As pip laid out CUDA 12. Elsewhere the libraries share a folder, as in the other tests.
    install(f"libnvrtc.so.{major}", "nvidia/cuda_nvrtc/lib")
    install(f"libnvrtc-builtins.so.{version}", "nvidia/cuda_nvrtc/lib")
    ws.env["HAWK_NVRTC_PATH"] = str(ws.root / "env")
    ws.build("b.cu")
    assert "nvidia-nvjitlink" in ws.fails(3, "toolchain", "build", *BOTH)["message"]

    linker = install(f"libnvJitLink.so.{major}", "nvidia/nvjitlink/lib")
    assert ws.build(*BOTH).entry["compiled"] == []
    with open(linker, "ab") as file:
        file.write(b"newer")
    assert ws.ok("explain", *BOTH).changes == [("toolchain", linker)]
    assert ws.build("b.cu").entry["hit"]


@pytest.mark.parametrize("mode", ["", "lto"])
def test_nvcc_links_device_code_with_host_code(ws, mode):
    use(ws, "nvcc")
    ws.env["HAWK_CUDA_DEVICE_LINK"] = mode
    ws.write("b.cu", CALLEE + 'extern "C" int answer() { return 42; }')
    shared = ws.build(*BOTH, *FILL, "--set", "must_run_on=sm_80,H100")
    assert ws.load(shared).answer() == 42
    assert kernel(shared)["registers"] == registers_in(ws, shared)[0] > 32
    assert kernel(shared, "fill<3>")["registers"] < 32

    if mode == "lto":
        return

    # An object needs no further device link, and comes to no harm from one.
    linked = ws.build(*BOTH, *FILL, "--emit", "object")
    assert (linked.entry["compiled"], kernel(linked)) == ([], kernel(shared))
    ws.write("main.c", "int answer(void); int main(void) { return answer(); }")
    runtime = next(cuda_toolkit().glob("**/libcudart_static.a"))
    for linker in (["gcc", runtime, "-lstdc++"], ["nvcc", "-arch=sm_80"]):
        ws.tool(linker[0], "main.c", linked.entry["path"], *linker[1:])
        assert subprocess.run([ws.dir / "a.out"], check=False).returncode == 42


def test_hipcc_links_device_code(ws):
    use(ws, "hipcc")
    make_library(ws, "answer_hipcc", 7)
    ws.env["HAWK_HIPCC_LINK_FLAGS"] = "'-Lmy libs' -lanswer_hipcc"
    ws.write("b.hip", (ws.dir / "b.hip").read_text() + ASKS.replace(" k(", " ask("))
    args = ["a.hip", "b.hip", "--link", "both", *FILL]
    code = ws.build(*args, "--emit", "codeobject", "--set", "must_run_on=gfx90a")
    assert kernel(code)["registers"] > 32
    assert kernel(code, "fill<3>")["symbol"] == "_Z4fillILi3EEvPi"
    for emit in ("object", "shared"):
        linked = ws.build(*args, "--emit", emit)
        assert (linked.entry["compiled"], kernel(linked)) == ([], kernel(code))
    assert ws.load(linked).answer() == 7

    ws.write("empty.a", "!<arch>\n")
    error = ws.fails(1, "compile", "build", "a.hip", "empty.a", "--link=both", *FILL)
    assert re.search("undefined .*symbol: (heavy|scale)", error["message"])


@pytest.mark.parametrize("name", ["host_gcc", "nvcc"])
def test_a_shared_library_is_found_when_the_result_loads(ws, name):
    plugin = need(name)
    library = f"answer_{name}"
    ws.write("k.cpp", ASKS)
    ws.env[f"HAWK_{name.upper()}_LINK_FLAGS"] = f"'-Lmy libs' -l{library}"
    args = ["k.cpp", "-t", plugin.target, *plugin.args, "--emit", "shared"]
    assert f"cannot find -l{library}" in ws.fails(1, "compile", "build", *args)["message"]
    make_library(ws, library, 7)
    assert ws.value(ws.build(*args)) == 7
    assert ws.build(*args).entry["hit"]
    make_library(ws, library, 8)
    assert ("header", f"my libs/lib{library}.so") in ws.ok("explain", *args).changes


def test_a_second_checkout_gets_its_own_libraries(ws):
    make_library(ws, "answer", 7)
    ws.write("k.cpp", ASKS)
    ws.env["HAWK_HOST_GCC_LINK_FLAGS"] = "'-Lmy libs' -lanswer"
    ws.build("k.cpp")
    second = shutil.copytree(ws.dir, ws.root / "second")
    linked = ws.build("k.cpp", cwd=second)
    assert linked.entry["compiled"] == []
    assert os.fsencode(second / "my libs") in ws.output(linked, second)

    own = ws.build("k.cpp", "--set", "host_gcc.link_flags=-Wl,-rpath,$ORIGIN")
    assert os.fsencode(ws.dir) not in ws.output(own)
    refusal = ws.fails(2, "input", "build", "k.cpp", "my libs/libanswer.so", "--link=k", "-thost")
    assert "link_flags" in refusal["message"]


def test_host_objects_and_archives(ws):
    ws.write("one.cpp", 'extern "C" int one() { return 1; }')
    ws.write("two.c", "int two(void) { return 2; }")
    both = keep(ws, ws.build("one.cpp", "two.c", "--link", "both", "--emit", "object"), "both.o")
    ws.tool("ar", "rc", "libboth.a", both)
    ws.write("k.cpp", HOST.source("one() + two()", 'extern "C" int one(), two();'))
    for name in (both, "libboth.a"):
        args = [name, "k.cpp", "--link", "k"]
        assert ws.value(ws.build(*args, "--depfile", "k.d")) == 3
        assert name in (ws.dir / "k.d").read_text().split()

    ws.env["HAWK_BUNDLE_PATH"] = str(shutil.move(ws.dir / "hawk-out", ws.root))
    assert ws.build(*args).entry["origin"] == "bundle"
    ws.write("libboth.a", "!<arch>\n")
    assert ws.build(*args).entry["origin"] == "compiler"


def test_cublas(ws):
    need("nvcc")
    if not [*cuda_toolkit().glob("**/libcublas.so*")]:
        pytest.skip("cuBLAS is not installed")
    ws.write(
        "k.cu",
        'extern "C" int cublasGetProperty(int, int*);\n'
        'extern "C" void k(int* major) { cublasGetProperty(0, major); }',
    )
    linked = ws.build("k.cu", "--arch=sm_80", "--emit=shared", "--set", "nvcc.link_flags=-lcublas")
    assert ws.value(linked) >= 11
