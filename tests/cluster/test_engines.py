"""Builds through a real Slurm and a real Dask."""

import contextlib
import os
import random
import shlex
import signal
import sys
import time

import pytest
from harness import ROOT, need, need_program, wait_until
from launching import outcomes
from projects import (
    ENDLESS,
    ENDLESS_FLAG,
    binaries,
    build_with_cmake,
    details,
    locally,
    origins,
    run_python,
    start_python,
    write_cmake_project,
    write_variants,
)
from storage_servers import Minio

pytestmark = pytest.mark.slow

WITH_DASK = """
    from distributed import Client
    executor = Client(os.environ["SCHEDULER"], timeout=60).get_executor()
"""
BUILD_VARIANTS = """
    result = hawk.build([f"k{i}" for i in range(16)], "hawk-out", executor=executor)
    entries = [each.entries["host"] for each in result.artifacts]
    print(json.dumps([[each.origin for each in entries], [each.name for each in result.warnings]]))
"""


def check_variants(ws, build):
    """`build` returns the origins and the warnings."""
    write_variants(ws)
    with locally(ws):
        ws.build("-o", "local")
    assert build() == [["worker"] * 16, []]
    assert binaries(ws.dir / "hawk-out") == binaries(ws.dir / "local")
    # One header is edited, and then another comes before it.
    for header, value in ("include/value.h", 2), ("first/value.h", 3):
        ws.write(header, f"#define VALUE {value}\n")
        assert build() == [["worker"] * 16, []]
        assert ws.value_in((ws.dir / "hawk-out/k15.host.so").read_bytes()) == value * 100 + 15


def check_cmake_project(ws, has_cuda):
    if has_cuda:
        need("nvcc")
    count = 3 if has_cuda else 2
    need_program("cmake")
    write_cmake_project(ws, has_cuda)
    with locally(ws):
        expected = build_with_cmake(ws)
    assert build_with_cmake(ws) == expected
    assert list(details(ws).values()) == ["compiled on a worker"] * count
    assert ws.tool(ws.dir / "build/sums") == f"sums 6 {ws.dir}/src/main.cpp"
    outcomes(ws)
    assert build_with_cmake(ws) == expected
    assert outcomes(ws) == {"hit": count}


def test_variants_through_slurm(ws, slurm):
    assert slurm.ask("srun", "-n1", "ls", "-A", str(ws.root)).stdout == ""

    def build():
        built = ws.build()
        return [origins(built), built.warnings]

    check_variants(ws, build)
    wait_until(lambda: slurm.ask("squeue", "-h").stdout == "")


def test_a_cmake_project_through_slurm(ws, slurm):
    check_cmake_project(ws, has_cuda=True)


def test_variants_through_dask(ws, dask):
    check_variants(ws, lambda: run_python(ws, WITH_DASK + BUILD_VARIANTS))


def test_a_cmake_project_through_dask(ws, dask):
    words = [sys.executable, f"{ROOT}/examples/cluster/dask_job.py", dask.address]
    ws.env.update(HAWK_CLUSTER_COMMAND=shlex.join(words), HAWK_CLUSTER_TRANSPORT="files")
    # Each of nvcc's many steps would start a Dask client, which takes seconds.
    check_cmake_project(ws, has_cuda=False)


def test_variants_through_ray(ws):
    if not os.environ.get("HAWK_TEST_RAY"):
        pytest.skip("Ray asks cloud metadata addresses, so only scripts/try-cluster runs it")
    ws.write("../ray_bootstrap_config.yaml", "{}")
    ws.env.update(
        HOME=str(ws.root), RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"
    )
    ws.env.update(PYTHONPATH=f"{ws.env['PYTHONPATH']}:{ROOT}/.deps/ray", TMPDIR=str(ws.root))
    with_ray = """
    import hawk.ray, ray
    ray.init("local", num_cpus=2, include_dashboard=False, object_store_memory=100 << 20)
    executor = hawk.ray.Executor()
    """
    check_variants(ws, lambda: run_python(ws, with_ray + BUILD_VARIANTS))


def test_ctrl_c_leaves_nothing_running_or_queued_in_slurm(ws, slurm):
    sources = [ws.write(f"k{i}.cpp", f"// {i}\n{ENDLESS}") for i in range(4)]
    build = ws.start("build", *sources, f"--flag={ENDLESS_FLAG}")
    wait_until(lambda: len(slurm.processes("cc1plus")) == 2)
    assert len(slurm.ask("squeue", "-h").stdout.splitlines()) == 4
    build.send_signal(signal.SIGINT)
    assert build.wait() == -signal.SIGINT
    wait_until(lambda: slurm.ask("squeue", "-h").stdout == "" and not slurm.processes("cc1plus"))


