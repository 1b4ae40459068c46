"""The client's folders all lie in one, which the workers cannot see."""

import shlex
import shutil
import tempfile
from pathlib import Path

import pytest
from engines import Dask, Slurm, hiding
from harness import Workspace


@pytest.fixture
def area():
    root = Path(tempfile.mkdtemp(prefix="hawk-test-")).resolve()
    (root / "client").mkdir()
    yield root
    shutil.rmtree(root, ignore_errors=True)


@pytest.fixture
def ws(area):
    return Workspace(area / "client")


@pytest.fixture
def on_workers(ws, area):
    """Starts workers as ssh would. `setup` is a shell command that runs on each one's machine."""

    def configure(setup="", **settings):
        words = [*hiding(area / "client", setup), "env", f"HAWK_CACHE_DIR={area}/worker"]
        ws.env["HAWK_CLUSTER_COMMAND"] = shlex.join(words)
        ws.env.update({f"HAWK_CLUSTER_{name.upper()}": value for name, value in settings.items()})

    return configure


@pytest.fixture
def slurm(ws, area):
    engine = Slurm(area / "slurm", area / "client")
    ws.env["HAWK_CLUSTER_COMMAND"] = engine.command
    try:
        engine.wait_until_idle()
        yield engine
    finally:
        engine.stop()


@pytest.fixture
def dask(ws, area):
    engine = Dask(area / "dask", area / "client")
    ws.env.update(engine.variables, SCHEDULER=engine.address)
    yield engine
    engine.stop()
