"""Each spelling of an arch means what it does in its own tool, which is asked here."""

import importlib.util
import json
import re
import shlex
import struct
import sys

import pytest
from harness import installed, need, need_program, use_newer_clang

# Each image's code holds its __CUDA_ARCH__, in a number that nothing else there is like.
MARK = 0x5A5A0000
SOURCE = f"""extern "C" __global__ void k(int* out) {{
#ifdef __CUDA_ARCH__
  *out = {MARK} + __CUDA_ARCH__;
#endif
}}
"""


def code_name(image, source):
    is_own = image.split("_")[1] == source.split("_")[1]
    return image if is_own else f"{image}({source})"


def by_nvcc(ws, flags):
    """The images that nvcc would make, each with the virtual arch that it is compiled for."""
    ws.write("k.cu", SOURCE)
    steps = ws.tool("sh", "-c", 'nvcc -fatbin -dryrun k.cu "$@" 2>&1', "sh", *flags)
    sources = {ptx: arch for arch, ptx in re.findall(r'cicc" .* -arch (\w+) .* -o "(\S+)"', steps)}
    for ptx, cubin in re.findall(r'ptxas .*"(\S+)" +-o "(\S+)"', steps):
        sources[cubin] = sources[ptx]
    images = re.findall(r'kind=(\w+),sm=(\w+),file=([^"]+)', steps)
    assert images
    return {
        code_name(("sm_" if kind == "elf" else "compute_") + arch, sources[file])
        for kind, arch, file in images
    }


def by_gencode(flags):
    """The same for plain -gencode flags, which may name archs that this nvcc has dropped."""
    pairs = re.findall(r"arch=(\w+),code=(\[.*?\]|\w+)", " ".join(flags))
    return {code_name(code, arch) for arch, codes in pairs for code in re.findall(r"\w+", codes)}


def by_hawk(ws, spelling):
    option = f"--arch=cuda={spelling}"
    named = ws.ok("config", option).json["settings"]["cuda.arch"]["value"]
    if not named[0].startswith("all"):
        return set(named)
    return set(ws.ok("explain", "k.cu", option, "--plugin", "nvcc").entry["images"])


def test_nvccs_spellings(ws):
    plugin = need("nvcc")
    spellings = [
        "-arch=sm_80",
        "-arch compute_86",
        "--gpu-architecture=sm_90a",
        "-arch=compute_90a",
        "-arch=all",
        "-arch=all-major",
        "-arch=compute_80 -code=sm_80,sm_86,compute_80",
        "-arch=sm_80 -gencode arch=compute_90,code=sm_90",
        "-gencode=arch=compute_89,code=sm_89",
        "-gencode=arch=compute_89,code=compute_89",
        "-gencode arch=compute_80,code=sm_86",
        "-gencode code=sm_90a,arch=compute_80",
        "--generate-code=arch=compute_75,code=[sm_75,sm_89,compute_75]",
        '-gencode arch=compute_80,code="sm_86,compute_80" -gencode arch=compute_90,code=sm_90',
    ]
    if "sm_100f" in installed()[plugin.name]["archs"]:
        spellings += ["-arch=sm_100f", "-arch=sm_120a", "-gencode arch=compute_100f,code=sm_103"]
        spellings += ["-gencode arch=compute_100,code=sm_100f"]
    for spelling in spellings:
        theirs = by_nvcc(ws, spelling.split())
        assert by_hawk(ws, spelling) == theirs, spelling
        flags = [f"--flag={word}" for word in spelling.split()]
        planned = ws.ok("explain", "k.cu", *flags, "--plugin=nvcc", "--set=cuda.ptx_fallback=no")
        assert set(planned.entry["images"]) == {name.split("(")[0] for name in theirs}, spelling


def test_cmakes_spellings(ws):
    need("nvcc")
    cmake = need_program("cmake")
    spellings = [
        "61;70;75;80;86",
        "80-real;90",
        "75-real;80-real;86-real;90a-real;100f-real;120a-real;120-virtual",
        "75-real;80-real;86-real;90a-real;100f-real;120f",
        "all",
        "all-major",
    ]
    target = "add_library(t{0} OBJECT k.cu)\n"
    target += 'set_property(TARGET t{0} PROPERTY CUDA_ARCHITECTURES "{1}")\n'
    targets = "".join(target.format(*each) for each in enumerate(spellings))
    older = """include(FindCUDA/select_compute_arch)
        set(CUDA_VERSION 11.8)
        cuda_select_nvcc_arch_flags(flags 2.1\\(2.0\\) 8.6\\(8.0\\) 7.5+PTX)
        file(WRITE older.txt "${flags}")
    """
    ws.write("k.cu", SOURCE)
    ws.write(
        "CMakeLists.txt", f"cmake_minimum_required(VERSION 3.23)\nproject(p CUDA)\n{targets}{older}"
    )
    ws.tool(
        cmake, "-B", "build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=1", "-DCMAKE_CUDA_ARCHITECTURES=80"
    )
    commands = json.loads((ws.dir / "build/compile_commands.json").read_text())
    for spelling, command in zip(spellings, commands, strict=True):
        flags = [word for word in shlex.split(command["command"]) if "arch=" in word]
        theirs = by_nvcc(ws, flags) if spelling.startswith("all") else by_gencode(flags)
        assert by_hawk(ws, spelling) == theirs, spelling
    assert by_hawk(ws, "2.1(2.0) 8.6(8.0) 7.5+PTX") == by_gencode(
        [(ws.dir / "older.txt").read_text()]
    )


