"""Simulated machines, each with its own checkout, cache, home and temporary folder."""

from harness import FAKES, HOST, Outcome, Workspace, lines_in

KERNELS = range(8)


class Fleet:
    def __init__(self, ws, remote):
        self.root, self.remote, self.count = ws.root, remote, 0
        self.log = ws.root / "compiles"
        self.shared = {}

    def compiler(self, on_compile=""):
        """All nodes get a compiler that notes each compile, and then runs `on_compile`."""
        script = self.root / "bin/c++"
        script.parent.mkdir(exist_ok=True)
        steps = f"echo compile >>{self.log}\n{on_compile}"
        script.write_text(f'#!/bin/sh\ncase " $* " in *" -c "*)\n{steps}\n;; esac\nexec g++ "$@"\n')
        script.chmod(0o755)
        self.shared["HAWK_HOST_GCC_PATH"] = str(script)

    def compiles(self):
        return len(lines_in(self.log))

    def node(self, value=1, **variables):
        self.count += 1
        node = Workspace(self.root / f"node{self.count}")
        node.env.update(self.shared, HAWK_CACHE_REMOTE=self.remote, HOME=str(node.root))
        node.env.update(HAWK_PLUGIN_PATH=str(FAKES), HAWK_CACHE_REMOTE_TIMEOUT="30")
        node.env.update(variables)
        node.write("k.cpp", HOST.source(before='#include "value.h"'))
        node.write("include/value.h", f"#define VALUE {value}\n")
        node.write("hawk.toml", 'include_dirs = ["include"]\n')
        node.write("a.echo", "text")
        return node


def with_kernels(node):
    for i in KERNELS:
        node.write(f"k{i}.cpp", HOST.source(f"VALUE + {i}", '#include "value.h"'))
    node.ok("explain", "k.cpp")  # Finds the toolchain, so that all start together.
    return node


def start_all(nodes, *args):
    return [node.start("build", "--json", *args) for node in nodes]


def outcome_of(process):
    out, err = process.communicate(timeout=120)
    assert process.returncode == 0, err
    return Outcome(0, out.decode(), err.decode(), started_processes=True)


def counters(node):
    return node.ok("cache", "stats").json["remote"]
