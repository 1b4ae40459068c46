"""The autotuner on examples/gemm: what it gains, and what a partial search loses."""

import os
import random
import statistics
from collections.abc import Callable
from typing import Any

import numpy
from calls import repeated
from measure import BUILD, amount, faster, row

import hawk

SIZE, SEEDS = 512, range(5)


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
