"""Whatever is wrong with the cache or the machine, the build succeeds with at most one warning."""

import errno
import fcntl
import os
import random
import resource
import shutil
import subprocess

import pytest
from harness import BUILD, FAKES, HOST, lines_in

STRANGER = 54321  # A user with no account.


@pytest.fixture(autouse=True)
def source(ws):
    ws.write("k.cpp", HOST.source())


def builds(ws, value=1, **options):
    outcome = ws.build("k.cpp", f"-DVALUE={value}", **options)
    assert ws.value(outcome) == value
    return outcome.entry["hit"], outcome.warnings


def inject(ws, **faults):
    ws.env.update(LD_PRELOAD=str(FAKES / "faults.fake"), FAULT_DIR=str(ws.cache))
    ws.env.update({name: str(value) for name, value in faults.items()})


@pytest.fixture
def unprivileged(ws):
    """Options that run hawk as a user whom permissions bind."""
    if os.geteuid() != 0:
        return {}
    for part in ("cli/hawk", "core/hawk-watch.so", "plugins/host_gcc.so"):
        ws.write(ws.root / "hawk" / part, (BUILD / part).read_bytes()).chmod(0o755)
    ws.hawk = [ws.root / "hawk/cli/hawk"]
    ws.env["PATH"] = os.defpath
    for folder in (ws.root, ws.dir, ws.temp):
        os.chown(folder, STRANGER, STRANGER)
    return {"user": STRANGER, "group": STRANGER, "extra_groups": []}


