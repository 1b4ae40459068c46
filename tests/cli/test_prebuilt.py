"""bundle_path, compile = false and immutable include folders."""

import json
import shutil
import time

import pytest
from harness import FAKES, HOST, Workspace, need


def project(ws, value=1):
    ws.write("k.cpp", HOST.source("VALUE + N", '#include "value.h"'))
    ws.write("include/value.h", f"#define VALUE {value}\n")
    ws.write("hawk.toml", 'include_dirs = ["include"]\ndefines = { N = 10 }\n')
    return ws


def customer_of(ws, *bundles):
    """Another machine, with no compiler and an empty cache."""
    customer = project(Workspace(ws.root / "customer"))
    customer.limit_path()
    for name in "CUDA_HOME", "CUDA_PATH", "LIBRARY_PATH":
        customer.env.pop(name, None)
    folders = [shutil.move(ws.dir / each, customer.root / each) for each in bundles]
    customer.env["HAWK_BUNDLE_PATH"] = ":".join(map(str, folders))
    return customer


def test_a_bundle_answers_with_no_compiler(ws, plugin):
    source = plugin.source("VALUE + N", '#include "value.h"')
    project(ws).write(plugin.file, source)
    made = ws.build(plugin.file, *plugin.args, "-o", "shipped")
    binary = ws.output(made)
    customer = customer_of(ws, "shipped")
    customer.write(plugin.file, source)
    customer.env["HAWK_COMPILE"] = "false"
    time.sleep(0.05)
    for _ in "the long way", "the shortcut":
        outcome = customer.build(plugin.file, *plugin.args)
        assert (outcome.entry["hit"], outcome.entry["origin"]) == (True, "bundle")
        assert (outcome.warnings, outcome.started_processes) == ([], False)
        assert (customer.output(outcome), outcome.entry["kernels"]) == (
            binary,
            made.entry["kernels"],
        )
    assert customer.ok("explain", plugin.file, *plugin.args).entry["origin"] == "bundle"


@pytest.mark.parametrize(
    ("args", "files", "cause"),
    [
        (["-DN=11"], {}, "built with 'defines N=10', not 'defines N=11'"),
        (["-DMORE"], {}, "built without 'defines MORE'"),
        (["-O1"], {}, "without 'opt_level O1'"),
        (["--flag=-g"], {}, "without 'host_gcc.flags -g'"),
        (["--emit", "object"], {}, "'emit shared', not 'emit object'"),
        (["-I."], {}, "does not answer"),
        (["--arch", "host=other"], {}, "it holds native, and not other"),
        ([], {"k.cpp": "int other;"}, "'source k.cpp "),
        ([], {"include/value.h": "#define VALUE 2"}, "include/value.h' is not as it was"),
        ([], {"value.h": "#define VALUE 1\n"}, "project/value.h' is not as it was"),
    ],
)
def test_another_request_is_not_answered_and_hears_why(ws, args, files, cause):
    project(ws).build("k.cpp", "-o", "shipped")
    customer = customer_of(ws, "shipped")
    time.sleep(0.05)
    customer.build("k.cpp")  # It leaves a shortcut.
    for name, text in files.items():
        customer.write(name, text)
    assert cause in customer.fails(3, "toolchain", "build", "k.cpp", *args)["message"]
    customer.env["HAWK_COMPILE"] = "false"
    assert cause in customer.fails(2, "setting", "build", "k.cpp", *args)["message"]


def test_headers_need_not_be_shipped(ws):
    project(ws).build("k.cpp", "-o", "shipped")
    customer = customer_of(ws, "shipped")
    shutil.rmtree(customer.dir / "include")
    assert customer.value(customer.build("k.cpp")) == 11


def test_a_header_that_is_there_is_checked_however_it_is_found(ws):
    project(ws).write("hawk.toml", 'defines = { N = 10 }\nbundle_path = ["shipped"]')
    for args in ["-Iinclude", "-Ilater"], [f"--flag=-I{ws.dir}/include"]:
        ws.write("include/value.h", "#define VALUE 1\n")
        ws.build("k.cpp", *args, "-o", "shipped")
        assert ws.build("k.cpp", *args).entry["origin"] == "bundle"
        shutil.rmtree(ws.dir / "include")
        ws.write("later/value.h" if "-Ilater" in args else "include/value.h", "#define VALUE 2\n")
        assert ws.value(ws.build("k.cpp", *args)) == 12


