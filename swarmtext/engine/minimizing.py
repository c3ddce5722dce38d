"""`minimize`: the optimisers, on a problem of the caller's."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from swarmtext.backends import choose_backend
from swarmtext.backends.base import Array
from swarmtext.engine.optimizers.base import Optimizer
from swarmtext.engine.optimizers.registry import find_optimizer
from swarmtext.engine.search import Generation, search
from swarmtext.engine.settings import Swarm, seed_of
from swarmtext.engine.watch import Watch
from swarmtext.errors import InputError, check_count

_GENERATIONS, _FEWEST_FLIES, _MOST_FLIES, _FLIES_ON_BITS = 400, 12, 200, 40


@dataclass(frozen=True)
class Minimum:
    x: np.ndarray  # on the host
    fun: float
    history: list[Generation]
    stopped: str  # "budget" or "time limit"


def minimize(
    objective: Callable[[Array], Array],
    bounds: Sequence[tuple[float, float]] | None = None,
    *,
    bits: int | None = None,
    optimizer: str | type[Optimizer] = "mayfly",
    evaluations: int = 10_000,
    population: int | None = None,
    seed: Any = 0,
    backend: str = "cpu",
    time_limit: float | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Minimum:
    """The least value of `objective` over real numbers within `bounds`, or over masks of so many `bits`.

    `objective` takes a whole population, one candidate a row, and returns a value for each; NaN marks a failure.
    On a GPU it is given CuPy arrays. `progress` is given the evaluations so far and in all, after each generation.
    """
    if (bounds is None) == (bits is None):
        raise InputError("Give either bounds, as [(low, high), ...], or bits.")
    for name, count, least in ("bits", bits, 1), ("evaluations", evaluations or 0, 1), ("population", population, 2):
        check_count(name, count, least)
    if progress is not None and not callable(progress):
        raise InputError(f"progress must be a function of the evaluations so far and in all; got {progress!r}.")
    if time_limit is not None and not (isinstance(time_limit, Real) and time_limit > 0):
        raise InputError(f"time_limit must be a number of seconds above zero; got {time_limit!r}.")
    deadline, device = time_limit and time.monotonic() + time_limit, choose_backend(backend)
    low, high = map(device.to_device, np.empty((2, 0)) if bounds is None else _checked(bounds))
    spent = 0

    def decoded(candidates: Array) -> Array:
        return candidates.copy() if bits else device.xp.minimum(low + (high - low) * candidates, high)

    def scores(candidates: Array) -> Array:
        nonlocal spent
        values, spent = device.xp.asarray(objective(decoded(candidates)), dtype=float), spent + len(candidates)
        if progress is not None:  # a watch would be told that a stopped search has spent its whole budget
            progress(spent, evaluations)
        return -values

    usual = min(max(evaluations // _GENERATIONS, _FEWEST_FLIES), _FLIES_ON_BITS if bits else _MOST_FLIES)
    flies = population or usual
    swarm = Swarm(find_optimizer(optimizer, bool(bits)), flies, math.ceil(evaluations / flies), seed_of(seed))
    watch = Watch(deadline=deadline)
    found = search(swarm.launch(bits or len(low), device), scores, evaluations=evaluations, watch=watch)
    if found.score == -math.inf:
        raise InputError("The objective gave NaN or infinity for every candidate.")
    history = [row._replace(best=-row.best, mean=-row.mean) for row in found.history]
    return Minimum(device.to_host(decoded(found.best)), -found.score, history, found.stopped)


def _checked(bounds: Any) -> np.ndarray:
    """Shape (2, dimensions)."""
    try:
        pairs = np.array(bounds, float)
    except (TypeError, ValueError):
        pairs = np.empty(0)
    if pairs.shape[1:] != (2,) or not len(pairs) or not all(0 <= high - low < math.inf for low, high in pairs.tolist()):
        raise InputError("bounds must be a list of finite (low, high) pairs, one for each dimension, with low <= high.")
    return pairs.T.copy()
