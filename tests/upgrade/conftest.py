"""A release and the checkout, side by side in one user's project."""

import copy
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import BUILD, ROOT, Workspace
from installation import install, libdir_of


@dataclass
class Version:
    source: Path
    build: Path
    prefix: Path
    ws: Workspace

    def __post_init__(self):
        # The folders and the environment stay shared with the other version.
        self.ws = copy.copy(self.ws)
        self.ws.hawk = [self.prefix / "bin/hawk"]
        self.libdir = libdir_of(self.prefix)

    def python(self, *arguments):
        """Runs Python with this version's package, and returns what it printed."""
        path = f"{self.build}/python:{self.ws.env.get('PYTHONPATH', '')}"
        return self.ws.tool("env", f"PYTHONPATH={path}", sys.executable, *arguments)


@pytest.fixture
def old(ws):
    if "HAWK_TEST_RELEASE" not in os.environ:
        pytest.skip("this needs a built release, which scripts/try-upgrade gives it")
    folder = Path(os.environ["HAWK_TEST_RELEASE"]).resolve()
    return Version(folder / "source", folder / "build", folder / "prefix", ws)


@pytest.fixture(scope="session")
def checkout_prefix(tmp_path_factory):
    return install(tmp_path_factory.mktemp("install"))


@pytest.fixture
def new(old, ws, checkout_prefix):
    return Version(ROOT, BUILD, checkout_prefix, ws)
