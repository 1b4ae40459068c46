"""What a worker is sent, and when its result counts."""

import os
import re
import shutil
import subprocess

import pytest
from harness import BUILD, HOST, PLUGINS, lines_in, need, need_program
from launching import need_steps_of, same_as_bare
from projects import details, locally, origins, write_variants


def built_on_worker(ws, *args):
    built = ws.build(*args)
    assert (built.entry["origin"], built.warnings) == ("worker", []), built.err
    return built


def complaint(ws, *args):
    built = ws.build(*args)
    assert (set(origins(built)), built.warnings) == ({"compiler"}, ["worker-failed"])
    return built.json["warnings"][0]["message"]


@pytest.mark.parametrize(
    ("name", "transport"), [*((name, "streams") for name in PLUGINS), (HOST.name, "files")]
)
def test_each_plugin_builds_the_same_bytes_on_a_worker(ws, on_workers, name, transport):
    plugin = need(name)
    ws.write(plugin.file, plugin.source(before='#include "deep/value.h"'))
    ws.write("in clude/deep/value.h", "#define VALUE 7\n")
    args = [plugin.file, *plugin.args, "-I", "in clude"]
    with locally(ws):
        expected = ws.output(ws.build(*args))
    on_workers(transport=transport)
    if transport == "files":
        # The job's own folder must stay in sight.
        ws.env["HAWK_TEMP_DIR"] = str(ws.root.parent)
        ws.env["HAWK_CLUSTER_COMMAND"] = ws.env["HAWK_CLUSTER_COMMAND"].replace("cd / && ", "")
    assert ws.output(built_on_worker(ws, *args)) == expected
    assert ws.build(*args).entry["origin"] == "cache"
    ws.write("in clude/deep/value.h", "#define VALUE 8\n")
    assert ws.output(built_on_worker(ws, *args)) != expected


@pytest.mark.parametrize(
    ("compiler", "flags"),
    [
        ("g++", "-g -Wall -MD -O1"),
        ("clang++", "-g -Wall -MD"),
        ("hipcc", "--offload-arch=gfx90a"),
        ("nvcc", "-cubin -lineinfo -MD"),
    ],
)
def test_a_wrapped_command_does_on_a_worker_what_it_does_bare(ws, on_workers, compiler, flags):
    plugin = PLUGINS.get(compiler, HOST)
    text = plugin.source("VALUE + sizeof(__FILE__)", '#include "value.h"\nstatic int unused;')
    source = ws.write(f"src/{plugin.file}", text)
    ws.write("real/value.h", "#pragma once\n#define VALUE 7\n")
    (ws.dir / "include").symlink_to(ws.dir / "real")
    (ws.dir / "out").mkdir()
    ws.env["HIP_PLATFORM"] = "amd"
    on_workers()
    command = [need_steps_of(compiler) if compiler == "g++" else compiler, *flags.split()]
    need(plugin.name)
    need_program(compiler)
    output = [] if "-cubin" in flags else ["-c"]
    same_as_bare(ws, *command, f"-I{ws.dir}/include", *output, str(source), "-o", "out/k.o")
    ws.write("real/value.h", "#pragma once\n#define VALUE 8\n")
    assert (
        ws.run(*command, f"-I{ws.dir}/include", *output, str(source), "-o", "out/k.o").status == 0
    )
    assert details(ws) == {f"src/{plugin.file}": "compiled on a worker"}


def test_hawk_run_puts_an_unchanged_makefile_on_workers(ws, on_workers):
    need_program("make")
    ws.write("Makefile", "both: a.o b.o\n\t$(CC) $^ -o $@\n")
    ws.write("a.c", '#include <stdio.h>\nint b(void);\nint main(void) { printf("%d", b()); }\n')
    ws.write("b.c", "int b(void) { return 7; }\n")
    on_workers()
    assert ws.run("run", "--", "make", "-j2").status == 0
    assert ws.tool(ws.dir / "both") == "7"
    assert [details(ws)[name] for name in ("a.c", "b.c")] == ["compiled on a worker"] * 2


