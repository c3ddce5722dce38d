"""Masks of terms: those that vote, and the search for the best one."""

from types import ModuleType

import numpy as np
from scipy import sparse

from swarmtext.backends import memory_budget
from swarmtext.backends.base import Array
from swarmtext.engine.resuming import resumable
from swarmtext.engine.search import Objective, SearchResult, search
from swarmtext.engine.watch import Watch
from swarmtext.topics.fitness import ClusterContrast
from swarmtext.topics.settings import TopicSettings

MASK_SHARE = 0.15
RANK_NOISE = 0.7  # on the logarithm of a term's rank by gain
RANK_OFFSET = 0.02  # of the terms: even the best are missing from some masks
STAGE = "Selecting terms"


def noisy_ranks(gains: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Shape (count, terms). Terms of high gain tend to get low values."""
    ranks = np.argsort(np.argsort(-gains, kind="stable")) + 1 + RANK_OFFSET * len(gains)
    return np.log(ranks) + RANK_NOISE * rng.standard_normal((count, len(gains)))


def lowest(values: np.ndarray, size: int) -> np.ndarray:
    """Marks each row's lowest values, which are all different."""
    return values <= np.partition(values, size - 1, axis=1)[:, size - 1, None] if size else values < -np.inf


def starting_masks(gains: np.ndarray, masks: int, rng: np.random.Generator) -> np.ndarray:
    """Masks of one size that favour terms of high gain."""
    return lowest(noisy_ranks(gains, masks, rng), max(1, int(MASK_SHARE * len(gains))))


def resized(xp: ModuleType, masks: Array, size: int) -> Array:
    """Drops each mask's last bits, or adds the first that it lacks, until it has `size`."""
    missing = size - masks.sum(axis=1, keepdims=True)
    if not missing.any():
        return masks
    return xp.where(masks, xp.cumsum(masks, axis=1) <= size, xp.cumsum(~masks, axis=1) <= missing)


def search_from(
    start: np.ndarray, fitness: Objective, settings: TopicSettings, watch: Watch, stage: str
) -> SearchResult:
    swarm, backend = settings.swarm, settings.backend
    optimizer = swarm.launch(start.shape[1], backend, backend.to_device(start))
    evaluations = swarm.population * (2 * swarm.iterations - 1)  # the paper's mayfly's, for every optimiser
    return search(optimizer, fitness, evaluations=evaluations, watch=watch, stage=stage)


def search_mask(
    weights: sparse.csr_matrix, gains: np.ndarray, labels: np.ndarray, settings: TopicSettings, watch: Watch
) -> tuple[np.ndarray, SearchResult]:
    """The mask that best sets these clusters apart."""
    backend, xp = settings.backend, settings.backend.xp
    memory_budget.check_population(settings.swarm.population, weights.shape, backend)
    start = starting_masks(gains, settings.swarm.population, np.random.default_rng(settings.swarm.seed))
    size, by_gain = int(start[0].sum()), np.argsort(-gains, kind="stable")
    pool = by_gain[start[:, by_gain].any(axis=0)]
    with resumable(ClusterContrast(weights[:, pool], labels, backend), watch, backend) as contrast:
        # Left free, a search shrinks its masks to a few terms, which raises any fitness and spoils the clusters.
        result = search_from(start[:, pool], lambda masks: contrast(resized(xp, masks, size)), settings, watch, STAGE)
    mask = np.zeros(len(gains), bool)
    mask[pool] = backend.to_host(resized(xp, result.best[None], size)[0])
    return mask, result
