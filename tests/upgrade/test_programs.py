"""Programs that were written for a release keep working."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import HOST, need, need_program

HERE = Path(__file__).parent


def link(ws, version, *words):
    ws.tool(*words, f"-I{version.prefix}/include", f"-L{version.libdir}", "-lhawk", "-o", "program")


def run_program(ws, version, *arguments):
    """With no run path in the program, the library can only be this version's."""
    path = f"{version.libdir}:{ws.env.get('LD_LIBRARY_PATH', '')}"
    env = {**ws.env, "LD_LIBRARY_PATH": path, "LD_BIND_NOW": "1"}
    command = ["./program", *arguments]
    return subprocess.run(command, cwd=ws.dir, env=env, capture_output=True, text=True, check=False)


def conforms(ws, version, plugin):
    return "Status: SUCCESS" in ws.tool(version.prefix / "bin/hawk-conformance", plugin)


def test_a_built_plugin_builds(ws, old, new, plugin):
    folder = old.libdir / "hawk/plugins"
    ws.env["HAWK_PLUGIN_PATH"] = str(folder)
    files = {each["name"]: each["file"] for each in new.ws.ok("plugins").json["plugins"]}
    assert files[plugin.name] == f"{folder}/{plugin.name}.so"
    ws.write(plugin.file, plugin.source("7"))
    first, second = (new.ws.build(plugin.file, *plugin.args).entry for _ in range(2))
    assert (first["hit"], second["hit"], first["kernels"][0]["name"]) == (False, True, "k")


def test_a_portable_kernel_keeps_its_flags(ws, old, new, plugin):
    ws.write(plugin.file, "#include <hawk/kernel.hpp>\n" + plugin.source("7"))
    old.ws.build(plugin.file, *plugin.args)
    explained = new.ws.ok("explain", plugin.file, *plugin.args)
    # The flags are a setting. Only hawk's own kernel headers may differ.
    assert all(what == "header" and name.startswith("hawk/") for what, name in explained.changes)
    ws.env["HAWK_PLUGIN_PATH"] = str(old.libdir / "hawk/plugins")
    assert new.ws.ok("explain", plugin.file, *plugin.args).entry["key"] == explained.entry["key"]


def test_a_plugin_of_somebody_elses_conforms(ws, old, new):
    (ws.dir / "mine").mkdir()
    (ws.dir / "mine/clang++").symlink_to(need_program("clang++", "clang++-19"))
    ws.env["PATH"] += f":{ws.dir}/mine"
    source = old.source / "examples/clang_plugin/clang.c"
    for version in (new, old):
        ws.tool(
            "gcc", "-shared", "-fPIC", f"-I{version.prefix}/include", source, "-o", "mine/clang.so"
        )
    assert conforms(ws, new, "mine/clang.so")


def test_a_c_program_runs_as_it_was_built_and_still_compiles(ws, old, new):
    sources = list(old.source.glob("examples/jit/*.c"))
    lines = "degree 2 at 3: 9.5 ({0})\ndegree 3 at 3: 29.5 ({0})\n"
    link(ws, old, "gcc", *sources)
    assert run_program(ws, new, "--save", "bundle").stdout == lines.format("compiled")
    link(ws, new, "gcc", "-Werror", *sources)
    assert run_program(ws, new, "--prebuilt", "bundle").stdout == lines.format("hit")


def test_a_cpp_program_still_compiles_and_its_binary_works_or_is_refused(ws, old, new):
    compile = ["g++", "-std=c++20", HERE / "program.cpp"]
    link(ws, old, *compile)
    expected = run_program(ws, old)
    assert (expected.returncode, expected.stderr) == (0, "")
    shutil.rmtree(ws.cache)
    as_built = run_program(ws, new)
    if soname(ws, old) == soname(ws, new):
        assert as_built.stdout == expected.stdout, as_built.stderr
    else:
        assert "cannot open shared object file" in as_built.stderr
    shutil.rmtree(ws.cache, ignore_errors=True)
    link(ws, new, *compile)
    assert run_program(ws, new).stdout == expected.stdout


def soname(ws, version):
    return re.search(r"soname: \[(.*)\]", ws.tool("readelf", "-d", version.libdir / "libhawk.so"))[
        1
    ]


def test_the_library_exports_what_it_did(ws, old, new):
    def exported(version):
        listed = ws.tool("nm", "-D", "--defined-only", version.libdir / "libhawk.so")
        return set(re.findall(r" T (\S+)", listed))

    assert len(exported(old)) > 50
    gone = exported(old) - exported(new)
    # Only a new soname lets a C++ symbol go.
    assert {
        each for each in gone if each.startswith("hawk_") or soname(ws, old) == soname(ws, new)
    } == set()


def layouts(ws, version, headers):
    """Each public struct's lines in clang's dump: the offsets of its fields, and then its size."""
    ws.write("all.cpp", "".join(f"#include <hawk/{each}>\n" for each in headers))
    options = ["-std=c++20", "-fsyntax-only", "-Xclang", "-fdump-record-layouts-complete"]
    dump = ws.tool(need_program("clang++-19"), *options, f"-I{version.prefix}/include", "all.cpp")
    records = (each.strip().splitlines() for each in dump.split("*** Dumping AST Record Layout"))
    return {
        lines[0].split()[3]: [
            line for line in lines[1:] if re.match(r" *\d+ \|   \S|.*sizeof", line)
        ]
        for lines in records
        if lines and re.search(r"\| (struct|class) hawk(_|::)[\w:]+$", lines[0])
    }


