"""Whatever way a tool takes to a file or a program, hawk sees it or stores nothing."""

import mmap
import os
import re
import shutil
import subprocess
import sys
import time

import pytest
from harness import BUILD, HOST, need_program

CALLER = """
import ctypes, os, sys
from ctypes import byref, c_int, c_long, c_void_p
c = ctypes.CDLL(None)
c.fopen.restype = c.opendir.restype = c_void_p
os.chdir(sys.argv[1])
here = os.open(".", os.O_PATH)
space, other = ctypes.create_string_buffer(8192), ctypes.create_string_buffer(8192)
argv = (ctypes.c_char_p * 2)(b"program", None)
environ = c_void_p.in_dll(c, "environ")
def folder(): return os.open("folder", os.O_RDONLY)
def in_work(name): return os.environb[b"TMPDIR"] + b"/" + name
def spawn(function, name, actions=None):
    assert function(other, name, actions, None, argv, environ) == 0
    os.wait()
"""

# The calls by what they learn, and so by the change that must cost a hit.
READS = [
    *(f"c.{name}(b'file', 0)" for name in ("open", "open64", "__open", "__open_2", "__open64_2")),
    *(f"c.{name}(here, b'file', 0)" for name in ("openat", "openat64", "__openat_2")),
    *(f"c.{name}(b'file', b'r')" for name in ("fopen", "fopen64", "setmntent")),
    "c.freopen(b'file', b'r', c_void_p.in_dll(c, 'stdin'))",
    "c.syscall(437, here, b'file', space, c_long(24)) >= 0 or c.open(b'file', 0)",
    "c.posix_spawn_file_actions_addopen(space, 0, os.path.abspath(b'file'), 0, 0)",
]
LOOKS = [
    *(f"c.{name}(b'folder/new', space)" for name in ("stat64", "lstat", "statfs", "realpath")),
    *(f"c.{name}(b'folder/new', 0)" for name in ("access", "eaccess", "pathconf")),
    "c.statx(here, b'folder/new', 0, 0, space)",
    "c.faccessat(here, b'folder/new', 0, 0)",
    "c.chdir(b'folder/new')",
    "c.execv(b'folder/new', argv)",
    "c.dlopen(b'folder/new', 1)",
]
LISTS = [
    "c.opendir(b'folder')",
    "c.fdopendir(folder())",
    "c.getdirentries(folder(), space, 4096, other)",
    "c.scandir(b'folder', space, None, None)",
    "c.scandirat(here, b'folder', space, None, None)",
    "c.glob(b'fol*/*', 0, None, space)",
    "c.glob64(b'folder/*', 0, None, space)",
]
RESOLVES = [
    "c.readlink(b'link', space, 100)",
    "c.readlinkat(here, b'link', space, 100)",
    "c.realpath(b'link/program', space)",
    "c.realpath(b'indirect/program', None)",
    "c.canonicalize_file_name(b'link')",
    "c.chdir(b'link')",
    "os.open('link', os.O_RDONLY)",
    "c.execv(b'link/program', argv)",
    "c.execl(b'indirect/program', b'program', None)",
    "c.execle(b'link/program', b'program', None, environ)",
    "os.environ.update(PATH='link') or c.execlp(b'program', b'program', None)",
    "spawn(c.posix_spawn, b'link/program')",
    "os.environ.update(PATH='link') or spawn(c.posix_spawnp, b'program')",
    "c.system(b'link/program')",
    "c.popen(b'link/program', b'r') and os.wait()",
]
UNSEEN = [
    "c.nftw(b'missing', None, 1, 0)",
    "c.ftw(b'missing', None, 1)",
    "c.fts_open(argv, 16, None)",
    "c.wordexp(b'*', space, 0)",
    "c.open_by_handle_at(-1, space, 0)",
    "c.chroot(b'missing')",
    "c.link(b'file', in_work(b'linked'))",
    "c.symlink(os.path.abspath(b'file'), in_work(b'linked'))",
    "c.execve(b'one/program', argv, None)",
    "os.unsetenv('LD_PRELOAD') or c.system(b'true')",
]


@pytest.fixture
def things(ws):
    ws.write("k.cpp", HOST.source("1"))
    root = ws.root / "things"
    ws.write(root / "file", "1")
    ws.write(root / "folder/old", "")
    for name in ("one", "two"):
        (root / name).mkdir()
        shutil.copy(need_program("true"), root / name / "program")
    (root / "link").symlink_to("one")
    (root / "indirect").symlink_to(root / "link")
    return root


def compile_with(ws, things, call):
    script = ws.write(ws.root / "caller.py", CALLER + call)
    ws.compiler(f"{sys.executable} -ISB {script} {things} || exit")


