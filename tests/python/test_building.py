"""hawk.build, the two resolvers, hawk.inspect, and what importing does."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import warnings

import numpy
import pytest
from harness import HOST, PLUGINS, ROOT, is_running, lines_in, need, wait_until

import hawk
from hawk import Mutable, Param, Scalar
from hawk.artifact import arch
from hawk.compile import OPT_LEVELS, opt_level


@hawk.kernel
def shift(x: Scalar, by: Param, y: Mutable[Scalar]):
    y = x + by


def entry(result, target="host"):
    (artifact,) = result.artifacts
    return artifact.entries[target]


def test_the_level_comes_from_the_call_the_environment_or_the_project(ws, monkeypatch):
    assert (OPT_LEVELS, opt_level(), opt_level(1)) == (("O0", "O1", "O2", "O3"), "O3", "O1")
    for level in ("O1", "O0"):
        ws.write("hawk.toml", f'opt_level = "{level}"')
        assert opt_level() == level
    monkeypatch.setenv("HAWK_OPT_LEVEL", "O2")
    assert (opt_level(), opt_level("O3")) == ("O2", "O3")
    with pytest.raises(ValueError, match="'O4' is not one of O0, O1, O2, O3"):
        opt_level("O4")


def test_the_arch_comes_from_the_call_the_environment_or_the_gpus(ws, monkeypatch):
    assert arch() == "sm_61"
    ws.fake_devices("9 0 GPU-a", "8 6 GPU-b")
    monkeypatch.setenv("LD_LIBRARY_PATH", ws.env["LD_LIBRARY_PATH"])
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    assert arch() == "sm_86,sm_90"
    monkeypatch.setenv("HAWK_CUDA_ARCH", "8.0")
    assert (arch(), arch(["sm_90", "sm_75"])) == ("sm_80", "sm_75,sm_90")
    assert arch("gfx90a", target="hip") == "gfx90a"


def test_each_level_is_compiled_once_and_a_host_build_knows_no_device_arch(ws):
    def hits(**settings):
        return entry(
            hawk.artifact.build([shift], targets=("host",), cache_dir=ws.cache, **settings)
        ).hit

    assert [hits(), hits(opt_level="O0"), hits(), hits(opt_level=0)] == [False, False, True, True]
    assert hits(device_arch="sm_90")
    assert os.listdir(ws.dir) == [".git"]


def test_one_kernel_for_three_targets_as_a_bundle(ws):
    need("nvcc"), need("hipcc")
    result = hawk.build(shift, "out", targets=["host", "cuda", "hip"], device_arch="sm_80,gfx90a")
    entries = result.artifacts[0].entries
    assert (entries["cuda"].images, entries["hip"].images) == (["sm_80", "compute_80"], ["gfx90a"])
    assert all(each.path.read_bytes() == each.binary for each in entries.values())
    assert pickle.loads(pickle.dumps(result)) == result
    for binary in (entries["cuda"], entries["cuda"].path, entries["cuda"].binary):
        found = hawk.inspect(binary, on=["A100", "H100", "T4"])
        assert [each.verdict for each in found.devices.values()] == ["native", "jit", "none"]
        assert {each.name for each in found.kernels} == {"shift_f32", "shift_f64"}


def test_files_texts_and_the_projects_kernels(ws):
    ws.write("named.cpp", HOST.source())
    ws.write(
        "hawk.toml", '[[kernel]]\nname = "mine"\nsource = "named.cpp"\ndefines = { VALUE = 4 }'
    )
    sources = [ws.write("a.cpp", HOST.source("1")), "a.cpp", HOST.source("TWO", '#include "two.h"')]
    sources += [hawk.Source("b.cpp", HOST.source("N").encode()), "mine"]
    result = hawk.build(sources, headers={"two.h": "#define TWO 2"}, defines={"N": 3})
    assert [each.name for each in result.artifacts] == ["a", "a", "source", "b", "mine"]
    library, out = (
        hawk.load(hawk.results.Result(artifacts=result.artifacts[1:], warnings=[])),
        numpy.zeros(1, "i"),
    )
    values = [library[name, "k"](out) or int(out[0]) for name in ("a", "source", "b", "mine")]
    assert values == [1, 2, 3, 4]
    with pytest.raises(KeyError, match="both 'a' and 'source' have a kernel 'k'"):
        library["k"]


def test_a_text_tells_its_target():
    need("nvrtc")
    result = hawk.build(PLUGINS["nvrtc"].source("1"), cuda_plugin="nvrtc", device_arch="sm_80")
    assert entry(result, "cuda").plugin == "nvrtc"


def test_sources_can_be_linked():
    caller = 'int seven(); extern "C" void k(int* out) { *out = seven(); }'
    library = hawk.load(hawk.build([caller, "int seven() { return 7; }", shift], link="all"))
    library["k"](out := numpy.zeros(1, "i"))
    assert (out[0], list(library)) == (7, ["k", "seven", "shift"])


def test_an_error_carries_the_log_and_what_was_built():
    with pytest.raises(hawk.exc.CompileError, match="undeclared_name") as raised:
        hawk.build([shift, "int f() { return undeclared_name; }"])
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.kind, [each.name for each in error.partial.artifacts]) == ("compile", ["shift"])
    assert "source.cpp:1" in error.log


@pytest.mark.parametrize(
    ("sources", "options", "kind", "message"),
    [
        ([], {}, "usage", "nothing to build"),
        ([len], {}, "usage", "put @hawk.kernel on it"),
        ("no.cpp", {}, "input", "does not exist"),
        (shift, {"targets": "cdua"}, "usage", "unknown target 'cdua'"),
        (shift, {"cache_dri": "x"}, "setting", "did you mean 'cache.dir'"),
        (
            shift,
            {"targets": "cuda", "device_arch": "gfx90a"},
            "setting",
            "device_arch gfx90a is for hip",
        ),
    ],
)
def test_a_bad_call(sources, options, kind, message):
    with pytest.raises(hawk.Error, match=message) as raised:
        hawk.build(sources, **options)
    assert raised.value.kind == kind


def test_warnings_are_pythons_and_point_at_the_caller():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = hawk.build("const char* now = __TIME__;")
    assert [(each.category, each.filename) for each in caught] == [(hawk.exc.Uncacheable, __file__)]
    assert [each.name for each in result.warnings] == ["uncacheable"]


@pytest.mark.filterwarnings("ignore::hawk.exc.Uncacheable")
def test_other_threads_run_during_a_build(ws, own_cache):
    ws.compiler(f"touch {ws.root}/started; until [ -e {ws.root}/go ]; do sleep 0.01; done")

    def let_it_go():
        wait_until((ws.root / "started").exists)
        (ws.root / "go").touch()

    threading.Thread(target=let_it_go, daemon=True).start()
    assert not entry(hawk.build(shift, host_gcc_path=ws.env["HAWK_HOST_GCC_PATH"], timeout=60)).hit


@pytest.mark.parametrize("slow", ["source.cpp", "source2.cpp"])
def test_ctrl_c_stops_the_compiler_on_whichever_thread(ws, slow):
    ws.compiler(f'case "$*" in *{slow}*) echo $$ > {ws.root}/pid; exec sleep 600;; esac; sleep 0.2')
    text = "import hawk; hawk.build(['int a;', 'int b;'], jobs=2)"
    process = subprocess.Popen(
        [sys.executable, "-c", text], env=ws.env, stderr=subprocess.PIPE, text=True
    )
    wait_until(lambda: lines_in(ws.root / "pid") and len(ws.work_folders()) == 1)
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=60)[1].endswith("KeyboardInterrupt\n")
    assert not is_running(int(lines_in(ws.root / "pid")[0]))


def test_importing_writes_nothing_and_only_the_probe_touches_a_gpu(ws, script):
    inits = ws.fake_devices("8 6 GPU-a")
    variables = {**ws.env, "HOME": str(ws.cache), "CUDA_VISIBLE_DEVICES": "0"}
    script("import hawk; [getattr(hawk, name) for name in hawk.__all__]", **variables)
    assert (ws.cache.exists(), os.listdir(ws.temp), inits.exists()) == (False, [], False)
    maps = "print(open('/proc/self/maps').read())"
    done = script(
        f"import hawk; hawk.Settings(); hawk.load(hawk.build('int f;')); {maps}", **variables
    )
    assert ("libcuda" in done.stdout, inits.exists()) == (False, False)


def test_the_package_has_the_command():
    command = [sys.executable, "-m", "hawk", "--version"]
    assert subprocess.check_output(command, text=True) == f"hawk {hawk.__version__}\n"


def test_the_example_runs(script):
    done = script((ROOT / "examples/portable/falling.py").read_text())
    assert done.stdout.startswith("The longest throw is 42.2 m, at 39")
