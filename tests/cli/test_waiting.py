"""Every wait has a deadline, and says what it is for."""

import fcntl
import os
import signal
import subprocess
import sys

import pytest
from fleet import outcome_of
from harness import HOST, lines_in, need_program, unwatched, wait_until

BUILD = ["build", "k.cpp", "--json"]


class Gate:
    """Holds back the first compile with -DSLOW until it is opened."""

    def __init__(self, ws):
        self.runs, self.first, self.key = (ws.root / name for name in ("runs", "first", "key"))
        self.first.mkdir()
        ws.write("k.cpp", HOST.source("1"))
        ws.compiler(
            f'echo $$ >> {self.runs}; case "$*" in *SLOW*) rmdir {self.first} 2>/dev/null && '
            f"until [ -e {unwatched(self.key)} ]; do sleep 0.02; done;; esac"
        )

    def wait_for_holder(self):
        wait_until(lambda: not self.first.exists())

    def open(self):
        self.key.touch()


@pytest.fixture
def gate(ws):
    return Gate(ws)


def entry_of(process):
    return outcome_of(process).entry


@pytest.mark.slow
def test_a_long_wait_names_the_process_and_goes_on(ws, gate):
    holder = ws.start(*BUILD, "-DSLOW")
    gate.wait_for_holder()
    waiter = ws.start(*BUILD, "-DSLOW", "-o", "other")
    said = waiter.stderr.readline().decode()
    assert said.startswith(f"hawk: waiting for process {holder.pid}, which is working on k.cpp")
    gate.open()
    assert entry_of(holder)["compiled"] == ["native"]
    assert entry_of(waiter)["compiled"] == []


@pytest.mark.slow
def test_a_stopped_holder_is_passed_by_one_waiter(ws, gate):
    holder = ws.start(*BUILD, "-DSLOW")
    gate.wait_for_holder()
    holder.send_signal(signal.SIGSTOP)
    try:
        for waiter in [ws.start(*BUILD, "-DSLOW", "-o", f"out{i}") for i in range(3)]:
            entry_of(waiter)
        assert len(lines_in(gate.runs)) == 2
    finally:
        holder.send_signal(signal.SIGCONT)
        gate.open()
    entry_of(holder)


@pytest.mark.slow
def test_a_dead_holders_forked_child_is_not_waited_for(ws, gate):
    program = f"""
import os, sys, threading, time, hawk
threading.Thread(target=hawk.build, args=(["k.cpp"],), kwargs=dict(defines={{"SLOW": 1}})).start()
while os.path.exists("{gate.first}"): time.sleep(0.01)
if os.fork() == 0: os._exit(len(sys.stdin.read()))
os.kill(os.getpid(), 9)
"""
    command = [sys.executable, "-W", "ignore", "-c", program]
    with subprocess.Popen(command, cwd=ws.dir, env=ws.env, stdin=subprocess.PIPE) as parent:
        assert parent.wait() == -signal.SIGKILL
        assert entry_of(ws.start(*BUILD, "-DSLOW=1"))["compiled"] == ["native"]


@pytest.mark.parametrize("file", ["locks", "current/lock.mdb", "current/data.mdb"])
def test_a_hit_needs_none_of_the_locks(ws, gate, file):
    ws.build("k.cpp")
    with open(ws.cache / "v1" / file, "r+b") as locked:
        fcntl.lockf(locked, fcntl.LOCK_EX)
        outcome = ws.build("k.cpp")
    assert (outcome.entry["hit"], outcome.err) == (True, "")


def test_ranks_with_folders_of_their_own_compile_once(ws, gate):
    sources = [ws.write(f"rank{i}/k.cpp", HOST.source("1")) for i in range(6)]
    ranks = [ws.start("build", each, "--json", "-DSLOW", "-o", each.parent) for each in sources]
    gate.wait_for_holder()
    gate.open()
    assert sum(len(entry_of(rank)["compiled"]) for rank in ranks) == 1


def test_containers_with_one_process_number_share_a_cache(ws, gate):
    ws.hawk = [need_program("unshare"), "-rpf", "--mount-proc", *ws.hawk]
    if ws.run("--version").status != 0:
        pytest.skip("this machine does not let a test make its own process numbers")
    ws.build("k.cpp")
    holder = ws.start(*BUILD, "-DSLOW")
    gate.wait_for_holder()
    hit, miss = ws.build("k.cpp"), ws.build("k.cpp", "-DOTHER")
    gate.open()
    entry_of(holder)
    assert (hit.entry["hit"], hit.warnings, miss.warnings) == (True, [], [])
    assert ws.build("k.cpp", "-DOTHER").entry["hit"]


@pytest.mark.parametrize("source", ["int fine;", "broken"])
def test_an_ignored_sigchld_does_not_hide_how_the_compiler_ended(ws, source):
    ws.write("k.cpp", source)
    outcome = ws.run(*BUILD, preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
    assert outcome.json.get("error", {}).get("kind") == ("compile" if source == "broken" else None)


@pytest.mark.parametrize("action", ["signal.SIG_IGN", "lambda *_: None"])
def test_the_library_compiles_in_a_program_that_takes_sigchld(ws, action):
    """The command resets SIGCHLD, so only a program that loads the library needs the supervisor."""
    ws.write("fine.cpp", "int fine;")
    ws.write("broken.cpp", "broken")
    program = f"""
import signal, hawk
signal.signal(signal.SIGCHLD, {action})
hawk.build(["fine.cpp"])
try:
    hawk.build(["broken.cpp"])
except hawk.exc.CompileError:
    print("refused")
"""
    assert ws.tool(sys.executable, "-c", program) == "refused\n"


@pytest.mark.parametrize("closed", [[1], [2], [0, 1, 2]])
def test_closed_streams_do_not_lead_into_the_store(ws, closed):
    ws.write("k.cpp", HOST.source("1", "#warning printed"))
    for _ in range(2):
        ws.run("build", "k.cpp", preexec_fn=lambda: [os.close(each) for each in closed])
    outcome = ws.build("k.cpp")
    assert (outcome.entry["hit"], outcome.warnings) == (True, [])
    assert not ws.ok("cache", "verify").json["damaged"]
