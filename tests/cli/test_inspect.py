"""hawk inspect, on binaries from the vendors' own compilers."""

import os
import random
import re
import resource
import shutil
import struct
import zlib
from pathlib import Path

import pytest
from harness import cuda_toolkit, need, need_program

KERNEL = 'extern "C" __global__ void NAME(int* out) { *out = 1; }\n'
SM_80 = ["-gencode", "arch=compute_80,code=sm_80"]
SM_90_AND_PTX = ["-gencode", "arch=compute_90,code=[sm_90,compute_90]"]


def nvcc(ws, output, *flags, name="k"):
    need("nvcc")
    ws.write(f"{name}.cu", KERNEL.replace("NAME", name) + "#ifdef MAIN\nint main() {}\n#endif\n")
    ws.tool("nvcc", f"{name}.cu", "-Xcompiler", "-fPIC", "-o", output, *flags)
    return output


def hipcc(ws, output, *flags, name="k"):
    need("hipcc")
    ws.write(f"{name}.hip", "#include <hip/hip_runtime.h>\n" + KERNEL.replace("NAME", name))
    ws.tool("hipcc", f"{name}.hip", "-fPIC", "-o", output, *flags)
    return output


def verdicts(ws, file, devices, *args):
    outcome = ws.run("inspect", file, "--on", devices, "--json", *args)
    found = [each["verdict"] for each in outcome.json["devices"].values()]
    assert outcome.status == ("none" in found), outcome.err
    return " ".join(found)


def contents(ws, file):
    found = ws.ok("inspect", file).json
    kernels = sorted({kernel["name"] for kernel in found["kernels"]})
    return found["format"], " ".join(found["images"]), " ".join(kernels)


@pytest.mark.parametrize(
    ("flags", "form", "images", "on_h100_and_b200"),
    [
        (["-cubin", "-arch=sm_90a"], "cubin", "sm_90a", "native none"),
        (["-cubin", "-arch=sm_100f"], "cubin", "sm_100f", "none native"),
        (["-ptx", "-arch=sm_90a"], "PTX", "compute_90a", "jit none"),
        (["-DMAIN", *SM_90_AND_PTX], "executable", "sm_90 compute_90", "native jit"),
        (
            ["-shared", "-rdc=true", *SM_90_AND_PTX],
            "shared library",
            "sm_90 compute_90",
            "native jit",
        ),
        (["-DMAIN", "-rdc=true", *SM_80], "executable", "sm_80", "none none"),
        (["-dc", "-dlto", "-arch=sm_90"], "object", "compute_90 lto_90", "jit jit"),
        *(
            (
                ["-fatbin", *SM_90_AND_PTX, "-Xfatbin", "-compress-all", f"--compress-mode={mode}"],
                "fatbin",
                "sm_90 compute_90",
                "native jit",
            )
            for mode in ("none", "speed", "size")
        ),
    ],
)
def test_what_nvcc_makes(ws, flags, form, images, on_h100_and_b200):
    file = nvcc(ws, "out", *flags)
    ws.limit_path()
    assert contents(ws, file) == (form, images, "k")
    assert verdicts(ws, file, "H100,B200") == on_h100_and_b200
    assert verdicts(ws, file, "H100,B200", "--driver", "470") == "none none"


def test_a_large_compressed_cubin_is_never_held_whole(ws):
    cubin = bytearray((ws.dir / nvcc(ws, "k.cubin", "-cubin", "-arch=sm_80")).read_bytes())
    # As in NCCL, the symbols come first and the section table after all the code.
    (table,) = struct.unpack_from("<Q", cubin, 0x28)
    struct.pack_into("<Q", cubin, 0x28, len(cubin) + (100 << 20))
    ws.write("k.cubin", bytes(cubin + bytes(100 << 20) + cubin[table:]))
    image = "--image3=kind=elf,sm=80,file=k.cubin"
    ws.tool(need_program("fatbinary"), "--create=k.fatbin", "-64", "--compress-all", image)
    limit = (64 << 20,) * 2
    found = ws.ok(
        "inspect", "k.fatbin", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, limit)
    )
    assert [kernel["name"] for kernel in found.json["kernels"]] == ["k"]


