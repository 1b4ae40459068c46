"""Many processes at once, and processes that are killed or must be."""

import json
import os
import random
import signal
import subprocess
import time

import pytest
from harness import FAKES, HAWK, HOST, is_running, lines_in, wait_until

BUILD = ["build", "k.cpp", "--json"]


@pytest.fixture
def runs(ws):
    """The file to which the tests' compilers add their process numbers."""
    ws.write("k.cpp", HOST.source("1"))
    return ws.root / "runs"


def finish(process):
    out, err = process.communicate(timeout=120)
    assert process.returncode == 0, err
    result = json.loads(out)
    assert result["warnings"] == []
    return result["artifacts"][0]["entries"]["host"]


def test_64_processes_on_a_new_cache_compile_once(ws, runs):
    ws.compiler(f'echo $$ >> {runs}; sleep 1; set -- "$@" -DSTAMP=$$')
    ws.write("k.cpp", HOST.source("STAMP"))
    ws.env["HAWK_CACHE_DIR"] = str(ws.root / "not/there/yet")
    gate, release = os.pipe()
    ws.hawk = ["sh", "-c", 'read -r line; exec "$0" "$@"', HAWK]
    processes = [ws.start(*BUILD, "-o", f"out{i}", stdin=gate) for i in range(64)]
    os.close(release)
    entries = [finish(process) for process in processes]
    assert len(lines_in(runs)) == 1
    assert sum(len(entry["compiled"]) for entry in entries) == 1
    assert len({(ws.dir / entry["path"]).read_bytes() for entry in entries}) == 1


def test_a_waiter_takes_over_from_a_killed_holder_and_hits_do_not_wait(ws, runs):
    hang = ws.write(ws.root / "hang", "")
    ws.compiler(f'echo $$ >> {runs}; case "$*" in *SLOW*) rm {hang} && sleep 600;; esac')
    ws.build("k.cpp")
    holder = ws.start(*BUILD, "-DSLOW")
    wait_until(lambda: not hang.exists())
    waiter = ws.start(*BUILD, "-DSLOW")
    assert all(finish(process)["hit"] for process in [ws.start(*BUILD) for _ in range(32)])
    assert (waiter.poll(), len(lines_in(runs))) == (None, 2)
    holder.kill()
    holder.communicate()
    assert not finish(waiter)["hit"]
    assert not is_running(lines_in(runs)[1])


def test_half_an_output_from_a_failed_compiler_is_not_stored(ws, runs):
    ws.compiler(
        f"echo $$ >> {runs}; [ $(wc -l < {runs}) = 1 ] && "
        "echo half > unit.o && echo 'No space left on device' && exit 1"
    )
    assert "temp_dir" in ws.fails(2, "input", "build", "k.cpp")["message"]
    assert ws.value(ws.build("k.cpp")) == 1


@pytest.mark.slow
def test_500_kills_leave_a_sound_cache_and_no_leftovers(ws):
    ws.env.update(HAWK_CACHE_MAX_SIZE="1MiB", HAWK_PLUGIN_PATH=str(FAKES))
    rng = random.Random(2026)
    contents = {
        f"e{i}": rng.randbytes(rng.randrange(50_000, 200_000)).replace(b"\0", b"x")
        for i in range(12)
    }
    for name, content in contents.items():
        ws.write(f"{name}.echo", b"x" + content)
    ws.write("k.cpp", HOST.source())

    def arguments(turn):
        # The copies spend their time storing and evicting, and g++ compiling.
        sources = ["k.cpp"] if turn % 5 == 0 else [f"{name}.echo" for name in contents]
        return [*sources, f"-DVALUE={turn // 2}"]

    lengths = []
    for turn in (0, 1):
        ws.build(*arguments(turn), "-DWARM")
        start = time.monotonic()
        ws.build(*arguments(turn))
        lengths.append(time.monotonic() - start)
    kills = turn = 0
    while kills < 500:
        turn += 1
        process = ws.start("build", *arguments(turn), stdout=subprocess.DEVNULL)
        time.sleep(rng.uniform(0, lengths[turn % 5 != 0]))
        process.kill()
        # Two writers in a row that are killed as they write look like a crash on hidden damage.
        lines = process.communicate()[1].decode().splitlines()
        assert [line for line in lines if "its last writers died" not in line] == []
        kills += process.returncode == -signal.SIGKILL
        assert len(ws.work_folders()) <= 8
        assert len(list(ws.cache.glob("v1/store-*"))) <= 3

    assert not ws.ok("cache", "verify").json["damaged"]
    assert ws.value(ws.build(*arguments(5))) == 2
    assert ws.build(*arguments(turn * 5 + 1)).warnings == []
    assert all(
        (ws.dir / f"hawk-out/{name}.echo.bin").read_bytes() == b"x" + content
        for name, content in contents.items()
    )
    assert ws.work_folders() == []
    assert not list(ws.dir.glob("hawk-out/.*"))


