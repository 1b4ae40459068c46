"""The results of hawk.inspect. hawk.results is their public home."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Generic, TypeVar

from hawk._results import KernelInfo

_Value = TypeVar("_Value")


@dataclass(frozen=True, kw_only=True)
class Size:
    """A whole, or the part of it that has one form and arch."""

    unpacked_bytes: int = 0
    stored_bytes: int = 0
    wheel_bytes: int = 0
    """Outside a wheel, this is the same as `stored_bytes`."""
    form: str | None = None
    arch: str | None = None


@dataclass(frozen=True, kw_only=True)
class MissingFatbin:
    """A fatbin that has no image for a device."""

    fatbin: str
    member: str | None
    kernel: str | None
    images: list[str]
    excepted: bool


@dataclass(frozen=True, kw_only=True)
class Coverage:
    """Whether a binary runs on one device."""

    arch: str
    verdict: str
    """native, jit or none: the worst of its fatbins, whether or not they are excepted."""
    image: str
    reason: str
    add: str
    passes: bool = field(default=False, compare=False)
    """It runs, apart from the fatbins that are excepted."""
    fatbins: dict[str, int] = field(default_factory=dict, compare=False)
    """How many have each verdict."""
    missing: list[MissingFatbin] = field(default_factory=list, compare=False, repr=False)


@dataclass(frozen=True, kw_only=True)
class InspectedFile:
    name: str
    format: str | None
    """None if it is no binary."""
    fatbins: int
    images: list[str]
    devices: dict[str, Coverage] = field(repr=False)
    size: Size
    sizes: list[Size] = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Inspection:
    format: str
    fatbins: int
    images: list[str]
    kernels: list[KernelInfo]
    devices: dict[str, Coverage]
    size: Size = Size()
    sizes: list[Size] = field(default_factory=list)
    files: list[InspectedFile] = field(default_factory=list, compare=False, repr=False)
    problems: list[str] = field(default_factory=list, compare=False)
    """The checks that fail. The command would exit with 1 for them."""


@dataclass(frozen=True, kw_only=True)
class Versions(Generic[_Value]):
    old: _Value
    new: _Value


@dataclass(frozen=True, kw_only=True)
class Difference:
    """What differs between two binaries, wheels or folders."""

    devices: dict[str, Versions[str]]
    """native, jit, partial, excepted or none."""
    archs_gained: list[str]
    archs_lost: list[str]
    size: Versions[Size]
    sizes: list[Versions[Size]]
    kernels_gained: list[str]
    kernels_lost: list[str]
    kernels_changed: list[Versions[KernelInfo]]
    problems: list[str]
    """The checks that the new one fails."""