def test_pytorchs_spellings(ws):
    """PyTorch's table grows, so each version is asked only for the spellings that it takes."""
    need("nvrtc")
    if not importlib.util.find_spec("torch"):
        pytest.skip("PyTorch is not installed")
    spellings = [
        *("8.6", "8.9", "8.0 8.6 8.9 9.0", "7.5;8.0;8.6;9.0;10.0;12.0+PTX", "6.0 6.1 7.0+PTX"),
        *("3.7+PTX;5.0;6.0;6.1;7.0;7.5", "12.0+PTX;10.0;9.0", "8.0;9.0a;10.0a", "8.7;11.0+PTX"),
        *("3.5;5.0;5.2;6.0;6.1;7.0;7.5;8.0;8.6;8.6+PTX", "9.0a+PTX;10.0a+PTX;10.3a+PTX"),
        *("Turing;Ampere", "Turing Ampere+Tegra Ampere Ada Hopper", "Kepler", "Kepler+Tesla"),
        *("Maxwell", "Maxwell+Tegra", "Pascal", "Volta", "Volta+Tegra", "Blackwell"),
        *("Blackwell+Tegra", "Rubin"),
    ]
    script = """if True:
        import contextlib, json, os, sys
        from torch.utils.cpp_extension import _get_cuda_arch_flags
        flags = {}
        for os.environ["TORCH_CUDA_ARCH_LIST"] in sys.argv[1:]:
            with contextlib.suppress(ValueError):
                flags[os.environ["TORCH_CUDA_ARCH_LIST"]] = _get_cuda_arch_flags()
        print(json.dumps(flags))
    """
    answers = json.loads(ws.tool(sys.executable, "-c", script, *spellings).splitlines()[-1])
    assert len(answers) >= 10
    for spelling, flags in answers.items():
        assert by_hawk(ws, spelling) == by_gencode(flags), spelling


def compiled_for(binary):
    """The values of __CUDA_ARCH__ in the uncompressed machine code."""
    return {arch for arch in range(750, 910, 10) if struct.pack("<I", MARK + arch) in binary}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("nvcc", ""),
        ("nvcc", "--emit cubin"),
        ("nvcc", "--emit object"),
        ("nvcc", "--set nvcc.split_archs=false"),
        ("nvcc", "--set cuda.device_link=on"),
        ("nvrtc", ""),
        ("nvrtc", "--set cuda.device_link=on"),
        ("nvrtc", "--set cuda.device_link=lto"),
    ],
)
def test_machine_code_is_made_from_the_virtual_arch_that_was_named(ws, name, options):
    need(name)
    ws.write("k.cu", SOURCE)
    command = ["k.cu", "--plugin", name, *options.split()]
    built = ws.build(*command, "--arch=-gencode=arch=compute_80,code=sm_86")
    assert compiled_for(ws.output(built)) == {800}
    has_ptx = "cubin" not in options and "link=on" not in options
    assert built.entry["images"] == ["sm_86", "compute_80"][: 1 + has_ptx]
    assert [
        (each["arch"], each["registers"] > 0)
        for each in built.entry["kernels"]
        if "registers" in each
    ] == [("sm_86", True)]
    assert ws.ok("inspect", built.entry["path"]).json["images"] == built.entry["images"]
    assert compiled_for(ws.output(ws.build(*command, "--arch=sm_86"))) == {860}


def test_a_bundle_from_another_virtual_arch_does_not_answer(ws):
    need("nvrtc")
    ws.write("k.cu", SOURCE)
    ws.build("k.cu", "--plugin=nvrtc", "--arch=8.6(8.0)", "-o", "shipped")
    ws.env["HAWK_BUNDLE_PATH"] = "shipped"
    assert ws.build("k.cu", "--plugin=nvrtc", "--arch=8.6(8.0)").entry["origin"] == "bundle"
    assert compiled_for(ws.output(ws.build("k.cu", "--plugin=nvrtc", "--arch=8.6"))) == {860}


def test_one_image_of_a_flag_that_names_several(ws):
    need("nvcc")
    ws.write("k.cu", SOURCE)
    planned = ws.ok("explain", "k.cu", "--flag=-arch=sm_90a", "--arch=sm_90a", "--emit=cubin")
    assert planned.entry["images"] == ["sm_90a"]


@pytest.mark.slow
def test_amdgcnspirv(ws):
    use_newer_clang(ws)
    # No packaged SPIR-V translator takes HIP's code, but clang 22 has a back end of its own.
    # Debian's HIP headers are older than this arch.
    ws.env["HAWK_HIPCC_PATH"] = need_program("clang++-22")
    ws.env["HAWK_HIPCC_FLAGS"] += " -use-spirv-backend -nogpuinc -nogpulib"
    ws.write("k.hip", 'extern "C" __attribute__((global)) void k(int* x) { *x = 1; }')
    built = ws.build("k.hip", "--arch", "amdgcnspirv,gfx90a")
    found = ws.ok("inspect", built.entry["path"], "--on", "MI250,MI300X").json
    assert found["images"] == built.entry["images"] == ["amdgcnspirv", "gfx90a"]
    assert [each["verdict"] for each in found["devices"].values()] == ["native", "jit"]
    archs = ["--offload-arch=amdgcnspirv", "--offload-arch=gfx90a"]
    clang = [ws.env["HAWK_HIPCC_PATH"], *shlex.split(ws.env["HAWK_HIPCC_FLAGS"])]
    ws.tool(*clang, *archs, "--cuda-device-only", "-c", "k.hip", "-o", "theirs")
    listing = [need_program("clang-offload-bundler-22"), "--list", "--type=o"]
    ours, theirs = (
        ws.tool(*listing, f"--input={each}") for each in (built.entry["path"], "theirs")
    )
    assert [line for line in ours.split() if "spirv" in line] == [
        line for line in theirs.split() if "spirv" in line
    ]