def test_files_that_no_word_names_are_sent_once_they_are_missed(ws, on_workers, area):
    before = '#include "../up/a.h"\n#if __has_include("../maybe/b.h")\n#define B 20\n#endif\n'
    before += 'asm(".data\\ndata: .incbin \\"table.bin\\"\\n.text");\n'
    ws.write("src/k.cpp", HOST.source("A + B", before))
    ws.write("up/a.h", "#define A 1\n")
    ws.write("maybe/b.h", "")
    ws.write("src/table.bin", "from the table")
    ws.write("src/notes.txt", "a private note")
    ws.write("src/id_key", "a private key")
    on_workers()
    built = built_on_worker(ws, "src/k.cpp")
    assert ws.value(built) == 21
    assert b"from the table" in ws.output(built)
    kept = (area / "worker/v1/current/data.mdb").read_bytes()
    assert b"#define A 1" in kept
    assert b"a private" not in kept


def test_a_header_that_only_the_worker_has_is_never_used(ws, on_workers):
    write_variants(ws, 1)
    on_workers(f"mkdir -p {ws.dir}/first && echo '#define VALUE 9' >{ws.dir}/first/value.h")
    ws.env["CPATH"] = str(ws.root / "elsewhere")
    assert ws.value(built_on_worker(ws)) == 100

    ws.write(
        "k.cpp",
        HOST.source(
            before="#if __has_include(<v.h>)\n#define VALUE 9\n#else\n#define VALUE 1\n#endif"
        ),
    )
    on_workers(f"mkdir {ws.root}/elsewhere && touch {ws.root}/elsewhere/v.h")
    assert "is only there" in complaint(ws, "k.cpp")
    assert ws.value(ws.build("k.cpp")) == 1


def test_equal_headers_keep_what_pragma_once_goes_by(ws, on_workers):
    on_workers()
    ws.write("k.cpp", HOST.source("0\n#include <a.h>\n#include <b.h>\n"))
    first, second = (ws.write(f"inc/{name}", "#pragma once\n+ 1\n") for name in ("a.h", "b.h"))
    for times, value in ((1000, 2000), 2), ((1000, 1000), 1):
        for header, time in zip((first, second), times, strict=True):
            os.utime(header, (time, time))
        assert ws.value(built_on_worker(ws, "k.cpp", "-Iinc")) == value


def test_folders_travel_once_for_each_worker(ws, on_workers, area):
    write_variants(ws, 3)
    ws.write("include/large.h", "// " + os.urandom(1 << 20).hex())
    on_workers(jobs="1")
    sent = area / "sent"
    ws.env["HAWK_CLUSTER_COMMAND"] = (
        f"""sh -c 'tee {sent} | "$@"' sh {ws.env["HAWK_CLUSTER_COMMAND"]}"""
    )
    assert origins(ws.build()) == ["worker"] * 3
    assert 1 << 20 < sent.stat().st_size < 3 << 19
    ws.write("include/value.h", "#define VALUE 2\n")
    assert origins(ws.build()) == ["worker"] * 3
    assert sent.stat().st_size < 1 << 16


def test_a_worker_says_how_its_toolchain_differs_before_it_compiles(ws, on_workers, area):
    ws.write("k.cpp", HOST.source("1"))
    cc1plus = subprocess.check_output(["g++", "-print-prog-name=cc1plus"], text=True).strip()
    loaded = subprocess.check_output([need_program("ldd"), cc1plus], text=True).split()
    libm = next(each for each in loaded if each.endswith("/libm.so.6"))
    with open(shutil.copy(libm, area), "ab") as library:
        library.write(b"\0")
    on_workers(f"mount --bind {area}/libm.so.6 {libm}")
    assert re.search(r"another toolchain: '\S+/libm.so.6' differs there", complaint(ws, "k.cpp"))
    assert ws.run("g++", "-c", "k.cpp").status == 0
    assert "libm.so.6' differs there" in details(ws)["k.cpp"]
    # The job's files were never even unpacked.
    assert b"extern" not in (area / "worker/v1/current/data.mdb").read_bytes()


