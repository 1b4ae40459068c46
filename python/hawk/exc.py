"""hawk's exceptions and warnings."""

from __future__ import annotations

import os
import sys
import warnings
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterable

    from hawk._results import Result


class Error(Exception):
    """What hawk raises. Its text ends with the compiler's log, if one ran."""

    kind: str = "usage"
    """As in the command's JSON."""
    log: str = ""
    partial: Result | None = None
    """From `hawk.build`, whatever else was built."""

    def __str__(self) -> str:
        return f"{super().__str__()}\n{self.log}".rstrip()


class CompileError(Error):
    """The compiler refused a source, or ran past the time limit."""


class UsageError(Error, TypeError, ValueError):
    """A call makes no sense, as when an array has the wrong dtype or shape."""


class SettingError(Error, ValueError):
    """A setting is unknown or has a bad value."""


class TranslationError(Error):
    """A `@hawk.kernel` uses Python that a kernel cannot."""

    kind = "compile"
    filename: str = ""
    lineno: int = 0


class BaseWarning(UserWarning):
    """Any of hawk's warnings. `ignore_warnings` takes the classes below."""


class ArchLowered(BaseWarning):
    """The compiler lacks this machine's GPU, so PTX was built for it."""


class ArchRaised(BaseWarning):
    """The compiler lacks the default arch, so its oldest was built."""


class ArchSkipped(BaseWarning):
    """The compiler lacks one of this machine's GPUs, so only the others were built for."""


class ArchUnused(BaseWarning):
    """An arch is for a target that is not in the build."""


class BundleSkipped(BaseWarning):
    """A bundle on `bundle_path` is damaged, or has the kernel in a form that does not fit."""


class CacheRelocated(BaseWarning):
    """The cache's folder is unfit, so another is used."""


class CacheRepaired(BaseWarning):
    """The cache was damaged."""


class CacheTooSmall(BaseWarning):
    """A result is too large for the cache."""


class CacheUnavailable(BaseWarning):
    """The cache cannot be read or written."""


class FlagsIgnored(BaseWarning):
    """The host compiler's flags do not reach a source that a device's compiler takes."""


class NoEffect(BaseWarning):
    """A `@hawk.kernel` never writes an output, or assigns to an input in vain."""


class NoPtxFallback(BaseWarning):
    """Linked device code holds no PTX, so later GPUs cannot run it."""


class NotChecked(BaseWarning):
    """A budget or `must_run_on` had nothing to apply to."""


class OptLevelIgnored(BaseWarning):
    """A level was set, and the compiler takes none."""


class PluginSkipped(BaseWarning):
    """A file on `plugin_path` is no usable plugin."""


class ProjectUntrusted(BaseWarning):
    """A hawk.toml that another user owns was passed over."""


class RemoteRejected(BaseWarning):
    """An entry of the remote cache failed its checksum or its signature."""


class RemoteUnavailable(BaseWarning):
    """The remote cache failed, and is left alone for a while."""


class Uncacheable(BaseWarning):
    """A result was not stored."""


class UnknownTable(BaseWarning):
    """hawk.toml has a table for a plugin that is not installed."""


class WorkerFailed(BaseWarning):
    """A worker could not be used, so its compile ran on this machine."""


def _error(kind: str, message: str, log: str = "") -> Error:
    classes = {
        "compile": CompileError,
        "timeout": CompileError,
        "usage": UsageError,
        "setting": SettingError,
    }
    error = classes.get(kind, Error)(message)
    error.kind, error.log = kind, log
    return error


def _warning_classes() -> dict[str, type[BaseWarning]]:
    """By the names that the command and the settings use."""
    return {
        "".join(f"-{c.lower()}" if c.isupper() else c for c in each.__name__)[1:]: each
        for each in BaseWarning.__subclasses__()
        if each.__module__ == __name__
    }


def _warn(raised: Iterable[tuple[str, str]]) -> None:
    """Blames the nearest line outside this package."""
    package, frame, level = os.path.dirname(__file__) + os.sep, sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    for name, message in raised:
        category = _warning_classes().get(name, BaseWarning)
        warnings.warn(f"{message} [{name}]", category, stacklevel=level)