def test_a_library_is_covered_only_if_each_of_its_fatbins_is(ws):
    objects = [
        nvcc(ws, "wide.o", "-c", *SM_80, *SM_90_AND_PTX, name="wide"),
        nvcc(ws, "the-narrow-one-of-two.o", "-c", *SM_80, name="narrow"),
        hipcc(ws, "amd.o", "-c", "--offload-arch=gfx90a", name="amd"),
    ]
    ws.tool("g++", "-shared", *objects, "-o", "lib.so")
    ws.tool("ar", "rc", "lib.a", *objects, "wide.cu")
    (ws.dir / "sub").mkdir()
    ws.tool("ar", "rcT", "sub/thin.a", *objects)
    for file, culprit in [
        ("lib.so", "'narrow'"),
        ("lib.a", "'the-narrow"),
        ("sub/thin.a", "two.o'"),
    ]:
        assert contents(ws, file)[1:] == ("sm_80 sm_90 compute_90 gfx90a", "amd narrow wide")
        assert verdicts(ws, file, "A100,H100,MI250,MI300X") == "native none native none"
        h100 = ws.ok("inspect", file).json["devices"]["H100"]
        assert (h100["add"], culprit in h100["reason"]) == ("sm_90", True)
    (ws.dir / "amd.o").unlink()
    assert "amd.o" in ws.fails(2, "input", "inspect", "sub/thin.a")["message"]


@pytest.mark.parametrize(
    ("flags", "form", "images", "kernels"),
    [
        (["--genco", "--offload-arch=gfx1030"], "HIP bundle", "gfx1030 gfx90a:xnack+", "k"),
        (["--genco", "--no-gpu-bundle-output"], "code object", "gfx90a:xnack+", "k"),
        (["--genco", "-mcode-object-version=3"], "HIP bundle", "gfx90a:sramecc+:xnack+", "k"),
        (["-shared"], "shared library", "gfx90a:xnack+", "k"),
        (["-c", "-fgpu-rdc"], "object", "gfx90a:xnack+", ""),
    ],
)
def test_what_hipcc_makes(ws, flags, form, images, kernels):
    file = hipcc(ws, "out", "--offload-arch=gfx90a:xnack+", *flags)
    assert contents(ws, file) == (form, images, kernels)
    assert verdicts(ws, file, "gfx90a:xnack+,gfx90a:xnack-,gfx942") == "native none none"


def test_compressed_hip_bundles(ws):
    bundler = need_program("clang-offload-bundler-19")
    hipcc(ws, "k.elf", "--offload-arch=gfx90a", "--genco", "--no-gpu-bundle-output")
    targets = "--targets=host-x86_64-unknown-linux,hipv4-amdgcn-amd-amdhsa--gfx90a"
    pack = [bundler, "--type=o", targets, "--input=/dev/null", "--input=k.elf"]
    ws.tool(*pack, "--output=plain")
    ws.tool(*pack, "--output=clangs", "--compress")
    plain, clangs = ((ws.dir / name).read_bytes() for name in ("plain", "clangs"))
    assert clangs.startswith(b"CCOB\2\0")
    # The other versions and the other method, which this clang cannot write.
    data = zlib.compress(plain)
    first = struct.pack("<4sHHIQ", b"CCOB", 1, 0, len(plain), 0) + data
    third = struct.pack("<4sHHQQQ", b"CCOB", 3, 0, 32 + len(data), len(plain), 0) + data
    ws.write("all", (b"\0" * 99).join([clangs, first, third, plain]))
    assert contents(ws, "all") == ("HIP bundle", "gfx90a", "k")
    assert ws.ok("inspect", "all").json["fatbins"] == 4


def test_a_processor_that_hawk_has_not_heard_of_is_read_from_the_metadata(ws):
    file = ws.dir / hipcc(ws, "k.elf", "--offload-arch=gfx90a", "--genco", "--no-gpu-bundle-output")
    code = bytearray(file.read_bytes().replace(b"--gfx90a", b"--gfx99z"))
    code[0x30] = 0xEE  # This is the processor's number in e_flags.
    file.write_bytes(code)
    assert contents(ws, file) == ("code object", "gfx99z", "k")
    assert verdicts(ws, file, "gfx99z,gfx90a") == "native none"


