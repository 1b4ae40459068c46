"""hawk before a compiler: what an edit leaves to be done."""

import os

import pytest
from harness import need_program
from launching import bare, launch, need_compiler, need_steps_of, outcomes, same_as_bare, tools_run

KERNEL = """#include "k.h"
__global__ void k(float* x) {{  // {comment}
  {body}
}}
void run(float* x) {{ k<<<1, {threads}>>>(x); }}
"""


def write_kernel(ws, body="*x = 1;", comment="", threads=1):
    ws.write("k.h", "#pragma once\n")
    ws.write("k.cu", KERNEL.format(body=body, comment=comment, threads=threads))


def archs(*numbers):
    return [f"-gencode=arch=compute_{each},code=sm_{each}" for each in numbers]


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_an_unused_define_or_a_comment_costs_only_preprocessing(ws, compiler):
    command = [need_steps_of(compiler), "-c", "k.cpp", "-MD"]
    ws.write("k.cpp", "int f() { return 1; }  // one\n")
    assert same_as_bare(ws, *command) == "miss"
    assert same_as_bare(ws, *command, "-DUNUSED") == "partial hit"
    ws.write("k.cpp", "int f() { return 1; }  /* another */\n")
    assert same_as_bare(ws, *command) == "partial hit"


SWITCH = "int f(int x) {\n switch (x) {\n case 1: ++x; %s\n case 2: ++x;\n }\n return x;\n}"


@pytest.mark.parametrize(
    ("compiler", "flags", "before", "after"),
    [
        ("g++", "-Wall", "int f() { int u; return 1; } // a", "int f() { int u; return 1; } // b"),
        ("g++", "-g", "int f() { /* a */ return 1; }", "int f() { /* longer */ return 1; }"),
        ("clang++", "-g", "int f() { return 1; } // a", "int f() { return 1; } // b"),
        ("g++", "-Wextra", SWITCH % "// fall through", SWITCH % "// go on"),
        ("g++", "-Wall", "int x; /* a */", "int x; /* a /* b */"),
        ("g++", "-O2", 'asm(".incbin \\"k.cpp\\""); // a', 'asm(".incbin \\"k.cpp\\""); // b'),
    ],
    ids=["quoted", "column", "checksum", "fall through", "nested", "incbin"],
)
def test_a_comment_that_shows_in_the_result_is_a_miss(ws, compiler, flags, before, after):
    for text in before, after:
        ws.write("k.cpp", text + "\n")
        assert same_as_bare(ws, need_compiler(compiler), flags, "-c", "k.cpp") == "miss"


@pytest.mark.parametrize("folder", ["-I", "-isystem"])
def test_a_define_that_only_a_pragma_uses_counts(ws, folder):
    ws.write("lib/packed.h", "#define BYTES PACKING\n#pragma pack(BYTES)\n")
    ws.write("k.cpp", "#include <packed.h>\nstruct S { char c; int i; };\nint size = sizeof(S);\n")
    for define in "-DPACKING=1", "-DPACKING=2":
        command = [need_compiler("clang++"), folder, "lib", define, "-c", "k.cpp"]
        assert same_as_bare(ws, *command) == "miss"


def test_a_define_counts_where_debug_information_records_it(ws):
    ws.write("k.cpp", "int x;\n")
    for define in "-DA", "-DB":
        assert same_as_bare(ws, "g++", "-g3", define, "-c", "k.cpp") == "miss"


@pytest.mark.slow
def test_nvcc_runs_only_the_tools_that_an_edit_reaches(ws):
    command = [need_compiler("nvcc"), "-c", "k.cu"]
    taken = tools_run(ws)

    def tools(*flags):
        ws.run(*command, *flags)
        return taken()

    write_kernel(ws)
    assert tools(*archs(80)) == ["cicc", "cudafe++", "ptxas"]
    assert tools(*archs(80), "-DUNUSED") == []
    write_kernel(ws, comment="reworded")
    assert tools(*archs(80)) == []
    assert tools(*archs(80, 90)) == ["cicc", "ptxas"]
    write_kernel(ws, threads=2)
    assert tools(*archs(80)) == ["cicc", "cudafe++"]
    assert outcomes(ws) == {"miss": 1, "partial hit": 4}


