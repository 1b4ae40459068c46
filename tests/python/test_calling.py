"""Calling host kernels: arrays, numbers, threads and bundles."""

import array
import ctypes
import json
import os
import pickle
import shutil
import threading

import numpy
import pytest
from harness import ROOT

import hawk
from hawk import Mutable, Param, Scalar, Vector

X = numpy.arange(6.0)


@hawk.kernel
def axpy(x: Scalar, a: Param, y: Mutable[Scalar]):
    y += a * x


@hawk.kernel
def pick(v: Vector[3], offset: Param[Vector[3]], place: Param[int], y: Mutable[Scalar]):
    y = (v + offset)[place]


def loaded():
    """Unlike the kernel itself, this is for contiguous floats alone."""
    return hawk.load(hawk.build(axpy))["axpy"]


class OnlyDLPack:
    def __init__(self, inner):
        self.__dlpack__, self.__dlpack_device__ = inner.__dlpack__, inner.__dlpack_device__


def read_only(values):
    values = values.copy()
    values.flags.writeable = False
    return values


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("shape", [(), (0,), (1,), (63,), (65,), (7, 3, 5), (2, 0), (3_000_001,)])
def test_every_sample_is_run_once(dtype, shape):
    x = numpy.asarray(numpy.random.default_rng(0).random(shape), dtype)
    y = numpy.ones(shape, dtype)
    axpy(read_only(x), 3, y)
    numpy.testing.assert_array_equal(y, 1 + numpy.array(3, dtype) * x)


@pytest.mark.parametrize(
    "wrap", [OnlyDLPack, memoryview, numpy.ctypeslib.as_ctypes, numpy.ma.array]
)
def test_arrays_are_not_copied(wrap):
    y = numpy.zeros(6)
    axpy(array.array("d", X), 2.0, wrap(y))
    assert list(y) == list(2 * X)


def test_pytorch():
    torch = pytest.importorskip("torch", reason="PyTorch is not installed")
    x, y = torch.arange(8.0), torch.zeros(8)
    axpy(x[2:6], torch.tensor(2.0), y[1:5])
    assert y.tolist() == [0, 4, 6, 8, 10, 0, 0, 0]
    for bad, message in [
        (torch.tensor([1 + 2j]).conj().imag, "resolve_neg"),
        (x[:4].cfloat(), "a type that a kernel cannot take"),
        (torch.ones(4, requires_grad=True), "argument 1.*detach"),
    ]:
        with pytest.raises(hawk.exc.UsageError, match=message):
            axpy(bad, 1, y[:4])


@pytest.mark.parametrize(
    "a",
    [
        2,
        2.0,
        numpy.float32(2),
        numpy.float64(2),
        numpy.int8(2),
        numpy.array(2.0),
        ctypes.c_float(2),
    ],
)
def test_a_param_is_any_number(a):
    axpy(X, a, y := numpy.zeros(6))
    assert list(y) == list(2 * X)


