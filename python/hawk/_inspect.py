"""What GPU code a binary or a wheel holds, and where it will run."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from typing import Any

from hawk import _native, exc
from hawk._settings import Settings, set_default_settings
from hawk.artifact import _words
from hawk.results import (
    Coverage,
    Difference,
    Entry,
    InspectedFile,
    Inspection,
    KernelInfo,
    MissingFatbin,
    Occupancy,
    Size,
    Versions,
)

Binary = str | os.PathLike[str] | bytes | Entry
Words = str | Iterable[str] | None
_Json = dict[str, Any]


def inspect(
    binary: Binary | Iterable[Binary],
    *,
    on: Words = None,
    driver: str | None = None,
    kernel: str | None = None,
    arch: Words = None,
    sort: str | None = None,
    top: int | None = None,
    html: str | os.PathLike[str] | None = None,
    settings: Settings | None = None,
    **keywords: Any,
) -> Inspection:
    """Reads a file, a wheel, a folder, a file's bytes, a build's entry, or a list of these.

    `on` names archs, products such as "H100", or "native"; by default the common GPUs. `driver` is
    an NVIDIA driver's version. `kernel`, `arch`, `sort` and `top` choose the kernels that are
    listed, and `html` names a page to write. Any other keyword is a setting, such as `must_run_on`,
    `must_run_on_except` or `max_size`. Checks that fail are in the result's `problems`.
    """
    is_one = isinstance(binary, (str, bytes)) or not isinstance(binary, Iterable)
    binaries: list[Any] = [binary] if is_one else list(binary)  # type: ignore[arg-type]
    question = _question(on, driver, kernel, arch, sort, top)
    with set_default_settings(settings, **keywords):
        text = _native.inspect(_sources(binaries), question, False, os.fspath(html or ""))
    found = json.loads(text)
    return Inspection(
        **_with_classes(found)
        | {
            "kernels": [_kernel(each) for each in found["kernels"]],
            "files": [InspectedFile(**_with_classes(each)) for each in found["files"]],
        }
    )


def inspect_diff(
    old: Binary,
    new: Binary,
    *,
    on: Words = None,
    driver: str | None = None,
    kernel: str | None = None,
    arch: Words = None,
    sort: str | None = None,
    top: int | None = None,
    settings: Settings | None = None,
    **keywords: Any,
) -> Difference:
    """What `new` has gained, lost and changed. The arguments are those of `inspect`."""
    question = _question(on, driver, kernel, arch, sort, top)
    with set_default_settings(settings, **keywords):
        found = json.loads(_native.inspect(_sources([old, new]), question, True, ""))
    found["devices"] = {name: Versions(**each) for name, each in found["devices"].items()}
    found["size"] = _sizes(**found["size"])
    found["sizes"] = [_sizes(**each) for each in found["sizes"]]
    found["kernels_changed"] = [
        Versions(old=_kernel(each["old"]), new=_kernel(each["new"]))
        for each in found["kernels_changed"]
    ]
    return Difference(**found)


def _question(
    on: Words,
    driver: str | None,
    kernel: str | None,
    arch: Words,
    sort: str | None,
    top: int | None,
) -> _Json:
    if top is not None and not (isinstance(top, int) and 0 <= top < 2**63):
        raise exc.UsageError(f"top must be a whole number, and not {top!r}")
    texts = {"driver": driver, "kernel": kernel, "sort": sort}
    return {"on": _words(on), "archs": _words(arch), "top": top} | {
        name: str(text or "") for name, text in texts.items()
    }


def _sources(binaries: Iterable[Binary]) -> list[tuple[str, bytes | None]]:
    contents = [each.binary if isinstance(each, Entry) else each for each in binaries]
    return [
        ("the binary", each) if isinstance(each, bytes) else (os.fspath(each), None)
        for each in contents
    ]


def _with_classes(found: _Json) -> _Json:
    """Converts the fields that a file and the whole have in common."""
    return found | {
        "devices": {name: _coverage(each) for name, each in found["devices"].items()},
        "size": Size(**found["size"]),
        "sizes": [Size(**each) for each in found["sizes"]],
    }


def _coverage(found: _Json) -> Coverage:
    missing = [MissingFatbin(**each) for each in found.get("missing", [])]
    texts = {"image": found["image"] or "", "add": found["add"] or ""}
    return Coverage(**found | texts | {"missing": missing})


def _kernel(found: _Json) -> KernelInfo:
    counts = dict.fromkeys(("registers", "shared_bytes", "spill_bytes"))
    occupancy = {name: Occupancy(**each) for name, each in found.get("occupancy", {}).items()}
    return KernelInfo(**counts | found | {"occupancy": occupancy})


def _sizes(old: _Json, new: _Json, **part: Any) -> Versions[Size]:
    return Versions(old=Size(**old, **part), new=Size(**new, **part))