def test_ctrl_c_leaves_nothing_running_in_dask(ws, dask):
    for i in range(4):
        ws.write(f"k{i}.cpp", f"// {i}\n{ENDLESS}")
    ws.env["HAWK_HOST_GCC_FLAGS"] = ENDLESS_FLAG
    # The program lives on, as a notebook does.
    script = """
    import signal
    try:
        hawk.build([f"k{i}.cpp" for i in range(4)], executor=executor)
    except KeyboardInterrupt:
        print("stopped", flush=True)
        signal.pause()
    """
    program = start_python(ws, WITH_DASK + script)
    try:
        wait_until(lambda: len(dask.processes_named("cc1plus")) == 2)
        program.send_signal(signal.SIGINT)
        assert program.stdout.readline() == "stopped\n"
        wait_until(
            lambda: not dask.processes_named("cc1plus") and not dask.processes_named("worker")
        )
    finally:
        program.kill()
        program.communicate()


def test_an_executor_that_fails_or_never_starts_costs_one_warning(ws):
    write_variants(ws)
    faults = {
        "raise OSError('no workers')": "OSError: no workers",
        "return Future()": "none started within cluster.timeout",
        "done = Future(); done.set_result(b'?' * 99); return done": "did not answer as",
    }
    for number, (body, words) in enumerate(faults.items()):
        origin, message = run_python(
            ws,
            f"""
            from concurrent.futures import Executor, Future
            class Broken(Executor):
                def submit(self, *args):
                    {body}
            result = hawk.build("k{number}", executor=Broken(), cluster_timeout=1)
            (warning,) = result.warnings
            print(json.dumps([result.artifacts[0].entries["host"].origin, warning.message]))
            """,
        )
        assert (origin, words in message) == ("compiler", True)


def test_the_tuner_takes_an_executor(ws):
    ws.write("k.cpp", 'extern "C" void k(float* x) { x[0] = x[1] + N - N; }')
    script = """
        import concurrent.futures, numpy
        class Counting(concurrent.futures.ThreadPoolExecutor):
            count = 0
            def submit(self, *args):
                self.count += 1
                return super().submit(*args)
        executor = Counting()
        arrays = [numpy.arange(2, dtype="f")]
        tuned = hawk.tune("k.cpp", arrays, tunables={"N": [1, 2, 3]}, executor=executor)
        print(json.dumps([executor.count, len(tuned.trials), len(tuned.result.warnings)]))
    """
    submitted, trials, warnings = run_python(ws, script)
    assert (submitted >= 3, trials, warnings) == (True, 3, 0)


@pytest.mark.timeout(3600)
def test_no_build_is_lost_when_something_is_killed(ws, slurm, area):
    storage = Minio(area / "minio")
    ws.env.update(
        storage.variables, HAWK_CACHE_REMOTE=storage.url, HAWK_CLUSTER_TIMEOUT="4", no_proxy="*"
    )
    write_variants(ws, 6)
    victims = {
        "worker": lambda: slurm.processes("hawk", "worker")[:1],
        "controller": lambda: slurm.processes("slurmctld-wlm"),
        "storage": lambda: [storage.process.pid],
    }
    chance, kills = random.Random(20), 0
    try:
        for number in range(1, 1000):
            ws.write("include/value.h", f"#define VALUE {number}\n")
            # With the old cache, a fault would make this round leave its server alone.
            build = ws.start("build", "--cache-dir", ws.root / f"cache{number}")
            victim = list(victims)[kills % 3]
            time.sleep(chance.uniform(0.1, 1.5))
            for pid in victims[victim]() if build.poll() is None else []:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
                    kills += 1
            _, errors = build.communicate(timeout=200)
            assert build.returncode == 0, (victim, errors)
            assert errors.count(b"[worker-failed]") <= 1
            values = [
                ws.value_in(each) for _, each in sorted(binaries(ws.dir / "hawk-out").items())
            ]
            assert values == [number * 100 + i for i in range(6)]
            if storage.process.poll() is not None:
                storage.start()
            # A job that ended while the controller was down still has its node.
            slurm.ask("scancel", "--user=root")
            slurm.wait_until_idle()
            if kills >= int(os.environ.get("HAWK_TEST_KILLS", "3")):
                return
        pytest.fail("the builds end too soon for anything to be killed")
    finally:
        storage.stop()
