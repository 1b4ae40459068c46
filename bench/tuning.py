"""The autotuner: what it gains on examples/gemm, and what a partial search loses."""

import gzip
import os
import random
import statistics
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy
from calls import repeated
from measure import BUILD, amount, faster, row

import hawk

SIZE, SEEDS = 512, range(5)
REPLAYS, GOALS = 30, {100: 0.95, 200: 0.98}


def gemm() -> None:
    before = os.getcwd()
    os.chdir(BUILD.parent / "examples/gemm")
    arguments = (numpy.int32(SIZE), *numpy.random.default_rng(0).random((3, SIZE, SIZE), "f4"))

    def tune(**settings: Any) -> hawk.results.Tuned:
        return hawk.tune("gemm", arguments, autotune_log_level=0, **settings)

    whole = tune(autotune_budget=10_000)
    budget = len(whole.trials) // 5
    searched = [
        tune(force_autotune=True, autotune_budget=budget, autotune_seed=seed) for seed in SEEDS
    ]
    # A random search gets the times of the whole search, whose finalists were timed again.
    samples = (random.Random(seed).sample(whole.trials, budget) for seed in SEEDS)
    drawn = [
        tune(config=min(each, key=lambda trial: trial.seconds or 1e9).config) for each in samples
    ]
    default = tune(use_default_config=True)
    os.chdir(before)

    def call(tuned: hawk.results.Tuned) -> Callable[[], float]:
        return repeated(lambda: tuned.function(*arguments), 1)

    timers = [call(each) for each in (default, whole, *searched, *drawn)]
    rounds = [[each() for each in timers] for _ in range(200)]
    slow, best, *others = (min(column) for column in zip(*rounds, strict=True))
    faster(f"Tuned GEMM, {len(whole.trials)} configs", best, "the default config", slow, 2)
    ours, theirs = (
        [each / best for each in others[at : at + len(SEEDS)]] for at in (0, len(SEEDS))
    )
    row(
        f"Search of {budget} of them, the worst of five seeds",
        amount(max(ours) * best, "ms"),
        f"random search {max(theirs):.2f}, median {statistics.median(theirs):.2f}",
        f"{max(ours):.2f} of the best's time, median {statistics.median(ours):.2f}",
        "1.1",
        max(ours) <= 1.1,
    )


def at_random(table: bytes, budget: int) -> float:
    times = [float(line.rpartition(b",")[2] or "inf") for line in table.splitlines()[1:]]
    found = (min(random.Random(seed).sample(times, budget)) for seed in range(REPLAYS))
    return statistics.mean(min(times) / each for each in found)


def measured_spaces() -> None:
    """Replays the search on the spaces in $SEARCH_SPACES, which were measured on GPUs."""
    folder = Path(os.environ.get("SEARCH_SPACES", BUILD.parent.parent / "shared/search-spaces"))
    tables = [gzip.decompress(each.read_bytes()) for each in sorted(folder.glob("*.csv.gz"))]
    if not tables:
        print(f"{folder} has no search spaces; set SEARCH_SPACES", file=sys.stderr)
        return
    command = [str(each) for each in (BUILD / "bench/replay", REPLAYS, *GOALS)]
    found = [subprocess.check_output(command, input=table).split() for table in tables]
    for column, (budget, goal) in enumerate(GOALS.items()):
        ours = statistics.mean(float(each[column]) for each in found)
        theirs = statistics.mean(at_random(table, budget) for table in tables)
        work = f"{budget} evaluations on {len(tables)} measured spaces"
        cells = f"{ours:.3f} of the best's speed", f"random search {theirs:.3f}"
        row(work, *cells, f"{ours / theirs:.2f} times its speed", f"{goal:g}", ours >= goal)
