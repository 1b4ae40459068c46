"""Each real plugin's keys are pinned, since a changed key empties every user's cache.

The toolchains are stand-ins, so that the keys are the same on every machine. The values are those
that the release gives.
"""

import shutil

import pytest
from harness import BUILD, FAKES

GCC = {
    "-v": " {root}/lib/gcc/cc1plus -E\ngcc version 12.2.0 (stand-in)\n",
    "-march=none": "valid arguments to '-march=' switch are: x86-64 x86-64-v3\n",
    "-print-prog-name=as": "as",
    "-print-prog-name=ld": "ld",
}
ANSWERS = {
    "host_gcc": GCC,
    "nvcc": {
        **GCC,
        "--version": "Cuda compilation tools, release 13.0, V13.0.88\n",
        "--list-gpu-code": "sm_80\nsm_90\n",
        "--dryrun": "#$ _HERE_={root}/bin\n#$ PATH={root}/nvvm:{root}/bin\n"
        "#$ CICC_PATH={root}/nvvm\n",
    },
    "nvrtc": {"describe": "13.0 80 90"},
    "hipcc": {
        "-###": 'clang version 17.0.6\n "{root}/bin/clang" "{root}/gfx/oclc_isa_version_900.bc"\n',
        "--print-supported-cpus": "gfx90a gfx1030",
    },
}
PROGRAMS = [
    "g++",
    "as",
    "ld",
    "nvcc",
    "nvcc.profile",
    "ptxas",
    "fatbinary",
    "nvlink",
    "cudafe++",
    "hipcc",
    "clang",
]
FILES = [
    *(f"bin/{name}" for name in PROGRAMS),
    "nvvm/cicc",
    "lib/libnvrtc.so.13",
    "lib/libnvrtc-builtins.so.13.0",
    "gfx/oclc_isa_version_90a.bc",
    "gfx/oclc_isa_version_1030.bc",
]
SOURCES = {"host_gcc": "cpp", "nvcc": "cu", "nvrtc": "cu", "hipcc": "hip"}
ARCHS = {
    "host_gcc": "host=x86-64-v3",
    "nvcc": "sm_80,sm_90",
    "nvrtc": "sm_80,sm_90",
    "hipcc": "gfx90a,gfx1030",
}
REQUESTS = {
    "plain": "a.{extension}",
    "with options": "a.{extension} -O1 -DN=1 -Iinclude --flag=-w --set name_expressions=k<1>",
    "linked": "a.{extension} b.{extension} --link both --set {plugin}.link_flags=-lm",
}
KEYS = {
    ("host_gcc", "plain"): "0aaa428e59260567fccaa9bc7b1187f2",
    ("host_gcc", "with options"): "e9fd1e0bed774b4f1182b665b63e4138",
    ("host_gcc", "linked"): "fad01b0702313df5f99b04e891e4c7fb",
    ("nvcc", "plain"): "9cede3f2997e3782e8cb8f723700abef",
    ("nvcc", "with options"): "5ce1ac6f147afeae110414e08a5a2ac4",
    ("nvcc", "linked"): "ea617f1ad9f7bb48a8939e9657f1a795",
    ("nvrtc", "plain"): "9ba16e3a8ba6480402058acb483ef6aa",
    ("nvrtc", "with options"): "29837723395f999ad395124b99624e0f",
    ("nvrtc", "linked"): "979761f14830603a5aca0f6c715351f3",
    ("hipcc", "plain"): "2a0cd08e874d26bba5f74bc5022ed863",
    ("hipcc", "with options"): "70a8a1a3bab6d04809ce872364889883",
    ("hipcc", "linked"): "ee40fc8eee42cb7cc3ce577622248641",
}


@pytest.mark.parametrize(("name", "kind"), list(KEYS))
def test_a_key_is_what_the_release_made(ws, name, kind):
    root = ws.root / "toolchain"
    for file in FILES:
        ws.write(root / file, file).chmod(0o755)
    ws.write(root / "include/cuda_runtime_api.h", "#define CUDART_VERSION 13000\n")
    for stem in "ab":
        ws.write(f"{stem}.{SOURCES[name]}", stem)
    ws.write("include/a.h", "")
    plugins = ws.write(ws.root / "plugins/stand_in.so", "").parent
    shutil.copy(FAKES / "stand_in.fake", plugins / "stand_in.so")

    ws.env = {
        "HAWK_CACHE_DIR": str(ws.cache),
        "HAWK_PLUGIN_PATH": str(plugins),
        "HAWK_NVRTC_PATH": str(root),
        "PATH": str(root / "bin"),
        "REAL_PLUGIN": str(BUILD / f"plugins/{name}.so"),
        "SOURCE_DATE_EPOCH": "1",
    }
    for i, (word, text) in enumerate(ANSWERS[name].items()):
        ws.env[f"ANSWER_{i}"] = f"{word}\n{text.format(root=root)}"
    words = REQUESTS[kind].format(extension=SOURCES[name], plugin=name).split()
    entry = ws.ok("explain", *words, "--plugin", name, "--arch", ARCHS[name]).entry
    assert entry["key"][:32] == KEYS[name, kind]
