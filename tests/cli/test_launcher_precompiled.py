"""Precompiled headers under a compiler's own command line."""

import shutil

import pytest
from launching import need_steps_of, outcomes, same_as_bare

pytestmark = pytest.mark.slow

SOURCE = """#define CHOICE 1
#include "beside.h"
#include <big.h>
namespace {{ int hidden() {{ return {}; }} }}
extern "C" int EXTENSION_NAME() {{ return std::string(hidden() + BIG, 'x').size() + where()[0]; }}
"""


class Extension:
    """Compiles as PyTorch does."""

    def __init__(self, ws):
        self.ws, self.count = ws, 0
        need_steps_of("g++")
        ws.env["HAWK_PRECOMPILED_HEADERS"] = "always"
        ws.write("src/beside.h", "#pragma once\ninline const char* where() { return __FILE__; }\n")
        self.write_header("CHOICE")

    def write_header(self, value):
        self.ws.write(
            "inc/big.h", f"#pragma once\n#include <sstream>\nconstexpr int BIG = {value};\n"
        )

    def compile(self, *flags, more=""):
        """Returns what hawk says of the precompiled header."""
        self.count += 1
        source = self.ws.write("src/main.cpp", SOURCE.format(self.count) + more)
        self.command = [
            "g++",
            "-MD",
            "-MF",
            "main.o.d",
            f"-DEXTENSION_NAME=name{self.count}",
            "-isystem",
            self.ws.dir / "inc",
        ]
        self.command += ["-fPIC", "-std=c++20", *flags, "-c", source, "-o", "main.o"]
        assert same_as_bare(self.ws, *self.command) == "miss"
        return (
            self.ws.run("explain", "--json", "--", *self.command)
            .json["detail"]
            .removeprefix("precompiled header: ")
        )

    def files(self):
        return [each.name for each in self.ws.cache.glob("v1/prepared/*")]


def test_the_first_compile_makes_one_and_later_ones_use_it(ws):
    extension = Extension(ws)
    assert extension.compile() == "used"
    made = extension.files()
    assert (extension.compile(), extension.files()) == ("used", made)
    assert same_as_bare(ws, *extension.command) == "hit"
    extension.write_header("SOME_DEFINE")
    assert [extension.compile(f"-DSOME_DEFINE={each}") for each in (1, 2)] == ["used"] * 2
    assert "'-g' might change" in extension.compile("-DSOME_DEFINE=1", "-g")


def test_it_outlives_the_folder_of_the_compile_that_made_it(ws):
    for name, mode in ("first", "always"), ("second", "auto"):
        source = ws.write(f"{name}/main.cpp", f"#include <sstream>\nint {name};\n")
        ws.env.update(HAWK_PRECOMPILED_HEADERS=mode, PWD=str(source.parent))
        assert ws.run(need_steps_of("g++"), "-c", source, cwd=source.parent).status == 0
        shutil.rmtree(source.parent)
    assert ws.run("cache", "misses").out.count("precompiled header: used") == 2


def test_a_warning_is_a_plain_compiles_and_does_not_cost_the_header(ws):
    extension = Extension(ws)
    assert "printed a message" in extension.compile(more="#warning look\n")
    extension.compile()
    assert extension.compile() == "used"


def test_a_header_that_the_build_precompiles_is_cached_for_gcc(ws):
    ws.write("all.h", "#include <cstddef>\n")
    for _ in range(2):
        assert (
            ws.run(need_steps_of("g++"), "-x", "c++-header", "all.h", "-o", "all.h.gch").status == 0
        )
    assert outcomes(ws) == {"miss": 1, "hit": 1}
    ws.write("k.cpp", "std::size_t x;")
    assert same_as_bare(ws, "g++", "-Winvalid-pch", "-include", "all.h", "-c", "k.cpp") == "miss"
