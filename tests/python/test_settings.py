"""The settings that steer a compile, Settings, and scoped defaults. test_tuning.py has the rest."""

import contextlib
import mmap
import re
import subprocess
import threading
import warnings

import numpy
import pytest
from harness import ROOT, need

import hawk
from hawk import Matrix, Mutable, Scalar

CLOCK = "const char* now = __TIME__;"
LEVEL = """
#include <hawk/kernel.hpp>
HAWK_KERNEL(about, hawk::Vector<int, 2>& out) { out = {int(sizeof(hawk::Index)), 0}; }"""


def double(x: Scalar, y: Mutable[Scalar]):
    y = 2 * x


def product(a: Matrix[8, 32], b: Matrix[32, 8], c: Mutable[Matrix[8, 8]]):
    c = hawk.dot(a, b)


def entry(result):
    return next(iter(result.artifacts[0].entries.values()))


def entries_in(cache):
    listing = subprocess.check_output(
        [hawk._native.home() + "/cli/hawk", "cache", "list", "--json"], text=True
    )
    return listing.count('"double.cpp"')


@pytest.mark.parametrize(
    ("given", "size"), [(None, 4), ("int64", 8), (numpy.int64, 8), (numpy.dtype("i4"), 4)]
)
def test_index_dtype_is_the_kernels_index_type(given, size):
    hawk.load(hawk.build(LEVEL, index_dtype=given))["about"](out := numpy.zeros(2, "i"))
    assert out[0] == size


def test_too_many_samples_for_int32_name_int64():
    source = (
        '#include <hawk/kernel.hpp>\nHAWK_KERNEL(k, signed char x) { if (x) hawk::fail("seen"); }'
    )
    # Pages that are only read take no memory.
    samples = numpy.frombuffer(mmap.mmap(-1, 2**31 + 1, flags=mmap.MAP_PRIVATE), "b")
    samples[-1] = 1
    with pytest.raises(hawk.exc.UsageError, match=r"too many for the index type int32.*int64"):
        hawk.load(hawk.build(source))["k"](samples)
    with pytest.raises(hawk.Error, match="k: seen"):
        hawk.load(hawk.build(source, index_dtype="int64"))["k"](samples)


def test_pytorchs_dtypes_are_understood():
    torch = pytest.importorskip("torch", reason="PyTorch is not installed")
    assert hawk.Settings(index_dtype=torch.int64).index_dtype == "int64"


@pytest.mark.parametrize(
    ("precision", "least", "most"),
    [(None, 1e-8, 5e-7), ("tf32", 5e-5, 1e-3), ("tf32x3", 1e-8, 1e-6), ("ieee", 1e-8, 5e-7)],
)
def test_dot_precision_gives_errors_of_the_expected_size(precision, least, most):
    random, kernel = numpy.random.default_rng(0), hawk.kernel(product, dot_precision=precision)
    a, b = (
        random.normal(size=(50, 8, 32)).astype("f4"),
        random.normal(size=(50, 32, 8)).astype("f4"),
    )
    exact = a.astype("f8") @ b
    kernel(a, b, single := numpy.zeros((50, 8, 8), "f4"))
    assert least < numpy.linalg.norm(single - exact) / numpy.linalg.norm(exact) < most
    kernel(a.astype("f8"), b.astype("f8"), full := numpy.zeros((50, 8, 8)))
    numpy.testing.assert_allclose(full, exact, atol=1e-13)


def test_by_default_only_what_a_tensor_core_could_multiply_is_rounded(module):
    kernels = module("""
    @hawk.kernel
    def k(a: Matrix[16, 16], b: Matrix[16, 16]):
        return (a @ b)[0, 0], (a[:15] @ b)[0, 0], (a @ b[0])[0], (a[0] @ b)[0], a[0] @ b[0]
    """)
    found = kernels.k(numpy.eye(16, dtype="f4"), numpy.full((16, 16), 6778.137, "f4"))
    assert found == (6780, *[numpy.float32(6778.137)] * 4)