def test_structs_keep_their_layout(ws, old, new):
    headers = [each.name for each in old.prefix.glob("include/hawk/*.h*") if each.stem != "kernel"]
    before, after = (layouts(ws, each, headers) for each in (old, new))
    assert {"hawk_plugin", "hawk_request_t", "hawk::Entry"} <= before.keys()
    for name, lines in before.items():
        if name.startswith("hawk_"):
            # A C struct that starts with its size may grow at its end.
            fields = lines[:-1] if lines[0].endswith("size_t size") else lines
            assert after[name][: len(fields)] == fields, name
        elif soname(ws, old) == soname(ws, new):
            assert after[name] == lines, f"{name} has changed, so the soversion must rise"


# The default output now follows the operands, for int8 and fp64. A test below compares its effect.
DEFAULTS_NOW_DERIVED = {
    f"hawk.tensorcore.{name}": {("output", "'fp32'")} for name in ("matmul", "compare")
}


def test_python_keeps_its_names_and_parameters(old, new):
    before, after = (json.loads(each.python(HERE / "python_names.py")) for each in (old, new))
    assert before["file"].startswith(str(old.build))
    assert after["file"].startswith(str(new.build / "python"))
    assert before["names"].keys() - after["names"].keys() == set()
    for name, parameters in before["names"].items():
        now = after["names"][name]
        by_position = [each[0] for each in parameters if each[1].startswith("POSITIONAL")]
        assert [each[0] for each in now if each[1].startswith("POSITIONAL")][
            : len(by_position)
        ] == by_position, name
        assert {each[0] for each in parameters} <= {each[0] for each in now}, name
        assert required(now) <= required(parameters), name
        defaults = {(each[0], each[2]) for each in parameters if each[2]}
        changed = defaults - {(each[0], each[2]) for each in now}
        assert changed <= DEFAULTS_NOW_DERIVED.get(name, set()), name


DEFAULT_OUTPUT = """
import ml_dtypes, numpy
from hawk import tensorcore

a, b, c = numpy.random.default_rng(0).standard_normal((3, 32, 32))
for dtype in "f2", "f4", "bfloat16", "float8_e4m3fn":
    operands = a.astype(dtype), b.astype(dtype)
    for addend in None, c.astype("f4"), c.astype("f2"):
        try:
            d = tensorcore.matmul(*operands, addend, gpu="hopper")
        except ValueError:
            continue
        print(dtype, getattr(addend, "dtype", ""), d.dtype, d.tobytes().hex())
        for result in d, d.astype("f2"), d.astype("bfloat16"):
            found = tensorcore.compare(*operands, addend, gpus="hopper", result=result)
            print(dtype, getattr(addend, "dtype", ""), result.dtype, found.groups[0].different)
"""


def test_the_simulators_default_output_gives_what_it_did(ws, old, new):
    script = ws.write("default.py", DEFAULT_OUTPUT)
    before = old.python(script).splitlines()
    assert len(before) >= 32
    assert set(before) <= set(new.python(script).splitlines())


def required(parameters):
    return {name for name, kind, default in parameters if not default and "VAR" not in kind}


def test_a_python_program_prints_the_same(old, new):
    example = old.source / "examples/portable/falling.py"
    assert new.python(example) == old.python(example) != ""


def options_of(ws, *words):
    found = ws.ok(*words, "--help").json
    names = {(*words, name) for option in found["options"] for name in option["names"]}
    return names.union({words}, *(options_of(ws, *words, each) for each in found["commands"]))


def test_the_command_keeps_its_options(old, new):
    assert ("cache", "prune", "--max-size") in options_of(old.ws)
    assert options_of(old.ws) - options_of(new.ws) == set()


def fields_of(value, path=()):
    """The way to each value in some JSON, with its type."""
    if isinstance(value, dict):
        return set().union(*(fields_of(each, (*path, name)) for name, each in value.items()))
    if isinstance(value, list):
        return {path}.union(*(fields_of(each, (*path, "[]")) for each in value))
    return {(*path, "number" if type(value) in (int, float) else type(value).__name__)}


@pytest.mark.parametrize(
    "command",
    [
        "build k.cpp",
        "build missing.cpp",
        "build k.cu --plugin nvrtc --arch sm_80",
        "explain k.cpp -DOTHER",
        "inspect hawk-out/k.cuda.fatbin --on H100",
        "tune k.cpp --tunable N=1,2 --set autotune_log_level=warning -- echo 1 {}",
        "config",
        "plugins",
        "cache stats",
        "cache list",
        "cache verify",
        "cache prune",
        "cache export all.hawk",
        "sim profiles h100",
    ],
)
def test_json_keeps_its_fields(ws, old, new, command):
    ws.write("k.cpp", HOST.source("1"))
    first, *rest = command.split()
    found = []
    for version in (old, new):
        shutil.rmtree(ws.cache, ignore_errors=True)
        version.ws.build("k.cpp")
        if ".cu" in command:
            version.ws.build(ws.write("k.cu", need("nvrtc").source("1")), "--arch", "sm_80")
        found.append(fields_of(version.ws.run(first, "--json", *rest).json))
    assert found[0]
    assert found[0] - found[1] == set()
