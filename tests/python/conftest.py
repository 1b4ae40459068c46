"""Each test runs in a folder of its own, and by default with a cache that they all share."""

import importlib.util
import itertools
import os
import subprocess
import sys
import textwrap

import pytest

_numbers = itertools.count()


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@pytest.fixture(autouse=True)
def _isolated(ws, shared, monkeypatch):
    for name in os.environ.keys() - ws.env.keys() - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in {**ws.env, "HAWK_CACHE_DIR": str(shared / "cache")}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(ws.dir)


@pytest.fixture
def own_cache(ws, monkeypatch):
    monkeypatch.setenv("HAWK_CACHE_DIR", str(ws.cache))


@pytest.fixture
def module(ws):
    """Imports text as a module that has hawk's words. Its first line is line 2."""

    def load(text):
        head = "import math, hawk, numpy; from hawk import Matrix, Mutable, Param, Scalar, Vector\n"
        path = ws.write(f"kernels{next(_numbers)}.py", head + textwrap.dedent(text).lstrip("\n"))
        spec = importlib.util.spec_from_file_location(path.stem, path)
        made = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(made)
        return made

    return load


@pytest.fixture
def script(ws):
    """Runs text in a new process."""

    def run(text, *arguments, **variables):
        command = [sys.executable, ws.write("script.py", textwrap.dedent(text)), *arguments]
        env = {**os.environ, **variables}
        done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done

    return run