def test_vectors_keywords_and_working_in_place():
    y = numpy.zeros(2)
    for offset in ((0, 10, 20), numpy.array([0, 10, 20], "f4")):
        pick(X.reshape(2, 3), y=y, place=-1, offset=offset)
        assert list(y) == [22, 25]
    axpy(y, 1, y)
    assert list(y) == [44, 50]
    assert pickle.loads(pickle.dumps(axpy)) is axpy


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda y: loaded()(X.astype("f4"), 1, y), "'y' is float64, but 'x' is float32"),
        (lambda y: loaded()(X.astype("i8"), 1, y), "'x' is int64, but it must hold floats"),
        (lambda y: loaded()(X.astype("f2"), 1, y), "'x' is float16, but it must be float32"),
        (lambda y: axpy(X.astype(">f8"), 1, y), "'x' is of a type that a kernel cannot take"),
        (lambda y: axpy(X.astype(object), 1, y), "argument 1 .* Python objects"),
        (lambda y: axpy(X[:5], 1, y), r"'y' has \(6,\) samples, but 'x' has \(5,\)"),
        (lambda y: axpy(X.reshape(3, 2), 1, y.reshape(2, 3)), r"\(2, 3\) samples"),
        (lambda y: loaded()(X[::-1], 1, y), "'x' is not contiguous"),
        (lambda y: axpy(X, 1, y[::-1]), "'y' is not contiguous"),
        (
            lambda y: axpy(X.reshape(2, 3), 1, OnlyDLPack(y.reshape(3, 2).T)),
            "'y' is not contiguous",
        ),
        (lambda y: axpy(y[::-1], 1, y), "'y' overlaps 'x'"),
        (lambda y: axpy(y[:1], 1, y), "'y' overlaps 'x'"),
        (lambda y: axpy(X, 1, y[:1]), r"'y' has \(1,\) samples"),
        (lambda y: axpy(numpy.zeros(6, "f8,f4")["f0"], 1, y), "argument 1 .* not aligned"),
        (lambda y: axpy(numpy.zeros(49, "B")[1:].view("f8"), 1, y), "'x' is not aligned"),
        (lambda y: axpy(X, 1, memoryview(y).toreadonly()), "'y' is an output, but is read-only"),
        (lambda y: axpy(y[:5], 1, y[1:]), "'y' overlaps 'x'"),
        (lambda y: axpy(X.reshape(6, *[1] * 8), 1, y), "over 8 dimensions"),
        (lambda y: axpy(list(X), 1, y), "'x' must be an array"),
        (lambda y: axpy(X, X, y), "'a' is a Param, and must be one number"),
        (lambda y: axpy(X, "1", y), "argument 2 .* a str is no number"),
        (lambda y: axpy(X, None, y), "'a' is a pointer and does not fit float64"),
        (lambda y: pick(X[:3], [[0], [0], [0]], 0, y[:1]), r"'offset' .* the shape \(3,\)"),
        (lambda y: pick(X[:3], [[0], [0, 0]], 0, y[:1]), "rows differ in length"),
        (lambda y: pick(X[:3], bytes(24), 0, y[0, ...]), r"'offset' .* the shape \(3,\)"),
        (lambda y: axpy(X, y), r"takes 3 arguments \(x, a, y\), and got 2"),
        (lambda y: axpy(X, 1, y, a=2), "'a' is given twice"),
        (lambda y: axpy(X, y=y), "'a' is missing"),
        (lambda y: axpy(X, 1, out=y), "'out' is no parameter"),
        (lambda y: axpy(X, 1, y, grid=1), "a portable kernel takes no grid"),
        (lambda y: pick(X.reshape(3, 2), (0, 0, 0), 0, y[:3]), r"must end with \(3,\)"),
        (lambda y: pick(X.reshape(2, 3), (0, 0), 0, y[:2]), r"'offset' .* the shape \(3,\)"),
        (
            lambda y: pick(X.reshape(2, 3), (0, 0, 0), 0.5, y[:2]),
            "'place' is float64 and does not fit int64",
        ),
        (lambda y: pick(X.reshape(2, 3), (0, 0, 0), 2**63, y[:2]), "does not fit int64"),
    ],
)
def test_a_bad_call_is_refused_before_anything_runs(call, message):
    y = numpy.ones(6)
    with pytest.raises(hawk.exc.UsageError, match=message):
        call(y)
    assert list(y) == [1] * 6


@pytest.mark.parametrize("count", [1, 1_000_000])
def test_an_index_is_checked(count):
    with pytest.raises(hawk.Error, match="pick: an index is out of range") as raised:
        pick(numpy.zeros((count, 3)), (0, 0, 0), 3, numpy.zeros(count))
    assert raised.value.kind == "runtime"


