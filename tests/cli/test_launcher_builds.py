"""Projects that know nothing of hawk build under it, hit, and rebuild rightly after an edit."""

import re
import shutil
import sys

import pytest
from harness import BUILD, HAWK, need_program
from launching import bare, need_compiler, outcomes

pytestmark = pytest.mark.slow

MAIN = "int value();\nint main() { return value(); }\n"
HOST_VALUE = '#include "value.h"\nint value() { return VALUE; }\n'
CUDA_VALUE = f"""__device__ float twice(float);
__global__ void k(float* x) {{ *x = twice(*x); }}
{HOST_VALUE}"""
CMAKE = """cmake_minimum_required(VERSION 3.21)
project(demo LANGUAGES CXX {language})
add_executable(demo main.cpp {sources})
target_include_directories(demo PRIVATE include)
target_compile_definitions(demo PRIVATE "NAME=\\"a b\\"")
set_target_properties(demo PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
"""


def succeed(ws, *command):
    result = bare(ws, *command)
    assert result.returncode == 0, result.stdout + result.stderr


def check_project(ws, build, clean, run=("out/demo",), fewest_hits=2):
    ws.write("main.cpp", MAIN)

    def build_and_run():
        outcomes(ws)
        succeed(ws, *build)
        return bare(ws, *run).returncode, outcomes(ws)

    value, first = build_and_run()
    assert value == 1
    assert first["miss"] >= fewest_hits
    succeed(ws, *clean)
    value, second = build_and_run()
    assert value == 1
    assert second["hit"] >= fewest_hits
    assert not second.keys() & {"miss", "partial hit", "not-watched", "input-changed", "fault"}
    # The build learns of this header only from a depfile that a hit wrote.
    ws.write("include/value.h", "#define VALUE 2\n")
    assert build_and_run()[0] == 2


@pytest.fixture(autouse=True)
def header(ws):
    ws.write("include/value.h", "#define VALUE 1\n")
    ws.write("main.cpp", MAIN)


def check_cmake(ws, *options):
    succeed(
        ws,
        need_program("cmake"),
        "-S",
        ".",
        "-B",
        "out",
        f"-DCMAKE_CXX_COMPILER_LAUNCHER={HAWK}",
        *options,
    )
    build = ["cmake", "--build", "out"]
    check_project(ws, build, [*build, "--target", "clean"])


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_cmake_with_separable_cuda(ws, generator):
    need_compiler("nvcc")
    ws.write("value.cu", CUDA_VALUE)
    ws.write("twice.cu", "__device__ float twice(float x) { return 2 * x; }\n")
    ws.write("CMakeLists.txt", CMAKE.format(language="CUDA", sources="value.cu twice.cu"))
    launcher = f"-DCMAKE_CUDA_COMPILER_LAUNCHER={HAWK}"
    check_cmake(ws, "-G", generator, "-DCMAKE_CUDA_ARCHITECTURES=80", launcher)


def test_cmake_with_hip(ws):
    ws.env["HIP_PLATFORM"] = "amd"
    ws.write("value.hip", "#include <hip/hip_runtime.h>\n__global__ void k() {}\n" + HOST_VALUE)
    ws.write("CMakeLists.txt", CMAKE.format(language="HIP", sources="value.hip"))
    need_compiler("hipcc")
    # CMake wants clang itself, and a package that Debian keeps elsewhere and in parts.
    listing = bare(ws, "hipcc", "-###", "--offload-arch=gfx900", "-c", "value.hip").stderr
    clang = re.search(r'"(\S+)" "-cc1"', listing)[1]
    libraries = re.search(r'"(\S+)/ocml.bc"', listing)[1]
    rocm = ws.tool("hipconfig", "--rocmpath")
    ws.write(
        "rocm/lib/cmake/hip-lang/hip-lang-config.cmake",
        "set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET amdhip64)\n"
        "add_library(amdhip64 INTERFACE IMPORTED)\n"
        "target_link_libraries(amdhip64 INTERFACE -lamdhip64)\n",
    )
    options = {
        "COMPILER": f"{clang}++",
        "COMPILER_ROCM_ROOT": ws.dir / "rocm",
        "FLAGS": f"--rocm-path={rocm} --hip-device-lib-path={libraries}",
        "ARCHITECTURES": "gfx900",
        "COMPILER_LAUNCHER": HAWK,
    }
    check_cmake(ws, "-GNinja", *(f"-DCMAKE_HIP_{name}={value}" for name, value in options.items()))


def test_meson_under_run(ws):
    ws.write("value.cpp", HOST_VALUE)
    ws.write(
        "meson.build",
        "project('demo', 'cpp')\n"
        "executable('demo', 'main.cpp', 'value.cpp', include_directories: 'include')\n",
    )
    ws.env["CXX"] = "c++"  # Meson would add any ccache that it finds.
    succeed(ws, need_program("meson"), "setup", "out")
    build = [HAWK, "run", "--", "ninja", "-C", "out"]
    check_project(ws, build, [*build, "clean"], fewest_hits=3)


def test_make_with_a_single_program(ws):
    need_compiler("nvcc")
    ws.write("value.cu", "__global__ void k() {}\n" + HOST_VALUE)
    ws.write(
        "Makefile",
        "demo: main.cpp value.o\n\t$(NVCC) -arch=sm_80 main.cpp value.o -o demo\n"
        "value.o: value.cu\n\t$(NVCC) -arch=sm_80 -Iinclude -MMD -MP -c value.cu\n"
        "-include value.d\n",
    )
    build = [need_program("make"), "-j2", f"NVCC={BUILD}/cli/hawk-nvcc"]
    check_project(ws, build, ["rm", "demo", "value.o", "value.d"], run=["./demo"])


def test_setuptools_under_run(ws):
    pytest.importorskip("setuptools")
    ws.write("value.cpp", HOST_VALUE + 'extern "C" int exported() { return value(); }\n')
    ws.write(
        "setup.py",
        "from setuptools import Extension, setup\n"
        "setup(name='demo', ext_modules=[Extension('demo', ['value.cpp'], ['include'])])\n",
    )
    # setuptools knows nothing of headers, and so is told to build everything.
    build = [HAWK, "run", "--", sys.executable, "setup.py", "build_ext", "--inplace", "--force"]
    load = "import ctypes, glob; exit(ctypes.CDLL(glob.glob('./demo*.so')[0]).exported())"
    check_project(ws, build, [shutil.which("rm"), "-r", "build"], run=[sys.executable, "-c", load])
