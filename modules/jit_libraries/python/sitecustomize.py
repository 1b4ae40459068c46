"""Gives Triton hawk's cache once it is imported. `hawk run` puts this folder on PYTHONPATH.

TRITON_CACHE_MANAGER would do the same, but would break a Python that ignores PYTHONPATH. Every
Python under `hawk run` starts with this file, so it imports little and suits old versions too.
"""

import importlib.machinery
import importlib.util
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType

_FOLDER = os.path.dirname(__file__)


def _load(spec: importlib.machinery.ModuleSpec) -> "ModuleType":
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    assert spec.loader
    spec.loader.exec_module(module)
    return module


class _TritonFinder:
    """Waits for the import of Triton's cache, and finds no module by itself."""

    def find_spec(
        self, name: str, path: "Sequence[str] | None", target: "ModuleType | None" = None
    ) -> "importlib.machinery.ModuleSpec | None":
        if name != "triton.runtime.cache":
            return None
        sys.meta_path.remove(self)
        spec = importlib.util.find_spec(name)
        if not spec or not isinstance(spec.loader, importlib.machinery.SourceFileLoader):
            return spec
        execute = spec.loader.exec_module

        def execute_and_hook(module: "ModuleType") -> None:
            execute(module)
            hook = importlib.machinery.PathFinder.find_spec("_hawk_triton", [_FOLDER])
            if hook and sys.version_info >= (3, 9):
                _load(hook).install(module)

        spec.loader.exec_module = execute_and_hook  # type: ignore[method-assign]
        return spec


def _run_hidden_namesake() -> None:
    """Runs the sitecustomize that Python would have found without this one."""
    later = sys.path[sys.path.index(_FOLDER) + 1 :] if _FOLDER in sys.path else []
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", later)
    if spec and spec.loader:
        _load(spec)


sys.meta_path.insert(0, _TritonFinder())
_run_hidden_namesake()
