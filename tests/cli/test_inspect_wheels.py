"""hawk inspect on wheels and folders: sizes, checks and differences."""

import io
import random
import re
import struct
import zipfile

import pytest
from binaries import HUNGRY, ptx_of, write_wheel
from harness import Workspace, need

LIGHT = 'extern "C" __global__ void NAME(int* out) { *out = 1; }\n'


@pytest.fixture(scope="module")
def binaries(tmp_path_factory):
    need("nvcc")
    ws = Workspace(tmp_path_factory.mktemp("binaries"))
    ws.write("hungry.cu", HUNGRY)
    ws.write("hopper.cu", LIGHT.replace("NAME", "hopper_only"))

    def compiled(source, output, *flags):
        ws.tool("nvcc", source, "-Xcompiler=-fPIC", "-o", output, *flags)
        return (ws.dir / output).read_bytes()

    made = {
        "spilling.fatbin": compiled(
            "hungry.cu", "spilling.fatbin", "-fatbin", "-arch=sm_80", "-maxrregcount=24"
        )
    }
    made["wide.o"] = compiled(
        "hungry.cu", "wide.o", "-c", "-arch=compute_75", "-code=sm_75,sm_80,compute_75"
    )
    compiled("hopper.cu", "hopper.o", "-c", "-gencode=arch=compute_90a,code=sm_90a")
    ws.tool("g++", "-shared", "wide.o", "hopper.o", "-o", "libboth.so")
    ws.tool("ar", "rc", "libboth.a", "wide.o", "hopper.o")
    return made | {name: (ws.dir / name).read_bytes() for name in ("libboth.so", "libboth.a")}


@pytest.fixture
def package(ws, binaries):
    """The same files as the folder `tree`, and as `pkg.whl`."""
    members = {f"pkg/{name}": binaries[name] for name in ("libboth.so", "spilling.fatbin")}
    data = io.BytesIO()
    write_wheel(data, {"array.npy": b"numbers"})
    members |= {
        "pkg/__init__.py": b"",
        "pkg/weights.npz": data.getvalue() + random.Random(1).randbytes(100_000),
    }
    for name, content in members.items():
        ws.write(f"tree/{name}", content)
    write_wheel(ws.dir / "pkg.whl", members)
    return members


def test_a_wheel_a_folder_and_several_files_agree(ws, package):
    (ws.dir / "tree/a-link.so").symlink_to("pkg/libboth.so")
    (ws.dir / "tree/loop").symlink_to(".")
    before = set(ws.root.rglob("*"))
    wheel, folder = (ws.ok("inspect", each).json for each in ("pkg.whl", "tree"))
    assert set(ws.root.rglob("*")) == before
    several = ws.ok("inspect", "tree/pkg/libboth.so", "tree/pkg/spilling.fatbin").json
    assert [each["format"] for each in (wheel, folder, several)] == [
        "wheel",
        "folder",
        "several files",
    ]
    assert wheel["kernels"] == folder["kernels"]
    assert wheel["devices"] == folder["devices"]
    for found in wheel, folder, several:
        assert (found["fatbins"], found["images"]) == (
            3,
            ["sm_75", "sm_80", "sm_90a", "compute_75", "compute_80"],
        )
        assert found["devices"]["H100"]["fatbins"] == {"native": 1, "jit": 2, "none": 0}
    rows = {each["name"]: each for each in wheel["files"]}
    assert {name: each["size"]["stored_bytes"] for name, each in rows.items()} == {
        name: len(each) for name, each in package.items()
    }
    assert [
        rows[f"pkg/{name}"]["devices"]["T4"]["fatbins"]["native"]
        for name in ("libboth.so", "spilling.fatbin")
    ] == [1, 0]
    text = ws.run("inspect", "pkg.whl", "--on=H100").out
    assert re.search(r"pkg/libboth.so .* 2 +jit +sm 75 80 90a, compute 75\n", text)
    assert re.search(r"\npkg/weights.npz ", text)


