"""The remote cache as a folder, and the cache as an archive."""

import base64
import errno
import os
import random
import re

import pytest
from fleet import Fleet, counters, outcome_of
from harness import FAKES

RELEASED_ARCHIVE = """
aGF3ayBhcmNoaXZlIDEKATllZpB2qFqXYfcLRo3fmOwQ0IoWmkHMQsDUze1bFWwpGcUdcK5AE5dJsePauCRr0r7LjP2yZ+Wl
bHwCtgFoYXdrAXXH5J9FtdiEJ355Wt93vUs5nZdMpd2HEOYDuLZ/a68TAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
AAAotS/9IGhBAwABNQEBcgIGc291cmNlAwZhLmVjaG8EIJgtnj65lvVZ5jP00ZTe83YdkJ9aO2R9GoUf6tZ8MsnRAwwBBGVj
aG8CBHRleHQFAAYJYXIvYS5lY2hvBwRlY2hvCANhbnkKCYOum/mCtaL6GANuaGF3awE9YFsK0eAPQsiT7GrCLCvAb9VzufAR
XHdKyH4NkOMw/wAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAKLUv/SAgAQEAYTlDj5kxeZ/o+WhS/Fu5IXYnRU1X
4oGt8YEHKpCh810=
"""


@pytest.fixture
def fleet(ws):
    return Fleet(ws, f"file://{ws.root}/shared%20folder")


def files_in(fleet):
    return sorted(path for path in (fleet.root / "shared folder").rglob("*") if path.is_file())


def entries_in(fleet):
    """Beside them lie the notes that explain misses."""
    return [path for path in files_in(fleet) if path.name.startswith("e")]


def with_fault(fleet, **variables):
    faults = {"LD_PRELOAD": str(FAKES / "faults.fake"), "FAULT_DIR": f"{fleet.root}/shared folder"}
    return fleet.node(**faults, **variables)


def test_racing_nodes_publish_whole_files_without_locks(fleet):
    values = [1, 2] * 3
    nfs = {"FAULT_MAGIC": "0x6969", "FAULT_LOCK": str(errno.ENOLCK)}
    nodes = [with_fault(fleet, value=value, **nfs) for value in values]
    builds = [node.start("build", "k.cpp", "--json") for node in nodes]
    for node, value, outcome in zip(nodes, values, map(outcome_of, builds), strict=True):
        assert (node.value(outcome), outcome.warnings) == (value, [])
    for path in files_in(fleet):
        assert re.fullmatch(r"v1/(..)/[eh]\1[0-9a-f]{62}-[0-9a-f]{24}", "/".join(path.parts[-3:]))
    for value in 1, 2:
        node = fleet.node(value)
        outcome = node.build("k.cpp")
        assert (node.value(outcome), outcome.entry["origin"]) == (value, "remote")


def test_a_damaged_file_is_a_miss(fleet):
    fleet.node().build("a.echo")
    (file,) = entries_in(fleet)
    file.write_bytes(file.read_bytes()[:-1])
    outcome = fleet.node().build("a.echo")
    assert (outcome.entry["hit"], outcome.warnings) == (False, ["remote-rejected"])
    assert fleet.node().build("a.echo").entry["origin"] == "remote"


@pytest.mark.parametrize(
    ("fault", "cause"),
    [({"FAULT_WRITE": str(errno.EDQUOT)}, "quota"), ({"FAULT_STALL": "1"}, "did not answer")],
)
def test_a_sick_folder_costs_one_warning(fleet, fault, cause):
    node = with_fault(fleet, HAWK_CACHE_REMOTE_TIMEOUT="1", **fault)
    assert cause in node.build("a.echo").err
    assert node.build("a.echo", "-DOTHER").warnings == []
    assert counters(node)["errors"] == 1
    assert all(path.suffix == ".part" for path in files_in(fleet))


def test_a_share_that_is_not_mounted_is_noticed(fleet):
    for folder, mode in ("mount/hawk", "on"), ("missing", "read-only"):
        node = fleet.node(HAWK_CACHE_REMOTE=f"file://{fleet.root}/{folder}")
        assert "No such file" in node.build("a.echo", "--set", f"cache.remote_mode={mode}").err
        node.fails(2, "input", "cache", "prune", "--remote")
    assert not (fleet.root / "mount").exists()


def fill(node, numbers):
    for i in numbers:
        node.write(f"{i}.echo", b"xx" + random.Random(i).randbytes(30_000))
    return node.build("-j1", *(f"{i}.echo" for i in numbers))


