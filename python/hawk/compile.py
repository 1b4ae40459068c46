"""How hard the compiler optimises."""

from __future__ import annotations

from hawk import _native

OPT_LEVELS = ("O0", "O1", "O2", "O3")


def opt_level(level: str | int | None = None) -> str:
    """The level that a build would use, given this `opt_level=`."""
    return _native.opt_level("" if level is None else str(level))