def test_what_dropping_an_arch_would_save(ws):
    need("nvcc")
    ws.write(
        "hungry.cu",
        "".join(HUNGRY.replace("hungry", f"k{i}").replace("33", str(i + 40)) for i in range(20)),
    )
    for name, codes in ("with", "sm_75,sm_90"), ("without", "sm_90"):
        ws.tool(
            "nvcc", "-fatbin", "hungry.cu", "-arch=compute_75", f"-code={codes}", "-o", "k.fatbin"
        )
        write_wheel(ws.dir / f"{name}.whl", {"k.fatbin": (ws.dir / "k.fatbin").read_bytes()})
    size, smaller = ((ws.dir / f"{name}.whl").stat().st_size for name in ("with", "without"))
    found = ws.ok("inspect", "with.whl").json
    assert (
        sum(each["wheel_bytes"] for each in found["sizes"]) == found["size"]["wheel_bytes"] == size
    )
    (share,) = [each for each in found["sizes"] if each["arch"] == "sm_75"]
    assert share["wheel_bytes"] == pytest.approx(size - smaller, rel=0.1)
    assert re.search(r"\nsm_75 +machine code .* T4\n", ws.run("inspect", "with.whl").out)


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("must_run_on=T4", "does not run on T4, which must_run_on"),
        ("max_registers=23", "'hungry' has 24 registers on sm_80"),
        ("max_spill_bytes=0", "bytes of stack, which holds its spills"),
        ("max_size=1kB", "allows 1kB"),
    ],
)
def test_each_check_sets_the_exit_status(ws, binaries, setting, words):
    ws.write("k.fatbin", binaries["spilling.fatbin"])
    ws.write(
        "hawk.toml",
        'must_run_on = ["A100", "MI300X"]\n'
        'max_registers = 24\nmax_spill_bytes = 999\nmax_size = "1MB"',
    )
    assert ws.ok("inspect", "k.fatbin").warnings == ["not-checked"]
    assert (
        words
        in ws.fails(1, "check", "inspect", "k.fatbin", "--set", setting, "--kernel=none")["message"]
    )


def test_a_stack_without_spills_passes_and_ptx_cannot_be_checked(ws):
    need("nvrtc")
    ws.write(
        "k.cu",
        "__global__ void k(int* x) { int v[64]; "
        "for (int i = 0; i < *x; ++i) v[i] = x[i]; *x = v[x[1]]; }",
    )
    file = ws.build("k.cu", "--plugin=nvrtc", "--arch=sm_80").entry["path"]
    found = ws.ok("inspect", file, "--set=max_spill_bytes=0")
    assert (found.json["kernels"][0]["stack_bytes"], found.warnings) == (256, [])
    ws.write("k.ptx", ptx_of(["k"]))
    assert ws.ok("inspect", "k.ptx", "--set=max_registers=1").warnings == ["not-checked"]
    assert (
        "allows 100"
        in ws.fails(
            1, "check", "build", "k.cu", "--plugin=nvrtc", "--arch=sm_80", "--set=max_size=100"
        )["message"]
    )
    assert (
        "not a size" in ws.fails(2, "setting", "inspect", "k.ptx", "--set=max_size=big")["message"]
    )


def test_the_fatbins_that_miss_a_gpu_are_named_and_can_be_excepted(ws, binaries):
    ws.write("libboth.a", binaries["libboth.a"])
    outcome = ws.run("inspect", "libboth.a", "--on=A100")
    assert outcome.status == 1
    assert re.search(r"A100 +sm_80 +partial +sm_80 +1 of 2 fatbins has no image", outcome.out)
    assert re.search(r"libboth.a#2 +hopper.o +sm 90a +hopper_only", outcome.out)
    assert re.search(r"\nWhy: .*sm_90a", outcome.out)
    for pattern in "hopper_only", "x<1, 2>,*_only", "hopper.o", "libboth.a#2":
        a100 = ws.ok("inspect", "libboth.a", "--on=A100", "--except", pattern).json["devices"][
            "A100"
        ]
        assert (a100["verdict"], a100["passes"]) == ("none", True)
        assert [(each["fatbin"], each["excepted"]) for each in a100["missing"]] == [
            ("libboth.a#2", True)
        ]
    for device, pattern in ("A100", "hungry"), ("A100", "hopper"), ("V100", "*"):
        ws.fails(1, "check", "inspect", "libboth.a", "--on", device, "--except", pattern)
    ws.write("hawk.toml", 'must_run_on = ["A100"]')
    ws.fails(1, "check", "inspect", "libboth.a")
    ws.ok("inspect", "libboth.a", "--set=must_run_on_except=hopper_only")


