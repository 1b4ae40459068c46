"""hawk before a compiler: the whole command."""

import os
import pty
import shutil
import signal
import subprocess
import time

import pytest
from harness import BUILD, HAWK, is_running, lines_in, need_program, wait_until
from launching import (
    bare,
    counters,
    files_in,
    launch,
    need_compiler,
    need_steps_of,
    outcomes,
    same_as_bare,
)

COMPILE = ["g++", "-c", "k.cpp", "-o", "k.o"]
WARNS = "int f() { int unused; return 1; }\n"


@pytest.fixture(autouse=True)
def source(ws):
    ws.write("k.h", "#define VALUE 1\n")
    ws.write("k.cpp", '#include "k.h"\nint main() { return VALUE; }\n')


def value_of(ws, program="k"):
    return bare(ws, f"./{program}").returncode


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize(
    "flags",
    [
        "-c k.cpp",
        "-c k.cpp -o out/k.o -MD -MP -g -O2",
        "-c k.cpp -MMD -MF out/deps -MT target -fstack-usage -gsplit-dwarf -g",
        "-S k.cpp",
        "-c k.cpp warns.cpp -Wall",
        "k.cpp warns.cpp -Wall -o k",
        "-shared -fPIC warns.cpp -o out/libw.so",
        "@flags.rsp",
    ],
)
def test_a_miss_and_a_hit_do_just_what_the_compiler_does(ws, compiler, flags):
    ws.write("warns.cpp", WARNS)
    ws.write("out/kept", "")
    ws.write("flags.rsp", "-c k.cpp '-DTEXT=a b' -o 'a b.o'")
    command = [need_compiler(compiler), *flags.split()]
    assert [same_as_bare(ws, *command) for _ in range(2)] == ["miss", "hit"]


def test_a_link_sees_its_objects_and_libraries(ws):
    ws.write("k.cpp", "int value();\nint main() { return value(); }\n")
    ws.tool(*COMPILE)
    seen = []
    for value in (1, 2, 1):
        ws.write("v.cpp", f"int value() {{ return {value}; }}")
        ws.tool("sh", "-c", "g++ -c v.cpp && rm -f libv.a && ar rcD libv.a v.o")
        seen.append((launch(ws, "g++", "k.o", "-L.", "-lv", "-o", "k"), value_of(ws)))
    assert seen == [("miss", 1), ("miss", 2), ("hit", 1)]


def test_a_changed_or_shadowing_header_is_noticed_and_explained(ws):
    command = ["g++", "-Ifirst", "-I.", "main.cpp", "-o", "k"]
    ws.write("main.cpp", "#include <k.h>\nint main() { return VALUE; }\n")
    assert launch(ws, *command) == "miss"
    assert ws.run("explain", "--json", "--", *command).json["outcome"] == "hit"
    for name, value in ("k.h", 2), ("first/k.h", 3):
        ws.write(name, f"#define VALUE {value}\n")
        explained = ws.run("explain", "--json", "--", *command).json
        assert explained["outcome"] == "miss"
        assert name.split("/")[0] in [change["name"] for change in explained["changed"]]
        assert (launch(ws, *command), value_of(ws)) == ("miss", value)


def test_a_repeated_hit_loads_no_plugin_and_still_sees_every_change(ws):
    del ws.env["HAWK_CHECK_FAST_PATH"]
    ws.write("main.cpp", "#include <k.h>\nint main() { return VALUE; }\n")
    ws.write("second/k.h", "#define VALUE 2\n")
    ws.script("bin/g++", f'exec {shutil.which("g++")} -include other.h "$@"')
    ws.write("other.h", "#define main() main() { return 4; } int unused()")
    command = ["g++", "-Ifirst", "-c", "main.cpp"]
    changes = [
        (1, lambda: ws.env.update(CPATH=".")),
        (2, lambda: ws.env.update(CPATH="second")),
        (3, lambda: ws.write("first/k.h", "#define VALUE 3\n")),
        (4, lambda: ws.env.update(PATH=f"{ws.root}/bin:{ws.env['PATH']}")),
    ]
    for value, change in changes:
        change()
        assert launch(ws, *command) == "miss"
        time.sleep(0.05)
        launch(ws, *command)
        ws.env["LD_DEBUG"] = "files"
        assert "host_gcc.so" not in ws.run(*command).err
        del ws.env["LD_DEBUG"]
        assert outcomes(ws) == {"hit": 1}
        ws.tool("gcc", "main.o", "-o", "k")
        assert value_of(ws) == value


