"""Fixtures for the tests of the command and of the Python package."""

import shutil
import signal
import tempfile
from collections import Counter
from pathlib import Path

import harness
import pytest
from fleet import Fleet
from harness import PLUGINS, Workspace, need
from redis_server import Redis


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out GPU compilers and slow tests")


def pytest_configure(config):
    # A shell starts a background job with SIGINT ignored, and every child would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    harness.is_quick = config.getoption("--quick")


def pytest_runtest_setup(item):
    if harness.is_quick and item.get_closest_marker("slow"):
        pytest.skip("--quick leaves out slow tests")


def pytest_terminal_summary(terminalreporter):
    """Gives each reason for a skip once. pytest's own -rs would repeat it for every test."""
    skipped = terminalreporter.stats.get("skipped", [])
    reasons = Counter(report.longrepr[2].removeprefix("Skipped: ") for report in skipped)
    for reason, count in reasons.most_common():
        terminalreporter.write_line(f"{count:4} skipped: {reason}")


@pytest.fixture
def ws():
    # Not pytest's own folder, which only its owner can enter.
    root = Path(tempfile.mkdtemp(prefix="hawk-test-")).resolve()
    root.chmod(0o755)
    yield Workspace(root)
    shutil.rmtree(root, ignore_errors=True)


@pytest.fixture(params=list(PLUGINS))
def plugin(request):
    return need(request.param)


@pytest.fixture
def redis(ws):
    server = Redis(ws.root)
    yield server
    server.stop()


@pytest.fixture
def fleet(ws, redis):
    return Fleet(ws, redis.url)
