"""A precompiled header never changes what a build gives."""

import json
import shutil

import pytest
from harness import HOST, need

pytestmark = pytest.mark.slow

HOST_KERNEL = """// A comment.
#include <complex>
#include <user.h>  // Another.
#include <vector>
namespace { template <int N> int hidden() { return N; } }
extern "C" void k(int* out) { *out = std::vector<int>{hidden<BLOCK>() + USER}[0]; }
extern "C" const char* where() { return __FILE__ + __LINE__ % 2; }
"""
CUDA_KERNEL = """/* A comment
   of two lines. */
#include <cuda_fp16.h>
#include "user.h"
#include <cuda/std/type_traits>
#include "user.h"
namespace {
template <int N> __global__ void k(int* out) { *out = N + USER + __FILE__[*out] + __LINE__; }
}
"""


class Variants:
    def __init__(self, ws, plugin):
        self.ws, self.plugin = ws, plugin
        self.args = [*plugin.args, "-Iinclude", "-j1"]
        if plugin is not HOST:
            self.args += ["--set", "name_expressions=k<BLOCK>"]
        self.write_source()
        self.write_header("#define USER 1000")

    def write_source(self, more=""):
        self.ws.write(
            self.plugin.file, (HOST_KERNEL if self.plugin is HOST else CUDA_KERNEL) + more
        )

    def write_header(self, text, folder="include"):
        self.ws.write(f"{folder}/user.h", f"#pragma once\n{text}\n")

    def build(self, *more, source=None):
        """What a build did, having checked it against a plain compile."""
        command = [source or self.plugin.file, *self.args, *more]
        outcome = self.ws.build(*command, "--trace", "trace.json")
        plain = self.ws.build(*command, "--set", "cache.mode=off", "-o", "plain")
        assert self.ws.output(outcome) == self.ws.output(plain)
        for field in ("log", "kernels"):
            assert outcome.entry[field] == plain.entry[field]
        assert outcome.warnings == []
        return self.steps()

    def steps(self):
        events = json.loads((self.ws.dir / "trace.json").read_text())["traceEvents"]
        return {event["name"].split()[0] for event in events} & {"prepare", "use"}

    def batch(self, *more):
        entry = '[[kernel]]\nname = "k{0}"\nsource = "{1}"\ndefines = {{ BLOCK = {0} }}\n'
        self.ws.write("all.toml", "".join(entry.format(i, self.plugin.file) for i in (1, 2, 3)))
        self.ws.build("--project", "all.toml", *self.args, *more, "--trace", "trace.json")
        return self.steps()

    def files(self):
        return list(self.ws.cache.glob("v1/prepared/*"))


@pytest.fixture(params=["host_gcc", "nvrtc"])
def variants(request, ws):
    if request.param == "nvrtc" and not ws.can_run("setarch", "-R", "true"):
        pytest.skip("addresses must stay random here")
    return Variants(ws, need(request.param))


def test_variants_share_one_and_it_follows_the_headers(variants):
    assert variants.batch() == {"prepare", "use"}
    assert variants.build("-DBLOCK=(4 + 1)") == {"use"}
    variants.write_source("struct Another {};\n")
    assert variants.build("-DBLOCK=6") == {"use"}

    # The entry has the precompiled headers among its inputs, and so has the file.
    variants.write_header("#define USER 2000")
    assert variants.build("-DBLOCK=6") == set()
    assert variants.build("-DBLOCK=7") == set()
    assert variants.build("-DBLOCK=8") == {"prepare", "use"}
    assert len(variants.files()) == 1
    variants.write_header("#define USER 3000", folder=".")
    variants.ws.write("include/vector", "#include_next <vector>\n#undef USER\n#define USER 4\n")
    assert variants.build("-DBLOCK=8") == set()


@pytest.mark.parametrize(
    "header",
    [
        "constexpr int USER = BLOCK;",
        "#if BLOCK > 3\n#define USER 1\n#else\n#define USER 2\n#endif",
        "#define TEXT(x) #x\n#define OF(x) TEXT(x)\nconstexpr int USER = sizeof(OF(BLOCK));",
    ],
)
def test_a_varying_define_that_the_headers_read(variants, header):
    variants.write_header(header)
    variants.batch()
    assert "prepare" not in variants.build("-DBLOCK=44")


