"""What hawk reads, stores and holds in memory grows no faster than the job."""

import os
import resource
from pathlib import Path

import pytest

MEBIBYTE = 1 << 20
LARGE = 40 * MEBIBYTE


def bytes_read(ws, *args):
    process = ws.start(*args)
    # Until it is reaped, the kernel still shows its counters.
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    counters = Path(f"/proc/{process.pid}/io")
    lines = counters.read_text().splitlines() if os.access(counters, os.R_OK) else []
    _, err = process.communicate()
    assert process.returncode == 0, err
    if not lines:
        pytest.skip("this kernel does not show this user what an ended process has read")
    return int(dict(line.split(": ") for line in lines)["rchar"])


@pytest.mark.slow
def test_a_miss_does_not_read_the_entries_of_all_other_folders(ws):
    def source(number):
        ws.write(f"{number}/value.h", f"#define VALUE {number}\n")
        return ws.write(f"{number}/k.cpp", '#include "value.h"\nchar pad[200000] = {VALUE};')

    new, read = source(1), {}
    for number in range(2, 62):
        ws.build(source(number), "--emit", "object")
        if number in (21, 61):
            read[number] = bytes_read(ws, "explain", new, "--emit", "object")
    assert read[61] < 1.5 * read[21]


def test_identical_headers_are_not_recorded_in_pairs(ws):
    def stored_bytes(count):
        for number in range(count):
            ws.write(f"{count}/{number}.h", "#pragma once\n")
        lines = [f'#include "{number}.h"\n' for number in range(count)]
        source = ws.write(f"{count}/k.cpp", "".join(lines))
        ws.build(source, "--emit", "object")
        (size,) = (
            entry["bytes"]
            for entry in ws.ok("cache", "list").json["entries"]
            if entry["source"] == f"{count}/k.cpp"
        )
        return size

    assert stored_bytes(400) < 12 * stored_bytes(40)


def with_memory_for_one_copy():
    # Each thread's whole stack counts as data.
    resource.setrlimit(resource.RLIMIT_STACK, (MEBIBYTE, MEBIBYTE))
    resource.setrlimit(resource.RLIMIT_DATA, (LARGE * 3 // 2, LARGE * 3 // 2))


@pytest.fixture
def large(ws):
    # The check would hold a second result beside the first.
    del ws.env["HAWK_CHECK_FAST_PATH"]
    return ws.write("k.cpp", f"char pad[{LARGE}] = {{1}};")


@pytest.mark.slow
@pytest.mark.parametrize("emit", ["object", "shared"])
def test_a_hit_holds_a_large_output_once(ws, large, emit):
    expected = ws.output(ws.build(large, "--emit", emit))
    # The first of these hits goes the long way, and leaves the shortcut for the second.
    large.touch()
    for folder in ("long", "short"):
        hit = ws.build(large, "--emit", emit, "-o", folder, preexec_fn=with_memory_for_one_copy)
        assert hit.entry["hit"]
        assert ws.output(hit) == expected


@pytest.mark.slow
def test_large_objects_come_back_for_a_new_link(ws, large):
    flags = ["--set", "host_gcc.link_flags=-Wl,-z,now"]
    ws.build(large)
    linked = ws.build(large, *flags)
    assert (linked.entry["hit"], linked.entry["compiled_sources"]) == (False, [])
    fresh = ws.build(large, *flags, "--set", "cache.mode=off", "-o", "fresh")
    assert ws.output(linked) == ws.output(fresh)