def test_a_build_takes_exceptions_too(ws, binaries):
    ws.write("k.cu", LIGHT)
    ws.write("libboth.a", binaries["libboth.a"])
    flags = f"nvcc.link_flags=-Xlinker --whole-archive,{ws.dir}/libboth.a,--no-whole-archive"
    command = [
        "build",
        "k.cu",
        "--emit=shared",
        "--arch=sm_80",
        "--set=must_run_on=A100",
        "--set",
        flags,
    ]
    assert "hopper_only" in ws.fails(1, "check", *command)["message"]
    ws.ok(*command, "--set=must_run_on_except=hopper_*")


def test_a_difference(ws, binaries):
    write_wheel(ws.dir / "old.whl", {"pkg/lib.so": binaries["libboth.so"]})
    write_wheel(
        ws.dir / "new.whl",
        {"pkg/k.fatbin": binaries["spilling.fatbin"], "more.ptx": ptx_of(["added"])},
    )
    found = ws.ok("inspect", "--diff", "old.whl", "new.whl").json
    assert (found["archs_gained"], found["archs_lost"]) == (
        ["compute_80"],
        ["sm_75", "sm_90a", "compute_75"],
    )
    assert (found["kernels_gained"], found["kernels_lost"]) == (["added"], ["hopper_only"])
    assert found["devices"]["T4"] == {"old": "partial", "new": "none"}
    assert "H100" not in found["devices"]
    (change,) = found["kernels_changed"]
    assert change["old"]["registers"] > change["new"]["registers"] == 24
    assert change["old"]["stack_bytes"] == 0 < change["new"]["stack_bytes"]
    assert found["size"]["new"]["wheel_bytes"] == (ws.dir / "new.whl").stat().st_size
    text = ws.run("inspect", "--diff", "old.whl", "new.whl").out
    assert re.search(r"sm_80 +\d+ -> 24 +0 -> \d+ +\+.* hungry", text)
    assert "are the same" in ws.run("inspect", "--diff", "old.whl", "old.whl").out
    ws.fails(1, "check", "inspect", "--diff", "old.whl", "new.whl", "--set=max_spill_bytes=0")
    ws.ok("inspect", "--diff", "new.whl", "old.whl", "--set=max_spill_bytes=0")
    ws.fails(2, "usage", "inspect", "--diff", "old.whl")


class Pipe(io.BytesIO):
    """A zip file that is written to a pipe has its sizes after each member."""

    def seek(self, *_):
        raise OSError


def test_each_form_of_zip_file(ws, monkeypatch):
    members = {"pkg/": "", "pkg/\u00e9 k.ptx": ptx_of(["k"])}
    write_wheel(ws.dir / "stored.whl", members, zipfile.ZIP_STORED)
    ws.write("piped.whl", write_wheel(Pipe(), members).getvalue())
    with zipfile.ZipFile(write_wheel(ws.dir / "commented.zip", members), "a") as wheel:
        wheel.comment = b"x" * 60_000
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 0)
    write_wheel(ws.dir / "zip64.whl", members, zipfile.ZIP_STORED)
    for name in "stored.whl", "piped.whl", "commented.zip", "zip64.whl":
        found = ws.ok("inspect", name).json
        assert [(each["name"], each["file"]) for each in found["kernels"]] == [
            ("k", "pkg/\u00e9 k.ptx")
        ]
        assert found["size"]["wheel_bytes"] == (ws.dir / name).stat().st_size
    assert ws.ok("inspect", write_wheel(ws.dir / "empty.whl", {})).json["files"] == []