@pytest.mark.parametrize(
    ("precision", "rounded"),
    [
        ("tf32", [1 + 2**-10, 1, -1 - 2**-10]),
        ("tf32x3", [1 + 2**-11, 1 + 2**-12, -1 - 2**-11]),
        ("ieee", None),
    ],
)
def test_dot_precision_rounds_its_operands(precision, rounded):
    given = [1 + 2**-11, 1 + 2**-12, -1 - 2**-11, numpy.inf, numpy.nan, 1 + 2**-11 + 2**-23]
    last = {"tf32": 1 + 2**-10, "tf32x3": 1 + 2**-11, "ieee": given[-1]}[precision]
    a, b, c = numpy.zeros((8, 32), "f4"), numpy.eye(32, 8, dtype="f4"), numpy.zeros((8, 8), "f4")
    a[:6, 0] = given
    hawk.kernel(product, dot_precision=precision)(a, b, c)
    numpy.testing.assert_array_equal(
        c[:6, 0], [*(rounded or given[:3]), numpy.inf, numpy.nan, last]
    )


@pytest.mark.parametrize("is_static", [False, True])
def test_static_shapes_has_an_entry_for_each_size(ws, own_cache, is_static):
    kernel = hawk.kernel(double, static_shapes=is_static)
    for count in (5, 3000, 5):
        kernel(numpy.ones(count), y := numpy.zeros(count))
        assert set(y) == {2}
    assert entries_in(ws.cache) == (2 if is_static else 1)


def test_a_static_size_is_a_constant_in_the_code():
    need("nvrtc")
    built = hawk.build(
        hawk.kernel(double),
        targets=["host", "cuda"],
        cuda_plugin="nvrtc",
        cuda_emit="ptx",
        device_arch="sm_80",
        defines={"HAWK_SIZES": "7001,7001"},
    )
    assert re.search(rb"setp\.\w+\.u32.*, 700[01];", built.artifacts[0].entries["cuda"].binary)
    with pytest.raises(hawk.exc.UsageError, match="static shapes for 7001 samples, and got 3"):
        hawk.load(built)["double"](numpy.ones(3), numpy.ones(3))


def test_print_output_code_prints_on_hits_too(capsys):
    kernel = hawk.kernel(double)
    hawk.build(kernel, index_dtype="int64")
    assert not capsys.readouterr().err
    for _ in range(4):
        assert entry(hawk.build(kernel, index_dtype="int64", print_output_code=True)).hit
        assert (
            capsys.readouterr().err
            == f"// double.cpp\n// -DHAWK_INDEX_DTYPE=int64\n{kernel.source}"
        )


@pytest.mark.parametrize(
    "given", ["uncacheable", ["not-checked", hawk.exc.Uncacheable], hawk.exc.BaseWarning]
)
def test_ignore_warnings(given):
    with pytest.warns(hawk.exc.Uncacheable):
        hawk.build(CLOCK, ignore_warnings=[hawk.exc.ArchRaised])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert hawk.build(CLOCK, ignore_warnings=given).warnings == []


def test_every_warning_has_a_class_and_can_be_ignored():
    listed = (ROOT / "docs/command.md").read_text().partition("## Warnings")[2]
    names = re.findall(r"`([a-z-]+)`(?=[^|\n]* \| )", listed)
    assert sorted(names) == sorted(hawk.exc._warning_classes())
    assert hawk.Settings(ignore_warnings=names).ignore_warnings == names
    with pytest.raises(
        hawk.exc.SettingError, match="no warning 'uncachable'; did you mean 'uncacheable'"
    ):
        hawk.Settings(ignore_warnings=["uncachable"])


def test_only_what_can_change_a_binary_is_in_the_key():
    kernel = hawk.kernel(double)
    key = entry(hawk.build(kernel)).key
    others = {
        "print_output_code": True,
        "ignore_warnings": "not-checked",
        "use_default_config": True,
        "force_autotune": True,
        "autotune_compile_timeout": 5,
        "autotune_precompile": False,
        "autotune_log_level": "debug",
        "allow_warp_specialize": False,
        "disallow_autotuning": True,
    }
    assert entry(hawk.build(kernel, index_dtype="int32", **others)).key == key
    assert entry(hawk.build(kernel, dot_precision="tf32")).key != key
    assert entry(hawk.build(kernel, index_dtype="int64")).key != key


def test_a_miss_names_the_setting(own_cache):
    hawk.build(hawk.kernel(double))
    (change,) = entry(hawk.build(hawk.kernel(double), dot_precision="ieee")).changed
    assert (change.what, change.name, change.old, change.new) == (
        "setting",
        "dot_precision",
        "tf32",
        "ieee",
    )


