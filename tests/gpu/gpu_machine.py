"""This machine's real GPUs, and running a case of gpu_cases.py."""

import functools
import json
import os
import subprocess
import sys

import gpu_cases
import pytest
from gpu_memory import Driver
from harness import HAWK

TARGETS = ["cuda", "hip"]
# Taken before any test hides the GPUs.
VARIABLES = {name: value for name, value in os.environ.items() if not name.startswith("HAWK_")}


@functools.cache
def visible_archs(target):
    command = [HAWK, "config", "--json", "--set", "cache.mode=off"]
    settings = json.loads(subprocess.check_output(command, env=VARIABLES, cwd="/"))["settings"]
    archs = settings[f"{target}.arch"]
    return archs["value"] if archs["from"] == "probe" else []


def cards():
    """The first GPU of each vendor, which is the one that the tests use."""
    return [
        f"{Driver(target).name(0)} ({', '.join(archs)})"
        for target in TARGETS
        if (archs := visible_archs(target))
    ]


def by_name(cases):
    return pytest.mark.parametrize("case", [each.__name__ for each in cases])


def run_case(case, target, variables):
    command = [sys.executable, gpu_cases.__file__, case, target]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
