"""What the tests build on workers, and the same built here."""

import contextlib
import json
import shutil
import subprocess
import sys
import textwrap

from harness import HOST


@contextlib.contextmanager
def locally(ws):
    """Meanwhile there is no cluster, and another cache."""
    kept = ws.env
    ws.env = {name: value for name, value in kept.items() if not name.startswith("HAWK_CLUSTER")}
    ws.env["HAWK_CACHE_DIR"] = str(ws.root / "other cache")
    yield
    ws.env = kept


def write_variants(ws, count=16):
    ws.write("src/k.cpp", HOST.source("VALUE * 100 + N", '#include "value.h"'))
    ws.write("include/value.h", "#define VALUE 1\n")
    entry = '[[kernel]]\nname = "k{0}"\nsource = "src/k.cpp"\ndefines.N = {0}\n'
    kernels = "".join(entry.format(i) for i in range(count))
    ws.write("hawk.toml", f'include_dirs = ["first", "include"]\n{kernels}')
    (ws.dir / "first").mkdir()


def origins(outcome):
    return [
        entry["origin"] for each in outcome.json["artifacts"] for entry in each["entries"].values()
    ]


def binaries(folder, pattern="*.so"):
    found = {str(each.relative_to(folder)): each.read_bytes() for each in folder.rglob(pattern)}
    assert found
    return found


def write_cmake_project(ws, has_cuda):
    lists = """cmake_minimum_required(VERSION 3.20)
        project(sums C CXX)
        configure_file(config.h.in generated/config.h)
        add_executable(sums src/main.cpp src/helper.c)
        target_include_directories(sums PRIVATE include ${CMAKE_BINARY_DIR}/generated)
    """
    cuda = """enable_language(CUDA)
        target_sources(sums PRIVATE src/kernel.cu)
        set_target_properties(sums PROPERTIES CUDA_ARCHITECTURES 80)
        target_compile_options(sums PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
    """
    ws.write("CMakeLists.txt", lists + (cuda if has_cuda else ""))
    ws.write("config.h.in", '#define NAME "@PROJECT_NAME@"\n')
    ws.write("include/sums/api.h", "#pragma once\n#define TWICE(x) (2 * (x))\n")
    ws.write("common/outside.h", "#define THREE 3\n")
    ws.write("src/helper.c", '#include "../common/outside.h"\nint helper(void) { return THREE; }\n')
    ws.write(
        "src/kernel.cu", "#include <sums/api.h>\n__global__ void k(int* x) { *x = TWICE(*x); }\n"
    )
    ws.write(
        "src/main.cpp",
        '#include <cstdio>\n#include <config.h>\n#include <sums/api.h>\nextern "C" int helper();\n'
        'int main() { std::printf("%s %d %s", NAME, TWICE(helper()), __FILE__); }\n',
    )


def build_with_cmake(ws):
    """Returns the objects and their depfiles."""
    if not (ws.dir / "build").exists():
        launchers = [
            f"-DCMAKE_{each}_COMPILER_LAUNCHER={ws.hawk[0]}" for each in ("C", "CXX", "CUDA")
        ]
        options = ["-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_CUDA_ARCHITECTURES=80"]
        ws.tool(shutil.which("cmake"), "-B", "build", *launchers, *options)
    ws.tool(shutil.which("cmake"), "--build", "build", "--clean-first", "-j4")
    folder = ws.dir / "build/CMakeFiles/sums.dir"
    return binaries(folder, "*.o") | binaries(folder, "*.o.d")


def details(ws):
    return {each["source"]: each["detail"] for each in ws.ok("cache", "misses").json["misses"]}


def start_python(ws, text):
    script = ws.write(ws.root / "script.py", "import hawk, json, os\n" + textwrap.dedent(text))
    return subprocess.Popen(
        [sys.executable, script],
        cwd=ws.dir,
        env=ws.env,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def run_python(ws, text):
    """Returns the JSON that it prints last."""
    process = start_python(ws, text)
    out, err = process.communicate(timeout=200)
    assert process.returncode == 0, err
    return json.loads(out.splitlines()[-1])


# Compiling this takes minutes.
ENDLESS = (
    "constexpr long g() { long s = 0; for (long i = 0; i < 200000; ++i)"
    " for (long j = 0; j < 200000; ++j) s += i ^ j; return s; }\nconstexpr long x = g();\n"
)
ENDLESS_FLAG = "-fconstexpr-ops-limit=1000000000000"