def test_settings_come_from_every_layer(ws, monkeypatch):
    ws.write(
        "hawk.toml", 'static_shapes = true\ndot_precision = "ieee"\nautotune_log_level = "debug"'
    )
    monkeypatch.setenv("HAWK_DOT_PRECISION", "tf32x3")
    with hawk.set_default_settings(index_dtype="int64", opt_level=1):
        settings = hawk.Settings(opt_level=2, device_arch="sm_80,gfx90a")
        assert hawk.Settings.default() == hawk.Settings() != settings
    wanted = {
        "static_shapes": True,
        "dot_precision": "tf32x3",
        "autotune_log_level": 10,
        "index_dtype": "int64",
        "opt_level": "O2",
        "autotune_compile_timeout": 60,
        "cuda_arch": ["sm_80"],
        "hip_arch": ["gfx90a"],
    }
    assert settings.to_dict().items() >= wanted.items()
    assert hawk.Settings(**settings.to_dict()) == settings
    with hawk.set_default_settings(settings, opt_level=0):
        assert (hawk.Settings().index_dtype, hawk.compile.opt_level()) == ("int64", "O0")
    with pytest.raises(AttributeError, match="does not change"):
        settings.opt_level = "O1"


@pytest.mark.parametrize(
    "make", [hawk.Settings, hawk.set_default_settings, lambda **given: hawk.kernel(double, **given)]
)
def test_a_bad_setting_is_refused_at_once(make):
    for given, message in [
        ({"statik_shapes": 1}, "did you mean 'static_shapes'"),
        ({"dot_precision": "tf16"}, "not one of"),
        ({"autotune_log_level": "loud"}, "not debug, info"),
    ]:
        with pytest.raises(hawk.exc.SettingError, match=message):
            make(**given)
    assert hawk._native.thread_scopes() == []


def test_a_settings_gives_the_values_that_it_shows(monkeypatch):
    plain = hawk.Settings()
    monkeypatch.setenv("HAWK_OPT_LEVEL", "O1")
    with hawk.set_default_settings(dot_precision="ieee"), hawk.set_default_settings(plain):
        assert hawk.Settings() == plain
    assert entry(hawk.build(hawk.kernel(double), settings=plain)).opt_level == "O3"
    assert hawk.kernel(double, settings=plain).settings == plain


def test_defaults_are_per_thread_and_nest_and_are_restored():
    level, seen = hawk.compile.opt_level, []
    with hawk.set_default_settings(opt_level=1, defines={"A": 1}):
        inner = hawk.Settings(opt_level=2, defines=["B"])
        with contextlib.suppress(KeyError), hawk.set_default_settings(inner):
            thread = threading.Thread(target=lambda: seen.append(level()))
            thread.start(), thread.join()
            seen += [level(), hawk.Settings().defines]
            raise KeyError
        seen.append(level())
    assert [*seen, level()] == ["O3", "O2", ["A=1", "B"], "O1", "O3"]


def test_a_kernel_keeps_the_defaults_of_its_definition():
    with hawk.set_default_settings(opt_level=1, host_gcc_flags=["-g0"], defines=["A"]):
        inside, own = hawk.kernel(double), hawk.kernel(double, opt_level=2, defines=["B"])
        key = entry(hawk.build(inside)).key
    with hawk.set_default_settings(opt_level=0):
        result = hawk.build([inside, own, hawk.kernel(double)])
    assert [each.entries["host"].opt_level for each in result.artifacts] == ["O1", "O2", "O0"]
    assert entry(result).key == key
    assert own.settings.defines == ["A", "B"]
    assert entry(hawk.build(own, opt_level=3)).opt_level == "O3"


def test_the_next_call_sees_the_environment_and_the_scope(monkeypatch, capsys):
    with hawk.set_default_settings(print_output_code=True):
        kernel = hawk.kernel(double)

    def macros():
        kernel(numpy.ones(1), numpy.ones(1))
        return re.findall(r"// (\S+)", capsys.readouterr().err)

    assert (macros(), macros()) == (["double.cpp"], [])
    monkeypatch.setenv("HAWK_DEFINES", "A")
    assert macros() == ["double.cpp", "-DA"]
    with hawk.set_default_settings(defines="B"):
        assert macros() == ["double.cpp", "-DA", "-DB"]
    assert macros() == []
