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
import pytest
from gpu_memory import DeviceArray, Driver

import hawk
from hawk import Matrix, Mutable, Param, Scalar, Vector

PLAIN = Path(__file__).with_name("gpu_kernels.cu")
ANYWHERE, ON_FAKES = [], []


@hawk.kernel
def blend(v: Vector[3], m: Param[Matrix[3, 3]], n: Param[int], y: Mutable[Scalar]):
    for i in range(n):
        y += (m @ v)[i * i % 3] * v[0] // 0.125 + v[1] * v[2]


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
    if gpu.target == "hip" or all(int(each[3:]) < 90 for each in hawk.artifact.arch().split(",")):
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
    gpu.logged("unload on 0", "unload on 1")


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
        del library
        gc.collect()
        gpu.logged(
            "load compute_80 on 0",
            "launch report on 0 grid=1,1,1 block=1,1,1 shared=0 stream=0",
            "unload on 0",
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


def with_torch():
    import torch

    on_a_stream(
        torch.cuda.stream(torch.cuda.Stream()), lambda x: torch.tensor(x).cuda(), torch.Tensor.cpu
    )


def with_cupy():
    import cupy

    on_a_stream(cupy.cuda.Stream(non_blocking=True), cupy.asarray, cupy.asnumpy)


if __name__ == "__main__":
    cases = {**globals(), **{each.__name__: each for each in ANYWHERE + ON_FAKES}}
    cases[sys.argv[1]](*map(Gpu, filter(None, sys.argv[2:])))
