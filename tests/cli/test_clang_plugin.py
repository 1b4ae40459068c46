"""The example plugin needs only plugin.h, is dropped into a folder, and works."""

import shutil
import subprocess

import pytest
from harness import BUILD, HOST, ROOT, need_program


@pytest.fixture
def folder(ws):
    """Holds the plugin, which is compiled far from the rest of hawk's sources."""
    clang = ws.root / "bin/clang++"
    clang.parent.mkdir()
    clang.symlink_to(need_program("clang++", "clang++-19"))
    ws.env["PATH"] = f"{clang.parent}:{ws.env['PATH']}"
    ws.write("plugin/include/hawk/plugin.h", (ROOT / "core/include/hawk/plugin.h").read_bytes())
    shutil.copy(ROOT / "examples/clang_plugin/clang.c", ws.dir / "plugin")
    strict = ["-std=c11", "-Wall", "-Wextra", "-pedantic", "-Werror", "-Wl,-z,defs"]
    files = ["-Iplugin/include", "plugin/clang.c", "-o", "plugin/clang.so"]
    ws.tool("gcc", "-shared", "-fPIC", *strict, *files)
    ws.env["HAWK_PLUGIN_PATH"] = str(ws.dir / "plugin")
    return ws.dir / "plugin"


@pytest.mark.slow
def test_it_conforms(ws, folder):
    command = [BUILD / "tests/conformance/hawk-conformance", folder / "clang.so"]
    result = subprocess.run(command, env=ws.env, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.usefixtures("folder")
def test_it_builds_a_kernel_of_several_sources(ws):
    ws.write("k $(x).cpp", HOST.source("base() + sizeof TEXT", 'extern "C" int base();'))
    ws.write("base.c", "#include <base.h>\nint base(void) { int class = BASE; return class; }")
    ws.write("my `headers`/base.h", "#define BASE 100")
    args = ["k $(x).cpp", "base.c", "--link", "k", "-Imy `headers`", '-DTEXT="a, $(b)"']
    assert ws.build(*args).entry["plugin"] == "host_gcc"

    args += ["--plugin", "clang"]
    first = ws.build(*args)
    assert (ws.value(first), b"clang version" in ws.output(first)) == (108, True)
    assert [kernel["symbol"] for kernel in first.entry["kernels"]] == ["k", "base"]
    assert not ws.build(*args).started_processes

    ws.write("my `headers`/base.h", "#define BASE 200")
    second = ws.build(*args)
    assert (second.entry["compiled_sources"], ws.value(second)) == (["base.c"], 208)


@pytest.mark.usefixtures("folder")
def test_its_hits_are_sound(ws):
    ws.env["HAWK_HOST_PLUGIN"] = "clang"
    clang = ws.root / "bin/clang++"
    ws.env["HAWK_CLANG_PATH"] = str(ws.script("bin/clang", f'exec {clang} "$@"'))
    ws.write("k.cpp", HOST.source("1"))
    native = ws.build("k.cpp").entry["details"]["cpu"].split()
    assert "native" not in native
    assert any(word.startswith("+") for word in native)

    ws.script("bin/clang", f'exec {clang} "$@" -DOTHER')
    assert ("toolchain", "clang") in ws.build("k.cpp").changes
    assert ("setting", "clang.flags") in ws.build("k.cpp", "--flag=-ffast-math").changes

    ws.write("k.cpp", HOST.source("__TIME__[7]"))
    assert ws.build("k.cpp").warnings == ["uncacheable"]
    refusal = ws.fails(2, "setting", "build", "k.cpp", "--set", "name_expressions=f<1>")
    assert "takes none" in refusal["message"]
