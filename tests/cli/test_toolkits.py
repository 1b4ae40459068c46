"""CUDA toolkits as they are installed. scripts/test --all runs these with CUDA 12 too."""

import shutil
import struct

import pytest
from harness import cuda_toolkit, installed, lines_in, need, need_program


@pytest.fixture
def nvcc(ws):
    ws.write("k.cu", need("nvcc").source("1"))
    ws.env.update(HAWK_CUDA_ARCH="sm_80", HAWK_CUDA_PLUGIN="nvcc")
    for name in ("CUDA_HOME", "CUDA_PATH"):
        ws.env.pop(name, None)
    return cuda_toolkit() / "bin/nvcc"


@pytest.fixture
def toolkit(ws, nvcc):
    """A toolkit of links to the real one, whose folder of programs a test can add to."""
    own, real = ws.root / "toolkit", nvcc.parents[1]
    # conda's nvcc finds its folder of programs from targets/*/../.., so those must be no links.
    folders = [real, real / "bin", *real.glob("targets"), *real.glob("targets/*")]
    for folder in folders:
        (own / folder.relative_to(real)).mkdir()
    for each in (each for folder in folders for each in folder.iterdir()):
        if each not in (nvcc, *folders):
            (own / each.relative_to(real)).symlink_to(each)
    shutil.copy(nvcc, own / "bin")  # It would follow a link back to the real one.
    ws.env["HAWK_NVCC_PATH"] = str(own / "bin/nvcc")
    return own


def noting(ws, name, real):
    """A program that notes its name in the file `ran` whenever it is given a kernel."""
    note = f'case "$*" in *hawk_unit*) echo {name} >> {ws.root}/ran;; esac'
    return ws.script(name, f'{note}\nexec {shutil.which(real) or real} "$@"')


def what_built(ws, *options):
    (ws.root / "ran").unlink(missing_ok=True)
    assert not ws.build("k.cu", *options).entry["hit"]
    return set(lines_in(ws.root / "ran"))


def test_nvcc_is_found_on_path_then_under_cuda_home_then_under_cuda_path(ws, nvcc):
    ws.limit_path("g++", "gcc", "as", "ld")
    for variable, folder in [("CUDA_PATH", "third"), ("CUDA_HOME", "second")]:
        ws.env[variable] = str(noting(ws, f"{folder}/bin/nvcc", nvcc).parents[1])
        assert what_built(ws) == {f"{folder}/bin/nvcc"}
    noting(ws, "only/nvcc", nvcc)
    assert what_built(ws) == {"only/nvcc"}


def test_an_nvcc_that_is_not_on_path_comes_after_nvrtc(ws, nvcc):
    need("nvrtc")
    del ws.env["HAWK_CUDA_PLUGIN"]
    ws.env["CUDA_HOME"] = str(nvcc.parents[1])
    ws.limit_path("g++", "gcc", "as", "ld")
    plugins = [ws.build("k.cu", "--emit", emit).entry["plugin"] for emit in ("cubin", "object")]
    assert plugins == ["nvrtc", "nvcc"]
    ws.fails(3, "toolchain", "build", "k.cu", "--set", "nvrtc.path=nowhere")


@pytest.mark.parametrize("place", ["/usr/local/cuda", "/opt/cuda"])
def test_nvcc_is_found_in_its_usual_place(ws, nvcc, place):
    if nvcc.is_relative_to("/opt"):
        pytest.skip("this test hides /opt, which holds the toolkit")
    usual = noting(ws, "usual/bin/nvcc", nvcc).parents[1]
    # /usr/local/cuda is often a link to the toolkit, which must stay where it is.
    (ws.root / "local").mkdir()
    steps = [f"mount --rbind /usr/local {ws.root}/local"]
    steps += [f"mount -t tmpfs none {each}" for each in ("/usr/local", "/opt")]
    steps += [f"ln -s {usual} {place}"]
    if nvcc.is_relative_to("/usr/local"):
        noting(ws, "usual/bin/nvcc", ws.root / "local" / nvcc.relative_to("/usr/local"))
    ws.limit_path("g++", "gcc", "as", "ld", "mount", "ln")
    ws.with_mount(" && ".join(steps))
    assert what_built(ws) == {"usual/bin/nvcc"}


