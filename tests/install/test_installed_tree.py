"""The installed command, plugins, man page and completions."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, HOST, ROOT, need, need_program


@pytest.mark.parametrize("name", ["host_gcc", "nvrtc"])  # NVRTC has a helper.
def test_plugins_build_from_the_moved_tree(ws, libdir, name):
    plugin = need(name)
    ws.write(plugin.file, plugin.source("7"))
    assert not ws.build(plugin.file, *plugin.args).warnings
    files = [Path(each["file"]) for each in ws.ok("plugins").json["plugins"]]
    assert {each.parent for each in files} == {libdir / "hawk/plugins"}


def test_every_helper_is_there(libdir):
    helpers = [each for each in BUILD.glob("plugins/*/*") if shutil.which(each)]
    assert helpers
    for file in [*helpers, BUILD / "modules/hawk-trial", BUILD / "modules/hawk-interposer.so"]:
        assert shutil.which(libdir / "hawk" / file.relative_to(BUILD)), file


def test_the_single_programs_and_run_work_from_the_moved_tree(ws, prefix):
    ws.write("k.c", "int k;")
    ws.tool(prefix / "bin/hawk-cc", "-c", "k.c")
    ws.hawk = [prefix / "bin/hawk"]
    assert ws.run("run", "--", "cc", "-c", "k.c").err.startswith("hawk: 1 hit,")


def test_no_file_names_where_it_was_built_or_installed(prefix):
    places = [str(each).encode() for each in (BUILD, ROOT, prefix.parent)]
    for file in (each for each in prefix.rglob("*") if each.is_file()):
        content = file.read_bytes()
        # A library from .deps may name its own folder.
        content = content.replace(f"{ROOT}/.deps".encode(), b"")
        assert not any(place in content for place in places), file


def test_a_command_without_its_plugins_says_where_they_belong(ws, prefix, libdir):
    (ws.root / "alone/bin").mkdir(parents=True)
    ws.hawk = [shutil.copy(prefix / "bin/hawk", ws.root / "alone/bin")]
    ws.write(HOST.file, HOST.source("7"))
    outcome = ws.run("build", HOST.file)
    assert outcome.status == 3
    assert f"alone/{libdir.relative_to(prefix)}/hawk/plugins" in outcome.err


def test_the_command_loads_only_the_c_library(ws, prefix):
    needed = re.findall(r"NEEDED.*\[(.*)\]", ws.tool("readelf", "-d", prefix / "bin/hawk"))
    assert [name for name in needed if not name.startswith("ld-linux")] == ["libc.so.6"]


def test_a_new_plugin_needs_only_the_moved_tree(ws, prefix):
    (ws.dir / "mine").mkdir()
    (ws.dir / "mine/clang++").symlink_to(need_program("clang++", "clang++-19"))
    ws.env["PATH"] += f":{ws.dir}/mine"
    source = shutil.copy(ROOT / "examples/clang_plugin/clang.c", ws.dir)
    ws.tool("gcc", "-shared", "-fPIC", f"-I{prefix}/include", source, "-o", "mine/clang.so")
    # test_clang_plugin.py runs all the rules.
    assert "1 passed" in ws.tool("hawk-conformance", "mine/clang.so", "--test-case=returns errors*")
    ws.write(HOST.file, HOST.source("7"))
    assert ws.value(ws.build(HOST.file, "--set", "plugin_path=mine", "--plugin", "clang")) == 7


def test_the_man_page_has_what_the_help_has(ws, prefix):
    page = prefix / "share/man/man1/hawk.1"
    command = [need_program("groff"), "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n", page]
    shown = subprocess.run(command, capture_output=True, text=True, check=True)
    assert not shown.stderr
    for words in (["build"], ["cache", "prune"], ["sim", "verify"]):
        assert f"hawk {' '.join(words)}\n" in shown.stdout
        options = re.findall(r"--[a-z][-a-z]+", ws.run(*words, "--help").out)
        assert options
        assert all(option in shown.stdout for option in options)


@pytest.mark.parametrize("shell", ["bash", "fish"])
def test_completion(ws, prefix, shell):
    ws.write("kernel.cu", "")
    ws.write("kernels/k.cu", "")
    ws.env["HOME"] = str(ws.root)

    def offers(line):
        if shell == "bash":
            script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _hawk hawk "${@: -1}" "${@: -2:1}"; printf '%s\\n' "${COMPREPLY[@]}" """
            file = prefix / "share/bash-completion/completions/hawk"
            printed = ws.tool("bash", "-c", script, file, *line.split(" "))
        else:
            file = prefix / "share/fish/vendor_completions.d/hawk.fish"
            script = "source $argv[1]; complete -C $argv[2]"
            printed = ws.tool(need_program("fish"), "--no-config", "-c", script, file, line)
        return {each.split("\t")[0].rstrip("/") for each in printed.split("\n") if each}

    assert offers("hawk bu") == {"build"}
    assert offers("hawk cache pr") == {"prune"}
    assert offers("hawk cache prune --max") == {"--max-size"}
    assert offers("hawk build --max-") == set()
    assert offers("hawk build ker") == {"kernel.cu", "kernels"}
    assert offers("hawk build -o ker") == {"kernels"}
    assert offers("hawk build --arch ker") == set()
