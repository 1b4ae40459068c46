"""Many machines, one Redis: who compiles, and who gets what."""

import os
import shutil
import signal

import pytest
from fleet import KERNELS, counters, outcome_of, start_all, with_kernels
from harness import HOST, need, unwatched, wait_until


def held_compiler(fleet):
    """Compiles wait until the returned file exists. The watcher does not see the loop."""
    gate = fleet.root / "gate"
    fleet.compiler(f"until [ -e {unwatched(gate)} ]; do sleep 0.05; done")
    return gate


def test_sixteen_nodes_compile_eight_kernels_once(fleet, redis):
    fleet.compiler()
    nodes = [with_kernels(fleet.node(100)) for _ in range(16)]
    outcomes = map(outcome_of, start_all(nodes, *(f"k{i}.cpp" for i in KERNELS)))
    binaries = set()
    for node, outcome in zip(nodes, outcomes, strict=True):
        assert outcome.warnings == []
        binaries.add(tuple((node.dir / f"hawk-out/k{i}.host.so").read_bytes() for i in KERNELS))
    assert (fleet.compiles(), len(binaries), redis.leases()) == (8, 1, [])
    assert sum(counters(node)["stored"] for node in nodes) == 16  # Each is compiled and linked.
    assert nodes[-1].value(nodes[-1].build("k7.cpp")) == 107


@pytest.mark.slow
def test_leases_count_in_a_call_that_outlasts_the_time_limit(fleet):
    fleet.compiler("sleep 1.5")
    nodes = [with_kernels(fleet.node(HAWK_TIMEOUT="4")) for _ in range(2)]
    for build in start_all(nodes, "-j1", "--emit", "object", *(f"k{i}.cpp" for i in KERNELS)):
        outcome_of(build)
    assert fleet.compiles() == 8


def test_a_remote_hit_is_kept_and_a_local_hit_touches_nothing(fleet, redis):
    first, second = fleet.node(), fleet.node()
    assert first.build("k.cpp").entry["origin"] == "compiler"
    assert second.ok("explain", "k.cpp").entry["origin"] == "remote"
    fetched = second.build("k.cpp")
    assert (fetched.entry["hit"], fetched.entry["origin"]) == (True, "remote")
    assert not fetched.started_processes
    assert second.value(fetched) == 1
    before = redis.connections()
    # The first goes the long way, and the second takes its shortcut.
    assert [second.build("k.cpp").entry["origin"] for _ in range(2)] == ["cache", "cache"]
    assert redis.connections() == before
    assert "hit (remote)" in fleet.node().run("build", "k.cpp").out


def test_a_cold_start_takes_a_round_trip_for_the_units_and_one_for_the_links(fleet):
    sources = [f"k{i}.cpp" for i in KERNELS]
    with_kernels(fleet.node()).build(*sources)
    node = with_kernels(fleet.node(HAWK_CACHE_REMOTE_MODE="off"))
    del node.env["HAWK_CACHE_REMOTE_MODE"]
    node.build(*sources)
    counted = counters(node)
    assert (counted["hits"], counted["misses"], counted["round_trips"]) == (16, 0, 2)


def test_the_ranks_of_a_machine_fetch_each_entry_once(fleet):
    sources = [f"k{i}.cpp" for i in KERNELS]
    with_kernels(fleet.node()).build(*sources)
    node = with_kernels(fleet.node())
    for rank in start_all([node] * 8, *sources):
        assert outcome_of(rank).warnings == []
    assert (counters(node)["hits"], counters(node)["stored"]) == (16, 0)


def test_every_toolchain_is_shared(fleet, plugin):
    outcomes = []
    for node in fleet.node(), fleet.node():
        node.write(plugin.file, plugin.source(before='#include "value.h"'))
        outcome = node.build(plugin.file, *plugin.args)
        outcomes.append((outcome.entry["origin"], node.output(outcome), outcome.entry["kernels"]))
    assert [origin for origin, *_ in outcomes] == ["compiler", "remote"]
    assert outcomes[0][1:] == outcomes[1][1:]


@pytest.mark.slow
def test_a_living_holder_keeps_its_lease_and_a_dead_one_is_replaced(fleet, redis):
    gate = held_compiler(fleet)
    holder = fleet.node().start("build", "k.cpp")
    wait_until(lambda: fleet.compiles() == 1)
    (lease,) = redis.leases()
    token = redis("GET", lease)
    nodes = [fleet.node() for _ in range(3)]
    waiters = start_all(nodes, "k.cpp")
    renewals = []

    def has_outlived_a_lease():
        renewals.append(redis("PEXPIRETIME", lease))
        return renewals[-1] - renewals[0] > 4000

    wait_until(has_outlived_a_lease)
    assert (redis("GET", lease), fleet.compiles()) == (token, 1)
    holder.kill()
    holder.communicate()
    wait_until(lambda: fleet.compiles() == 2)
    gate.touch()
    for node, waiter in zip(nodes, waiters, strict=True):
        assert node.value(outcome_of(waiter)) == 1
    assert fleet.compiles() == 2


def test_killing_redis_in_the_middle_loses_no_build(fleet, redis):
    gate = held_compiler(fleet)
    nodes = [fleet.node() for _ in range(3)]
    builds = start_all(nodes, "k.cpp")
    wait_until(lambda: fleet.compiles() == 1 and redis.connections() > 3)
    os.kill(redis.process.pid, signal.SIGKILL)
    gate.touch()
    for node, build in zip(nodes, builds, strict=True):
        outcome = outcome_of(build)
        assert (node.value(outcome), outcome.warnings) == (1, ["remote-unavailable"])


