"""GPU tests, each for a process of its own: gpu_cases.py CASE TARGET.

test_hardware.py runs those in ANYWHERE on real GPUs. tests/python/test_gpu.py runs all of them on
the fake drivers, which also log what they were given. The fakes have two devices: sm_90 and sm_86,
or gfx90a and gfx1030.
"""

import contextlib
import ctypes
import gc
import os
import sys
import types
from pathlib import Path

import numpy
import portable_examples
import pytest
from gpu_memory import DeviceArray, Driver

import hawk
from hawk import Array, Matrix, Max, Min, Mutable, Param, Scalar, Sum, Vector

PLAIN = Path(__file__).with_name("gpu_kernels.cu")
ANYWHERE, ON_FAKES = [], []


@hawk.kernel
def blend(v: Vector[3], m: Param[Matrix[3, 3]], n: Param[int], y: Mutable[Scalar]):
    for i in range(n):
        y += (m @ v)[i * i % 3] * v[0] // 0.125 + v[1] * v[2]


FACTOR = 2.0


@hawk.kernel
def grow(y: Mutable[Scalar]):
    y *= FACTOR


class Mixed(ctypes.Structure):
    _fields_ = (("tag", ctypes.c_byte), ("scale", ctypes.c_double), ("parts", ctypes.c_short * 3))


class Gpu:
    def __init__(self, target):
        self.target, self.driver = target, Driver(target)
        self.driver.enter(0)
        self.is_fake = "FAKE_LOG" in os.environ

    def array(self, values, **options):
        return DeviceArray(self.driver, values, **options)

    def plain(self, **settings):
        return hawk.load(hawk.build(PLAIN, targets=self.target, **settings))

    def is_hopper_or_later(self):
        archs = hawk.artifact.arch().split(",") if self.target == "cuda" else []
        return any(int(each[3:]) >= 90 for each in archs)

    def logged(self, *lines):
        """On a fake, asserts what has happened since the last time."""
        if self.is_fake:
            log = Path(os.environ["FAKE_LOG"])
            assert log.read_text().splitlines() == list(lines), log.read_text()
            log.write_text("")

    def loaded(self, device=0):
        return (
            f"load {os.environ.get('FAKE_DEVICES', '-').split()[device].split(':')[0]} on {device}"
        )

    def report(self, library, out, **launch):
        mixed = Mixed(7, 0.25, (1, 2, -3))
        library["report"](
            numpy.int8(5), out, mixed, ctypes.c_float(1.5), numpy.int64(2**40), **launch
        )


@ANYWHERE.append
def every_argument_of_a_plain_kernel_arrives(gpu):
    library, out = gpu.plain(), gpu.array(numpy.zeros(12))
    gpu.report(library, out, grid=(4, 3, 2), block=(8, 2, 5))
    assert list(out.get()) == [4, 3, 2, 8, 2, 5, 5, 7, 0.25, -3, 1.5, 2**40]
    gpu.logged(gpu.loaded(), "launch report on 0 grid=4,3,2 block=8,2,5 shared=0 stream=0")
    assert out.streams == [1 if gpu.target == "cuda" else 0]


@ANYWHERE.append
def a_block_gets_more_than_48_kib_of_shared_memory(gpu):
    use_shared, total = gpu.plain()["use_shared"], gpu.array(numpy.zeros(1, "i"))
    use_shared(numpy.int32(15_000), total, grid=1, block=1, shared_bytes=60_000)
    assert total.get()[0] == 15_000
    gpu.logged(gpu.loaded(), "launch use_shared on 0 grid=1,1,1 block=1,1,1 shared=60000 stream=0")
    with pytest.raises(
        hawk.Error, match=r"that a block on cuda:0 can have|hipModuleLaunchKernel failed"
    ):
        use_shared(numpy.int32(1), total, grid=1, block=1, shared_bytes=2**20)