def test_cache_misses_says_why(ws):
    for command in COMPILE, COMPILE, [*COMPILE, "-O2"], ["g++", "-E", "k.cpp"]:
        ws.run(*command)
    misses = ws.ok("cache", "misses").json["misses"]
    assert [(each["source"], each["outcome"], each["reason"]) for each in misses] == [
        ("k.cpp", "miss", ""),
        ("k.cpp", "miss", ""),
        ("k.cpp", "passed_through", "no-compile"),
    ]
    assert "flag -O2 is new" in ws.run("cache", "misses").out
    assert counters(ws)["seconds_saved"] > 0
    assert outcomes(ws) == {}


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        ("--version", "query"),
        ("-E k.cpp", "no-compile"),
        ("-MM k.cpp", "no-compile"),
        ("-O2", "no-source"),
        ("-S k.cpp -o -", "standard-stream"),
        ("-c k.cpp -o /dev/null", "standard-stream"),
        ("-c k.cpp -save-temps", "keeps-temporaries"),
        ("@missing.rsp", "unreadable-options"),
        ("-c missing.cpp", "compile-failed"),
        ("-c wrong.cpp -MD", "compile-failed"),
    ],
)
def test_what_cannot_be_cached_is_passed_through_and_counted(ws, flags, reason):
    ws.write("wrong.cpp", "int f() { return g(); }")
    assert same_as_bare(ws, "g++", *flags.split()) == reason


def test_standard_input_reaches_the_compiler(ws):
    with open(ws.dir / "k.cpp") as source:
        assert launch(ws, "g++", "-xc++", "-", "-o", "k", stdin=source) == "standard-stream"
    assert value_of(ws) == 1


def test_the_time_is_never_stored(ws):
    ws.write("k.cpp", "const char* built = __TIME__;")
    assert [launch(ws, *COMPILE) for _ in range(2)] == ["time-macro"] * 2


def test_an_output_that_is_a_link_is_left_to_the_compiler(ws):
    command = [*COMPILE, "-MD"]
    launch(ws, *command)
    (ws.dir / "k.d").unlink()
    (ws.dir / "k.d").symlink_to("elsewhere.d")
    assert launch(ws, *command) == "fault"
    assert (ws.dir / "k.d").is_symlink()
    assert "k.h" in (ws.dir / "elsewhere.d").read_text()


def test_variables_count_if_the_compiler_or_a_script_reads_them(ws):
    ws.write("k.cpp", "#include <v.h>\nint main() { return V + EXTRA; }")
    for value in 1, 2:
        ws.write(f"{value}/v.h", f"#define V {value}")
    script = ws.script("bin/my-g++", 'exec g++ "-DEXTRA=${extra:-0}" "$@"')
    seen = []
    for change in {"CPATH": "1"}, {"UNRELATED": "1"}, {"CPATH": "2"}, {"extra": "5"}, {"extra": ""}:
        ws.env.update(change)
        seen.append((launch(ws, script, "k.cpp", "-o", "k"), value_of(ws)))
    assert seen == [("miss", 1), ("hit", 1), ("miss", 2), ("miss", 7), ("miss", 2)]


def test_hawks_own_settings_add_no_flag(ws):
    ws.write("hawk.toml", 'opt_level = "O3"\nstd = "c++11"\ndefines = { VALUE = 9 }')
    assert same_as_bare(ws, *COMPILE) == "miss"


def test_a_bad_setting_does_not_stop_the_build(ws):
    ws.write("hawk.toml", "this is not TOML")
    result = ws.run("g++", "k.cpp", "-o", "k")
    assert (result.status, value_of(ws)) == (0, 1)
    assert "hawk.toml" in result.err


def test_settings_that_limit_a_compile_apply(ws):
    ws.env["HAWK_COMPILE"] = "false"
    assert "would have to be built" in ws.run(*COMPILE).err
    ws.env.update(HAWK_COMPILE="true", HAWK_TIMEOUT="0.2")
    result = ws.run(ws.script("bin/slow-g++", "sleep 30"), *COMPILE[1:])
    assert (result.status, "time limit" in result.err) == (1, True)


def test_a_cache_that_cannot_be_used_is_silent(ws):
    ws.write(ws.cache / "v1/current/data.mdb", "damaged")
    for _ in range(2):
        result = ws.run(*COMPILE)
        assert (result.status, result.err) == (0, "")


