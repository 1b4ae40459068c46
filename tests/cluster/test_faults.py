"""Workers that die, hang, wait or answer nonsense."""

import os
import signal
import struct
import subprocess
import sys
import time

import pytest
from engines import descendants, named
from harness import HOST, is_running, lines_in, wait_until
from projects import ENDLESS, ENDLESS_FLAG, binaries, details, locally, origins, write_variants

# It flips a bit in each block after the greeting.
FLIP = """
import os
seen = 0
while block := bytearray(os.read(0, 9999)):
    seen += len(block)
    block[len(block) // 2] ^= seen > 300
    os.write(1, block)
"""
# Each is a script that gets the worker's command as its arguments.
FAULTS = {
    "is refused": (
        "echo 'error: no such partition' >&2; exit 3",
        "status 3: error: no such partition",
    ),
    "stays queued": ("exec sleep 600", "none started within cluster.timeout"),
    "dies": ('head -c 1 | "$@"', "ended"),
    "hangs": ('"$@" </dev/null; exec sleep 600', "silent for longer than cluster.timeout"),
    "babbles": ('"$@" </dev/null; exec yes', "did not answer as 'hawk worker' does"),
    "is corrupted": (f'"$@" | {sys.executable} -c "{FLIP}"', "damaged|did not answer"),
    "has no space": ('ulimit -f 1; trap "" XFSZ; exec "$@"', "failed"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_worker_costs_one_warning(ws, fault):
    body, words = FAULTS[fault]
    write_variants(ws, 4)
    ws.env.update(HAWK_CLUSTER_COMMAND=str(ws.script("start", body)), HAWK_CLUSTER_TIMEOUT="2")
    built = ws.build()
    assert (origins(built), built.warnings) == (["compiler"] * 4, ["worker-failed"])
    assert any(each in built.json["warnings"][0]["message"] for each in words.split("|")), built.err
    assert [ws.value_in(each) for _, each in sorted(binaries(ws.dir / "hawk-out").items())] == [
        100,
        101,
        102,
        103,
    ]


def test_after_faults_a_builds_other_commands_do_not_wait_until_the_doctor_has_been(ws, area):
    gate, started = area / "gate", area / "started"
    script = ws.script(
        "start", f'echo >>{started}; echo Welcome; [ -e {gate} ] || exec sleep 600; exec "$@"'
    )
    ws.env.update(HAWK_CLUSTER_COMMAND=str(script), HAWK_CLUSTER_TIMEOUT="1")
    ws.env.update(HAWK_NVCC_PATH="/none", HAWK_NVRTC_PATH="/none", HAWK_HIPCC_PATH="/none")
    for name in "abc":
        ws.write(f"{name}.cpp", HOST.source("1"))
    assert ws.run("g++", "-c", "a.cpp").err == ""
    started.unlink()
    assert ws.run("g++", "-c", "b.cpp").err == ""
    assert not started.exists()
    assert all("none started within" in detail for detail in details(ws).values())

    def doctor():
        checks = ws.run("doctor", "--json").json["checks"]
        return [
            (each["status"], each["message"]) for each in checks if each["subject"] == "workers"
        ]

    ((status, message),) = doctor()
    assert (status, "none started within" in message) == ("problem", True)
    gate.touch()
    ws.env["HAWK_CLUSTER_TIMEOUT"] = "60"
    ((status, message),) = doctor()
    assert (status, message.endswith("on a worker")) == ("ok", True)
    ws.run("g++", "-c", "c.cpp")
    assert details(ws)["c.cpp"] == "compiled on a worker"


def test_an_hour_with_no_fault_ends_a_row_of_faults(ws, area):
    started = area / "started"
    ws.env["HAWK_CLUSTER_COMMAND"] = str(ws.script("start", f"echo >>{started}; exit 3"))

    def starts_for(names):
        started.write_text("")
        for name in names:
            ws.write("k.cpp", HOST.source(str(ord(name))))
            assert ws.build("k.cpp").warnings == ["worker-failed"]
        return len(lines_in(started))

    assert starts_for("ab") == 2
    (health,) = (each for each in ws.cache.rglob("cluster-*") if each.stat().st_size)
    state = bytearray(health.read_bytes())
    last_fault_at = 16
    struct.pack_into("Q", state, last_fault_at, time.time_ns() - 3601 * 10**9)
    health.write_bytes(state)
    assert starts_for("cdefg") == 3


def test_a_build_makes_do_with_the_workers_that_the_engine_allows(ws, area):
    write_variants(ws, 6)
    body = (
        f'mkdir {area}/first 2>/dev/null && exec "$@"; sleep 0.3; echo "over the limit" >&2; exit 1'
    )
    ws.env["HAWK_CLUSTER_COMMAND"] = str(ws.script("start", body))
    built = ws.build()
    assert origins(built).count("worker") >= 3
    assert built.warnings in ([], ["worker-failed"])


def test_cluster_jobs_holds_over_all_of_a_builds_processes(ws, area):
    pids, log = area / "pids", area / "log"
    count = f"for pid in $(cat {pids}); do kill -0 $pid 2>/dev/null && echo; done | wc -l"
    body = f'echo $$ >>{pids}; sleep 0.2; {count} >>{log}; exec "$@"'
    ws.env.update(HAWK_CLUSTER_COMMAND=str(ws.script("start", body)), HAWK_CLUSTER_JOBS="2")
    sources = [ws.write(f"k{i}.cpp", HOST.source(str(i))) for i in range(6)]
    commands = [ws.start("g++", "-c", source) for source in sources]
    assert [command.communicate() for command in commands] == [(b"", b"")] * 6
    assert set(details(ws).values()) == {"compiled on a worker"}
    assert max(map(int, lines_in(log))) == 2


def test_a_command_that_fails_only_on_the_worker_is_reported(ws, area):
    ws.write("k.cpp", HOST.source("1"))
    ws.compiler('[ -z "$HAWK_MIRROR" ] || { echo out of memory; exit 1; }')
    ws.env["HAWK_CLUSTER_COMMAND"] = "env"
    built = ws.build("k.cpp")
    assert (ws.value(built), built.warnings) == (1, ["worker-failed"])
    assert "fails only there: out of memory" in built.err


def test_a_worker_that_sees_the_clients_folders_writes_nothing_in_them(ws):
    ws.write("k.cpp", HOST.source("1"))
    ws.compiler(
        f'[ -z "$HAWK_MIRROR" ] || {{ rm -f {ws.dir}/kept; echo x >{ws.dir}/stray; exit 1; }}'
    )
    ws.write("kept", "")
    ws.env["HAWK_CLUSTER_COMMAND"] = "env"
    with locally(ws):
        expected = ws.output(ws.build("k.cpp"))
    assert ws.output(ws.build("k.cpp")) == expected
    assert ((ws.dir / "kept").exists(), (ws.dir / "stray").exists()) == (True, False)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("transport", ["streams", "files"])
def test_no_job_outlives_its_client(ws, number, transport):
    ws.write("k.cpp", ENDLESS)
    ws.env.update(HAWK_CLUSTER_COMMAND="env", HAWK_CLUSTER_TRANSPORT=transport)
    build = ws.start("build", "k.cpp", f"--flag={ENDLESS_FLAG}", stderr=subprocess.DEVNULL)
    wait_until(lambda: named(descendants(build.pid), "cc1plus", ENDLESS_FLAG))
    started = descendants(build.pid)
    os.kill(build.pid, number)
    assert build.wait() == -number
    wait_until(lambda: not any(map(is_running, started)))
