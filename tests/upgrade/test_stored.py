"""What a release has stored opens whole."""

import shutil

import pytest
from harness import FAKES, HOST, PLUGINS, ROOT, cuda_toolkit, need

CUDA_12 = ROOT / ".deps/cuda12"
# What tells a hit from a miss, and not one result from another.
OF_THE_LOOK_UP = {"hit", "origin", "compiled", "compiled_sources", "changed"}
TIMED = ["--", "sh", "-c", "echo 1; echo hawk_seconds=$((9 - ${HAWK_CONFIG#VALUE=}))", "{}"]
TUNABLE = ["--tunable", "VALUE=1,2,3"]


@pytest.fixture(params=[*PLUGINS, "nvcc-12", "nvrtc-12"])
def plugin(request, ws):
    name, _, cuda = request.param.partition("-")
    if cuda:
        if not CUDA_12.exists():
            pytest.skip("CUDA 12 is not installed; scripts/setup --all installs it")
        ws.env.update(HAWK_NVCC_PATH=f"{CUDA_12}/bin/nvcc", HAWK_NVRTC_PATH=str(CUDA_12))
        return PLUGINS[name]
    return need(name)


def requests(ws, plugin):
    """A kernel with a header, a define and a warning, and one that is linked from two sources."""
    ws.write("include/base.h", "#define BASE 40\n")
    ws.write(plugin.file, plugin.source("BASE + VALUE", '#include "base.h"\n#warning kept'))
    other = ws.write("other" + plugin.extension, plugin.source("1").replace(" k(", " other("))
    single = [plugin.file, *plugin.args, "-Iinclude", "-DVALUE=2"]
    return [single, [other.name, *single, "--link", "both"]]


def without_version(binary):
    """The first release gave a CUDA 12 cubin in a fatbin a wrong version, which is now mended."""
    return binary[:42] + binary[44:] if binary.startswith(b"\x50\xed\x55\xba") else binary


def build_all(ws, requests):
    """The origins of the results, and all else about them."""
    origins, results = set(), []
    for request in requests:
        outcome = ws.build(*request)
        assert set(outcome.warnings) <= {"no-ptx-fallback"}
        origins.add(outcome.entry["origin"])
        kept = {name: value for name, value in outcome.entry.items() if name not in OF_THE_LOOK_UP}
        results.append({**kept, "binary": without_version(ws.output(outcome))})
    return origins, results


def has_all_of(later, earlier):
    """A later version may add fields."""
    if isinstance(earlier, dict):
        return all(
            name in later and has_all_of(later[name], each) for name, each in earlier.items()
        )
    if isinstance(earlier, list):
        return len(later) == len(earlier) and all(map(has_all_of, later, earlier))
    return later == earlier


def tune(ws, *options):
    found = ws.run("tune", "--json", *options, *TUNABLE, *TIMED)
    assert found.status == 0, found.err
    return found.json["origin"], found.json["config"]


def test_a_cache_gives_hits(ws, old, new, plugin):
    wanted = requests(ws, plugin)
    _, results = build_all(old.ws, wanted)
    assert "kept" in results[0]["log"]
    assert has_all_of(new.ws.ok("cache", "list").json, old.ws.ok("cache", "list").json)
    origins, again = build_all(new.ws, wanted)
    assert origins == {"cache"}
    assert has_all_of(again, results)
    assert not new.ws.ok("cache", "verify").json["damaged"]


def test_a_caches_conditions_and_history_still_count(ws, old, new, plugin):
    single = requests(ws, plugin)[0]
    old.ws.build(*single)
    assert new.ws.ok("explain", *single, "-DMORE").changes == [("setting", "defines.MORE")]
    ws.write("base.h", "#define BASE 50\n")
    assert new.ws.ok("explain", *single).changes == [("header", "base.h")]
    (ws.dir / "base.h").unlink()
    ws.write("include/base.h", "#define BASE 60\n")
    assert new.ws.ok("explain", *single).changes == [("header", "include/base.h")]


def test_both_versions_can_use_one_cache(ws, old, new):
    ws.write(HOST.file, HOST.source())
    for value, version in enumerate([old, new, old, new]):
        built = version.ws.build(HOST.file, f"-DVALUE={value}")
        assert (ws.value(built), built.warnings) == (value, [])
    assert not old.ws.ok("cache", "verify").json["damaged"]