@pytest.mark.slow
def test_the_host_half_outlasts_an_edit_to_a_kernel_that_adds_lines(ws):
    log = ws.root / "log"
    host = ws.script("bin/g++", f'case " $* " in *" -S "*) echo >> {log};; esac\nexec g++ "$@"')
    command = [need_compiler("nvcc"), "-ccbin", host, *archs(80), "-c", "k.cu"]
    write_kernel(ws)
    assert launch(ws, *command) == "miss"
    write_kernel(ws, body="*x = 1;\n  x[1] = 2;")
    assert (launch(ws, *command), log.read_text()) == ("partial hit", "\n")
    ours = (ws.dir / "k.o").read_bytes()
    ws.tool(*command, "--keep")
    assert ours == (ws.dir / "k.o").read_bytes()


@pytest.mark.slow
def test_line_information_has_the_time_that_the_source_has_now(ws):
    write_kernel(ws)
    command = [need_compiler("nvcc"), "-lineinfo", "-arch=sm_80", "-cubin", "k.cu"]
    assert [same_as_bare(ws, *command) for _ in range(2)] == ["miss", "hit"]
    os.utime(ws.dir / "k.h", (1, 1))
    assert same_as_bare(ws, *command) == "hit"
    os.utime(ws.dir / "k.cu", (1, 1))
    assert same_as_bare(ws, *command) == "partial hit"


@pytest.mark.slow
def test_one_more_arch_leaves_hipccs_others(ws):
    ws.env["HIP_PLATFORM"] = "amd"
    ws.write("k.hip", "#include <hip/hip_runtime.h>\n__global__ void k(float* x) { *x = 1; }\n")
    command = [need_compiler("hipcc"), "-c", "k.hip", "-MD", "--offload-arch=gfx900"]
    assert same_as_bare(ws, *command) == "miss"
    assert same_as_bare(ws, *command, "--offload-arch=gfx90a") == "partial hit"


@pytest.mark.slow
@pytest.mark.parametrize(
    "body",
    ["int unused;", "missing();", '#include "missing.h"', 'asm("nonsense;");'],
    ids=["warning", "cudafe++", "preprocessor", "ptxas"],
)
def test_nvccs_messages_and_status_are_its_own(ws, body):
    write_kernel(ws, body)
    command = [need_compiler("nvcc"), *archs(80, 90), "-MD", "-c", "k.cu"]
    theirs, ours = bare(ws, *command), ws.run(*command)

    def without_temporary_names(text):
        return [line.rpartition(".ptx")[2] for line in text.splitlines()]

    assert theirs.stderr
    assert (ours.status, ours.out) == (theirs.returncode, theirs.stdout)
    assert without_temporary_names(ours.err) == without_temporary_names(theirs.stderr)


@pytest.mark.slow
@pytest.mark.parametrize(
    "flags",
    [
        "-c -MD -MP",
        "-c -MMD -MT target -MF deps -o out.o --threads 2",
        "--generate-dependencies-with-compile --dependency-output deps -c -c",
        "-c -Xcompiler ,-Wall,-fPIC",
        "-cubin",
        "-ptx",
        "-fatbin",
    ],
)
def test_nvccs_outputs_and_depfiles_are_its_own(ws, flags):
    write_kernel(ws)
    ws.write("system/s.h", "")
    ws.write("a b.h", "#pragma GCC system_header\n#include <s.h>\n")
    ws.write("k.h", '#ifdef __CUDA_ARCH__\n#include "a b.h"\n#endif\n#line 1 "made.y"\n')
    command = [need_compiler("nvcc"), "-arch=sm_80", "-isystem", "system", "k.cu", *flags.split()]
    before = set(ws.dir.iterdir())
    assert launch(ws, *command) == "miss"
    ours = {path: path.read_bytes() for path in set(ws.dir.iterdir()) - before}
    ws.tool(*command, "--keep")
    assert ours
    assert [path.name for path in ours if ours[path] != path.read_bytes()] == []
    assert launch(ws, *command, "-DUNUSED") == "partial hit"


