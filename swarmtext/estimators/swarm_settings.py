"""What `SwarmClusterer` and `MayflySelector` share: their settings, checked and handed to the engine."""

from typing import Any

from swarmtext.engine.optimizers.registry import find_optimizer
from swarmtext.errors import InputError, check_choice, check_count
from swarmtext.estimators.inputs import as_seed
from swarmtext.topics.pipeline import MOST_CLUSTERS
from swarmtext.topics.selection import Swarm

MOST_MASKS = 4096


def checked_swarm(estimator: Any) -> Swarm:
    check_count("k, the number of clusters,", estimator.n_clusters, 1)
    check_choice("preset", estimator.preset, ("default", "paper"))
    check_count("population", estimator.population, 2)
    check_count("iterations", estimator.iterations, 1)
    if (estimator.population or 0) > MOST_MASKS:
        raise InputError(f"population can be at most {MOST_MASKS:,}; got {estimator.population:,}.")
    optimizer = find_optimizer(estimator.optimizer, binary=True)
    return Swarm(optimizer, estimator.population, estimator.iterations, as_seed(estimator.random_state))


def check_k(k: int | None, distinct: int, which: str = "") -> None:
    """`which` says in what sense the documents are distinct."""
    if k is not None and k > distinct:
        raise InputError(f"k is {k:,}, but the number of distinct documents{which} is only {distinct:,}.")
    if k is not None and k > MOST_CLUSTERS:
        raise InputError(f"k can be at most {MOST_CLUSTERS:,}; got {k:,}.")
    if distinct < 2:
        raise InputError(f"The number of distinct documents{which} is {distinct}; clustering needs at least two.")