def test_both_versions_can_write_and_evict_at_once(ws, old, new):
    ws.env.update(HAWK_PLUGIN_PATH=str(FAKES), HAWK_CACHE_MAX_SIZE="2MiB")
    sources = [ws.write(f"{i}.echo", str(i) * 10_000).name for i in range(100)]
    versions = [old, new, old, new]
    builds = [
        version.ws.start("build", *sources, f"-DV={i % 3}", "-o", f"out{i}")
        for i, version in enumerate(versions)
    ]
    for i, build in enumerate(builds):
        assert b"warning" not in build.communicate()[1]
        outputs = [(ws.dir / f"out{i}/{n}.echo.bin").read_text() for n in range(100)]
        assert outputs == [str(n) * 10_000 for n in range(100)]
    assert not any(each.ws.ok("cache", "verify").json["damaged"] for each in (old, new))


def test_a_commands_tuning_result_answers(ws, old, new, plugin):
    ws.write(plugin.file, plugin.source())
    assert tune(old.ws, plugin.file, *plugin.args) == ("search", {"VALUE": "3"})
    assert tune(new.ws, plugin.file, *plugin.args) == ("stored", {"VALUE": "3"})


def test_whoever_got_nvrtc_for_want_of_nvcc_on_path_keeps_it(ws, old, new):
    ws.write("k.cu", need("nvrtc").source())
    ws.env.update(CUDA_HOME=str(cuda_toolkit()), HAWK_CUDA_ARCH="sm_80")
    ws.limit_path("g++", "gcc", "as", "ld", "sh")
    assert [tune(each.ws, "k.cu")[0] for each in (old, new)] == ["search", "stored"]


def test_a_tuning_result_answers_under_a_version_1_cpu_quota(ws, old, new):
    ws.write(HOST.file, HOST.source())
    for name in ("cpu.cfs_quota_us", "cpu.cfs_period_us"):
        group = ws.write(ws.root / "group" / name, "100000").parent
    files = {"cgroup": "1:cpu:/\n", "mountinfo": f"1 1 0:1 / {group} rw - cgroup none rw,cpu\n"}
    binds = [f"mount --bind {ws.write(name, files[name])} /proc/$$/{name}" for name in files]
    for each in (old, new):
        each.ws.with_mount(" && ".join(binds))
    assert new.ws.ok("config").json["settings"]["jobs"]["value"] == 1
    assert [tune(each.ws, HOST.file)[0] for each in (old, new)] == ["search", "stored"]


CALLS = """
import hawk, numpy
from hawk import Mutable, Scalar

@hawk.kernel
def twice(x: Scalar, y: Mutable[Scalar]):
    y = 2 * x

plain = hawk.tune("k.cpp", [numpy.zeros(1, "i")], tunables={"VALUE": [1]}, autotune_log_level=0)
arrays = [numpy.ones(9), numpy.zeros(9)]
portable = hawk.tune(twice, arrays, tunables={"unroll": [1, 2]}, autotune_log_level=0)
print(plain.origin, portable.origin, portable.config)
"""


def test_a_calls_tuning_result_answers(ws, old, new):
    ws.write(HOST.file, HOST.source())
    script = ws.write("calls.py", CALLS)
    first = old.python(script)
    assert first.startswith("search search")
    assert new.python(script) == first.replace("search", "stored")


GPU_CALL = f"""
import sys
sys.path.append("{ROOT}/tests/gpu")
import gpu_memory, hawk, numpy

driver = gpu_memory.Driver("cuda")
driver.enter(0)
out = gpu_memory.DeviceArray(driver, numpy.zeros(4, "i"))
launch = lambda config: dict(grid=1, block=4)
options = dict(kernel="count_up", tunables=dict(UNUSED=[1, 2]), autotune_log_level=0)
tuned = hawk.tune("{ROOT}/tests/gpu/gpu_kernels.cu", [out], launch=launch, **options)
print(tuned.origin, tuned.config)
"""


def test_a_gpu_calls_tuning_result_answers_though_it_was_built_for_other_archs(ws, old, new):
    need("nvcc")
    fakes = ROOT / "tests/fakes/gpu"
    compile = ["g++", "-std=c++20", "-shared", "-fPIC", f"-I{cuda_toolkit()}/include"]
    ws.tool(*compile, fakes / "cuda.cpp", "-o", "libcuda.so.1")
    kernels = ["-include", fakes / "emulate.hpp", "-x", "c++", ROOT / "tests/gpu/gpu_kernels.cu"]
    ws.tool(*compile, *kernels, "-o", "kernels.so")
    # A probe does not get these variables, so the release builds its default arch.
    ws.env.update(FAKE_DEVICES="sm_90", FAKE_KERNELS=f"{ws.dir}/kernels.so", FAKE_LOG="/dev/null")
    ws.env["LD_LIBRARY_PATH"] = str(ws.dir)
    script = ws.write("call.py", GPU_CALL)
    first = old.python(script)
    assert first.startswith("search")
    assert new.python(script) == first.replace("search", "stored")


