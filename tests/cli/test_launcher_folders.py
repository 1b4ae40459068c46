"""A wrapped command in another folder hits, unless the folder can show in its result."""

import subprocess

import pytest
from launching import files_in, need_compiler, need_steps_of, outcomes, remove_new_files


def in_folder(ws, folder, text, words, header=None, runs_there=True):
    """Runs the words both ways on a source in that folder, which stands for the @ in them."""
    place = ws.root / folder
    for name in "main.cpp", "main.cu":
        ws.write(place / name, text)
    if header:
        ws.write(place / "v.h", header)
    command, cwd = words.replace("@", str(place)).split(), place if runs_there else ws.dir
    before = files_in(place)
    theirs = subprocess.run(
        command, cwd=cwd, env=ws.env, capture_output=True, text=True, check=True
    )
    expected = files_in(place)
    # The second time takes the shortcut.
    for _ in range(2):
        remove_new_files(place, before)
        ours = ws.run(*command, cwd=cwd)
        assert (ours.status, ours.err, files_in(place)) == (0, theirs.stderr, expected)
    return "hit" if outcomes(ws) == {"hit": 2} else "miss"


COMPILE = "g++ -Wall -MD -MF main.o.d -c @/main.cpp -o main.o"


@pytest.mark.parametrize("runs_there", [True, False])
def test_a_source_in_a_new_folder_hits_with_its_own_depfile_and_messages(ws, runs_there):
    need_steps_of("g++")
    words = COMPILE if runs_there else COMPILE.replace(" main", " @/main")
    text = "#include <cstddef>\nint f() { int unused; return 1; }\n"
    found = [
        in_folder(ws, each, text, words, runs_there=runs_there) for each in ("aaa", "bbb", "longer")
    ]
    assert found == ["miss", "hit", "miss"]


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("void g(char*); void f() { char name[] = __FILE__; g(name); }", "-O2"),
        ("int f() { return __builtin_FILE()[sizeof(__FILE__) - 11]; }", "-O2"),
        (
            "constexpr int g(const char* s = __builtin_FILE()) { return *s ? *s + g(s + 1) : 0; }"
            "int x = g();",
            "-O2",
        ),
        ("int f(int x) { return x + 1; }", "-g1"),
        ("int f(int x) { return x + 1; }", "-fsanitize=undefined"),
    ],
)
def test_a_folder_that_can_show_is_a_miss(ws, text, flags):
    assert [in_folder(ws, each, text, f"{COMPILE} {flags}") for each in ("aaa", "bbb")] == [
        "miss"
    ] * 2


def test_a_header_beside_the_source_counts_wherever_it_appears(ws):
    text = '#if __has_include("v.h")\n#include "v.h"\n#endif\nint x;\n'
    for folder, header in ("aaa", None), ("bbb", "int y;"), ("ccc", "int z;"):
        assert in_folder(ws, folder, text, COMPILE, header) == "miss"
    text = f'#include "{ws.root}/ddd/v.h"\n'
    in_folder(ws, "ddd", text, COMPILE, "int y;")
    ws.write(ws.root / "ddd/v.h", "int z;")
    assert in_folder(ws, "eee", text, COMPILE, "int y;") == "miss"


@pytest.mark.slow
def test_nvcc_makes_a_cubin_in_a_temporary_folder_once(ws):
    words = f"{need_compiler('nvcc')} @/main.cu -cubin -arch=sm_80 -o @/kernel.cubin"
    plain, named = "__global__ void k() {}", "__global__ void k(const char** o) { *o = __FILE__; }"
    cases = [
        ("1-a", plain, " -t1"),
        ("22-b", plain, " -t2"),
        ("1-c", named, ""),
        ("1-d", named, ""),
    ]
    found = [
        in_folder(ws, folder, text, words + more, runs_there=False) for folder, text, more in cases
    ]
    assert found == ["miss", "hit", "miss", "miss"]