def test_writers_keep_the_folder_near_its_size(fleet):
    fill(fleet.node(HAWK_CACHE_REMOTE_MAX_SIZE="1MiB"), range(100))
    blocks = sum(path.stat().st_size // 4096 + 1 for path in files_in(fleet))
    assert 900_000 < blocks * 4096 <= 1 << 20
    origins = [fill(fleet.node(), [i]).entry["origin"] for i in (99, 0)]
    assert origins == ["remote", "compiler"]


def test_pruning_removes_only_old_entries(fleet):
    node = fleet.node()
    fill(node, range(3))
    entry = entries_in(fleet)[0]
    kept = [entry.with_name("notes.txt"), entry.with_name("T" + entry.name[1:])]
    for path in *kept, entry.with_suffix(".part"):
        path.touch()
    for path in files_in(fleet):
        os.utime(path, (0, 0))
    fill(fleet.node(), [1])  # A hit counts as a use.
    done = node.ok("cache", "prune", "--remote", "--unused-for", "1d").json
    assert (done["removed"], done["kept"], len(entries_in(fleet))) == (2, 1, 1)
    assert all(path.exists() for path in kept)
    assert fill(fleet.node(), [1]).entry["origin"] == "remote"


def lone_node(fleet, value=1, **variables):
    return fleet.node(value, HAWK_CACHE_REMOTE="", **variables)


def test_an_archive_carries_entries_and_tuning_results(fleet):
    archive = str(fleet.root / "cache.hawk")
    tune = ["tune", "k.cpp", "--tunable", "N=1,2", "--json", "--", "true", "{}"]
    maker, image = lone_node(fleet), lone_node(fleet, HAWK_COMPILE="false")
    maker.build("k.cpp")
    outcome_of(maker.start(*tune))
    exported = maker.ok("cache", "export", archive).json
    assert exported["tuning_results"] == 1
    assert exported["entries"] == maker.ok("cache", "stats").json["entries"]
    assert image.ok("cache", "import", archive).json == exported
    assert image.value(image.build("k.cpp")) == 1
    assert outcome_of(image.start(*tune)).json["origin"] == "stored"

    other = lone_node(fleet, 2)
    other.ok("cache", "import", archive)
    assert other.value(other.build("k.cpp")) == 2


def test_a_released_archive_still_opens(fleet):
    image = lone_node(fleet, HAWK_COMPILE="false")
    image.write("hawk.toml", "")
    image.write("old", base64.b64decode(RELEASED_ARCHIVE))
    assert image.ok("cache", "import", "old").json["entries"] == 1
    assert image.output(image.build("a.echo")) == b"text"


def test_a_damaged_archive_imports_nothing(fleet):
    maker, image = lone_node(fleet), lone_node(fleet)
    for number in range(3):
        maker.build("a.echo", f"-DN={number}")
    maker.ok("cache", "export", "whole")
    whole = (maker.dir / "whole").read_bytes()
    items = [match.start() for match in re.finditer(b"\x01\x39e", whole)]
    places = random.Random(1).sample(range(len(whole)), 40)
    flipped = [whole[:i] + bytes([whole[i] ^ 4]) + whole[i + 1 :] for i in places]
    cut = [whole[:i] for i in [0, *items, *places[:10], len(whole) - 1]]
    for bad in [*flipped, *cut, whole[: items[0]] + whole[items[1] :], whole + b"\0", whole * 2]:
        image.write("bad", bad)
        outcome = image.run("cache", "import", "bad")
        assert (outcome.status, "nothing was imported" in outcome.err) == (2, True)
    assert image.ok("cache", "stats").json["entries"] == 0


def test_an_archive_needs_its_key_and_room(fleet):
    key = fleet.root / "key"
    key.write_text("k" * 32)
    maker = lone_node(fleet)
    fill(maker, range(20))
    unsigned, signed = str(maker.dir / "unsigned"), str(maker.dir / "signed")
    maker.ok("cache", "export", unsigned)
    maker.ok("cache", "export", signed, "--set", f"cache.remote_key_file={key}")
    image = lone_node(fleet, HAWK_CACHE_REMOTE_KEY_FILE=str(key))
    assert "not signed" in image.fails(2, "input", "cache", "import", unsigned)["message"]
    for setting in "cache.max_size=1MiB", "cache.mode=read-only":
        error = image.fails(2, "setting", "cache", "import", signed, "--set", setting)
        assert setting.partition("=")[0] in error["message"]
    assert image.ok("cache", "stats").json["entries"] == 0
    assert image.ok("cache", "import", signed).json["entries"] == 20
    for name in "missing/archive", "k.cpp", "include":
        maker.fails(2, "input", "cache", "export", name)
    maker.ok("cache", "export", signed)