def test_an_object_of_clangs_new_offloading_driver(ws):
    ws.write("k.hip", "__attribute__((device, used)) int value = 1;")
    flags = ["-nogpulib", "-nogpuinc", "--offload-new-driver", "-fgpu-rdc", "-c", "k.hip"]
    ws.tool(need_program("clang++-19"), *flags, "--offload-arch=gfx942,gfx1100")
    assert contents(ws, "k.o") == ("object", "gfx1100 gfx942", "")


@pytest.mark.parametrize("name", ["libcurand.so", "libnccl.so"])
def test_nvidias_libraries_have_the_archs_that_cuobjdump_lists(ws, name):
    cuobjdump = need_program("cuobjdump")
    toolkit = cuda_toolkit()
    library = next(toolkit.glob(f"lib*/{name}*"), None) or pytest.skip(f"the toolkit has no {name}")
    listed = re.findall(r"\.sm_(\w+)\.(cubin|ptx)", ws.tool(cuobjdump, "-lelf", "-lptx", library))
    theirs = {("sm_" if form == "cubin" else "compute_") + arch for arch, form in listed}
    # cuobjdump lists a family's image under the plain name.
    assert {image.removesuffix("f") for image in contents(ws, library)[1].split()} == theirs


def test_rocrand_has_the_archs_that_roc_obj_ls_lists(ws):
    lister = need_program("roc-obj-ls")
    library = next(Path("/usr/lib").glob("*/librocrand.so.1"), None)
    listed = ws.tool(lister, library or pytest.skip("librocrand1 is not installed"))
    assert set(contents(ws, library)[1].split()) == set(re.findall(r"--(gfx\S+)", listed))


def test_native_and_the_table_of_common_gpus(ws):
    file = nvcc(ws, "out", "-fatbin", *SM_80)
    table = ws.run("inspect", file)
    assert table.status == 0
    assert re.search(r"RTX 4090 +sm_89 +native", table.out)
    assert re.search(r"H100 +sm_90 +none +sm_90 +sm_80 runs only on 8.x", table.out)
    assert (
        "needs a visible GPU"
        in ws.fails(2, "setting", "inspect", file, "--on", "native")["message"]
    )
    ws.fake_devices("8 9", "9 0", "8 9")
    assert verdicts(ws, file, "native") == "native none"


def test_files_without_gpu_code(ws):
    assert contents(ws, shutil.which("sh")) == ("executable", "", "")
    assert verdicts(ws, shutil.which("sh"), "H100") == "none"
    ws.write("empty", "")
    ws.write("notes.txt", "the .version of this is 1")
    os.mkfifo(ws.dir / "pipe")
    for file, cause in [
        ("empty", "it is empty"),
        ("notes.txt", "it is not a cubin"),
        ("pipe", "not a regular file"),
        ("missing", "No such file"),
    ]:
        assert cause in ws.fails(2, "input", "inspect", file)["message"]


def test_ptx_as_an_editor_saves_it(ws):
    text = "// by hand\n.version 7.8\n.target sm_86, debug\n.entry k() { ret; }\n"
    ws.write("k.ptx", "\ufeff" + text.replace("\n", "\r\n"))
    assert contents(ws, "k.ptx") == ("PTX", "compute_86", "k")
    assert verdicts(ws, "k.ptx", "A10", "--driver", "515") == "none"
    assert verdicts(ws, "k.ptx", "A10", "--driver", "520") == "jit"


def test_damaged_files_give_an_error(ws):
    files = [
        nvcc(ws, "k.fatbin", "-fatbin", *SM_90_AND_PTX, "-Xfatbin", "-compress-all"),
        hipcc(ws, "k.co", "--genco", "--offload-arch=gfx90a"),
    ]
    chance = random.Random(1)
    for whole in ((ws.dir / file).read_bytes() for file in files):
        for _ in range(20):
            ws.write("cut", whole[: chance.randrange(30, len(whole))])
            assert "cannot inspect 'cut'" in ws.fails(2, "input", "inspect", "cut")["message"]