@pytest.mark.slow
def test_a_step_that_is_not_understood_is_left_to_nvcc(ws):
    nvcc = need_program(need_compiler("nvcc"))
    write_kernel(ws)
    odd = f'"{nvcc}" "$@" && case "$*" in *--dryrun*) echo "#$ new-tool k.cu" >&2;; esac'
    # hawk takes the steps of a script only if it does nothing but run another program.
    script = ws.script("bin/nvcc", f'exec {ws.script("bin/odd", odd)} "$@"')
    command = [script, "-arch=sm_80", "-c", "k.cu"]
    seen = [launch(ws, *command, *more) for more in ([], [], ["-DUNUSED"])]
    assert seen == ["miss", "hit", "miss"]


@pytest.mark.slow
def test_an_edit_for_only_the_host_or_one_arch_is_seen(ws):
    command = [need_compiler("nvcc"), *archs(80, 90), "-c", "k.cu", "--no-compress"]
    for host, device in (1, 1), (2, 1), (2, 2):
        ws.write(
            "k.cu",
            f'#ifndef __CUDA_ARCH__\nconst char* host = "host_{host}";\n#endif\n'
            f'__device__ char text[8] = ""\n#if __CUDA_ARCH__ == 900\n"sm90_{device}"\n#endif\n;\n',
        )
        launch(ws, *command)
        made = (ws.dir / "k.o").read_bytes()
        assert f"host_{host}".encode() in made
        assert f"sm90_{device}".encode() in made


@pytest.mark.slow
def test_equal_sources_in_two_folders_link_as_relocatable_code(ws):
    ws.env["HAWK_LAUNCHER_BASE_DIR"] = str(ws.dir)
    nvcc = [need_compiler("nvcc"), "-arch=sm_80", "-rdc=true"]
    for folder in "a", "b":
        ws.write(
            f"{folder}/util.cu",
            "namespace { __global__ void fill(float* x) { *x = 1; } }\n"
            "static int r = (fill<<<1, 1>>>(nullptr), 0);\n",
        )
        assert launch(ws, *nvcc, "-c", "util.cu", cwd=ws.dir / folder) == "miss"
    link = [*nvcc, "-dlink", "a/util.o", "b/util.o", "-o", "linked.o"]
    assert [launch(ws, *link) for _ in range(2)] == ["miss", "hit"]
    ws.tool("g++", "-r", "a/util.o", "b/util.o", "linked.o", "-o", "all.o")


@pytest.mark.slow
@pytest.mark.parametrize(("jobs", "most"), [(2, 1), (4, 3)])
def test_steps_take_only_the_jobs_that_make_has_left(ws, jobs, most):
    running, seen = ws.root / "running", ws.root / "seen"
    running.mkdir()
    count = f"mkdir {running}/$$; sleep 0.5; ls /proc/self/root{running} | wc -l >> {seen}"
    on_preprocess = f'case "$*" in *__NVCC__*" -o "*.ii) {count}; rmdir {running}/$$;; esac'
    host = ws.script("bin/g++", f'{on_preprocess}\nexec g++ "$@"')
    write_kernel(ws)
    compile_it = " ".join([str(ws.hawk[0]), need_compiler("nvcc"), *archs(80, 86, 89, 90)])
    # The other job holds its token until the compile has ended.
    ws.write(
        "Makefile",
        "all: other k.o\nother:\n\tuntil test -e k.o; do sleep 0.1; done\n"
        f"k.o:\n\t+{compile_it} -ccbin {host} -c k.cu\n",
    )
    ws.env["HAWK_JOBS"] = "8"
    result = bare(ws, need_program("make"), f"-j{jobs}", timeout=200)
    assert (result.returncode, result.stderr) == (0, "")
    assert max(map(int, seen.read_text().split())) == most
