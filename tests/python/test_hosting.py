"""Loaded code inside a larger program: its tensors, its threads and its other processes."""

import ctypes
import pickle
import shutil

import numpy
import pytest

import hawk
from hawk import Mutable, Scalar

COUNTER = """int count = 5;
extern "C" void step() { ++count; }
extern "C" void get(int* out) { *out = count; }"""


@hawk.kernel
def square(x: Scalar, y: Mutable[Scalar]):
    y = x * x


@pytest.fixture
def torch():
    return pytest.importorskip("torch", reason="PyTorch is not installed")


def test_a_tensor_with_no_storage_is_an_error(torch, script):
    said = script("""
        import hawk, torch
        fill = hawk.load(hawk.build('extern "C" void k(float* y) { *y = 1; }'))["k"]
        whole = torch.ones(10**6)
        view = whole[10**5:]
        getattr(whole, "untyped_storage", whole.storage)().resize_(0)
        for each in whole, view:
            try:
                fill(each)
            except hawk.exc.UsageError as error:
                # PyTorch 1 notices the first by itself.
                print("a shape but no memory" in str(error) or "of size 0" in str(error))
        """)
    assert said.stdout == "True\nTrue\n"


def test_parameters_work_where_no_gradient_is_recorded(torch):
    class Square(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            context.save_for_backward(x)
            square(x, y := torch.empty_like(x))
            return y

        @staticmethod
        def backward(context, gradient):
            return 2 * context.saved_tensors[0] * gradient

    weight = torch.nn.Parameter(torch.full((2,), 3.0))
    Square.apply(weight).sum().backward()
    with torch.no_grad():
        square(weight, weight)
    assert (weight.grad.tolist(), weight.tolist()) == ([6, 6], [9, 9])


@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "float8_e5m2fnuz"])
def test_numpy_arrays_of_narrow_floats(name):
    pytest.importorskip("ml_dtypes", reason="ml_dtypes is not installed")
    x, y = numpy.array([1.5, -3], name), numpy.zeros(2, name)
    source = 'extern "C" void k(const T* x, T* y) { y[0] = x[1]; }'
    copy = hawk.load(hawk.build(source, defines={"T": "short" if x.itemsize == 2 else "char"}))["k"]
    copy(x, y)
    assert list(y) == [-3, 0]
    copy(numpy.ma.array(-x), y)
    assert list(y) == [3, 0]
    with pytest.raises(hawk.exc.UsageError, match="not contiguous"):
        copy(numpy.zeros(4, name)[::2], y)


def test_a_stream_with_only_a_native_handle():
    class Stream:
        native_handle = 0

    square(numpy.full(1, 2.0), y := numpy.zeros(1), stream=Stream())
    assert y == 4


def test_an_openmp_kernel_can_be_dropped(script):
    said = script("""
        import gc, hawk, numpy, time
        source = '''extern "C" void k(int* y) {
          #pragma omp parallel num_threads(2)
          __atomic_add_fetch(y, 1, 0);
        }'''
        built, y = hawk.build(source, host_gcc_flags="-fopenmp"), numpy.zeros(1, "i")
        for _ in range(5):
            hawk.load(built)["k"](y)
            gc.collect()
            time.sleep(0.02)
        print(y[0])
        """)
    assert said.stdout == "10\n"


@pytest.mark.parametrize(("sanitizer", "runtime"), [("address", "libasan"), ("thread", "libtsan")])
def test_a_sanitizers_runtime_is_named(script, sanitizer, runtime):
    said = script(f"""
        import hawk
        try:
            hawk.load(hawk.build({COUNTER!r}, host_gcc_flags="-fsanitize={sanitizer}"))["step"]()
        except hawk.Error as error:
            print(error)
        """)
    assert f"needs the sanitizer's runtime {runtime}" in said.stdout


def test_a_host_variable():
    library = hawk.load(hawk.build(COUNTER))
    library["step"]()
    address, size = library.variable("count")
    assert (library.variables, size, ctypes.c_int.from_address(address).value) == (["count"], 4, 6)
    with pytest.raises(hawk.exc.UsageError, match="did you mean 'count'"):
        library.variable("cuont")
    with pytest.raises(KeyError, match="is a variable, and no kernel"):
        library["count"]


def test_libraries_functions_and_settings_pickle(ws, script):
    hawk.build(COUNTER, out="bundle")
    library = hawk.load("bundle")
    shutil.rmtree("bundle")
    tuned = hawk.tune(square, (numpy.ones(2), numpy.ones(2)))
    with hawk.set_default_settings(defines={"A": 1}):
        settings = hawk.Settings(defines={"B": 2}, opt_level=1)
    assert pickle.loads(pickle.dumps(settings)) == settings
    ws.write("sent", pickle.dumps((library, library["step"], tuned.function, settings)))
    said = script("""
        import hawk, numpy, pickle
        library, step, square, settings = pickle.load(open("sent", "rb"))
        step()
        library["get"](count := numpy.zeros(1, "i"))
        square(y := numpy.full(1, 3.0), y)
        with hawk.set_default_settings(settings):
            print(count, y, hawk.Settings().defines, hawk.Settings().opt_level)
        """)
    assert said.stdout == "[6] [9.] ['A=1', 'B=2'] O1\n"