def test_a_bundle_with_debug_information_checks_the_headers_of_another_checkout(ws):
    project(ws).build("k.cpp", "--flag=-g", "-o", "shipped")
    customer = customer_of(ws, "shipped")
    assert customer.build("k.cpp", "--flag=-g").entry["origin"] == "bundle"
    customer.write("include/value.h", "#define VALUE 2\n")
    error = customer.fails(3, "toolchain", "build", "k.cpp", "--flag=-g")
    assert "include/value.h' is not as it was" in error["message"]


def test_a_bundle_answers_only_with_the_libraries_that_it_would_link(ws):
    ws.write("k.cpp", HOST.source("g()", 'extern "C" int g();'))
    ws.write("g.c", "int g(void) { return 7; }")
    library = ws.write(ws.root / "second/libg.so", "")
    ws.tool("gcc", "-shared", "-fPIC", "g.c", "-o", library)
    flags = f"-L{ws.root}/first -L{library.parent} -Wl,-Bdynamic -lg -Xlinker -Bsymbolic"
    ws.env["HAWK_HOST_GCC_LINK_FLAGS"] = flags
    ws.build("k.cpp", "-o", "shipped")
    ws.env["HAWK_BUNDLE_PATH"] = "shipped"
    assert ws.build("k.cpp").entry["origin"] == "bundle"
    shadow = ws.write(ws.root / "first/libg.so", library.read_bytes())
    assert ws.build("k.cpp").warnings == ["bundle-skipped"]
    shutil.rmtree(shadow.parent)
    library.unlink()
    assert "libg.so" in ws.run("build", "k.cpp").err


def test_a_bundle_that_does_not_fit_gives_way_to_the_compiler(ws):
    project(ws).build("k.cpp", "-o", "shipped")
    manifest = ws.dir / "shipped/manifest.json"
    whole = manifest.read_text()
    ws.env["HAWK_BUNDLE_PATH"] = "shipped"
    assert ws.build("k.cpp").entry["origin"] == "bundle"
    foreign = json.loads(whole)
    foreign["artifacts"][0]["entries"]["host"]["details"]["features"] = "xop avx512er sve2 sm4"
    spoilt = [json.dumps(foreign), whole[:-9], whole.replace('"sha256": "', '"sha256": "0')]
    for text in [*spoilt, whole.replace('"facts"', '"other"'), whole.replace('"digest"', '"d"')]:
        manifest.write_text(text)
        outcome = ws.build("k.cpp")
        assert (outcome.entry["origin"], outcome.warnings) == ("cache", ["bundle-skipped"])
    manifest.write_text(whole)
    ws.env["HAWK_BUNDLE_PATH"] = "missing:shipped"
    outcome = ws.build("k.cpp")
    assert (outcome.entry["origin"], outcome.warnings) == ("bundle", ["bundle-skipped"])


def test_the_visible_gpu_chooses_among_bundles(ws):
    nvrtc = need("nvrtc")
    ws.write("k.cu", nvrtc.source("1"))
    for arch in "sm_80", "sm_90":
        ws.build("k.cu", "--plugin", "nvrtc", "--arch", arch, "-o", arch)
    ws.env.update(HAWK_BUNDLE_PATH="sm_80:sm_90", HAWK_COMPILE="false")
    assert ws.build("k.cu").entry["images"][0] == "sm_80"
    assert ws.build("k.cu", "--arch", "sm_90").entry["images"][0] == "sm_90"
    ws.fails(1, "check", "build", "k.cu", "--set", "must_run_on=T4")
    # Machine code goes before PTX that the driver would have to compile.
    for device, image in ("8 6", "sm_80"), ("9 0", "sm_90"), ("12 0", "sm_80"):
        ws.fake_devices(device)
        assert ws.build("k.cu").entry["images"][0] == image
    ws.fake_devices("7 5")
    assert "does not run on sm_75" in ws.fails(2, "setting", "build", "k.cu")["message"]


def test_a_result_that_cannot_be_cached_never_answers(ws):
    ws.write("k.cpp", HOST.source("__TIME__[7]"))
    ws.build("k.cpp", "-o", "shipped")
    assert not ws.build("k.cpp", "--set", "bundle_path=shipped").entry["hit"]


def test_the_request_digest_is_pinned(ws):
    ws.write("a.echo", "text")
    ws.build("a.echo", "-DA=1", "--set", f"plugin_path={FAKES}")
    manifest = json.loads((ws.dir / "hawk-out/manifest.json").read_text())
    (entry,) = manifest["artifacts"][0]["entries"].values()
    assert (
        entry["request"]["digest"]
        == "b5ab9baf3b0721a9a71ac0df3201890132a406f405b966f1b84d1bf7fb90938d"
    )


