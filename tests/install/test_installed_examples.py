"""The example projects, built against the installed hawk."""

import shutil

import pytest
from harness import ROOT, need_program


def copy_example(ws, name):
    shutil.copytree(ROOT / "examples" / name, ws.dir, dirs_exist_ok=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("example", "setup", "option"),
    [
        ("meson", ["meson", "setup", "build"], "-Dgpu_archs"),
        ("cmake", ["cmake", "-Bbuild", "-GNinja"], "-DGPU_ARCHS"),
        ("cmake", ["cmake", "-Bbuild", "-GUnix Makefiles"], "-DGPU_ARCHS"),
    ],
    ids=["meson", "cmake-ninja", "cmake-make"],
)
def test_kernels_are_rebuilt_exactly_when_needed(ws, example, setup, option):
    need_program(setup[0])
    ws.dir = ws.dir.rename(ws.root / "my project")
    copy_example(ws, example)
    plugins = ws.ok("plugins").json["plugins"]
    has_cuda = any(each["target"] == "cuda" and each["available"] for each in plugins)
    ws.tool(*setup, f"{option}={'sm_80' if has_cuda else ''}")
    build = [need_program("make" if "Makefiles" in setup[-1] else "ninja"), "-C", "build"]

    assert "host_gcc" in ws.tool(*build)
    printed = ws.tool("build/demo")
    assert printed.startswith("2 4 6\n")
    assert ("starting with 0x50" in printed) == has_cuda
    assert "host_gcc" not in ws.tool(*build)

    ws.write("include/factor.h", "#define FACTOR 3\n")
    assert "host_gcc" in ws.tool(*build)
    assert ws.tool("build/demo").startswith("3 6 9\n")
    assert "host_gcc" not in ws.tool(*build)


def test_the_jit_library_compiles_once_and_then_needs_only_its_bundle(ws):
    copy_example(ws, "jit")
    ws.tool("meson", "setup", "build", "--werror")
    ws.tool("ninja", "-C", "build")
    lines = "degree 2 at 3: 9.5 ({0})\ndegree 3 at 3: 29.5 ({0})\n"
    assert ws.tool("build/demo") == lines.format("compiled")
    assert ws.tool("build/demo", "--save", "bundle") == lines.format("hit")

    shutil.rmtree(ws.cache)
    ws.limit_path()
    (ws.dir / "bundle").rename(ws.root / "shipped")
    ws.hawk = [ws.dir / "build/demo"]
    without = ws.run()
    assert without.status == 1
    assert "g++" in without.err
    shipped = ws.run("--prebuilt", ws.root / "shipped", cwd="/")
    assert (shipped.out, shipped.started_processes) == (lines.format("hit"), False), shipped.err
