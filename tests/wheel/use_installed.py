"""Uses an installed hawk as its users do: use_installed.py GLIBC_VERSION NVRTC_MAJOR_VERSION."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy

import hawk
from hawk import Mutable, Param, Scalar

glibc, nvrtc = sys.argv[1:]
assert os.confstr("CS_GNU_LIBC_VERSION") == f"glibc {glibc}"
assert Path(hawk.__file__).is_relative_to(sys.prefix)
folder = tempfile.TemporaryDirectory()
os.chdir(folder.name)
os.environ["HAWK_CACHE_DIR"] = "cache"


@hawk.kernel
def scale(x: Scalar, a: Param, y: Mutable[Scalar]):
    y = a * x


x, y = numpy.arange(3.0), numpy.empty(3)
scale(x, 2.0, y)
assert y.tolist() == [0, 2, 4]
tuned = hawk.tune(scale, [x, 2.0, y], tunables={"unroll": [1, 2]}, autotune_log_level=0)
assert [each.dropped for each in tuned.trials] == [None, None]

Path("first").mkdir()
Path("second").mkdir()
Path("second/value.h").write_text("#define VALUE 1\n")
Path("k.cpp").write_text('#include <value.h>\nextern "C" int k() { return VALUE; }')
Path("k.cu").write_text(
    "#include <value.h>\n#include <mma.h>\n#include <cuda/std/cstdint>\n"
    "__global__ void k(__half* x) { *x = VALUE; }"
)


def build_both():
    settings = {"include_dirs": ["first", "second"], "cuda_arch": "sm_80", "cuda_plugin": "nvrtc"}
    sources = {"host": "k.cpp", "cuda": "k.cu"}
    return [hawk.build(sources[each], **settings).artifacts[0].entries[each] for each in sources]


built = build_both()
assert built[1].toolchain.startswith(f"NVRTC {nvrtc}.")
assert [each.hit for each in (*built, *build_both())] == [False, False, True, True]
Path("first/value.h").write_text("#define VALUE 2\n")
for before, after in zip(built, build_both(), strict=True):
    assert [(each.what, each.name) for each in after.changed] == [("header", "first/value.h")]
    assert after.binary != before.binary

# Old C libraries have two versions of realpath, and the watcher must call the right one.
watcher = Path(hawk.__file__).with_name("_home") / "core/hawk-watch.so"
resolves = "import ctypes; assert ctypes.CDLL(None).realpath(b'.', None)"
subprocess.run([sys.executable, "-c", resolves], env={"LD_PRELOAD": str(watcher)}, check=True)

command = [
    Path(sys.prefix, "bin/hawk"),
    "build",
    "k.cu",
    "-Ifirst",
    "--plugin=nvrtc",
    "--arch=sm_90",
]
assert "compiled" in subprocess.check_output(command, text=True)
print(f"It works with glibc {glibc}, Python {sys.version.split()[0]} and {built[1].toolchain}.")
