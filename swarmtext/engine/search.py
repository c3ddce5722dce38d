"""The one search loop: budget, stopping, history and progress, for every optimiser and both jobs."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from swarmtext.engine.optimizers.base import Array, Optimizer
from swarmtext.engine.watch import Watch
from swarmtext.errors import InputError

Objective = Callable[[Array], Array]


class Generation(NamedTuple):
    """One row of a search's history. `best` is the best so far, and `mean` is this generation's."""

    iteration: int
    evaluations: int
    best: float
    mean: float
    seconds: float


@dataclass
class SearchResult:
    best: Array
    score: float
    history: list[Generation]
    stopped: str  # "budget", "levelled off" or "time limit"


def search(
    optimizer: Optimizer,
    objective: Objective,
    *,
    evaluations: int | None = None,
    patience: int | None = None,
    least_gain: float = 0.0,
    watch: Watch | None = None,
    stage: str = "Searching",
) -> SearchResult:
    """Runs the optimiser's iterations or, given `evaluations`, until exactly that many candidates are scored.

    With `patience`, stops once that many iterations together have raised the best score by `least_gain` or less.
    """
    xp, watch, began = optimizer.xp, watch or Watch(), time.perf_counter()
    total = evaluations or optimizer.iterations
    history: list[Generation] = []
    best, best_score, spent, stopped = None, -xp.inf, 0, "budget"
    while True:
        candidates = optimizer.ask()
        if evaluations is not None:
            candidates = candidates[: evaluations - spent]
        scores = xp.asarray(objective(candidates), dtype=xp.float64)
        if scores.shape != (len(candidates),):
            raise InputError(
                f"The objective gave scores of shape {scores.shape} for {len(candidates)} candidates. "
                "It is given one candidate a row, and must return one number for each."
            )
        failed = xp.isnan(scores) | (scores == -xp.inf)
        scores = xp.where(failed, -xp.inf, scores)
        spent += len(candidates)
        mean = xp.where(failed, 0, scores).sum() / xp.maximum((~failed).sum(), 1)
        # One transfer an iteration: on a GPU each one waits for the device.
        top, mean, leader = xp.stack([scores.max(), mean, scores.argmax().astype(xp.float64)]).tolist()
        if best is None or top > best_score:
            best, best_score = candidates[int(leader)].copy(), top
        history.append(Generation(len(history) + 1, spent, best_score, mean, time.perf_counter() - began))
        done = spent if evaluations else len(history)
        watch.report(stage, done, total)
        if evaluations is None or spent < evaluations:  # a generation that the budget cut short cannot be told
            optimizer.tell(scores)
        if done >= total:
            break
        if patience and len(history) > patience and best_score - history[-1 - patience].best <= least_gain:
            stopped = "levelled off"
            break
        if watch.out_of_time():
            stopped = "time limit"
            break
    watch.report(stage, total, total)
    return SearchResult(best, best_score, history, stopped)