def point(link, target):
    link.unlink(missing_ok=True)
    link.symlink_to(target)


def settled_build(ws, *args):
    """Builds until a shortcut answers, which needs the file system's clock to have moved on."""
    time.sleep(0.03)
    assert ws.build("k.cpp", *args).warnings == []
    again = ws.build("k.cpp", *args)
    assert again.entry["hit"]
    return again


@pytest.mark.parametrize("call", [*READS, *LOOKS, *LISTS, *RESOLVES])
def test_what_a_call_learns_is_an_input(ws, things, call):
    compile_with(ws, things, call)
    settled_build(ws)
    if call in READS:
        (things / "file").write_text("2")
    elif call in RESOLVES:
        point(things / "link", "two")
    else:
        (things / "folder/new").write_text("")
    changes = ws.ok("explain", "k.cpp").changes
    assert changes
    assert all(str(things) in name for _, name in changes)


@pytest.mark.parametrize("call", UNSEEN)
def test_a_call_that_cannot_be_followed_stores_nothing(ws, things, call):
    compile_with(ws, things, call)
    assert ws.build("k.cpp").warnings == ["uncacheable"]


def exported(library):
    listing = subprocess.check_output(
        [need_program("nm"), "-D", "--defined-only", library], text=True
    )
    rows = [line.split() for line in listing.splitlines() if "GLIBC_PRIVATE" not in line]
    return {name.partition("@")[0] for _, kind, name in rows if kind in "TWi"}


# Any function that may open, list, resolve or run something has one of these in its name.
SUSPECT = (
    "open|creat|stat|access|exec|spawn|system|dir|link|path|glob|ftw|fts|wordexp|canonical|rename|"
    "mount|root|handle|xattr|mnt|ftok|syscall|setns"
)
HARMLESS = {
    "takes what has been opened or resolved already": (
        r"(_IO_)?fdopen|f(stat|statfs|statvfs|pathconf|getxattr|listxattr|chdir)(64)?|__fxstat(64)?|"
        r"(read|close|rewind|seek|tell)dir(64)?(_r)?|dirfd|fts(64)?_(children|close|read|set)|"
        r"(__)?(add|end|get)mntent(_r)?|_IO_file_stat|get_current_dir_name"
    ),
    "only changes the file system": (
        r"(mk|rm)dir(at)?|unlink(at)?|(shm|sem|mq)_unlink|[fl]?(set|remove)xattr|mount_setattr|"
        r"fs(open|mount)"
    ),
    "opens no file that a path of the caller's names": (
        r"fmemopen|fopencookie|open_w?memstream|open(log|pty)|posix_openpt|pidfd_open|"
        r"(shm|sem|mq)_open|__mq_open_2|iconv_open|catopen"
    ),
    "only sets up a spawn": (
        r"posix_spawnattr_\w+|posix_spawn_file_actions_(init|destroy|add(close|dup2|fchdir|tc)\w*)"
    ),
    "has nothing to do with files": (
        r"\w*(create|state|static|_stats)\w*|dirname|glob(free|_pattern_p)\w*|hasmntopt|re_exec|"
        r"regexec|rexec(_af)?|_IO_(un_link|link_in)|ustat|svcerr_systemerr|xdr_\w+|inet6?_\w+|\w*mutexattr\w+"
    ),
}


def test_each_function_of_the_c_library_is_hooked_or_harmless():
    with open("/proc/self/maps") as maps:
        libc = re.search(r"/\S*/libc[.-]\S*", maps.read())[0]
    suspects = {name for name in exported(libc) if re.search(SUSPECT, name)}
    assert {"openat", "posix_spawn", "scandir"} <= suspects
    unhooked = suspects - exported(BUILD / "core/hawk-watch.so")
    assert {
        name for name in unhooked if not re.fullmatch("|".join(HARMLESS.values()), name)
    } == set()


def c_program(ws, name, source, *flags):
    ws.write(ws.root / "program.c", source)
    output = ws.root / name
    output.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["gcc", ws.root / "program.c", "-o", output, *flags], check=True)
    return output


def library(ws, folder, value):
    source = f"int value(void) {{ return {value}; }}"
    return c_program(ws, f"{folder}/libvalue.so", source, "-shared", "-fPIC")


def takes_value_from(ws, command):
    ws.write("k.cpp", HOST.source())
    ws.compiler(f'{command}; set -- "$@" -DVALUE=$?')


def test_a_statically_linked_helper_stores_nothing(ws):
    takes_value_from(ws, c_program(ws, "helper", "int main() { return 3; }", "-static"))
    outcome = ws.build("k.cpp")
    assert (ws.value(outcome), outcome.warnings) == (3, ["uncacheable"])
    assert "'helper'" in outcome.err


