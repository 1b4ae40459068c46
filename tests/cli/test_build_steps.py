"""`hawk build` runs only the steps that an edit reaches, and gives what a whole compile gives."""

import json

import pytest
from harness import HOST, need
from launching import need_steps_of

pytestmark = pytest.mark.slow

SOURCE = """{prologue}#include "k.h"
{linkage} {qualifier} void k(int* out) {{ *out = {body}; }}
void* address() {{ return (void*)k; }}  // {comment}
"""


class Edits:
    def __init__(self, ws, name, *flags, linkage='extern "C"'):
        self.ws, self.plugin, self.linkage = ws, need(name), linkage
        self.command = [self.plugin.file, *self.plugin.args, *flags]
        ws.write("k.h", "#define V 1\n")

    def build(self, *more, body="V", comment=""):
        """Returns the compiling steps that ran, and the number of those that were restored."""
        fields = vars(self.plugin) | {"body": body, "comment": comment, "linkage": self.linkage}
        self.ws.write(self.plugin.file, SOURCE.format(**fields))
        outcome = self.ws.build(*self.command, *more, "--trace", "trace.json")
        whole = self.ws.build(*self.command, *more, "--set", "cache.mode=off", "-o", "whole")
        assert self.ws.output(outcome) == self.ws.output(whole)
        for field in "kernels", "log":
            assert outcome.entry[field] == whole.entry[field]
        assert (outcome.entry["hit"], outcome.warnings) == (False, [])
        events = json.loads((self.ws.dir / "trace.json").read_text())["traceEvents"]
        names = [each["name"].removeprefix("step ") for each in events]
        return {"cudafe++", "cicc", "ptxas", "g++ -S"} & set(names), names.count("restore a step")


def test_an_object_keeps_its_host_half_when_a_kernel_is_edited(ws):
    edits = Edits(ws, "nvcc", "--emit", "object", linkage="static")
    assert edits.build() == ({"cudafe++", "cicc", "ptxas", "g++ -S"}, 0)
    assert edits.build("-DUNUSED", comment="reworded")[0] == set()
    assert edits.build(body="V + 1")[0] == {"cudafe++", "cicc", "ptxas"}
    assert edits.build("--arch", "sm_75")[0] == {"cicc", "ptxas", "g++ -S"}


def test_a_fatbin_is_reused_unless_its_names_are_made_from_the_source(ws):
    edits = Edits(ws, "nvcc")
    edits.build()
    assert edits.build("-DUNUSED", comment="reworded") == (set(), 2)
    edits.linkage = (
        "namespace { struct Own {}; } template <class> __global__ void t() {} auto p = t<Own>;"
    )
    edits.build()
    assert edits.build(comment="reworded")[0] == {"cicc", "ptxas"}


@pytest.mark.parametrize(("name", "compiler"), [("host_gcc", "g++"), ("hipcc", "hipcc")])
def test_a_comment_or_an_unused_define_costs_only_preprocessing(ws, name, compiler):
    if name == HOST.name:
        need_steps_of(compiler)
    edits = Edits(ws, name)
    assert edits.build()[1] == 0
    assert edits.build("-DUNUSED")[1] == 1
    assert edits.build(comment="reworded")[1] == 1
    # The entry that was made from a restored step rests on the headers too.
    ws.write("k.h", "#define V 2\n")
    assert edits.build(comment="reworded")[1] == 0