WHO = """
#include <hawk/kernel.hpp>
#include <unistd.h>
HAWK_KERNEL(who, hawk::Param<int> wait, int& thread) {
  if (wait) usleep(wait);
  thread = gettid();
}"""


def threads_used(who, count, wait):
    who(wait, threads := numpy.zeros(count, "i"))
    assert threads.all()
    return len(set(threads))


def test_much_work_is_shared_among_threads_even_after_a_fork(monkeypatch):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("there is one core")
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    who = hawk.load(hawk.build(WHO))["who"]
    assert threads_used(who, 50, 0) == 1
    assert threads_used(who, 1000, 100) > 1
    if (child := os.fork()) == 0:
        os._exit(threads_used(who, 1000, 100) > 1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 1
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert threads_used(who, 1000, 100) == 1


def test_threads_can_call_one_kernel_at_once():
    ys = numpy.zeros((4, 400_000))
    threads = [threading.Thread(target=axpy, args=(y + 1, i, y)) for i, y in enumerate(ys)]
    [each.start() for each in threads]
    [each.join() for each in threads]
    assert [set(y) for y in ys] == [{0}, {1}, {2}, {3}]


def test_the_loop_is_vectorised():
    kernel = hawk.Source("k.cpp", axpy.source.replace("a_ * x_", "hawk::sqrt(x_)"))
    (artifact,) = hawk.build(kernel, host_gcc_flags=["-fopt-info-vec"]).artifacts
    assert "loop vectorized" in artifact.entries["host"].log


def test_a_portable_kernel_in_cpp_takes_integers_and_structs():
    source = """#include <hawk/kernel.hpp>
    struct Range { float low, high; };
    HAWK_KERNEL(bin, const float& x, hawk::Param<Range> range, hawk::Param<unsigned char> bins,
                short& place, bool& is_inside) {
      is_inside = x >= range.low && x < range.high;
      if (is_inside) place = (x - range.low) / (range.high - range.low) * bins;
    }"""
    library = hawk.load(hawk.build(source))
    assert (list(library), library["bin"].parameters[1:3]) == (["bin"], ["range", "bins"])
    place, is_inside = numpy.full(6, -1, "h"), numpy.zeros(6, "?")
    library["bin"](X.astype("f4"), numpy.array([1, 5], "f4").tobytes(), 8, place, is_inside)
    assert (list(place), is_inside.sum()) == ([-1, 0, 2, 4, 6, -1], 4)
    with pytest.raises(hawk.exc.UsageError, match="'bins' is int64 and does not fit uint8"):
        library["bin"](X.astype("f4"), bytes(8), 256, place, is_inside)


def test_short_macros_do_not_clash_with_the_header():
    names = [*"ABCDEFGHIJKLMNOPQRSTUVWXYZ", "BLOCK", "SIZE"]
    hawk.load(hawk.build(axpy, defines=dict.fromkeys(names, 4)))["axpy"](X, 1, y := X.copy())
    assert list(y) == list(2 * X)


def test_a_plain_function_takes_typed_numbers():
    source = """template <class T>
    void fill(T* out, int count, float a, double b, const void* none) {
      for (int i = 0; i < count; ++i) out[i] = none ? 0 : a + b;
    }
    extern "C" int twice(int x) { return 2 * x; }"""
    library = hawk.load(hawk.build(source, name_expressions=["fill<double>"]))
    out = numpy.zeros(3)
    library["fill<double>"](out, numpy.int32(2), ctypes.c_float(0.5), numpy.float64(1), None)
    assert list(out) == [1.5, 1.5, 0]
    with pytest.raises(hawk.exc.UsageError, match="argument 2 is a Python number"):
        library["fill<double>"](out, 2, 0.5, 1.0, None)
    assert ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int)(library["twice"].native()[1])(21) == 42
    with pytest.raises(KeyError, match="did you mean 'twice'"):
        library["twcie"]