def test_a_fleet_does_not_wait_in_line_for_a_source_that_fails(fleet, redis):
    fleet.compiler()
    first = fleet.node()
    first.build("k.cpp", "--emit", "object")
    (entry,) = redis.entries()
    redis("DEL", entry)
    lease, holders = entry + b":lease", iter(range(10_000))
    redis("SET", lease, "first")
    waiter = fleet.node().start("build", "k.cpp", "--emit", "object", "--json")
    # One holder after another leaves nothing.
    wait_until(lambda: redis("SET", lease, next(holders)) and waiter.poll() is not None)
    assert outcome_of(waiter).entry["origin"] == "compiler"


def test_nodes_whose_headers_differ_get_their_own(fleet):
    fleet.compiler()
    values = [1, 2, 1, 2]
    nodes = [fleet.node(value) for value in values]
    outcomes = list(map(outcome_of, start_all(nodes, "k.cpp")))
    assert [node.value(each) for node, each in zip(nodes, outcomes, strict=True)] == values
    assert fleet.compiles() == 2

    shadowed = fleet.node(1)
    shadowed.write("value.h", "#define VALUE 3\n")
    outcome = shadowed.build("k.cpp")
    assert shadowed.value(outcome) == 3
    assert ("header", "value.h") in outcome.changes


def test_a_system_header_is_checked_for_every_fetch(fleet):
    system = fleet.root / "system"
    maker, node = fleet.node(CPATH=str(system)), fleet.node(CPATH=str(system))
    for each in maker, node:
        each.write("k.cpp", HOST.source("SYSTEM", "#include <system.h>"))
    maker.write(system / "system.h", "#define SYSTEM 1\n")
    for number in range(3):
        maker.build("k.cpp", f"-DN={number}")
    assert [node.build("k.cpp", f"-DN={number}").entry["origin"] for number in (0, 1)] == [
        "remote"
    ] * 2
    maker.write(system / "system.h", "#define SYSTEM 2\n")
    assert node.value(node.build("k.cpp", "-DN=2")) == 2


def test_nodes_whose_compilers_differ_get_their_own(fleet):
    for value in 1, 2:
        node = fleet.node()
        node.write("k.cpp", HOST.source("OWN"))
        node.env["HAWK_HOST_GCC_PATH"] = str(fleet.root / "c++")
        node.script(fleet.root / "c++", f'exec g++ -DOWN={value} "$@"')
        assert node.value(node.build("k.cpp")) == value


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="it names x86 CPUs")
def test_nodes_whose_cpus_differ_get_their_own(fleet):
    need("host_gcc")
    # One script, which takes its machine's CPU from where no watcher sees it.
    cpu = fleet.root / "cpu"
    body = f'cpu=$(cat {unwatched(cpu)}); for word; do shift; [ "$word" = -march=native ] && '
    body += f'word=-march=$cpu; set -- "$@" "$word"; done; exec {shutil.which("g++")} "$@"'
    fleet.shared["HAWK_HOST_GCC_PATH"] = str(fleet.node().script(fleet.root / "c++", body))
    seen = []
    for name in "x86-64", "x86-64-v2", "x86-64":
        cpu.write_text(name)
        node = fleet.node()
        node.write(
            "k.cpp",
            HOST.source(
                before="#ifdef __SSE4_2__\n#define VALUE 2\n#else\n#define VALUE 1\n#endif"
            ),
        )
        outcome = node.build("k.cpp")
        seen.append((node.value(outcome), outcome.entry["origin"]))
    assert seen == [(1, "compiler"), (2, "compiler"), (1, "remote")]


def test_what_cannot_be_cached_is_not_shared(fleet, redis):
    node = fleet.node()
    node.write("k.cpp", HOST.source("__TIME__[7]"))
    assert node.build("k.cpp", "--emit", "object").warnings == ["uncacheable"]
    assert redis("KEYS", "*") == []


def test_a_read_only_node_takes_and_never_writes(fleet, redis):
    reader = fleet.node(HAWK_CACHE_REMOTE_MODE="read-only")
    assert reader.build("a.echo").entry["origin"] == "compiler"
    assert b"cmdstat_set" not in redis("INFO", "commandstats")
    assert redis("KEYS", "*") == []
    fleet.node().build("a.echo")
    late = fleet.node(HAWK_CACHE_REMOTE_MODE="read-only", HAWK_COMPILE="false")
    assert late.build("a.echo").entry["origin"] == "remote"
    assert fleet.node(HAWK_CACHE_MODE="off").build("a.echo").entry["origin"] == "compiler"


def test_a_fleet_searches_once(fleet, redis):
    runs = fleet.root / "runs"
    program = ["sh", "-c", f"echo >>{runs}; echo hawk_seconds=0.00${{HAWK_CONFIG#*=}} # {{}}"]
    command = ["tune", "k.cpp", "--tunable", "N=3,1,2", "--json", "--", *program]
    nodes = [fleet.node() for _ in range(3)]
    answers = [outcome_of(each).json for each in [node.start(*command) for node in nodes]]
    assert sorted(each["origin"] for each in answers) == ["search", "stored", "stored"]
    assert [each["config"] for each in answers] == [{"N": "1"}] * 3
    before = redis.connections(), runs.read_text()
    for node in nodes:
        assert outcome_of(node.start(*command)).json["origin"] == "stored"
    assert (redis.connections(), runs.read_text()) == before
    (result,) = redis("KEYS", "hawk:v1:T*")
    assert redis("TTL", result) == -1
