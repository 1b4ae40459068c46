"""Runs compilers' own command lines, bare and through hawk."""

import shutil
import subprocess

import pytest
from harness import need, need_program

PLUGIN_OF = {"g++": "host_gcc", "clang++": "host_gcc", "nvcc": "nvcc", "hipcc": "hipcc"}


def need_compiler(name):
    need(PLUGIN_OF[name])
    need_program(name)
    return name


def is_script(name):
    with open(shutil.which(name), "rb") as program:
        return program.read(2) == b"#!"


def need_steps_of(name):
    if is_script(need_compiler(name)):
        pytest.skip(f"{name} is a script here, whose commands are cached only whole")
    return name


def bare(ws, *command, **options):
    options = {"cwd": ws.dir, "capture_output": True, "text": True, **options}
    return subprocess.run(command, env=ws.env, check=False, **options)


def counters(ws):
    """Returns them, and sets them to zero."""
    return ws.ok("cache", "stats", "--zero").json["counters"]


def outcomes(ws):
    """What has become of the commands since the last call, by name or by reason."""
    counted = counters(ws)
    kinds = {"hit": "hits", "partial hit": "partial_hits", "miss": "misses"}
    found = {name: counted[field] for name, field in kinds.items()} | counted["passed_through"]
    return {name: count for name, count in found.items() if count}


def launch(ws, *command, status=0, **options):
    """Returns what became of the command."""
    result = ws.run(*command, **options)
    assert result.status == status, result.err
    ((outcome, count),) = outcomes(ws).items()
    assert count == 1
    return outcome


def files_in(folder):
    """Each file's content, and whether it is executable."""
    return {
        str(path.relative_to(folder)): (path.read_bytes(), bool(path.stat().st_mode & 0o100))
        for path in folder.rglob("*")
        if path.is_file()
    }


def remove_new_files(folder, before):
    for name in files_in(folder).keys() - before.keys():
        (folder / name).unlink()


def same_as_bare(ws, *command):
    """Runs it both ways from the same files, compares all that it does, and returns the outcome."""
    before = files_in(ws.dir)
    theirs = bare(ws, *command)
    expected = files_in(ws.dir)
    remove_new_files(ws.dir, before)
    ours = ws.run(*command)
    made = files_in(ws.dir)
    remove_new_files(ws.dir, before)
    assert (ours.status, ours.out, ours.err) == (theirs.returncode, theirs.stdout, theirs.stderr)
    assert made.keys() == expected.keys()
    assert [name for name in made if made[name] != expected[name]] == []
    (outcome,) = outcomes(ws)
    return outcome


def tools_run(ws):
    """Makes nvcc's tools note their runs. Returns a function that gives and forgets the names."""
    log = ws.root / "tools.log"
    source = ws.write(
        ws.root / "note.c",
        f"""
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
__attribute__((destructor)) static void note(void) {{
  FILE* log = fopen("/proc/self/root{log}", "a");
  fprintf(log, "%s\\n", program_invocation_short_name);
  fclose(log);
}}""",
    )
    library = ws.root / "note.so"
    subprocess.run([shutil.which("gcc"), "-shared", "-fPIC", source, "-o", library], check=True)
    ws.env["LD_PRELOAD"] = str(library)

    def take():
        names = log.read_text().split()
        log.unlink()
        return sorted(name for name in names if name in ("cudafe++", "cicc", "ptxas", "lld"))

    return take