def test_loading_fast_math_leaves_subnormals_alone():
    hawk.load(hawk.build(axpy, host_gcc_flags=["-ffast-math"]))["axpy"](X, 1, X.copy())
    assert (numpy.float64(5e-324) * 1).tobytes() != bytes(8)


def test_each_load_is_of_its_own_code():
    out = numpy.zeros(1, "i")
    results = [hawk.build(f'extern "C" void k(int* out) {{ *out = {i}; }}') for i in (1, 2)]
    kept = [hawk.load(each)["k"] for each in results * 3]
    assert [each(out) or int(out[0]) for each in kept] == [1, 2] * 3


@pytest.fixture
def bundle(ws):
    hawk.build(ROOT / "examples/portable/scale.cpp", "made")
    return shutil.move("made", ws.root / "bündle dir")


def test_a_bundle_needs_no_compiler_and_no_cache(ws, script, bundle):
    text = """
    import array, hawk, sys
    y = array.array("f", [0, 0])
    hawk.load(sys.argv[1])["scale"](array.array("f", [1, 2]), 4, y)
    print(*y)"""
    assert script(text, bundle, PATH="", HAWK_CACHE_DIR=str(ws.cache)).stdout == "4.0 8.0\n"
    assert not ws.cache.exists()


def test_a_manifest_saved_on_windows_loads(bundle):
    manifest = bundle / "manifest.json"
    manifest.write_bytes(b"\xef\xbb\xbf" + manifest.read_bytes().replace(b"\n", b"\r\n"))
    assert list(hawk.load(bundle)) == ["scale"]


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("scale.host.so", lambda data: data[:-1], "is not the file that its manifest lists"),
        ("manifest.json", lambda data: data[:50], "is damaged"),
        ("manifest.json", lambda data: data.replace(b'"symbol"', b'"s"'), "is damaged"),
        (
            "manifest.json",
            lambda data: data.replace(b'"scale.host', b'"../scale.host'),
            "is damaged",
        ),
        ("manifest.json", lambda data: data.replace(b'"scale.host', b'"lost.host'), "lost.host.so"),
    ],
)
def test_a_damaged_bundle(bundle, file, change, message):
    (bundle / file).write_bytes(change((bundle / file).read_bytes()))
    with pytest.raises(hawk.Error, match=message):
        hawk.load(bundle)


@pytest.mark.parametrize("flags", [[], ["-fgnu-unique"]])
def test_a_kernel_uses_its_own_functions_and_data(flags):
    text = """
        inline int table[2] = {1, N};
        extern "C" { int optind = 100; int rand() noexcept { return 1000; } }
        extern "C" void f(int* x) { *x = table[*x] + optind + rand(); }
    """
    variants = [hawk.build(text, defines={"N": n}, host_gcc_flags=flags) for n in (2, 20)]
    functions = [hawk.load(each)["f"] for each in variants]
    outputs = [numpy.ones(1, "i4") for _ in functions]
    for function, out in zip(functions, outputs, strict=True):
        function(out)
    assert [out[0] for out in outputs] == [1102, 1120]


def test_code_for_another_cpu_or_of_another_kind_is_not_run(ws):
    with pytest.raises(
        hawk.exc.UsageError, match=r"its output is 'object'; set host\.emit to shared"
    ):
        hawk.load(hawk.build(axpy, host_emit="object"))["axpy"](X, 1, X.copy())
    if os.uname().machine != "x86_64" or " xop " in (ws.root / "/proc/cpuinfo").read_text():
        pytest.skip("this needs an x86-64 that lacks AMD's old XOP instructions")
    hawk.build(axpy, "out", host_arch="bdver1")
    (artifact,) = json.loads((ws.dir / "out/manifest.json").read_text())["artifacts"]
    assert "xop" in artifact["entries"]["host"]["details"]["features"].split()
    with pytest.raises(hawk.Error, match=r"needs .*xop, which this CPU lacks; .* = bdver1"):
        hawk.load("out")["axpy"](X, 1, X.copy())