def test_without_compile_a_miss_is_an_error_and_a_hit_is_not(ws):
    project(ws).write("other.cpp", HOST.source("1"))
    ws.build("k.cpp")
    ws.env["HAWK_COMPILE"] = "false"
    outcome = ws.run("build", "k.cpp", "other.cpp", "--json")
    assert (outcome.status, outcome.entry["hit"], outcome.started_processes) == (2, True, False)
    assert "other.cpp (native) would have to be built, and compile (HAWK_COMPILE)" in outcome.err
    assert not ws.ok("explain", "other.cpp").entry["hit"]
    project(ws, 2)
    assert "header include/value.h" in ws.fails(2, "setting", "build", "k.cpp")["message"]


def test_an_immutable_folder_is_checked_again_only_for_a_new_version(ws):
    ws.write("k.cpp", HOST.source("BIG + OWN + ABOVE", "#include <lib/big.h>\n#include <own.h>"))
    ws.write("own/own.h", "#define OWN 10\n")
    ws.write("above.h", "#define ABOVE 100\n")

    def value(version, **files):
        for name, text in files.items():
            ws.write(
                {"big": "vendor/lib/big.h", "own": "own/own.h", "above": "above.h"}[name], text
            )
        ws.write(
            "hawk.toml", f'include_dirs = ["own"]\nimmutable_include_dirs.vendor = "{version}"'
        )
        time.sleep(0.05)
        return ws.value(ws.build("k.cpp"))

    big = '#include "../../above.h"\n#define BIG {}\n'
    assert value("1.0", big=big.format(1)) == 111
    assert value("1.0", big=big.format(2)) == 111
    assert value("1.1") == 112
    assert value("1.1", own="#define OWN 20\n") == 122
    assert value("1.1", above="#define ABOVE 200\n") == 222
    assert value("2026-01-01T10:00/", big=big.format(3)) == 223
    for bad in "vendor", "vendor=", "=1":
        error = ws.fails(2, "setting", "build", "k.cpp", "--set", f"immutable_include_dirs={bad}")
        assert "FOLDER=VERSION" in error["message"]
    ws.write("hawk.toml", "immutable_include_dirs.vendor = 3.10")
    assert "in quotes" in ws.fails(2, "setting", "build", "k.cpp")["message"]


def test_a_build_with_a_depfile_notices_an_edit_in_an_immutable_folder(ws):
    args = ["k.cpp", "--set", "immutable_include_dirs=include=1", "--depfile", "k.d"]
    project(ws)
    time.sleep(0.05)
    assert [ws.value(ws.build(*args)) for _ in range(2)] == [11, 11]
    ws.write("include/value.h", "#define VALUE 2\n")
    assert ws.value(ws.build(*args)) == 12


def test_a_bundle_knows_an_immutable_folder_by_its_version(ws):
    args = ["k.cpp", "--set", "immutable_include_dirs=include=1"]
    project(ws).build(*args, "-o", "shipped")
    assert "value.h" not in (ws.dir / "shipped/manifest.json").read_text().replace(
        "source0/value.h", ""
    )
    customer = customer_of(ws, "shipped")
    assert customer.value(customer.build(*args)) == 11
    error = customer.fails(3, "toolchain", "build", *args[:-1], "immutable_include_dirs=include=2")
    assert "of version 1" in error["message"]


def test_a_new_header_in_a_variables_folder_shadows_a_bundles(ws):
    ws.write("k.cpp", HOST.source("V", "#include <v.h>"))
    ws.write(ws.root / "second/v.h", "#define V 1\n")
    (ws.root / "first").mkdir()
    ws.env["CPATH"] = f"{ws.root}/first:{ws.root}/second"
    ws.build("k.cpp", "-o", "bundle")
    ws.env["HAWK_BUNDLE_PATH"] = "bundle"
    assert ws.build("k.cpp").entry["origin"] == "bundle"
    ws.write(ws.root / "first/v.h", "#define V 2\n")
    assert ws.value(ws.build("k.cpp")) == 2


def test_a_header_that_leaves_a_variables_folder_is_missed(ws):
    ws.write("k.cpp", HOST.source("V", "#include <v.h>"))
    first = ws.write(ws.root / "first/v.h", "#define V 1\n")
    ws.write(ws.root / "second/v.h", "#define V 2\n")
    ws.env["CPATH"] = f"{ws.root}/first:{ws.root}/second"
    ws.build("k.cpp", "-o", "bundle")
    ws.env["HAWK_BUNDLE_PATH"] = "bundle"
    first.unlink()
    assert ws.value(ws.build("k.cpp")) == 2
