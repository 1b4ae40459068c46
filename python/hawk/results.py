"""What hawk's functions return. The fields are those of the command's JSON."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from hawk._results import (
    Artifact,
    Change,
    Coverage,
    Entry,
    Inspection,
    KernelInfo,
    Result,
    Trial,
    Warning,
)

if TYPE_CHECKING:
    from hawk._runtime import Function

__all__ = [
    "Artifact",
    "Change",
    "Coverage",
    "Entry",
    "Inspection",
    "KernelInfo",
    "Result",
    "Trial",
    "Tuned",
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
