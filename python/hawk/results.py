"""What hawk's functions return. The fields are those of the command's JSON."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from hawk._inspection import (
    Coverage,
    Difference,
    InspectedFile,
    Inspection,
    MissingFatbin,
    Size,
    Versions,
)
from hawk._results import Artifact, Change, Entry, KernelInfo, Occupancy, Result, Trial, Warning

if TYPE_CHECKING:
    from hawk._runtime import Function

__all__ = [
    "Artifact",
    "Change",
    "Coverage",
    "Difference",
    "Entry",
    "InspectedFile",
    "Inspection",
    "KernelInfo",
    "MissingFatbin",
    "Occupancy",
    "Result",
    "Size",
    "Trial",
    "Tuned",
    "Versions",
    "Warning",
]


@dataclass(frozen=True, kw_only=True)
class Tuned:
    config: dict[str, Any]
    origin: str
    """search, stored, given or default."""
    trials: list[Trial] = field(repr=False)
    """Those of the search: the finalists, fastest first, then the others, then the dropped."""
    result: Result = field(repr=False)
    function: Function
