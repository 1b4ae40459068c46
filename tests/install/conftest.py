"""An installed hawk, which has been moved since."""

import os
import shutil
from pathlib import Path

import pytest
from installation import install, libdir_of


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    if given := os.environ.get("HAWK_TEST_PREFIX"):
        yield Path(given).resolve()
        return
    root = tmp_path_factory.mktemp("install")
    yield install(root)
    shutil.rmtree(root)


@pytest.fixture
def libdir(prefix):
    return libdir_of(prefix)


@pytest.fixture
def ws(ws, prefix, libdir):
    """A user's workspace, from which that is the only hawk to be found."""
    ws.hawk = [prefix / "bin/hawk"]
    ws.env["PATH"] = f"{prefix}/bin:{ws.env['PATH']}"
    ws.env["PKG_CONFIG_PATH"] = str(libdir / "pkgconfig")
    return ws
