"""Settings as keywords, as an object, and as a thread's defaults."""

from __future__ import annotations

import functools
import os
from _thread import get_ident  # threading takes a millisecond to import.
from collections.abc import Iterable, Mapping
from typing import Any

from hawk import _native, exc

Values = dict[str, "str | list[str]"]
_ADDING_UP = ("paths", "versioned paths", "defines", "flags")


def _text(value: object) -> str:
    if type(value).__name__ in ("bool", "bool_"):  # NumPy's too.
        return "1" if value else "0"
    return os.fsdecode(value) if isinstance(value, (bytes, os.PathLike)) else str(value)


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, (str, bytes, type))


def _macro(name: str, value: Any) -> str:
    if value is None:
        return name
    return f"{name}={','.join(map(_text, value)) if _is_list(value) else _text(value)}"


def _warning_names(item: object) -> list[str]:
    if not isinstance(item, type):
        return [_text(item)]
    names = [name for name, each in exc._warning_classes().items() if issubclass(each, item)]
    return names or [item.__name__]


def _dtype_name(dtype: object) -> str:
    # numpy.int32 is a class, and torch.int32 prints with its module.
    return str(getattr(dtype, "__name__", dtype)).rpartition(".")[2]


def _value(name: str, value: Any) -> str | list[str]:
    if name == "ignore_warnings":
        return [
            each
            for item in (value if _is_list(value) else [value])
            for each in _warning_names(item)
        ]
    if name == "index_dtype":
        return _dtype_name(value)
    if name == "constraints" and any(
        map(callable, value if isinstance(value, (list, tuple)) else [value])
    ):
        raise exc.UsageError("only hawk.tune and @hawk.kernel take a function as a constraint")
    if name == "autotune_tolerance" and isinstance(value, Mapping):
        return ",".join(f"{_dtype_name(dtype)}={each}" for dtype, each in value.items())
    if isinstance(value, Mapping):
        return [_macro(key, item) for key, item in value.items()]
    if not _is_list(value):
        return _text(value)
    items = [_text(item) for item in value]
    return sorted(items) if isinstance(value, (set, frozenset)) else items


def values_of(keywords: Mapping[str, Any]) -> Values:
    """None is unset. `device_arch` goes to whichever targets understand it."""
    values = {
        name.replace(".", "_"): _value(name, value)
        for name, value in keywords.items()
        if value is not None
    }
    archs = values.pop("device_arch", None)
    return {**_native.route_archs(archs), **values} if archs else values


@functools.cache
def _declared_types() -> dict[str, str]:
    return {name.replace(".", "_"): kind for name, kind in _native.setting_types().items()}


def _type_of(name: str) -> str:
    """Every plugin has settings that end in `flags`, and hawk declares the other lists."""
    return "flags" if name.endswith("flags") else _declared_types().get(name, "text")


def _items(name: str, value: str | list[str]) -> list[str]:
    if isinstance(value, list):
        return value
    import shlex

    separator = {"paths": ":", "versioned paths": ";"}.get(_type_of(name))
    return value.split(separator) if separator else shlex.split(value)


def macro_names(values: Values, setting: str) -> list[str]:
    return [item.partition("=")[0] for item in _items(setting, values.get(setting, []))]


def merged(weaker: Values, stronger: Values) -> Values:
    """Two sets of keywords as one."""
    values = {**weaker, **stronger}
    for name in weaker.keys() & stronger.keys():
        kind = _type_of(name)
        if kind in _ADDING_UP:
            first, second = (_items(name, each[name]) for each in (weaker, stronger))
            values[name] = second + first if kind.endswith("paths") else first + second
    return values


def _typed(kind: str, value: str | list[str]) -> Any:
    if isinstance(value, list) or not value:
        return value if isinstance(value, list) else None
    if kind == "boolean":
        return value == "true"
    return int(value) if kind in ("integer", "seconds") and value.isdigit() else value


class Settings:
    """Every setting's value: the keywords, over the thread's defaults, the environment and
    hawk.toml as they are now. They are attributes, with `_` for `.`, as in `cache_dir`."""

    def __init__(self, **settings: Any) -> None:
        given = values_of(settings)
        self._scopes = _native.thread_scopes() + ([_native.Scope(given)] if given else [])
        self._values = {
            name.replace(".", "_"): _typed(kind, value)
            for name, kind, value in _native.settings(given)
        }

    @staticmethod
    def default() -> Settings:
        """What this thread's builds get now."""
        return Settings()

    def to_dict(self) -> dict[str, Any]:
        return {name: _copy(value) for name, value in self._values.items()}

    def check_autotuning_disabled(self) -> None:
        """Raises a SettingError if `disallow_autotuning` is set."""
        _native.check_autotuning_disabled(
            values_of({"disallow_autotuning": self.disallow_autotuning})
        )

    def _as_scopes(self) -> list[_native.Scope]:
        """Scopes that give its values here and now. What adds up is added, and the values that
        would be in force anyway are not named, so that a default stays a default."""
        with Defaults(self._scopes):
            now = Settings()._values
        differing = {
            name: value
            for name, value in self._values.items()
            if value != now.get(name, value)
            and _type_of(name) not in _ADDING_UP
            and not (name == "cache_remote" and ":***@" in str(value))  # Its password is hidden.
        }
        return self._scopes + ([_native.Scope(values_of(differing))] if differing else [])

    def __getstate__(self) -> tuple[list[Values], dict[str, Any]]:
        return [each.values() for each in self._scopes], self._values

    def __setstate__(self, state: tuple[list[Values], dict[str, Any]]) -> None:
        scopes, self._values = state
        self._scopes = [_native.Scope(each) for each in scopes]

    def __deepcopy__(self, memo: object) -> Settings:
        return self

    def __getattr__(self, name: str) -> Any:
        if name not in self.__dict__.get("_values", ()):
            raise AttributeError(f"there is no setting {name!r}")
        return _copy(self._values[name])

    def __setattr__(self, name: str, value: object) -> None:
        if not name.startswith("_"):
            raise AttributeError(f"a Settings does not change; make one with {name}=... instead")
        super().__setattr__(name, value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Settings) and self._values == other._values

    def __repr__(self) -> str:
        shown = (
            f"{name}={value!r}" for name, value in self._values.items() if value not in (None, [])
        )
        return f"Settings({', '.join(shown)})"


def _copy(value: Any) -> Any:
    return list(value) if isinstance(value, list) else value


class Defaults:
    """Puts scopes over the thread's own, until it is left as a context manager."""

    def __init__(self, scopes: list[_native.Scope]) -> None:
        self._thread, self._before = get_ident(), _native.thread_scopes()
        _native.set_thread_scopes([each for each in self._before if each not in scopes] + scopes)

    def __enter__(self) -> None:
        return None

    def __exit__(self, *raised: object) -> None:
        if get_ident() != self._thread:
            raise exc.UsageError("default settings must be restored by the thread that set them")
        _native.set_thread_scopes(self._before)


def set_default_settings(settings: Settings | None = None, /, **keywords: Any) -> Defaults:
    """Gives this thread default settings at once. Used in `with`, it restores the earlier ones."""
    if settings is not None and not isinstance(settings, Settings):
        raise exc.UsageError(f"this takes a hawk.Settings or keywords, not {settings!r}")
    # Making a Settings checks the keywords.
    own = Settings(**keywords)._scopes[-1:] if values_of(keywords) else []
    return Defaults([*(settings._as_scopes() if settings else []), *own])