@ANYWHERE.append
def clusters_are_launched_where_they_exist(gpu):
    library, out = gpu.plain(), gpu.array(numpy.zeros(12))
    if not gpu.is_hopper_or_later():
        with pytest.raises(hawk.exc.UsageError, match="clusters need sm_90"):
            gpu.report(library, out, grid=4, block=1, cluster=2)
        return
    gpu.report(library, out, grid=(4, 6), block=32, cluster=(2, 3))
    assert list(out.get()[:4]) == [4, 6, 1, 32]
    gpu.logged(
        gpu.loaded(), "launch report on 0 grid=4,6,1 block=32,1,1 shared=0 stream=0 cluster=2,3,1"
    )
    with pytest.raises(hawk.exc.UsageError, match="no multiple of the cluster"):
        gpu.report(library, out, grid=5, block=1, cluster=2)
    if gpu.is_fake:
        gpu.report(library, out, grid=16, block=1, cluster=16)


@ANYWHERE.append
def a_portable_kernel_gives_the_hosts_bits(gpu):
    random, lines = numpy.random.default_rng(0), [gpu.loaded()]
    for dtype, count in [("f4", 1000), ("f8", 258), ("f8", 0)]:
        v, m, y = (random.random(shape).astype(dtype) for shape in [(count, 3), (3, 3), count])
        blend(gpu.array(v), m, 4, on_gpu := gpu.array(y))
        blend(v, m, 4, y)
        numpy.testing.assert_array_equal(on_gpu.get(), y)
        name, grid = f"blend_f{8 * y.itemsize}", -(-count // 256)
        lines += [f"launch {name} on 0 grid={grid},1,1 block=256,1,1 shared=0 stream=0"] * (
            count > 0
        )
    gpu.logged(*lines)


@ANYWHERE.append
def a_bad_launch_never_reaches_the_driver(gpu):
    library, out = gpu.plain(), gpu.array(numpy.zeros(12))
    v, one = gpu.array(numpy.zeros((12, 3))), {"grid": 1, "block": 1}
    for message, call in {
        "takes 1 arguments, and got 2": lambda: library["count_up"](out, out, **one),
        "argument 1 has 8 bytes, but .* has 4": lambda: library["use_shared"](
            numpy.int64(1), out, **one
        ),
        "argument 1 is a Python number": lambda: library["use_shared"](1, out, **one),
        "argument 1 is on host": lambda: library["count_up"](numpy.zeros(1), **one),
        "needs a grid and a block": lambda: library["count_up"](out),
        "more than the 1024 threads": lambda: library["count_up"](out, grid=1, block=(32, 33)),
        "not one to three whole numbers": lambda: library["count_up"](out, grid=0, block=1),
        "there is no device": lambda: library["count_up"](None, device=f"{gpu.target}:99", **one),
        "'y' is on host, but is needed on": lambda: blend(v, numpy.eye(3), 1, numpy.zeros(12)),
        "'m' is a Param, and is on": lambda: blend(v, gpu.array(numpy.eye(3)), 1, out),
        "read-only": lambda: blend(v, numpy.eye(3), 1, gpu.array(out.values, is_read_only=True)),
    }.items():
        with pytest.raises(hawk.exc.UsageError, match=message):
            call()
    gpu.logged(gpu.loaded())


@ANYWHERE.append
def the_native_handles_and_addresses_serve_too(gpu):
    count_up, out = gpu.plain()["count_up"], gpu.array(numpy.zeros(8, "i"))
    _, function = count_up.native(gpu.target)
    values = (ctypes.c_void_p * 1)(ctypes.addressof(address := ctypes.c_void_p(out.address)))
    launch = "cuLaunchKernel" if gpu.target == "cuda" else "hipModuleLaunchKernel"
    gpu.driver.call(launch, ctypes.c_void_p(function), 1, 1, 1, 4, 1, 1, 0, None, values, None)
    assert list(out.get()) == [0, 1, 2, 3, 0, 0, 0, 0]
    count_up(address, grid=2, block=4)
    assert list(out.get()) == list(range(8))


@ANYWHERE.append
def the_tuner_drops_what_is_wrong_and_spares_the_array(gpu):
    out = gpu.array(numpy.zeros(1024, "i"))
    tuned = hawk.tune(
        PLAIN,
        [out],
        kernel="count_up",
        tunables={"THREADS": [1024, 512, 2**27]},
        launch=lambda config: {"grid": config["THREADS"] // 256, "block": 256},
    )
    assert {each.config["THREADS"]: each.dropped for each in tuned.trials} == {
        1024: None,
        512: "wrong",
        2**27: "crashed",
    }
    assert not out.get().any()


@ANYWHERE.append
def a_tuning_search_times_every_config_and_is_stored(gpu):
    random, sizes = numpy.random.default_rng(0), [256, 64, 128]
    v, m, y = (random.random(shape) for shape in [(4096, 3), (3, 3), 4096])
    arguments = (gpu.array(v), m, 4, gpu.array(y))
    first, second = (hawk.tune(blend, arguments, tunables={"block_size": sizes}) for _ in range(2))
    assert {each.config["block_size"]: each.dropped for each in first.trials} == dict.fromkeys(
        sizes
    )
    assert (first.origin, second.origin, second.config) == ("search", "stored", first.config)
    second.function(*arguments)
    blend(v, m, 4, y)
    numpy.testing.assert_array_equal(arguments[3].get(), y)


@ANYWHERE.append
def a_graph_outlives_code_that_was_loaded_and_dropped_in_its_capture(gpu):
    out, earlier = gpu.array(numpy.zeros(4, "i")), gpu.plain()
    earlier["count_up"](out, grid=1, block=1)
    built = hawk.build(PLAIN, targets=gpu.target)
    with gpu.driver.capture() as (stream, replay):
        hawk.load(built)["count_up"](out, grid=1, block=4, stream=stream)
        del earlier
        gc.collect()
    assert not out.get().any()
    replay()
    assert list(out.get()) == [0, 1, 2, 3]


@ANYWHERE.append
def a_graph_outlives_a_kernels_redefinition(gpu):
    global FACTOR
    y = gpu.array(numpy.ones(4))
    with gpu.driver.capture() as (stream, replay):
        grow(y, stream=stream)
    FACTOR = 3.0
    grow(gpu.array(numpy.ones(4)))
    gc.collect()
    replay()
    assert set(y.get()) == {2}


@ANYWHERE.append
def a_search_is_refused_during_a_capture_which_goes_on(gpu):
    tuned = hawk.kernel(grow.__wrapped__, tunables={"block_size": [32, 64]}, force_autotune=True)
    y = gpu.array(numpy.ones(4))
    with gpu.driver.capture() as (stream, replay):
        with pytest.raises(hawk.exc.UsageError, match="while a graph is being captured"):
            tuned(y, stream=stream)
        grow(y, stream=stream)
    replay()
    assert set(y.get()) == {2}


@ANYWHERE.append
def launches_are_cooperative_or_dependent(gpu):
    count_up, out = gpu.plain()["count_up"], gpu.array(numpy.zeros(8, "i"))
    count_up(out, grid=2, block=2, cooperative=True)
    assert list(out.get()) == [0, 1, 2, 3, 0, 0, 0, 0]
    launch = "launch count_up on 0 grid=2,1,1 block={},1,1 shared=0 stream=0 {}".format
    gpu.logged(gpu.loaded(), launch(2, "cooperative"))
    with pytest.raises(hawk.exc.UsageError, match="a portable kernel takes no"):
        grow(gpu.array(numpy.ones(1)), cooperative=True)
    if not gpu.is_hopper_or_later():
        with pytest.raises(hawk.exc.UsageError, match="dependent launch needs sm_90"):
            count_up(out, grid=2, block=4, pdl=True)
        return
    count_up(out, grid=2, block=4, pdl=True)
    assert list(out.get()) == list(range(8))
    gpu.logged(launch(4, "pdl"))


@ANYWHERE.append
def variables_have_an_address_and_a_size(gpu):
    for emit in {"cuda": ["fatbin", "ptx"], "hip": ["codeobject"]}[gpu.target]:
        settings = {f"{gpu.target}_emit": emit, **({"cuda_arch": "sm_80"} if emit == "ptx" else {})}
        library = gpu.plain(name_expressions=["&totals::sum"], **settings)
        assert list(library) == ["add_steps", "add_to", "count_up", "report", "use_shared"]
        assert library.variables == ["&totals::sum", "steps", "totals::sum"]
        steps, total = (library.variable(each, gpu.target) for each in ("steps", "totals::sum"))
        assert (steps.size, total.size, library.variable("&totals::sum", gpu.target)) == (
            16,
            8,
            total,
        )
        values, found = numpy.array([1, 2, 3, 4], "i"), numpy.array([5])
        gpu.driver.copy(steps.address, values.ctypes.data, 16)
        gpu.driver.copy(total.address, found.ctypes.data, 8)
        library["add_steps"](grid=1, block=1)
        gpu.driver.copy(found.ctypes.data, total.address, 8)
        assert found == 15


@ANYWHERE.append
def an_array_with_no_memory_never_reaches_the_device(gpu):
    y = gpu.array(numpy.ones(4))
    y.tensor.data = None
    with pytest.raises(hawk.exc.UsageError, match="has a shape but no memory"):
        grow(y)
    gpu.logged()


@ANYWHERE.append
def zeros_do_not_hide_a_launch_that_skips_work(gpu):
    tuned = hawk.tune(
        PLAIN,
        [gpu.array(numpy.zeros(64)), gpu.array(numpy.zeros(64))],
        kernel="add_to",
        tunables={"THREADS": [64, 8]},
        launch=lambda config: {"grid": 1, "block": config["THREADS"]},
    )
    assert [each.dropped for each in tuned.trials] == [None, "wrong"]


@ON_FAKES.append
def trials_are_timed_by_the_devices_events(gpu):
    os.environ["FAKE_MILLISECONDS"] = "250"
    tuned = hawk.tune(grow, [gpu.array(numpy.ones(4))], tunables={"block_size": [32, 16]})
    assert {each.seconds for each in tuned.trials} == {0.25}


@ON_FAKES.append
def a_call_builds_for_its_own_gpu_alone(gpu):
    del os.environ[f"HAWK_{gpu.target.upper()}_ARCH"]
    own = {"cuda": "sm_90", "hip": "gfx90a"}[gpu.target]
    os.environ["FAKE_DEVICES"] = f"{own} {'sm_35' if gpu.target == 'cuda' else 'gfx1201'}"
    # The variable hides every GPU from a probe, but the driver has started already.
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    grow(y := gpu.array(numpy.ones(4)))
    gpu.logged(
        f"load {own} on 0", "launch grow_f64 on 0 grid=1,1,1 block=256,1,1 shared=0 stream=0"
    )
    assert set(y.get()) == {2}


@ON_FAKES.append
def a_jax_array_is_read_only(gpu):
    sys.modules["jax"] = types.SimpleNamespace(Array=DeviceArray)
    with pytest.raises(hawk.exc.UsageError, match="read-only"):
        grow(gpu.array(numpy.ones(4)))


def a_trial_finds_the_runtime_that_only_the_caller_has(gpu):
    del os.environ["LD_LIBRARY_PATH"]
    tuned = hawk.tune(grow, [gpu.array(numpy.ones(4))], tunables={"block_size": [32, 8]})
    assert [each.dropped for each in tuned.trials] == [None, None]


def an_exclusive_gpu_is_named(gpu):
    with pytest.raises(hawk.Error, match=r"cannot use cuda:0 in exclusive-process mode.*MPS"):
        hawk.tune(grow, [gpu.array(numpy.ones(4))], tunables={"block_size": [32, 4]})


def an_older_driver_gets_a_compiler_that_it_can_load(gpu):
    os.environ["FAKE_CUDA_VERSION"] = "12080"
    tuned = hawk.tune(grow, [y := gpu.array(numpy.ones(4))])
    assert " 12." in tuned.result.artifacts[0].entries["cuda"].toolchain
    grow(y)
    assert set(y.get()) == {2}


@ON_FAKES.append
def each_device_gets_its_image_and_the_current_one_stays(gpu):
    library, first, second = gpu.plain(), gpu.array([0]), gpu.array([0], device=1)
    for out in (second, first, second):
        library["count_up"](out, grid=1, block=1, stream=77)
    launch = "launch count_up on {} grid=1,1,1 block=1,1,1 shared=0 stream=77".format
    gpu.logged(gpu.loaded(1), launch(1), gpu.loaded(0), launch(0), launch(1))
    assert (gpu.driver.current(), first.streams) == (0, [77])
    del library
    gc.collect()
    gpu.logged()


@ON_FAKES.append
def a_mismatch_is_explained(gpu):
    arch, why = {
        "cuda": ("sm_90", r"cuda:1 \(Fake GPU, sm_86\).*add sm_86 to cuda.arch"),
        "hip": ("gfx90a", r"hip:1 \(Fake gfx card, gfx1030\).*add gfx1030 to hip.arch"),
    }[gpu.target]
    with pytest.raises(hawk.Error, match="gpu_kernels .* does not run on " + why) as raised:
        gpu.plain(device_arch=arch)["count_up"](gpu.array([0], device=1), grid=1, block=1)
    assert raised.value.kind == "check"
    with pytest.raises(hawk.Error, match=f"is called on host, but was built only for {gpu.target}"):
        gpu.plain(device_arch=arch)["count_up"](numpy.zeros(1))
    gpu.logged()


def ptx_serves_a_later_gpu_if_the_driver_knows_it(gpu):
    out = gpu.array(numpy.zeros(12))
    for emit in ("fatbin", "ptx"):
        library = gpu.plain(device_arch="sm_80", cuda_emit=emit, cuda_plugin="nvrtc")
        gpu.report(library, out, grid=1, block=1)
        with pytest.raises(hawk.exc.UsageError, match=r"argument 3 has 8 bytes, but .* has 24"):
            library["report"](numpy.int8(0), out, out, numpy.float32(0), out, grid=1, block=1)
        gpu.logged(
            "load compute_80 on 0",
            "launch report on 0 grid=1,1,1 block=1,1,1 shared=0 stream=0",
        )
    portable = hawk.load(hawk.build(blend, device_arch="sm_80", cuda_emit="ptx"))["blend"]
    assert portable.parameters == ["v", "m", "n", "y"]
    os.environ["FAKE_CUDA_VERSION"] = "12020"
    with pytest.raises(hawk.Error, match=r"compute_80 is PTX .* needs driver"):
        portable(gpu.array(numpy.zeros((12, 3))), numpy.eye(3), 1, out)


@ON_FAKES.append
def a_launch_joins_the_current_stream_of_the_arrays_library(gpu):
    class Tensor(DeviceArray):
        def is_neg(self):
            return False

    class CuPyArray(DeviceArray):
        pass

    space = types.SimpleNamespace
    sys.modules["torch"] = space(
        Tensor=Tensor,
        cuda=space(device=contextlib.nullcontext, current_stream=lambda: space(cuda_stream=11)),
    )
    cuda = space(Device=contextlib.nullcontext, get_current_stream=lambda: space(ptr=22))
    sys.modules["cupy"] = space(ndarray=CuPyArray, cuda=cuda)
    count_up = gpu.plain()["count_up"]
    for kind in (Tensor, CuPyArray):
        count_up(kind(gpu.driver, [0]), grid=1, block=1)
    gpu.logged(
        gpu.loaded(),
        *(
            f"launch count_up on 0 grid=1,1,1 block=1,1,1 shared=0 stream={each}"
            for each in (11, 22)
        ),
    )


@ON_FAKES.append
def only_a_device_that_has_warp_specialisation_tries_it(gpu):
    for device, values in [(0, {0, 1} if gpu.target == "cuda" else {0}), (1, {0})]:
        tuned = hawk.tune(
            PLAIN,
            [gpu.array([0], device=device)],
            kernel="count_up",
            tunables={"warp_specialize": [False, True]},
            launch=lambda _: {"grid": 1, "block": 1},
            cuda_plugin="nvrtc",
        )
        assert {each.config["warp_specialize"] for each in tuned.trials} == values


def on_a_stream(stream, to_gpu, to_host):
    v, m, y = numpy.random.default_rng(0).random((10**6, 3)), numpy.eye(3), numpy.zeros(10**6)
    with stream:
        blend(to_gpu(v) + 0, m, 4, on_gpu := to_gpu(y) + 0)
        found = to_host(on_gpu + 0)
    blend(v, m, 4, y)
    numpy.testing.assert_array_equal(found, y)


@hawk.kernel
def survey(
    x: Scalar,
    k: Scalar,
    marks: Mutable[Array],
    total: Sum[Scalar],
    least: Min[Scalar],
    most: Max[Scalar],
    y: Mutable[Scalar],
):
    y = x + hawk.normal(3) * hawk.uniform(3)
    marks[0, k & 3] += 1
    marks[1, k & 3] = k & 3
    total += k
    least = min(least, x)
    most = max(most, k)


def survey_arguments():
    random = numpy.random.default_rng(0)
    x, k = random.normal(size=(30, 70)).astype("f2"), random.integers(-99, 99, 70, "i1")
    results = (
        numpy.zeros((2, 4), "u4"),
        numpy.array(0),
        numpy.array(9, "f4"),
        numpy.array(-99, "i4"),
    )
    return [x, k, *results, numpy.zeros((30, 70), "f4")]


def shared_results_and_random_numbers_are_the_hosts(gpu):
    on_host = survey_arguments()
    survey(*(on_gpu := [*map(gpu.array, on_host)]))
    survey(*on_host)
    for ours, theirs in zip(on_gpu, on_host, strict=True):
        numpy.testing.assert_array_equal(ours.get(), theirs)


def the_examples_give_numpys_answers(gpu):
    for name in portable_examples.NAMES:
        portable_examples.run_on(gpu, name)


# A fake driver needs their kernels' sources, so tests/python/test_examples.py runs these there.
WITH_WHOLE_ARRAYS = [
    shared_results_and_random_numbers_are_the_hosts,
    the_examples_give_numpys_answers,
]


@hawk.kernel
def halve(x: Scalar):
    return x / 2


def returns_in(library_array, to_host):
    x = numpy.arange(12, dtype="f4").reshape(3, 4)
    on_gpu = library_array(x)
    y = halve(on_gpu.T)
    assert type(y) is type(on_gpu)
    numpy.testing.assert_array_equal(to_host(y), x.T / 2)


def with_torch():
    import torch

    on_a_stream(
        torch.cuda.stream(torch.cuda.Stream()), lambda x: torch.tensor(x).cuda(), torch.Tensor.cpu
    )
    returns_in(lambda x: torch.tensor(x).cuda(), torch.Tensor.cpu)


def in_a_torch_graph():
    import torch

    global FACTOR
    y, graph = torch.ones(1000, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        grow(y)
        y += 1
    FACTOR = 3.0
    grow(weight := torch.ones(4, device="cuda"), stream=2)
    gc.collect()
    for _ in range(2):
        graph.replay()
    torch.cuda.synchronize()
    assert (set(y.tolist()), set(weight.tolist())) == ({7}, {3})


def with_cupy():
    import cupy

    on_a_stream(cupy.cuda.Stream(non_blocking=True), cupy.asarray, cupy.asnumpy)
    returns_in(cupy.asarray, cupy.asnumpy)


if __name__ == "__main__":
    cases = {**globals(), **{each.__name__: each for each in ANYWHERE + ON_FAKES}}
    cases[sys.argv[1]](*map(Gpu, filter(None, sys.argv[2:])))