def test_upkeep_is_safe_while_others_build(ws):
    ws.env["HAWK_PLUGIN_PATH"] = str(FAKES)
    sources = [ws.write(f"{i}.echo", str(i) * 20_000).name for i in range(150)]
    sizes = ["1MiB", "2MiB", "1GiB", "5GiB"] * 2
    builders = [
        ws.start(
            "build", *sources, f"-DV={i % 3}", "--set", f"cache.max_size={size}", "-o", f"out{i}"
        )
        for i, size in enumerate(sizes)
    ]
    while any(builder.poll() is None for builder in builders):
        for command in ("stats", "list", "prune", "verify", "clear"):
            assert not ws.ok("cache", command).json.get("damaged")
    for i, builder in enumerate(builders):
        said = builder.communicate()[1].splitlines()
        assert [line for line in said if not line.startswith(b"hawk: waiting for")] == []
        assert builder.returncode == 0
        assert (ws.dir / f"out{i}/149.echo.bin").read_text() == "149" * 20_000


@pytest.mark.parametrize("kernel", ["this", "old"])
def test_a_compiler_starts_clean(ws, runs, kernel):
    """It gets none of its caller's descriptors or signal settings."""
    if kernel == "old":
        ws.hawk = [FAKES / "old-kernel", HAWK]
    ws.compiler(f"(ls -l /proc/$$/fd; grep -E '^Sig(Blk|Ign)' /proc/self/status) >{runs}")

    def set_signals():
        signal.signal(signal.SIGQUIT, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

    with open(ws.write("secret", "")) as secret:
        # More than one read of the folder /proc/self/fd gives.
        copies = [os.dup(secret.fileno()) for _ in range(200)]
        outcome = ws.build("k.cpp", pass_fds=copies, preexec_fn=set_signals)
        for copy in copies:
            os.close(copy)
    seen = runs.read_text()
    assert (ws.value(outcome), "secret" in seen, "0 -> /dev/null" in seen) == (1, False, True)
    # The C library keeps the signals above 31 for itself.
    assert [int(line.split()[1], 16) % 2**31 for line in seen.splitlines()[-2:]] == [0, 0]


def test_a_compiler_that_cannot_start_is_named(ws, runs):
    compiler = ws.write("g++", "#!/no/such/shell\n")
    compiler.chmod(0o755)
    error = ws.fails(3, "toolchain", "build", "k.cpp", "--set", f"host_gcc.path={compiler}")
    assert f"cannot run '{compiler}': No such file" in error["message"]


@pytest.fixture
def stubborn(ws, runs):
    """A compiler whose child ignores SIGTERM and holds the output pipe."""
    ws.compiler(f"echo so far; trap '' TERM INT; sleep 600 & echo $! >> {runs}; wait")
    return runs


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_no_compiler_running(ws, stubborn, number):
    process = ws.start(*BUILD)
    wait_until(lambda: lines_in(stubborn))
    process.send_signal(number)
    process.communicate(timeout=60)
    assert process.returncode == -number
    wait_until(lambda: not is_running(lines_in(stubborn)[0]))
    assert number == signal.SIGKILL or ws.work_folders() == []


def test_a_time_out_leaves_no_compiler_running(ws, stubborn):
    error = ws.fails(1, "timeout", "build", "k.cpp", "--set", "timeout=1")
    assert "k.cpp" in error["message"]
    assert "so far" in error["log"]
    wait_until(lambda: not is_running(lines_in(stubborn)[0]))
    assert ws.ok("cache", "stats").json["entries"] == 0


@pytest.mark.parametrize(
    ("habit", "words"),
    [("yes", "limit of 16 MiB"), ("ulimit -v 2000000; tail /dev/zero & sleep 30", "max_memory")],
)
def test_a_runaway_compiler_is_stopped(ws, runs, habit, words):
    ws.compiler(habit)
    assert words in ws.fails(1, "compile", "build", "k.cpp", "--set", "max_memory=50MiB")["message"]


@pytest.mark.parametrize(("jobs", "free_mib", "most"), [(1, None, 1), (3, None, 3), (3, 1100, 2)])
def test_jobs_and_free_memory_cap_the_compilers(ws, runs, jobs, free_mib, most):
    if free_mib:
        info = ws.write("meminfo", f"MemTotal: 9000000 kB\nMemAvailable: {free_mib << 10} kB\n")
        ws.with_mount(f"mount --bind {info} /proc/meminfo")
    ws.compiler(f"echo 1 >> {runs}; sleep 1; echo -1 >> {runs}")
    ws.build(*[ws.write(f"{i}.cpp", f"int x{i};") for i in range(jobs + 2)], "-j", str(jobs))
    steps = [int(line) for line in lines_in(runs)]
    assert max(sum(steps[:end]) for end in range(len(steps))) == most