def test_a_tuning_result_answers_when_its_plugins_version_rises(ws, old, new):
    text = (old.source / "tests/fakes/echo_plugin.c").read_text()
    ws.write("k.echo", "text")
    for number, version, origin in [(1, old, "search"), (3, new, "stored")]:
        source = ws.write(
            f"{number}/echo.c", text.replace('.version = "1"', f'.version = "{number}"')
        )
        ws.tool(
            "gcc", "-shared", "-fPIC", f"-I{old.prefix}/include", source, "-o", f"{number}/echo.so"
        )
        ws.env["HAWK_PLUGIN_PATH"] = str(source.parent)
        assert not version.ws.ok("explain", "k.echo", "-DVALUE=3").entry["hit"]
        assert tune(version.ws, "k.echo") == (origin, {"VALUE": "3"})


def test_a_bundle_answers_with_no_compiler(ws, old, new, plugin):
    wanted = requests(ws, plugin)
    _, results = build_all(old.ws, wanted)
    ws.env["HAWK_BUNDLE_PATH"] = str((ws.dir / "hawk-out").rename(ws.root / "shipped"))
    ws.env.update(HAWK_CACHE_MODE="off", HAWK_COMPILE="false")
    origins, again = build_all(new.ws, wanted)
    assert origins == {"bundle"}
    assert has_all_of(again, [{**each, "log": ""} for each in results])


def test_a_bundles_kernels_are_loaded_and_called(ws, old, new):
    old.ws.build(old.source / "examples/portable/scale.cpp", "-t", "host")
    call = """
import hawk, numpy
x, y = numpy.arange(3, dtype="f"), numpy.zeros(3, "f")
hawk.load("hawk-out")["scale"](x, 2.0, y)
print(y.tolist())"""
    assert new.python("-c", call) == "[0.0, 2.0, 4.0]\n"


@pytest.mark.parametrize("is_signed", [False, True])
@pytest.mark.parametrize("way", ["archive", "folder", "redis"])
def test_what_was_shared_answers_on_a_new_machine(request, ws, old, new, way, is_signed):
    if is_signed:
        ws.env["HAWK_CACHE_REMOTE_KEY_FILE"] = str(ws.write(ws.root / "key", "k" * 32))
    if way == "folder":
        (ws.root / "remote").mkdir()
        ws.env["HAWK_CACHE_REMOTE"] = f"file://{ws.root}/remote"
    elif way == "redis":
        ws.env["HAWK_CACHE_REMOTE"] = request.getfixturevalue("redis").url
    ws.env["HAWK_CACHE_REMOTE_TIMEOUT"] = "30"
    wanted = requests(ws, HOST)
    _, results = build_all(old.ws, wanted)
    assert tune(old.ws, HOST.file, "-Iinclude")[0] == "search"
    if way == "archive":
        old.ws.ok("cache", "export", "all.hawk")

    shutil.rmtree(ws.cache)
    if way == "archive":
        new.ws.ok("cache", "import", "all.hawk")
    origins, again = build_all(new.ws, wanted)
    assert origins == {"cache" if way == "archive" else "remote"}
    assert has_all_of(again, results)
    assert tune(new.ws, HOST.file, "-Iinclude") == ("stored", {"VALUE": "3"})


def test_tensor_core_profiles_load(ws, old, new):
    for profile in old.ws.ok("sim", "profiles").json["profiles"]:
        file = ws.write("card.toml", old.ws.run("sim", "profiles", profile["name"]).out)
        before, after = (each.ws.ok("sim", "profiles", file).json for each in (old, new))
        assert before["profiles"][0]["modes"]
        assert has_all_of(after, before)


def test_project_files_mean_the_same(ws, old, new):
    ws.write(HOST.file, HOST.source("1"))
    old.ws.ok("init", HOST.file)
    for file in [ws.dir / "hawk.toml", *old.source.glob("examples/*/hawk.toml")]:
        before, after = (each.ws.ok("config", "--project", file).json for each in (old, new))
        values = [
            {name: each["value"] for name, each in listed["settings"].items()}
            for listed in (after, before)
        ]
        assert has_all_of(*values)
