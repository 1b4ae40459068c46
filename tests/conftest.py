"""Fixtures for the tests of the command and of the Python package."""

import shutil
import tempfile
from pathlib import Path

import pytest
from fleet import Fleet
from harness import PLUGINS, Workspace, need
from redis_server import Redis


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