def test_bad_archives_get_a_clear_error(ws):
    text = ptx_of(f"k{i}" for i in range(5000))
    sound = write_wheel(io.BytesIO(), {"k.ptx": text}).getvalue()
    entry = sound.index(b"PK\1\2")

    def with_entries(count, field=0, value=b"PK"):
        record = bytearray(sound[entry:-22])
        record[field : field + len(value)] = value
        end = struct.pack("<4s4HIIH", b"PK\5\6", 0, 0, count, count, len(record) * count, entry, 0)
        return sound[:entry] + record * count + end

    large = bytearray(write_wheel(io.BytesIO(), {f"{i}.bin": "x" for i in range(5)}).getvalue())
    for found in re.finditer(b"PK\1\2", bytes(large)):
        struct.pack_into("<I", large, found.start() + 24, 0xF0000000)
    cases = {
        "cut short": sound[:-30],
        "checksum is wrong": with_entries(1, 16, b"1234"),
        "compressed data is damaged": with_entries(1, 24, struct.pack("<I", len(text) + 1)),
        "directory is damaged": sound[:-14] + struct.pack("<HH", 2, 2) + sound[-10:],
        "is encrypted": with_entries(1, 8, b"\1"),
        "members overlap": with_entries(9),
        "more than the limit of 16 GiB": bytes(large),
        "other than deflate": write_wheel(
            io.BytesIO(), {"k.ptx": text}, zipfile.ZIP_LZMA
        ).getvalue(),
        "member 'in/ner.whl', there is another zip": write_wheel(
            io.BytesIO(), {"in/ner.whl": sound}
        ).getvalue(),
        "member 'k.so', the ELF": write_wheel(
            io.BytesIO(), {"k.so": b"\x7fELF\2\1" + b"\1" * 99}
        ).getvalue(),
    }
    for words, content in cases.items():
        ws.write("bad.whl", content)
        assert words in ws.fails(2, "input", "inspect", "bad.whl")["message"]
    ws.write("k.ptx", text)
    ws.tool("ar", "rcS", "inner.a", "k.ptx")
    ws.tool("ar", "rcS", "outer.a", "inner.a")
    assert "another archive" in ws.fails(2, "input", "inspect", "outer.a")["message"]


def test_a_member_past_the_limit_is_refused_before_it_is_unpacked(ws, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 0)
    wheel = bytearray(write_wheel(io.BytesIO(), {"k.so": "x" * 99}).getvalue())
    struct.pack_into(
        "<Q", wheel, wheel.rindex(struct.pack("<Q", 99), 0, wheel.index(b"PK\6\6")), 5 << 30
    )
    ws.write("huge.whl", bytes(wheel))
    assert (
        "'k.so' unpacks to more than the limit of 4 GiB"
        in ws.fails(2, "input", "inspect", "huge.whl")["message"]
    )


def test_what_is_not_searched_gets_a_warning(ws, package):
    (ws.dir / "tree/inside").symlink_to("pkg")
    assert ws.ok("inspect", "tree").warnings == []
    ws.write("outer/kernels.tar.gz", "")
    (ws.dir / "outer/lib").symlink_to("../tree")
    messages = [each["message"] for each in ws.ok("inspect", "outer").json["warnings"]]
    assert [message.split("'")[1] for message in messages] == ["outer/lib", "kernels.tar.gz"]


def test_the_page_replaces_a_page_and_no_binary(ws, package):
    for name in "pkg.whl", "tree/pkg/libboth.so":
        before = (ws.dir / name).read_bytes()
        assert name in ws.fails(2, "usage", "inspect", "--html", name, "tree")["message"]
        assert (ws.dir / name).read_bytes() == before
    for _ in range(2):
        ws.ok("inspect", "tree", "--html", "page.html")


def test_an_archs_forms_stand_together_with_their_total(ws):
    need("nvcc")
    ws.write("k.cu", "__global__ void k(int* x) { *x = 1; }")
    codes = [f"-gencode=arch=compute_{arch},code=sm_{arch}" for arch in (80, 90)]
    ws.tool("nvcc", "-shared", "-rdc=true", "-Xcompiler=-fPIC", *codes, "k.cu", "-o", "k.so")
    rows = re.findall(r"\n(sm_\d+) +(\w+).*? ([\d.]+)%", ws.run("inspect", "k.so").out)
    for first, second, total in rows[:3], rows[3:]:
        assert (first[0], second[0], total[1]) == (total[0], total[0], "all")
        assert float(first[2]) + float(second[2]) == pytest.approx(float(total[2]), abs=0.11)