def test_a_fixed_define_that_the_headers_read(variants):
    variants.write_header("constexpr int USER = FIXED;")
    assert variants.batch("-DFIXED=1") == {"prepare", "use"}
    assert variants.build("-DFIXED=1", "-DBLOCK=4") == {"use"}
    assert variants.build("-DFIXED=2", "-DBLOCK=4") == set()


def test_messages_damage_and_upkeep(variants):
    ws = variants.ws
    variants.batch()
    variants.write_source("int broken(\n")
    command = ["build", variants.plugin.file, *variants.args, "-DBLOCK=4"]
    errors = [
        ws.fails(1, "compile", *command, "--set", f"cache.mode={mode}") for mode in ("on", "off")
    ]
    assert errors[0] == errors[1]

    variants.write_source('#warning "mind this"\n')
    variants.build("-DBLOCK=4")
    variants.write_source()
    assert variants.build("-DBLOCK=4") == set()

    ws.ok("cache", "prune")
    assert variants.files() == []
    shutil.rmtree(ws.cache)
    variants.batch()
    (file,) = variants.files()
    assert ws.ok("cache", "stats").json["disk_bytes"] > file.stat().st_size
    with file.open("r+b") as opened:
        opened.seek(file.stat().st_size // 2)
        opened.write(bytes(1 << 20))
    assert variants.build("-DBLOCK=5") == set()


@pytest.mark.parametrize(
    "header",
    [
        "#ifdef USER\n#undef USER\n#define USER 2\n#else\n#define USER 1\n#endif",
        "#ifndef USER\n#pragma pack(1)\n#define USER sizeof(struct Packed)\n#endif",
        '#ifndef USER\n#pragma GCC diagnostic error "-Wshadow"\n#define USER 1\n#endif',
    ],
)
def test_headers_that_gcc_cannot_precompile_faithfully(ws, header):
    variants = Variants(ws, HOST)
    ws.write("include/user.h", header + "\n")
    ws.write(
        "k.cpp", HOST_KERNEL.replace("namespace", "struct Packed { char c; int i; };\nnamespace")
    )
    assert (variants.batch(), variants.files()) == ({"prepare"}, [])
    assert variants.build("-DBLOCK=4") == set()


def test_none_is_kept_that_the_cache_has_no_room_for(ws):
    variants = Variants(ws, HOST)
    assert (variants.batch("--set", "cache.max_size=8MiB"), variants.files()) == ({"prepare"}, [])


def test_one_that_the_compiler_objects_to_is_tried_once(ws):
    variants = Variants(ws, HOST)
    variants.write_header(
        '#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored "-Wsign-compare"\n'
        "template <class V> bool less(V a, unsigned b) { return a < b; }\n"
        "#pragma GCC diagnostic pop\n#define USER less(*out, 3)"
    )
    variants.batch("--flag=-Wall")
    assert variants.build("--flag=-Wall", "-DBLOCK=4") == set()


def test_a_header_that_names_the_source(variants):
    variants.write_header("constexpr int USER = sizeof(__BASE_FILE__);")
    variants.batch()
    renamed = "another" + variants.plugin.extension
    shutil.copy(variants.ws.dir / variants.plugin.file, variants.ws.dir / renamed)
    assert variants.build("-DBLOCK=4", source=renamed) == set()


def test_a_pragma_that_makes_a_warning_an_error(ws):
    variants = Variants(ws, need("nvrtc"))
    variants.write_header("#pragma nv_diag_error 177\n#define USER 1")
    variants.batch()
    variants.write_source("__global__ void idle() { int unused; }\n")
    error = ws.fails(1, "compile", "build", "k.cu", *variants.args, "-DBLOCK=4")
    assert "unused" in error["message"]


def test_unlike_sources_in_one_call_make_none(ws):
    headers = ["vector", "map", "string", "set"]
    sources = [ws.write(f"{name}.cpp", f"#include <{name}>\n").name for name in headers]
    ws.build(*sources, "-j1", "--trace", "trace.json")
    assert Variants(ws, HOST).steps() == set()


def test_making_one_may_pass_the_time_limit(ws):
    slow = 'case "$*" in *c++-header*) exec sleep 60;; esac\nexec g++ "$@"'
    ws.env["HAWK_HOST_GCC_PATH"] = str(ws.script("bin/c++", slow))
    variants = Variants(ws, HOST)
    assert (variants.batch("--set", "timeout=4"), variants.files()) == ({"prepare"}, [])
