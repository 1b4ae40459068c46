"""What hawk.tensorcore returns. The fields are those of hawk/tensorcore.hpp, in its order."""

from __future__ import annotations

from dataclasses import dataclass

from hawk import _native


@dataclass(frozen=True)
class Mode:
    """The arithmetic of one instruction for one pair of formats."""

    input: str
    output: str
    scheme: str
    group: int
    fraction_bits: int
    result_bits: int
    rounding: str
    min_exponent: int
    instruction: str = ""
    """Empty for each instruction that has no mode of its own."""
    evidence: str = "none"
    """hardware, paper, model, probes or none."""


@dataclass(frozen=True)
class Profile:
    """One kind of GPU."""

    name: str
    modes: tuple[Mode, ...]
    instructions: tuple[str, ...] = ()
    archs: tuple[str, ...] = ()
    measured_on: tuple[str, ...] = ()

    def to_toml(self) -> str:
        """The text of a file that can be named as a GPU."""
        return _native.sim_toml(self)


@dataclass(frozen=True)
class Disagreement:
    """An element in which two results differ, with its bits in each."""

    index: tuple[int, ...]
    word: int
    baseline: int
    ulps: int


@dataclass(frozen=True)
class Agreement:
    """GPUs that give the same result, and how that differs from the baseline."""

    gpus: list[str]
    different: int
    max_ulps: int
    median_ulps: int
    worst: tuple[Disagreement, ...]


@dataclass(frozen=True)
class Attempt:
    """A GPU and a recipe, and in how many elements they miss a result."""

    gpu: str
    recipe: str
    different: int


@dataclass(frozen=True)
class Comparison:
    """The answer of `compare`."""

    format: str
    shape: tuple[int, ...]
    groups: tuple[Agreement, ...]
    matches: list[str]
    """The GPUs that give the baseline, with any recipe."""
    recipes: tuple[Attempt, ...] = ()
    """Those that give the result, the simplest first. If there are none, it holds the nearest."""
    doubt: str = ""
    """Why this does not settle where the result came from."""


@dataclass(frozen=True)
class Mismatch:
    """The words of a dot product on which a black box and a profile differ."""

    a: list[int]
    b: list[int]
    c: int
    expected: int
    got: int


@dataclass(frozen=True)
class Verification:
    """The answer of `verify`."""

    tiles: int
    elements: int
    different: int
    first: Mismatch | None
