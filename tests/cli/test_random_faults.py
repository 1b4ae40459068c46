"""Random damage to the cache, and random kills and stops, never give a wrong or a failed build.

HAWK_TEST_FAULTS sets the number of faults, and HAWK_TEST_SEED another seed.
"""

import os
import random
import select
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter

import pytest
from harness import FAKES, HOST

FAULTS = int(os.environ.get("HAWK_TEST_FAULTS", "120"))
SEED = int(os.environ.get("HAWK_TEST_SEED", "2026"))
HANG_SECONDS = 60
PAGE = 4096

# It builds the sources that each line names, as the command would.
SERVER = """
import sys, warnings, hawk
warnings.simplefilter("ignore")
for line in sys.stdin:
    define, *sources = line.split()
    try:
        hawk.build(sources, defines={"VALUE": int(define)}, out="served")
        print("ok", flush=True)
    except hawk.Error as error:
        print(repr(error), flush=True)
"""


def overwrite(path, at, data):
    with open(path, "r+b") as file:
        file.seek(at)
        file.write(data)


def damage(rng, path):
    """Damages a file, a folder or a link in one of the ways that people and disks do."""
    if path.is_symlink() or path.is_dir():
        kind = rng.choice(["remove", "replace by a file"])
        path.unlink() if path.is_symlink() else shutil.rmtree(path)
        if kind != "remove":
            path.write_text("x")
        return kind
    size = path.stat().st_size
    page, other = (rng.randrange(size // PAGE or 1) * PAGE for _ in range(2))
    ways = {
        "remove": path.unlink,
        "cut short": lambda: os.truncate(path, rng.choice([0, page, rng.randrange(size + 1)])),
        "fill with noise": lambda: path.write_bytes(rng.randbytes(size or 100)),
        "zero a page": lambda: overwrite(path, page, bytes(PAGE)),
        "misplace a page": lambda: overwrite(path, page, path.read_bytes()[other : other + PAGE]),
        "change a byte": lambda: overwrite(path, rng.randrange(size + 1), rng.randbytes(1)),
        "change the heads of pages": lambda: [
            overwrite(path, at + rng.randrange(160), rng.randbytes(2))
            for at in range(0, size, PAGE)
            if rng.random() < 0.1
        ],
    }
    kind = rng.choice(list(ways))
    ways[kind]()
    return kind


class Trial:
    def __init__(self, ws):
        self.ws, self.rng, self.counts = ws, random.Random(SEED), Counter()
        ws.env.update(HAWK_PLUGIN_PATH=str(FAKES), HAWK_CACHE_MAX_SIZE="2MiB")
        del ws.env["HAWK_CHECK_FAST_PATH"]
        sizes = [self.rng.choice([20, 900, 9_000, 90_000]) for _ in range(40)]
        self.contents = {f"e{i}": b"xx" + self.rng.randbytes(size) for i, size in enumerate(sizes)}
        for name, content in self.contents.items():
            ws.write(f"{name}.echo", content)
        ws.write("k.cpp", HOST.source())
        self.server = self.start_server()

    def start_server(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        return subprocess.Popen(
            [sys.executable, "-c", SERVER], cwd=self.ws.dir, env=self.ws.env, **pipes
        )

    def request(self):
        # The copies keep the store busy, and now and then a real compiler runs.
        if self.rng.random() < 0.03:
            return self.rng.randrange(4), ["k.cpp"]
        names = self.rng.sample(sorted(self.contents), 6)
        return self.rng.randrange(4), [f"{name}.echo" for name in names]

    def start_command(self, request, folder):
        return self.ws.start("build", f"-DVALUE={request[0]}", *request[1], "-o", folder)

    def ask_server(self, request):
        self.server.stdin.write(f"{request[0]} {' '.join(request[1])}\n")

    def servers_answer(self):
        assert select.select([self.server.stdout], [], [], HANG_SECONDS)[0], "Python hangs"
        answer = self.server.stdout.readline()
        assert answer, f"Python died with status {self.server.wait()}"
        return answer.strip()

    def failure_of(self, request, is_served):
        folder = self.ws.dir / ("served" if is_served else "commanded")
        shutil.rmtree(folder, ignore_errors=True)
        if is_served:
            self.ask_server(request)
            if (answer := self.servers_answer()) != "ok":
                return answer
        else:
            process = self.start_command(request, folder)
            err = process.communicate(timeout=HANG_SECONDS)[1]
            if process.returncode != 0:
                return f"status {process.returncode}: {err}"
        self.check_outputs(request, folder)
        return None

    def check_outputs(self, request, folder):
        for name in (source.partition(".")[0] for source in request[1]):
            if name == "k":
                assert self.ws.value_in((folder / "k.host.so").read_bytes()) == request[0]
            else:
                assert (folder / f"{name}.echo.bin").read_bytes() == self.contents[name]

    def build(self, request, is_served):
        self.counts["builds"] += 1
        if failure := self.failure_of(request, is_served):
            self.counts["failed once"] += 1
            print(failure)
            assert self.failure_of(request, is_served) is None

    def damage_a_file(self):
        paths = sorted(self.ws.cache.rglob("*"))
        data = [path for path in paths if path.name == "data.mdb"]
        if paths:
            self.counts[damage(self.rng, self.rng.choice(paths + data * 8))] += 1

    def interrupt(self, request, number, is_served):
        """Signals a process at some moment of its build, and builds the same beside it."""
        self.counts[number.name] += 1
        if is_served:
            self.ask_server(request)
        victim = self.server if is_served else self.start_command(request, "victim")
        time.sleep(self.rng.uniform(0, 0.02))
        victim.send_signal(number)
        try:
            self.build(request, False)
        finally:
            victim.send_signal(signal.SIGCONT)
        if not is_served:
            victim.communicate(timeout=HANG_SECONDS)
            assert victim.returncode in (0, -number)
        elif number == signal.SIGKILL:
            victim.communicate()
            self.server = self.start_server()
        else:
            assert self.servers_answer() == "ok"

    def step(self):
        request, chance = self.request(), self.rng.random()
        if chance < 0.8:
            self.damage_a_file()
        else:
            number = signal.SIGKILL if chance < 0.94 else signal.SIGSTOP
            # Python is seldom killed, so that it lives through many faults.
            share = 0.02 if number == signal.SIGKILL else 0.5
            self.interrupt(request, number, self.rng.random() < share)
        is_served_first = self.rng.random() < 0.5
        self.build(request, is_served_first)
        self.build(self.request(), not is_served_first)


@pytest.mark.slow
@pytest.mark.timeout(300 + FAULTS)
def test_random_faults(ws):
    trial = Trial(ws)
    try:
        for _ in range(FAULTS):
            trial.step()
    finally:
        trial.server.kill()
        trial.server.communicate()
        print(dict(trial.counts))
    assert trial.counts["failed once"] == 0
    # The cache still does its work.
    ws.build("k.cpp", "-DVALUE=1")
    outcome = ws.build("k.cpp", "-DVALUE=1")
    assert (outcome.entry["hit"], outcome.warnings) == (True, [])
