"""Runs hawk in a folder of its own, with a cache and an environment of its own."""

import ctypes
import functools
import json
import os
import re
import shutil
import struct
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("HAWK_TEST_BUILD", ROOT / "build")).resolve()
HAWK = BUILD / "cli/hawk"
FAKES = BUILD / "tests/fakes"
is_quick = False  # conftest.py sets it.


@dataclass
class Plugin:
    name: str
    target: str
    extension: str
    arch: str
    prologue: str
    qualifier: str

    @property
    def args(self):
        return ["--plugin", self.name, "--arch", f"{self.target}={self.arch}"]

    @property
    def file(self):
        return "k" + self.extension

    def source(self, value="VALUE", before=""):
        kernel = f'extern "C" {self.qualifier} void k(int* out) {{ *out = {value}; }}'
        return f"{self.prologue}{before}\n{kernel}\n"


PLUGINS = {
    "host_gcc": Plugin("host_gcc", "host", ".cpp", "native", "", ""),
    "nvcc": Plugin("nvcc", "cuda", ".cu", "sm_80", "", "__global__"),
    "nvrtc": Plugin("nvrtc", "cuda", ".cu", "sm_80", "", "__global__"),
    "hipcc": Plugin(
        "hipcc", "hip", ".hip", "gfx90a", "#include <hip/hip_runtime.h>\n", "__global__"
    ),
}
HOST = PLUGINS["host_gcc"]


@functools.cache
def installed():
    command = [HAWK, "plugins", "--json", "--set", "cache.mode=off"]
    listed = json.loads(subprocess.run(command, capture_output=True, check=True, cwd="/").stdout)
    return {each["name"]: each for each in listed["plugins"]}


def need(name):
    if is_quick and name != HOST.name:
        pytest.skip("--quick leaves out GPU compilers")
    if not installed()[name]["available"]:
        pytest.skip(f"{name} is unavailable: {installed()[name]['reason']}")
    return PLUGINS[name]


def need_program(*names):
    for name in names:
        if path := shutil.which(name):
            return path
    return pytest.skip(f"{names[0]} is not installed")


def cuda_toolkit():
    """The folder of nvcc's toolkit. The nvcc on PATH may be a script that lies elsewhere."""
    command = [need_program("nvcc"), "--dryrun", "-cubin", "none.cu"]
    dry_run = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    return Path(re.search(r"^#\$ _HERE_=(.*)", dry_run, re.MULTILINE)[1]).resolve().parent


@dataclass
class Outcome:
    status: int
    out: str
    err: str
    started_processes: bool

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def entry(self):
        (artifact,) = self.json["artifacts"]
        (entry,) = artifact["entries"].values()
        return entry

    @property
    def warnings(self):
        return [warning["name"] for warning in self.json["warnings"]]

    @property
    def changes(self):
        return [(change["what"], change["name"]) for change in self.entry["changed"]]


