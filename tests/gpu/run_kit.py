"""Runs hawk's tests on this machine's GPUs: python3 hawk-gpu-kit/run.py [PYTEST OPTION...]

scripts/gpu-kit puts this at the top of the kit. It needs Python 3.12 or later with pytest and
NumPy. It ends within eight minutes, and exits with 1 if a test failed.
"""

import collections
import os
import sys
import time
from pathlib import Path

import pytest

KIT = Path(__file__).resolve().parent
# A test that starts at the last moment still ends within the eight minutes.
SECONDS_FOR_ONE, SECONDS_TO_START_ALL = 100, 360


class Table:
    """A pytest plugin that keeps the time, and ends the run with each test's result."""

    def __init__(self):
        self.deadline = time.monotonic() + SECONDS_TO_START_ALL
        self.rows = {}

    def pytest_runtest_setup(self):
        if time.monotonic() > self.deadline:
            pytest.fail("not run, because the time was up", pytrace=False)

    def pytest_runtest_logreport(self, report):
        if report.passed and report.when != "call":
            return
        detail = ", ".join(
            [f"{report.duration:.1f} s", *(text for _, text in report.user_properties)]
        )
        if report.skipped:
            detail = report.longrepr[2].removeprefix("Skipped: ")
        self.rows[report.nodeid.partition("::test_")[2]] = (report.outcome, detail)

    def text(self):
        from gpu_machine import cards

        width = max(map(len, self.rows))
        counts = collections.Counter(outcome for outcome, _ in self.rows.values())
        lines = [f"\nCard: {card}" for card in cards() or ["none"]]
        for name, (outcome, detail) in self.rows.items():
            lines.append(f"{name:{width}}  {outcome:7}  {detail}")
        totals = (f"{counts[each]} {each}" for each in ("passed", "failed", "skipped"))
        return "\n".join([*lines, ", ".join(totals)])


def main():
    packages = str(KIT / "packages")
    sys.path.insert(0, packages)
    os.environ["PYTHONPATH"] = ":".join(filter(None, [packages, os.environ.get("PYTHONPATH")]))
    os.environ["HAWK_TEST_BUILD"] = f"{packages}/hawk/_home"
    # The machine's own plugins have nothing to add, and can be slow to load.
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    options = [
        "-q",
        "-p",
        "pytest_timeout",
        f"--timeout={SECONDS_FOR_ONE}",
        "-p",
        "no:cacheprovider",
    ]
    table = Table()
    status = pytest.main([*options, str(KIT / "tests/gpu"), *sys.argv[1:]], plugins=[table])
    if table.rows:
        print(table.text())
    return status


if __name__ == "__main__":
    sys.exit(main())
