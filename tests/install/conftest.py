"""An installed hawk, which has been moved since."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BUILD


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    if given := os.environ.get("HAWK_TEST_PREFIX"):
        yield Path(given).resolve()
        return
    root = tmp_path_factory.mktemp("install")
    install = ["meson", "install", "--no-rebuild", "--quiet", "-C", BUILD]
    subprocess.run([*install, "--destdir", root / "first"], check=True)
    (command,) = (root / "first").glob("**/bin/hawk")
    yield command.parents[1].rename(root / "moved")
    shutil.rmtree(root)


@pytest.fixture
def libdir(prefix):
    (library,) = prefix.glob("**/libhawk.so")
    return library.parent


@pytest.fixture
def ws(ws, prefix, libdir):
    """A user's workspace, from which that is the only hawk to be found."""
    ws.hawk = [prefix / "bin/hawk"]
    ws.env["PATH"] = f"{prefix}/bin:{ws.env['PATH']}"
    ws.env["PKG_CONFIG_PATH"] = str(libdir / "pkgconfig")
    return ws