def on_terminal(ws, *command):
    reader, writer = pty.openpty()
    subprocess.run(command, cwd=ws.dir, env={**ws.env, "TERM": "xterm"}, stderr=writer, check=True)
    os.write(writer, b"end")
    text = b""
    while not text.endswith(b"end"):
        text += os.read(reader, 4096)
    os.close(reader)
    os.close(writer)
    return text


def test_colour_is_where_the_compiler_would_use_it(ws):
    ws.write("warns.cpp", WARNS)
    command = ["g++", "-Wall", "-c", "warns.cpp"]
    expected = on_terminal(ws, *command)
    assert b"\033[" in expected
    for outcome in "miss", "hit":
        assert on_terminal(ws, HAWK, *command) == expected
        assert outcomes(ws) == {outcome: 1}
        (ws.dir / "warns.o").unlink()
        assert same_as_bare(ws, *command) == outcome
    # A result that prints nothing serves both.
    on_terminal(ws, HAWK, *COMPILE)
    ws.run(*COMPILE)
    assert outcomes(ws) == {"miss": 1, "hit": 1}


@pytest.mark.parametrize("way", ["single program", "link", "link on PATH", "script on PATH"])
def test_it_never_finds_itself(ws, way):
    folder = ws.root / "bin"
    folder.mkdir()
    if way == "script on PATH":
        ws.script("bin/g++", f'exec "{HAWK}" g++ "$@"')
    else:
        for name in "g++", "gcc":
            (folder / name).symlink_to(HAWK)
    if way.endswith("PATH"):
        ws.env["PATH"] = f"{folder}:{ws.env['PATH']}"
    program = BUILD / "cli/hawk-c++" if way == "single program" else folder / "g++"
    for _ in range(2):
        assert bare(ws, program, "k.cpp", "-o", "k", timeout=60).returncode == 0
        assert value_of(ws) == 1
    assert outcomes(ws) == {"miss": 1, "hit": 1}


def test_names_with_a_prefix_or_a_version_are_compilers_and_others_are_not(ws):
    for name in "aarch64-linux-gnu-g++-13.2", "gfortran":
        (ws.root / name).symlink_to(shutil.which("g++"))
    assert launch(ws, ws.root / "aarch64-linux-gnu-g++-13.2", *COMPILE[1:]) == "miss"
    assert launch(ws, ws.root / "gfortran", *COMPILE[1:]) == "unknown-compiler"
    assert "unknown command" in ws.run("clear").err
    missing = ws.run("no-such-gcc", "-c", "k.cpp")
    assert (missing.status, "no-such-gcc" in missing.err) == (3, True)


def test_many_at_once_compile_once(ws):
    log = ws.root / "log"
    script = ws.script("bin/my-g++", f'echo run >> {log}; sleep 0.5; exec g++ "$@"')
    processes = [ws.start(script, *COMPILE[1:]) for _ in range(4)]
    assert [process.wait() for process in processes] == [0] * 4
    assert (lines_in(log), outcomes(ws)) == (["run"], {"miss": 1, "hit": 3})


def test_another_machine_hits_through_the_remote(ws):
    need_steps_of("g++")
    ws.env["HAWK_CACHE_REMOTE"] = f"file://{ws.root}/remote"
    seen = []
    for machine, flags in ("a", []), ("b", []), ("c", ["-DUNUSED"]):
        ws.env["HAWK_CACHE_DIR"] = str(ws.root / machine)
        seen.append(same_as_bare(ws, *COMPILE, *flags))
    assert seen == ["miss", "hit", "partial hit"]


def test_an_interrupt_stops_the_compiler_and_leaves_no_output(ws):
    pid = ws.root / "pid"
    script = ws.script("bin/my-g++", f"echo half > k.o; echo $$ >> {pid}; exec sleep 60")
    process = ws.start(script, *COMPILE[1:])
    wait_until(lambda: lines_in(pid))
    process.send_signal(signal.SIGINT)
    assert process.wait() == -signal.SIGINT
    wait_until(lambda: not is_running(lines_in(pid)[0]))
    assert not (ws.dir / "k.o").exists()


def checkout(ws, name, source="const char* file = __FILE__;\n#include <v.h>\n"):
    ws.write(f"{name}/src/k.cpp", source)
    ws.write(f"{name}/include/v.h", "int v = 1;")
    ws.write(f"{name}/build/kept", "")
    return ws.dir / name


def compile_in(ws, top, *flags):
    flags = [flag.format(top=top) for flag in flags]
    command = ["g++", f"-I{top}/include", *flags, "-MD", "-c", top / "src/k.cpp", "-o", "k.o"]
    outcome = launch(ws, *command, cwd=top / "build")
    return outcome, files_in(top / "build")