class Workspace:
    def __init__(self, root):
        self.root = root
        self.dir = root / "project"
        self.cache = root / "cache"
        self.temp = root / "tmp"
        self.hawk = [HAWK]
        for folder in (self.dir / ".git", self.temp):
            folder.mkdir(parents=True)
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("HAWK_", "AWS_")) and name != "CXX"
        }
        self.env.update(
            HAWK_CACHE_DIR=str(self.cache),
            HAWK_CHECK_FAST_PATH="1",
            TMPDIR=str(self.temp),
            CUDA_VISIBLE_DEVICES="",
            HIP_VISIBLE_DEVICES="-1",
        )

    def write(self, name, content):
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def script(self, name, body):
        path = self.write(self.root / name, "#!/bin/sh\n" + body + "\n")
        path.chmod(0o755)
        return path

    def compiler(self, on_compile):
        """Makes the host compiler a script that runs `on_compile` before each compile."""
        body = f'case " $* " in *" -c "*)\n{on_compile}\n;; esac\nexec g++ "$@"'
        self.env["HAWK_HOST_GCC_PATH"] = str(self.script("bin/c++", body))

    def start(self, *args, cwd=None, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.Popen([*self.hawk, *args], cwd=cwd or self.dir, env=self.env, **options)

    def run(self, *args, **options):
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            process = self.start(*args, stdout=out, stderr=err, **options)
            # Until it is reaped, the kernel still shows the page faults of the children it had.
            os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
            had_children = process_status(process.pid)[8] != "0"
            out.seek(0)
            err.seek(0)
            texts = [stream.read().decode(errors="replace") for stream in (out, err)]
            return Outcome(process.wait(), *texts, had_children)

    def tool(self, *command):
        """Runs another program than hawk, and returns what it printed."""
        env = {**self.env, "HIP_PLATFORM": "amd"}
        return subprocess.check_output(command, cwd=self.dir, env=env, text=True)

    def can_run(self, *command):
        return shutil.which(command[0]) and subprocess.run(command, check=False).returncode == 0

    def ok(self, *args, **options):
        outcome = self.run(*args, "--json", **options)
        assert outcome.status == 0, outcome.err
        return outcome

    def build(self, *args, **options):
        return self.ok("build", *args, **options)

    def fails(self, status, kind, *args):
        outcome = self.run(*args, "--json")
        assert (outcome.status, outcome.json.get("error", {}).get("kind")) == (status, kind), (
            outcome.err
        )
        assert outcome.json["error"]["message"].splitlines()[0] in outcome.err
        return outcome.json["error"]

    def output(self, outcome, cwd=None):
        return ((cwd or self.dir) / outcome.entry["path"]).read_bytes()

    def load(self, outcome, cwd=None):
        return self.load_bytes(self.output(outcome, cwd))

    def load_bytes(self, library):
        # A name of its own, or the loader would hand back the library that it has.
        with tempfile.NamedTemporaryFile(dir=self.root, suffix=".so", delete=False) as file:
            file.write(library)
        return ctypes.CDLL(file.name)

    def value(self, outcome, cwd=None):
        """What the host kernel of Plugin.source gives."""
        return self.value_in(self.output(outcome, cwd))

    def value_in(self, library):
        out = ctypes.c_int()
        self.load_bytes(library).k(ctypes.byref(out))
        return out.value

    def work_folders(self):
        return list(self.temp.glob("hawk-*/work-*"))

    def store_file(self):
        return self.cache / "v1/current/data.mdb"

    def fake_devices(self, *devices):
        folder = self.root / "drivers"
        if not folder.exists():
            folder.mkdir()
            for name in ("libcuda.so.1", "libamdhip64.so"):
                shutil.copy(FAKES / "drivers.fake", folder / name)
            self.env["LD_LIBRARY_PATH"] = f"{folder}:{self.env.get('LD_LIBRARY_PATH', '')}"
            del self.env["CUDA_VISIBLE_DEVICES"], self.env["HIP_VISIBLE_DEVICES"]
        (folder / "devices").write_text("\n".join(devices))
        return folder / "inits"

    def with_mount(self, setup):
        """Runs hawk in a mount namespace of its own, after `setup`."""
        script = f'{setup} && exec "$0" "$@"'
        self.hawk = [need_program("unshare"), "-rm", "/bin/sh", "-c", script, *self.hawk]
        if self.run("--version").status != 0:
            pytest.skip("this machine does not let a test make its own mounts")

    def hide_toolkits(self):
        """Hides each nvcc that hawk would find although it is not on PATH."""
        named = [self.env.get(name) for name in ("CUDA_HOME", "CUDA_PATH")]
        toolkits = [Path(each) for each in (*named, "/usr/local/cuda", "/opt/cuda") if each]
        folders = [each / "bin" for each in toolkits if (each / "bin/nvcc").exists()]
        if folders:
            mount = shutil.which("mount")
            self.with_mount(" && ".join(f"{mount} -t tmpfs none '{each}'" for each in folders))

    def limit_path(self, *programs):
        """Leaves only these programs on PATH."""
        folder = self.root / "only"
        folder.mkdir()
        for name in programs:
            (folder / name).symlink_to(shutil.which(name))
        self.env["PATH"] = str(folder)


def use_newer_clang(ws):
    """Debian's clang 19 and HIP headers, with conda-forge's device libraries."""
    clang = need_program("clang++-19")
    newer = ROOT / ".deps/rocm/lib/amdgcn/bitcode"
    older = next(Path("/usr/lib").glob("*/amdgcn/bitcode/hip.bc"), None)
    if not newer.exists() or not older:
        pytest.skip("ROCm's newer device libraries are not installed")
    shutil.copytree(newer, ws.root / "device libraries")
    shutil.copy(older, ws.root / "device libraries")
    ws.env["HAWK_HIPCC_PATH"] = clang
    ws.env["HAWK_HIPCC_FLAGS"] = (
        f"--rocm-path=/usr '--hip-device-lib-path={ws.root}/device libraries'"
    )


def process_status(pid):
    """The fields of /proc/PID/stat after the name."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def is_running(pid):
    try:
        return process_status(pid)[0] != "Z"
    except OSError:
        return False


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def unwatched(path):
    """Another name for a file, by which a tool can use it and hawk does not see that."""
    return f"/proc/self/root{path}"


def lines_in(path):
    return path.read_text().splitlines() if path.exists() else []


def machine_code(elf):
    """The .text sections of an ELF file, by name."""
    (table,) = struct.unpack_from("<Q", elf, 0x28)
    count, names = struct.unpack_from("<HH", elf, 0x3C)
    sections = [struct.unpack_from("<I20xQQ", elf, table + 64 * i) for i in range(count)]
    named = {
        elf[sections[names][1] + name :].partition(b"\0")[0]: elf[at : at + size]
        for name, at, size in sections
    }
    code = {name: content for name, content in named.items() if name.startswith(b".text")}
    assert code
    return code
