"""Real JIT libraries, unchanged, under `hawk run`.

scripts/setup --all installs the small ones. scripts/try-jit installs and tries them all.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import ROOT, need
from launching import counters

pytestmark = pytest.mark.slow

PACKAGES = Path(os.environ.get("HAWK_TEST_JIT", ROOT / ".deps/jit"))
# Each library's package, and the number of compiles and links that its program runs.
LIBRARIES = {
    "tvm_ffi": ("tvm_ffi", 2),
    "cuda_core": ("cuda/core", 1),
    "triton": ("triton", 1),
    "torch": ("torch", 2),
    "torch_nvrtc": ("torch", 1),
    "cupy": ("cupy", 1),
    "cupy_nvcc": ("cupy", 1),
    "numba_cuda": ("numba_cuda", 1),
    "flashinfer": ("flashinfer", 2),
    "inductor": ("torch", None),
}
TRITON_KERNEL = """import triton, triton.language as tl
@triton.jit
def value():
    return {}
@triton.jit
def store(out):
    tl.store(out, value())
"""


class Program:
    def __init__(self, ws, library):
        package, self.compiles = LIBRARIES[library]
        if not (PACKAGES / package).exists():
            pytest.skip(f"{package} is not installed; scripts/try-jit tries it")
        if library not in ("tvm_ffi", "triton", "torch", "inductor"):
            need("nvcc")
        self.ws, self.library = ws, library
        # This Python does not have hawk.
        ws.env.update(PYTHONPATH=str(PACKAGES), HOME=str(ws.root))
        self.set_value(1)

    def set_value(self, value):
        self.ws.write("inc/value.h", f"#define VALUE {value}\n")
        self.ws.write("inc/kernel.py", TRITON_KERNEL.format(value))
        if not (self.ws.dir / "inc/kernel.cu").exists():
            text = '#include "value.h"\nextern "C" int add(int x) { return x + VALUE; }\n'
            self.ws.write("inc/kernel.cu", text)

    def command(self, own_cache="own"):
        shutil.rmtree(self.ws.root / own_cache, ignore_errors=True)
        script = Path(__file__).with_name("programs.py")
        return [sys.executable, script, self.library, self.ws.root / own_cache]

    def bare(self):
        return self.ws.tool(*self.command())

    def run(self, *options, own_cache="own"):
        outcome = self.ws.run("run", *options, "--", *self.command(own_cache))
        assert outcome.status == 0, outcome.err
        return outcome.out

    def run_without_compiling(self, own_cache="own"):
        result = self.run("--set", "compile=false", own_cache=own_cache)
        counted = counters(self.ws)
        assert counted["hits"] >= (self.compiles or 1)
        assert set(counted["passed_through"]) <= {"query", "report", "no-compile", "no-source"}
        return result


@pytest.fixture(params=list(LIBRARIES))
def program(ws, request):
    return Program(ws, request.param)


def test_a_second_run_compiles_nothing_until_a_header_is_edited(program):
    expected = program.bare()
    assert program.run() == expected
    assert counters(program.ws)["misses"] >= (program.compiles or 1)
    assert program.run_without_compiling() == expected

    program.set_value(2)
    assert program.run() == program.bare() != expected
    reasons = [
        (change["what"], change["name"])
        for miss in program.ws.ok("cache", "misses").json["misses"]
        for change in miss["changed"]
    ]
    assert any(re.search(r"value\.h|store\.source|main\.cpp", name) for _, name in reasons), reasons


def test_eight_ranks_with_folders_of_their_own_cause_one_compile(program):
    if program.library in ("inductor", "flashinfer"):
        pytest.skip(
            "its results name its own folder, so only ranks that share that path share them"
        )
    ws = program.ws
    ranks = [ws.start("run", "--", *program.command(f"rank{i}")) for i in range(8)]
    results = {rank.communicate(timeout=280)[0] for rank in ranks}
    assert ([rank.returncode for rank in ranks], len(results)) == ([0] * 8, 1)
    counted = counters(ws)
    assert (counted["misses"], counted["hits"]) == (program.compiles, 7 * program.compiles)


def test_a_second_machine_takes_it_from_the_remote(program):
    ws = program.ws
    ws.env["HAWK_CACHE_REMOTE"] = f"file://{ws.root}/remote"
    (ws.root / "remote").mkdir()
    expected = program.run()
    shutil.rmtree(ws.cache)
    assert program.run_without_compiling() == expected


def test_it_works_with_a_cache_that_is_broken_full_or_unreachable(program):
    ws = program.ws
    expected = program.run()
    ws.store_file().write_bytes(b"damaged" * 4096)
    assert program.run("--set", "cache.remote=redis://127.0.0.1:1") == expected
    shutil.rmtree(ws.cache)
    ws.cache.mkdir()
    ws.with_mount(
        f"mount -t tmpfs -o size=4k none {ws.cache} && head -c 4096 /dev/zero > {ws.cache}/fill"
    )
    assert program.run() == expected


def test_doctor_names_the_libraries_that_are_covered(ws):
    for name, version in {"cuda_core": "1.3", "triton": "9.0", "warp_lang": "1.0"}.items():
        metadata = f"Name: {name}\nVersion: {version}\n"
        ws.write(f"packages/{name}-{version}.dist-info/METADATA", metadata)
    ws.write("packages/triton/runtime/cache.py", "")
    ws.env["PYTHONPATH"] = str(ws.dir / "packages")
    ws.limit_path("g++", "as", "ld")
    (ws.root / "only/python3").symlink_to(sys.executable)
    checks = ws.run("doctor", "--json", "--set", "nvrtc.path=none", "--set", "nvcc.path=none").json[
        "checks"
    ]
    found = {each["subject"]: each["status"] for each in checks}
    assert [found[name] for name in ("cuda-core", "triton", "warp-lang")] == ["ok", "note", "note"]


def test_a_triton_whose_hook_has_moved_and_another_sitecustomize_run_as_before(ws):
    for name in "triton/__init__", "triton/runtime/__init__":
        ws.write(f"packages/{name}.py", "")
    ws.write("packages/triton/runtime/cache.py", "answer = 42")
    ws.write("packages/sitecustomize.py", "print('customised')")
    ws.env["PYTHONPATH"] = str(ws.dir / "packages")
    code = "from triton.runtime.cache import answer; print(answer)"
    outcome = ws.run("run", "--", ws.hawk[0], "run", "--", sys.executable, "-c", code)
    assert outcome.out == "customised\n42\n", outcome.err


def test_a_triton_compile_that_fails_holds_nobody_up(ws):
    program = Program(ws, "triton")
    program.set_value("undefined")
    keep_error = f"""
import runpy, sys
sys.argv = {[str(each) for each in program.command()[1:]]!r}
errors = []
for _ in range(2):
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except Exception as error:
        errors.append(error)
print(*(type(each).__name__ for each in errors))"""
    done = subprocess.run(
        [*ws.hawk, "run", "--", sys.executable, "-c", keep_error],
        cwd=ws.dir,
        env=ws.env,
        capture_output=True,
        text=True,
        timeout=100,
        check=True,
    )
    assert done.stdout == "CompilationError CompilationError\n"
