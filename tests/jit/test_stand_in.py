"""Under `hawk run`, NVRTC answers as it does alone."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from harness import cuda_toolkit, need
from launching import outcomes

PLAIN = '#include "v.h"\n__global__ void k(int* out) { *out = V; }\n'


@pytest.fixture
def library():
    need("nvrtc")
    found = sorted(cuda_toolkit().glob("lib*/libnvrtc.so.1?"))
    return found[0] if found else pytest.skip("nvcc's toolkit has no NVRTC")


@pytest.fixture
def same(ws, library):
    """Compiles programs both ways, compares the answers, and returns what became of them."""

    def compare(*programs, cwd=None):
        command = [
            sys.executable,
            Path(__file__).with_name("nvrtc_calls.py"),
            library,
            json.dumps(programs),
        ]
        theirs = subprocess.check_output(command, cwd=cwd or ws.dir, env=ws.env)
        ours = ws.run("run", "--", *command, cwd=cwd)
        assert ours.json == json.loads(theirs), ours.err
        return outcomes(ws)

    return compare


def test_a_hit_has_the_bytes_the_log_and_the_lowered_names(same):
    program = {
        "source": '#include "../v.h"\n'
        "template <int N> __global__ void k(int* out) { int u; *out = N + V; }",
        "headers": {"../v.h": "#define V 1"},
        "names": ["k<1>", "k<2>"],
    }
    assert same(program, {**program, "options": ["-dlto"]}) == {"miss": 2}
    assert same(program, {**program, "options": ["-dlto"]}, {**program, "asks": ["k<3>"]}) == {
        "hit": 3
    }
    assert same({**program, "headers": {"../v.h": "#define V 2"}}) == {"miss": 1}


def test_an_edited_or_shadowing_header_is_a_miss(ws, same):
    program = {"source": PLAIN, "options": [f"-I{ws.dir}/first", "--include-path=second"]}
    ws.write("second/v.h", "#define V 1")
    assert same(program, program) == {"miss": 1, "hit": 1}
    for value, folder in enumerate(["second", "first", "."], 2):
        ws.write(f"{folder}/v.h", f"#define V {value}")
        assert same(program, program) == {"miss": 1, "hit": 1}
    ws.write("other/second/v.h", "#define V 9")
    assert same(program, cwd=ws.dir / "other") == {"miss": 1}


def test_a_temporary_folder_counts_only_where_it_shows(ws, same):
    def in_folders(source, *options):
        return [
            {"source": source, "name": f"{ws.temp}/{each}/k.cu", "options": options}
            for each in ("aaaa", "bbbb")
        ]

    assert same(*in_folders("__global__ void k() { int unused; }")) == {"miss": 1, "hit": 1}
    assert same(*in_folders("__global__ void k(const char** out) { *out = __FILE__; }")) == {
        "miss": 2
    }
    assert same(*in_folders("__global__ void k() {}", "-lineinfo")) == {"miss": 2}
    for value, folder in enumerate(["aaaa", "bbbb"]):
        ws.write(ws.temp / folder / "v.h", f"#define V {value}")
    assert same(*in_folders(PLAIN)) == {"miss": 2}


def test_what_cannot_be_stored_is_forwarded(ws, same):
    dated = {"source": '#include "v.h"\n__global__ void k(int* out) { *out = sizeof V; }'}
    ws.write("v.h", "#define V __DATE__")
    broken, refused = {"source": "not code"}, {"source": "", "options": ["--nonsense"]}
    assert same(dated, dated, broken, refused) == {"time-macro": 2, "compile-failed": 2}


def test_a_result_from_a_precompiled_header_rests_on_its_headers(ws, same):
    first = {"source": PLAIN, "options": ["--pch", "--pch-messages=false"]}
    second = {**first, "source": PLAIN + "// Another shape."}
    ws.write("v.h", "#define V 1")
    assert same(first, second) == {"miss": 2}
    assert same(second) == {"hit": 1}
    ws.write("v.h", "#define V 2")
    assert same(second) == {"miss": 1}

    # NVRTC goes on with the old header, and hawk must not keep that result for the new one.
    third = {**first, "source": PLAIN + "// A third.", "writes": {"v.h": "#define V 4"}}
    assert same({**first, "writes": {"v.h": "#define V 3"}}, third) == {
        "miss": 1,
        "input-changed": 1,
    }
    assert same(third) == {"miss": 1}


LINKED = """
#include <nvrtc.h>
#include <stdio.h>
int run(void) {
  nvrtcProgram program;
  size_t size = 0;
  nvrtcCreateProgram(&program, "__global__ void k() {}", "k.cu", 0, NULL, NULL);
  const int status = nvrtcCompileProgram(program, 0, NULL);
  nvrtcGetPTXSize(program, &size);
  printf("%d %zu\\n", status, size);
  return nvrtcDestroyProgram(&program);
}
int main(void) { return run(); }
"""


def test_a_program_or_a_private_library_that_links_nvrtc(ws, library):
    ws.write("linked.c", LINKED)
    flags = ["linked.c", f"-I{cuda_toolkit()}/include", library, f"-Wl,-rpath,{library.parent}"]
    ws.tool("gcc", *flags, "-o", "linked")
    ws.tool("gcc", *flags, "-shared", "-fPIC", "-o", "linked.so")
    expected = ws.tool("./linked")
    from_python = [sys.executable, "-c", "import ctypes; ctypes.CDLL('./linked.so').run()"]
    for command, outcome in (["./linked"], "miss"), (from_python, "hit"):
        assert ws.run("run", "--", *command).out == expected
        assert outcomes(ws) == {outcome: 1}

    outcome = ws.run("run", "--", "env", "HAWK_TIMEOUT=nonsense", "./linked")
    assert (outcome.out, "the cache is not used" in outcome.err) == (expected, True)


def test_other_look_ups_are_left_alone(ws):
    hook = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
int puts(const char* text) {
  const void* found = dlsym(RTLD_DEFAULT, "nvrtcCreateProgram");
  printf("%d %d ", !found, !!dlerror());
  return ((int (*)(const char*))dlsym(RTLD_NEXT, "puts"))(text);
}"""
    ws.tool("gcc", "-shared", "-fPIC", ws.write("hook.c", hook), "-o", "libhook.so")
    main = ws.write("main.c", 'int puts(const char*);\nint main(void) { puts("next"); }')
    ws.tool("gcc", main, ws.dir / "libhook.so", "-o", "main")
    assert ws.run("run", "--", "./main").out == ws.tool("./main") == "1 1 next\n"