@pytest.mark.parametrize(
    ("flags", "second"),
    [([], "hit"), (["-g"], "miss"), (["-g", "-fdebug-prefix-map={top}=/src"], "hit")],
)
def test_checkouts_under_base_dir_share_what_does_not_name_them(ws, flags, second):
    first, other = checkout(ws, "a"), checkout(ws, "b")
    ws.env["HAWK_LAUNCHER_BASE_DIR"] = str(ws.dir)
    compile_in(ws, first, *flags)
    outcome, files = compile_in(ws, other, *flags)
    assert outcome == second
    assert b"../src/k.cpp" in files["k.d"][0]
    ws.env["HAWK_CACHE_DIR"] = str(ws.root / "empty")
    assert compile_in(ws, other, *flags) == ("miss", files)
    ws.write("b/include/v.h", "int v = 2;")
    assert compile_in(ws, other, *flags)[0] == "miss"


def test_without_base_dir_checkouts_keep_their_own_paths(ws):
    for name in "a", "b":
        outcome, files = compile_in(ws, checkout(ws, name))
        assert (outcome, f"{ws.dir}/{name}/src".encode() in files["k.o"][0]) == ("miss", True)


def test_a_header_that_is_named_absolutely_is_not_taken_from_the_other_checkout(ws):
    ws.env["HAWK_LAUNCHER_BASE_DIR"] = str(ws.dir)
    for name in "a", "b":
        checkout(ws, name, f'#include "{ws.dir}/a/build/made.h"\n')
        ws.write(f"{name}/build/made.h", "int made = 1;")
    command = ["g++", "-c", "../src/k.cpp"]
    launch(ws, *command, cwd=ws.dir / "a/build")
    ws.write("a/build/made.h", "int made = 2;")
    assert launch(ws, *command, cwd=ws.dir / "b/build") == "miss"


def test_run_reaches_compilers_by_name_and_by_path_and_keeps_the_status(ws):
    script = f"g++ -c k.cpp && {shutil.which('g++')} k.o -o k && gcc --version >/dev/null; ./k"
    results = [ws.run("run", "--", "sh", "-c", script) for _ in range(2)]
    assert [(each.status, each.out) for each in results] == [(1, "")] * 2
    first, second = (each.err.partition(";")[0] for each in results)
    assert first == "hawk: 0 hits, 0 partial hits, 2 misses, 1 passed through (1 query)"
    assert second == "hawk: 2 hits, 0 partial hits, 0 misses, 1 passed through (1 query)"


def test_run_hands_its_settings_on(ws):
    ws.write("sub/k.cpp", "")
    ws.run("run", "--cache-dir", "own", "--", "sh", "-c", "cd sub && g++ -c k.cpp")
    assert ws.ok("cache", "stats", "--cache-dir", "own").json["counters"]["misses"] == 1


def test_a_sanitized_program_starts_under_run(ws):
    if bare(ws, "g++", "-fsanitize=address", "k.cpp", "-o", "k").returncode != 0:
        pytest.skip("g++ has no AddressSanitizer")
    ws.env["ASAN_OPTIONS"] = "detect_leaks=0"
    result = ws.run("run", "--", "./k")
    assert (result.status, len(result.err.splitlines())) == (1, 1)


def test_run_hands_on_a_signal(ws):
    ready = ws.root / "ready"
    process = ws.start(
        "run", "--", "sh", "-c", f"trap 'exit 7' TERM; touch {ready}; sleep 9 & wait"
    )
    wait_until(ready.exists)
    time.sleep(0.05)
    process.terminate()
    assert process.wait() == 7


def test_env_does_the_same_for_a_shell(ws):
    script = f'eval "$("{HAWK}" env)"; g++ -c k.cpp; g++ -c k.cpp'
    assert bare(ws, need_program("bash"), "-c", script).returncode == 0
    assert outcomes(ws) == {"miss": 1, "hit": 1}


def test_no_count_is_lost_when_the_log_is_rotated_or_damaged(ws):
    launch(ws, *COMPILE)
    ws.run(*COMPILE)
    events = ws.cache / "v1/launcher/events"
    one_hit = events.read_bytes()
    events.unlink()
    for _ in range(3):
        with events.open("ab") as log:
            log.write(one_hit * 60_000 + one_hit[:9])
        ws.run(*COMPILE)
        assert not events.exists()
    assert outcomes(ws) == {"hit": 3 * 60_001}