def test_a_prefix_counts_by_where_its_link_leads(ws):
    for value in "12":
        ws.script(f"{value}/bin/helper", 'exit $(cat "$(dirname "$(readlink -f "$0")")/../value")')
        ws.write(ws.root / value / "value", value)
    takes_value_from(ws, ws.root / "current/bin/helper")
    for value in (1, 2):
        point(ws.root / "current", str(value))
        assert ws.value(settled_build(ws)) == value
    point(ws.root / "current", "1")
    back = ws.build("k.cpp")
    assert (back.entry["hit"], ws.value(back)) == (True, 1)


def test_a_scripts_interpreter_counts_by_where_its_link_leads(ws):
    ws.write(ws.root / "helper", f"#!{ws.root}/interpreter\n").chmod(0o755)
    takes_value_from(ws, ws.root / "helper")
    for value, name in enumerate(["true", "false"]):
        point(ws.root / "interpreter", need_program(name))
        assert ws.value(settled_build(ws)) == value


@pytest.mark.parametrize("how", ["a new program", "another PATH"])
def test_a_helper_is_looked_for_on_path_again(ws, how):
    ws.script("second/helper", "exit 1")
    ws.env["PATH"] = f"{ws.root}/first:{ws.root}/second:{ws.env['PATH']}"
    takes_value_from(ws, "helper")
    assert ws.value(settled_build(ws)) == 1
    ws.env["PATH"] = f"{ws.root}/unrelated:{ws.env['PATH']}"
    assert ws.build("k.cpp").entry["hit"]
    if how == "a new program":
        ws.script("first/helper", "exit 2")
    else:
        ws.env["PATH"] = f"{ws.script('other/helper', 'exit 2').parent}:{ws.env['PATH']}"
    outcome = ws.build("k.cpp")
    assert (ws.value(outcome), outcome.changes) == (2, [("toolchain", "helper on PATH")])


LINKED = "int value(void); int main() { return value(); }"
LOADING = """
#include <dlfcn.h>
#include <unistd.h>
int main() { _exit(((int (*)(void))dlsym(dlopen("libvalue.so", RTLD_NOW), "value"))()); }
"""


@pytest.mark.parametrize("source", [LINKED, LOADING], ids=["linked", "dlopen"])
@pytest.mark.parametrize("change", ["edited", "on its run path", "on the path", "another path"])
def test_a_helpers_library_is_looked_for_again(ws, source, change):
    library(ws, "second", 1)
    linking = [f"-L{ws.root}/second", "-lvalue"] if source == LINKED else ["-ldl"]
    run_path = "-Wl,--enable-new-dtags,-rpath,$ORIGIN/first:$ORIGIN/second"
    takes_value_from(ws, c_program(ws, "helper", source, *linking, run_path))
    before = ws.env.get("LD_LIBRARY_PATH", "")
    ws.env["LD_LIBRARY_PATH"] = f"{ws.root}/path:{before}"
    assert ws.value(settled_build(ws)) == 1
    folder = {"edited": "second", "on its run path": "first", "on the path": "path"}.get(change)
    library(ws, folder or "other", 2)
    if not folder:
        ws.env["LD_LIBRARY_PATH"] = f"{ws.root}/other:{before}"
    assert ws.value(ws.build("k.cpp")) == 2


@pytest.mark.parametrize("name", ["weights.bin", "weights"])
@pytest.mark.parametrize("size", [8, 100_000])
@pytest.mark.parametrize("place", ["cache", "bundle", "remote"])
def test_data_that_is_written_through_a_mapping(ws, name, size, place):
    data = f'asm(".data\\n.hidden blob\\nblob: .incbin \\"{ws.dir / name}\\"\\n.text");'
    ws.write("k.cpp", HOST.source("blob", data + 'extern "C" char blob;'))
    with open(ws.write(name, bytes(size)), "r+b") as file, mmap.mmap(file.fileno(), 0) as mapping:
        mapping[0] = 1
        time.sleep(0.03)
        if place == "remote":
            ws.env["HAWK_CACHE_REMOTE"] = f"file://{ws.root}/remote"
        if place != "cache":
            ws.build("k.cpp", "-o", "bundle", "--set", f"cache.dir={ws.root}/other")
        if place == "bundle":
            ws.env["HAWK_BUNDLE_PATH"] = "bundle"
        assert ws.build("k.cpp").entry["origin"] == place.replace("cache", "compiler")
        assert ws.value(settled_build(ws)) == 1
        stamp = os.stat(file.fileno()).st_ctime_ns
        mapping[0] = 2
        if os.stat(file.fileno()).st_ctime_ns != stamp:
            pytest.skip("this file system noticed the write")
        assert ws.value(ws.build("k.cpp")) == 2