@pytest.mark.parametrize(
    "damage", ["empty", "cut", "halved", "zeroed", "zeroed after the head", "noise", "gone"]
)
def test_a_ruined_store(ws, damage):
    builds(ws)
    whole = ws.store_file().read_bytes()
    ws.store_file().write_bytes(
        {
            "cut": whole[:100],
            "halved": whole[: len(whole) // 2],
            "zeroed": bytes(len(whole)),
            "zeroed after the head": whole[:8192].ljust(len(whole), b"\0"),
            "noise": random.Random(1).randbytes(len(whole)),
        }.get(damage, b"")
    )
    if damage == "gone":
        shutil.rmtree(ws.store_file().resolve().parent)
    assert builds(ws) == (False, ["cache-repaired"])
    assert builds(ws) == (True, [])


@pytest.mark.parametrize("mend", ["build", "verify"])
def test_a_damaged_record(ws, mend):
    marker = 0x5A6B7C1D
    builds(ws, 1)
    builds(ws, marker)
    whole = ws.store_file().read_bytes()
    damaged = whole.replace(b"\x7fELF", b"\x7fELG")
    ws.store_file().write_bytes(
        whole[: whole.rindex(b"\x7fELF")] + damaged[whole.rindex(b"\x7fELF") :]
    )
    if mend == "verify":
        assert ws.ok("cache", "verify").json == {"damaged": True, "kept": 3, "warnings": []}
    assert builds(ws, marker) == (False, ["cache-repaired"] if mend == "build" else [])
    assert builds(ws, marker) == builds(ws, 1) == (True, [])
    assert not ws.ok("cache", "verify").json["damaged"]


@pytest.mark.slow
def test_verify_survives_and_repairs_damage_inside_lmdbs_pages(ws):
    ws.env["HAWK_PLUGIN_PATH"] = str(FAKES)
    sources = [ws.write(f"{i}.echo", str(i)).name for i in range(40)]
    ws.build(*sources)
    ws.ok("cache", "prune")
    whole = ws.store_file().read_bytes()
    rng = random.Random(2026)
    kept = []
    for trial in range(120):
        # About half of the changes fall on unused bytes, and the pages' layout varies.
        if trial >= 40 and len(kept) > 20:
            break
        damaged = bytearray(whole)
        at = rng.randrange(2, len(whole) // 4096) * 4096 + rng.randrange(8, 48)
        damaged[at : at + 4] = rng.randbytes(4)
        ws.store_file().write_bytes(damaged)
        report = ws.ok("cache", "verify").json
        kept += [report["kept"]] * report["damaged"]
        assert ws.build(*sources, "-DAGAIN").warnings == ws.build(*sources).warnings == []
        assert not ws.ok("cache", "verify").json["damaged"]
    assert len(kept) > 20
    assert sorted(kept)[len(kept) // 2] > 20, "most entries should outlive one bad page"


@pytest.mark.parametrize("spare_kib", [0, 100, 280, 320])
def test_a_full_disk(ws, spare_kib):
    ws.cache.mkdir()
    ws.with_mount(
        f"mount -t tmpfs -o size=1m none {ws.cache} && "
        f"head -c {1024 - spare_kib}K /dev/zero > {ws.cache}/filler"
    )
    assert builds(ws) == (False, ["cache-unavailable"])
    assert "No space left on device" in ws.build("k.cpp", "-DVALUE=1").err


@pytest.mark.parametrize("upkeep", [["prune"], ["clear"], ["verify"]])
def test_roots_upkeep_leaves_the_cache_to_its_owner(ws, unprivileged, upkeep):
    if not unprivileged:
        pytest.skip("this needs two users, and so root")
    builds(ws, 1, **unprivileged)
    ws.ok("cache", *upkeep)
    assert [builds(ws, 2, **unprivileged) for _ in range(2)] == [(False, []), (True, [])]
    ws.ok("cache", "clear", **unprivileged)


@pytest.mark.parametrize("part", ["", "locks", "current", "current/data.mdb", "current/lock.mdb"])
@pytest.mark.parametrize("kind", ["noise", "folder", "pipe"])
def test_a_build_and_clear_work_whatever_stands_in_a_files_place(ws, part, kind):
    def replace():
        path = ws.cache / "v1" / part
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        makers = {"folder": os.mkdir, "pipe": os.mkfifo}
        makers.get(kind, lambda path: path.write_bytes(b"\xff" * 10_000))(path)

    builds(ws, 1)
    replace()
    builds(ws, 2)
    assert builds(ws, 2) == (True, [])
    # Root could enter the store's folder whatever its permissions.
    assert (ws.cache / "v1/current").stat().st_mode & 0o700 == 0o700
    replace()
    ws.ok("cache", "clear")
    assert [builds(ws), builds(ws)] == [(False, []), (True, [])]


@pytest.mark.parametrize("at", [0, 4096], ids=["first page", "second page"])
def test_a_repair_keeps_tuning_results(ws, at):
    timed = ["--", "sh", "-c", "echo 1; echo hawk_seconds=$((9 - ${HAWK_CONFIG#VALUE=}))", "{}"]
    ws.write("hawk.toml", "tunables = { VALUE = [1, 2, 3] }")
    assert ws.run("tune", "k.cpp", *timed).status == 0
    with open(ws.store_file(), "r+b") as file:
        file.seek(at)
        file.write(bytes(4096))
    again = ws.run("tune", "--json", "k.cpp", *timed)
    assert (again.json["origin"], again.warnings) == ("stored", ["cache-repaired"])
    assert not ws.ok("cache", "verify").json["damaged"]


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EDQUOT])
def test_writes_that_fail_lose_nothing(ws, code):
    builds(ws, 1)
    inject(ws, FAULT_WRITE=code)
    assert builds(ws, 2) == (False, ["cache-unavailable"])
    assert builds(ws, 1) == (True, [])
    del ws.env["FAULT_WRITE"]
    assert [builds(ws, 2), builds(ws, 2)] == [(False, []), (True, [])]


def test_a_limit_on_file_size(ws):
    builds(ws, 1)
    limit = ws.store_file().stat().st_size + 4096
    outcome = builds(
        ws, 2, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    )
    assert outcome == (False, ["cache-unavailable"])


def test_a_read_only_cache_still_hits(ws, unprivileged):
    builds(ws, 1, **unprivileged)
    subprocess.run(["chmod", "-R", "a-w", ws.cache], check=True)
    assert builds(ws, 1, **unprivileged) == (True, [])
    assert builds(ws, 2, **unprivileged) == (False, ["cache-unavailable"])
    subprocess.run(["chmod", "-R", "u+w", ws.cache], check=True)


def test_a_read_only_mount_still_hits(ws):
    builds(ws, 1)
    ws.with_mount(f"mount --bind -o ro {ws.cache} {ws.cache}")
    assert [builds(ws, 1), builds(ws, 2)] == [(True, []), (False, ["cache-unavailable"])]


def test_the_modes(ws):
    for mode in ("off", "read-only"):
        ws.env["HAWK_CACHE_MODE"] = mode
        assert builds(ws) == (False, [])
        assert not ws.cache.exists()
    del ws.env["HAWK_CACHE_MODE"]
    builds(ws)
    before = ws.store_file().read_bytes()
    ws.env["HAWK_CACHE_MODE"] = "read-only"
    assert [builds(ws), builds(ws, 2)] == [(True, []), (False, [])]
    assert ws.store_file().read_bytes() == before


@pytest.mark.parametrize("home", [None, "/no/such/home", "/usr", "/etc/passwd"])
def test_no_usable_home(ws, unprivileged, home):
    for name in ("HAWK_CACHE_DIR", "XDG_CACHE_HOME", "HOME", "USER", "LOGNAME"):
        ws.env.pop(name, None)
    if home:
        ws.env["HOME"] = home
    assert builds(ws, **unprivileged) == (False, ["cache-relocated"])
    again = ws.build("k.cpp", "-DVALUE=1", **unprivileged)
    assert again.entry["hit"]
    assert "cache.dir" in again.err


def test_a_private_folder_that_others_can_write_is_not_used(ws):
    planted = ws.temp / f"hawk-{os.geteuid()}"
    planted.mkdir()
    planted.chmod(0o777)
    seen = ws.root / "seen"
    ws.compiler(f"pwd >> {seen}")
    builds(ws)
    assert not lines_in(seen)[0].startswith(str(planted))


def test_a_noexec_temp_folder(ws, plugin):
    ws.with_mount(f"mount -t tmpfs -o noexec none {ws.temp}")
    ws.write(plugin.file, plugin.source("1"))
    assert ws.build(plugin.file, *plugin.args).warnings == []
    assert ws.build(plugin.file, *plugin.args).entry["hit"]


@pytest.mark.parametrize("magic", ["0x6969", "0x0BD00BD0"], ids=["NFS", "Lustre"])
def test_a_network_file_system_is_left_alone(ws, magic):
    ws.cache.mkdir()
    inject(ws, FAULT_MAGIC=magic)
    assert [builds(ws), builds(ws)] == [(False, ["cache-relocated"]), (True, [])]
    assert list(ws.cache.iterdir()) == []
    assert "LMDB is not safe" in ws.ok("cache", "stats").json["problem"]


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK])
def test_without_locks_nothing_new_is_stored(ws, code):
    builds(ws)
    inject(ws, FAULT_LOCK=code)
    assert [builds(ws), builds(ws, 2)] == [(True, []), (False, ["cache-unavailable"])]


def test_a_process_number_that_another_namespace_holds(ws):
    builds(ws)
    with open(ws.store_file().with_name("lock.mdb"), "r+b") as table:
        fcntl.lockf(table, fcntl.LOCK_EX, 1 << 23, 1)
        assert [builds(ws), builds(ws, 2), builds(ws, 2)] == [(True, []), (False, []), (True, [])]


def test_a_compiler_inherits_no_descriptor_of_the_cache(ws):
    seen = ws.root / "seen"
    ws.compiler(f"ls -l /proc/$$/fd >> {seen}")
    builds(ws)
    assert "pipe:" in seen.read_text()
    assert str(ws.cache) not in seen.read_text()