def test_native_needs_the_same_processor(ws, on_workers, area):
    ws.write("k.cpp", HOST.source("1"))
    (area / "cpuinfo").write_text("model name : another\n")
    on_workers(f"mount --bind {area}/cpuinfo /proc/cpuinfo")
    assert "another CPU" in complaint(ws, "k.cpp")
    built_on_worker(
        ws, "k.cpp", "--arch", f"host={'x86-64' if os.uname().machine == 'x86_64' else 'armv8-a'}"
    )


def test_a_compile_error_is_shown_as_it_is_locally(ws, on_workers):
    ws.write("k.cpp", HOST.source("missing", "#include <cstddef>"))
    with locally(ws):
        expected = ws.run("build", "k.cpp", "--json")
    on_workers()
    failed = ws.run("build", "k.cpp", "--json")
    assert (failed.status, failed.out, failed.err) == (expected.status, expected.out, expected.err)
    assert same_as_bare(ws, "g++", "-c", "k.cpp") == "compile-failed"


def test_the_caches_secrets_do_not_reach_a_worker(ws, on_workers, area):
    ws.write("k.cpp", HOST.source("1"))
    ws.compiler(f"env >>/proc/self/root{area}/seen")
    script = shutil.copy(ws.env["HAWK_HOST_GCC_PATH"], area / "g++")
    on_workers(f"env >>{area}/seen")
    ws.env.update(AWS_SECRET_ACCESS_KEY="hunter2", HAWK_CACHE_REMOTE_MODE="off", OTHER="shown")
    ws.env.update(HAWK_CACHE_REMOTE="redis://:hunter2@127.0.0.1", AWS_PROFILE="login")
    assert ws.run(script, "-c", "k.cpp").status == 0
    assert details(ws) == {"k.cpp": "compiled on a worker"}
    assert lines_in(area / "seen").count("OTHER=shown") == 2
    assert "AWS_PROFILE=login" in lines_in(area / "seen")
    assert "hunter2" not in (area / "seen").read_text()


def test_the_tuners_candidates_are_compiled_on_workers(ws, on_workers, area):
    ws.write("k.cpp", HOST.source("N"))
    on_workers(f"echo >>{area}/started")
    program = ["sh", "-c", "echo 42; echo hawk_seconds=0.00${HAWK_CONFIG#*=} # {}"]
    tuned = ws.run("tune", "k.cpp", "--tunable", "N=3,1,2", "--json", "--", *program)
    assert (tuned.json["config"], tuned.warnings) == ({"N": "1"}, [])
    assert len(lines_in(area / "started")) >= 2


def test_the_mirror_stands_in_for_every_function_that_the_watcher_hands_a_path_to():
    def exported(name):
        listing = subprocess.check_output(
            ["nm", "-D", "--defined-only", BUILD / "core" / name], text=True
        )
        return {line.split()[-1] for line in listing.splitlines()}

    own_calls = r"(__)?(open|creat|[lf]?x?stat|exec[lv]|fexecve|syscall|glob|_[eE]xit)\w*"
    no_paths = r"(fdopendir|getd|localtime|dlclose|system|popen|_IO_popen)\w*"
    unseen = (
        r"(fts|wordexp|dlmopen|_IO_file|_IO_proc|chroot|pivot_root|u?mount|move_mount|setns)\w*"
    )
    missing = exported("hawk-watch.so") - exported("hawk-mirror.so")
    left = {name for name in missing if not re.fullmatch(f"{own_calls}|{no_paths}|{unseen}", name)}
    # A library that a tool loads is a program, and those are the worker's own.
    assert left == {"dlopen"}
    assert not any("statfs" in name or "statvfs" in name for name in missing)


def test_hawk_worker_refuses_what_is_no_job(ws):
    ws.write("job", "something else\n")
    for args, options in (["job", "result"], {}), ([], {"stdin": (ws.dir / "job").open()}):
        refused = ws.run("worker", *args, **options)
        assert refused.status != 0
        assert "cluster.command" in refused.err
