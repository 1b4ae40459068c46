"""Prints the package's public names as JSON, with the parameters of those that have some."""

import importlib
import inspect
import json

import hawk

MODULES = ["artifact", "compile", "exc", "results", "tensorcore"]


def is_hawks(value):
    """Not something that a module has only imported."""
    if inspect.ismodule(value):
        return False
    return not callable(value) or value.__module__.startswith(("hawk", "gpu_simulator_py"))


def default_of(parameter):
    """Nothing if it is required. Only a plain value is the same in two processes."""
    if parameter.default is parameter.empty:
        return None
    is_plain = isinstance(parameter.default, (str, int, float, tuple, type(None)))
    return repr(parameter.default) if is_plain else "an object"


def parameters(value):
    if not callable(value):
        return []
    try:
        listed = inspect.signature(value).parameters.values()
    except ValueError:  # A class that is written in C has none.
        return []
    return [(each.name, each.kind.name, default_of(each)) for each in listed]


names = {}
for path in ["hawk", *(f"hawk.{each}" for each in MODULES), "gpu_simulator_py"]:
    module = importlib.import_module(path)
    for name in getattr(module, "__all__", vars(module)):
        value = getattr(module, name)
        if name.startswith("_") or name in ("annotations", "TYPE_CHECKING") or not is_hawks(value):
            continue
        names[f"{path}.{name}"] = parameters(value)
        if not inspect.isclass(value):
            continue
        for member in [*dir(value), *getattr(value, "__dataclass_fields__", [])]:
            if not member.startswith("_"):
                names[f"{path}.{name}.{member}"] = parameters(getattr(value, member, None))
        for base in value.__mro__[1:]:
            if not base.__name__.startswith("_"):
                names[f"{path}.{name} is a {base.__name__}"] = []
print(json.dumps({"file": hawk.__file__, "names": names}))
