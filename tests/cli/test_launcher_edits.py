"""After each random edit, a wrapped compiler gives the bytes that the bare one does.

HAWK_TEST_LAUNCHES sets the number of edits for each test, and HAWK_TEST_SEED chooses others.
"""

import os
import random
from collections import Counter

import pytest
from launching import bare, files_in, need_compiler, need_steps_of, outcomes, remove_new_files

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3000)]

HEADER = """#pragma once
// {header_comment}
{header_lines}
template <class T> DEVICE T scaled(T x) {{ return x * {factor}; }}
"""
DEVICE_CODE = """#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif
#define DEVICE __host__ __device__
#include "k.h"
{first_definition}
{storage} __device__ int offset = {offset};
namespace {{
__global__ void hidden(float* x) {{ *x = offset; }}
}}
template <class T, class F> __global__ void apply(T* x, F f) {{  // {comment}
  {inline_comment}x[threadIdx.x] = f(scaled(x[threadIdx.x])) + {addend} + USED;
{kernel_lines}
}}
static void run(float* x) {{
  {warning}
  hidden<<<1, {threads}>>>(x);
  apply<<<1, 32>>>(x, [] __device__(float v) {{ return v + {lambda_addend}; }});
}}
void (*entry)(float*) = run;
int line() {{ return {line}; }}
"""
HOST_CODE = """#define DEVICE
#include "k.h"
{first_definition}
{storage} int offset = {offset};
namespace {{
int hidden(int x) {{ return x + offset; }}
}}
template <class T> T apply(T x) {{  // {comment}
  {inline_comment}x[0] = scaled(x[0]) + {addend} + USED;
{kernel_lines}
  return x;
}}
int run(float* x) {{
  {warning}
  return hidden({threads}) + [&] {{ return *apply(x) + {lambda_addend}; }}();
}}
int line() {{ return {line}; }}
"""
TEXT_CHOICES = {
    "header_comment": ["one", "another"],
    "header_lines": ["", "\n", "int declared();"],
    "factor": [2, 3],
    "first_definition": ["", "int first = 1;"],
    "storage": ["", "static"],
    "offset": [1, 2],
    "comment": ["", "reworded"],
    "inline_comment": ["", "/* a */ ", "/* longer */ "],
    "addend": [1, 2, 3],
    "kernel_lines": ["", "  x[1] = 4;", "  x[1] = 4;\n  x[2] = 5;"],
    "warning": ["", "", "int unused;"],
    "threads": [1, 2],
    "lambda_addend": [1, 2],
    "line": [0, 0, "__LINE__", "__builtin_LINE()"],
}
COMMON_FLAGS = {"used": ["-DUSED=1", "-DUSED=2"], "unused": ["", "-DUNUSED=1", "-DUNUSED=2"]}


def gencode(*numbers):
    return " ".join(f"-gencode=arch=compute_{each},code=sm_{each}" for each in numbers)


NVCC_FLAGS = {
    "archs": [gencode(80), gencode(80, 90), gencode(90, 80), "-arch=sm_90"],
    "level": ["", "-O3"],
}
HIPCC_FLAGS = {"archs": ["--offload-arch=gfx900", "--offload-arch=gfx900 --offload-arch=gfx90a"]}
HOST_FLAGS = {"level": ["-O0", "-O2"], "warnings": ["", "-Wall"]}
NVCC = "nvcc --extended-lambda"
COMMANDS = {
    "g++": ("g++", "k.cpp", HOST_FLAGS),
    "g++ -g": ("g++ -g", "k.cpp", HOST_FLAGS),
    "clang++ -g": ("clang++ -g", "k.cpp", HOST_FLAGS),
    "nvcc": (NVCC, "k.cu", NVCC_FLAGS),
    "nvcc -rdc -lineinfo": (f"{NVCC} -rdc=true -lineinfo", "k.cu", NVCC_FLAGS),
    "nvcc -g -G": (f"{NVCC} -g -G", "k.cu", NVCC_FLAGS),
    "hipcc": ("hipcc", "k.hip", HIPCC_FLAGS),
    "hipcc -g -rdc": ("hipcc -g -fgpu-rdc", "k.hip", HIPCC_FLAGS),
}


def compare(ws, command):
    """nvcc repeats its own bytes only under --keep."""
    before = files_in(ws.dir)
    ours = ws.run(*command)
    made = files_in(ws.dir)
    remove_new_files(ws.dir, before)
    theirs = bare(ws, *command, *(["--keep"] if command[0] == "nvcc" else []))
    expected = files_in(ws.dir)
    remove_new_files(ws.dir, before)
    assert theirs.returncode == 0, theirs.stderr
    assert (ours.status, ours.out, ours.err) == (0, theirs.stdout, theirs.stderr)
    assert made.keys() - before.keys() == {"k.o", "k.d"}
    assert [name for name in made if made[name] != expected[name]] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_each_edit_gives_the_compilers_own_bytes(ws, name):
    start, source, own_flags = COMMANDS[name]
    (need_steps_of if source == "k.cpp" else need_compiler)(start.split()[0])
    ws.env["HIP_PLATFORM"] = "amd"
    flags = COMMON_FLAGS | own_flags
    choices = TEXT_CHOICES | flags
    seeded = random.Random(f"{name} {os.environ.get('HAWK_TEST_SEED', '')}")
    state = {key: values[0] for key, values in choices.items()}
    count = int(os.environ.get("HAWK_TEST_LAUNCHES", 30 if source == "k.cpp" else 3))
    # The first two edits make sure that a short run has a hit and a partial one.
    edits = [{}, {"unused": "-DUNUSED=1"}]
    for key in seeded.choices(list(choices), k=count):
        edits.append({key: seeded.choice(choices[key])})

    seen, written = Counter(), {}
    for edit in [{}, *edits]:
        state |= edit
        print(edit)
        for file, text in (
            ("k.h", HEADER),
            (source, HOST_CODE if source == "k.cpp" else DEVICE_CODE),
        ):
            # Line information holds a file's time, so the file is left alone unless it changes.
            if text.format(**state) != written.get(file):
                written[file] = text.format(**state)
                ws.write(file, written[file])
        compare(ws, " ".join([start, *(state[key] for key in flags), "-MD -c", source]).split())
        seen.update(outcomes(ws))
    print(name, dict(seen))
    assert {"miss", "hit"} <= seen.keys() <= {"miss", "hit", "partial hit"}
    # HIP's objects may hold an id that is made from all the flags.
    assert "partial hit" in seen or source == "k.hip"