def test_the_host_compiler_beside_nvcc_is_used_unless_one_is_named(ws, toolkit):
    ws.build("k.cu")
    noting(ws, "toolkit/bin/g++", "g++")
    assert what_built(ws) == {"toolkit/bin/g++"}
    assert not ws.build("k.cu").started_processes
    ws.env["NVCC_CCBIN"] = str(noting(ws, "named/g++", "g++"))
    assert what_built(ws) == {"named/g++"}


def test_a_link_to_an_older_gcc_beside_nvcc_brings_its_own_gxx(ws, toolkit):
    (toolkit / "bin/gcc").symlink_to(noting(ws, "older/gcc-11", "gcc"))
    noting(ws, "older/g++-11", "g++")
    assert what_built(ws) == {"older/g++-11"}


def test_the_host_compiler_that_a_wrapper_names_is_used(ws, nvcc):
    compiler = noting(ws, "older/g++-11", "g++")
    ws.env["HAWK_NVCC_PATH"] = str(ws.script("bin/nvcc", f'exec {nvcc} -ccbin {compiler} "$@"'))
    assert what_built(ws) == {"older/g++-11"}


@pytest.mark.parametrize("name", ["nvcc", "nvrtc"])
def test_a_link_with_ptx_needs_no_setting(ws, name):
    ws.write("a.cu", need(name).source("answer()", "__device__ int answer();"))
    ws.write("b.cu", "__device__ int answer() { return 42; }")
    words = ["a.cu", "b.cu", "--link", "x", "--emit", "fatbin", "--arch", "8.0+PTX"]
    linked = ws.build(*words, "--plugin", name)
    assert (linked.entry["images"], linked.entry["log"]) == (["sm_80", "compute_80"], "")
    assert ws.ok("inspect", linked.entry["path"]).json["images"] == ["sm_80", "compute_80"]


@pytest.mark.parametrize("name", ["nvcc", "nvrtc"])
def test_a_cubins_version_in_a_fatbin_is_what_fatbinary_writes(ws, name):
    args = [ws.write("k.cu", need(name).source("1")), "--plugin", name, "--arch", "sm_80"]
    image = f"--image3=kind=elf,sm=80,file={ws.build(*args, '--emit', 'cubin').entry['path']}"
    ws.tool(need_program("fatbinary"), "--create=theirs", "-64", "--compress=false", image)
    fatbins = [ws.output(ws.build(*args)), (ws.dir / "theirs").read_bytes()]
    ours, theirs = (struct.unpack_from("<HH", each, 16 + 24) for each in fatbins)
    assert ours == theirs


def test_cuda_13_5s_note_on_each_lto_unit_is_left_out(ws, nvcc):
    note = 'case "$*" in *lto_*) echo "INFO: NVVM70 LTOIR Container created (2348 bytes)";; esac'
    ws.env["HAWK_NVCC_PATH"] = str(ws.script("bin/nvcc", f'{note}\nexec {nvcc} "$@"'))
    assert ws.build("k.cu", "--emit", "ltoir").entry["log"] == ""


def test_the_advice_names_this_versions_packages(ws):
    need("nvrtc")
    version = installed()["nvrtc"]["toolchain"].split()[1]
    major = version.split(".")[0]
    (ws.root / "bare/lib").mkdir(parents=True)
    for name in (f"libnvrtc.so.{major}", f"libnvrtc-builtins.so.{version}"):
        found = [*cuda_toolkit().glob(f"lib*/{name}")] or pytest.skip(f"nvcc has no {name}")
        shutil.copy(found[0], ws.root / "bare/lib")
    ws.env.update(
        HAWK_NVRTC_PATH=str(ws.root / "bare"), HAWK_CUDA_PLUGIN="nvrtc", HAWK_CUDA_ARCH="sm_80"
    )
    crt, linker = {
        "12": (f"'nvidia-cuda-nvcc-cu12=={version}.*'", "'nvidia-nvjitlink-cu12>=12."),
        "13": (f"'nvidia-cuda-crt=={version}.*'", "'nvidia-nvjitlink>=13."),
    }[major]
    assert crt in ws.fails(1, "compile", "build", ws.write("k.cu", "#include <mma.h>"))["message"]
    sources = [ws.write(name, "") for name in ("a.cu", "b.cu")]
    assert linker in ws.fails(3, "toolchain", "build", *sources, "--link=x")["message"]
