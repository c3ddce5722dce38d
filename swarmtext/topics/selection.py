"""The search for term masks: where it starts, how it keeps their size, and which of them vote."""

from types import ModuleType

import numpy as np
from scipy import sparse

from swarmtext.backends.base import Array
from swarmtext.engine.resuming import resumable
from swarmtext.engine.search import SearchResult, search
from swarmtext.engine.watch import Watch
from swarmtext.topics.fitness import ClusterContrast
from swarmtext.topics.settings import TopicSettings

MASK_SHARE = 0.15
RANK_NOISE = 0.7  # on the logarithm of a term's rank by gain
RANK_OFFSET = 0.02  # of the terms: even the best are missing from some masks
VOTERS = 4
STAGE = "Selecting terms"


def starting_masks(gains: np.ndarray, masks: int, rng: np.random.Generator) -> np.ndarray:
    """Masks of one size that favour terms of high gain."""
    terms = len(gains)
    ranks = np.argsort(np.argsort(-gains, kind="stable")) + 1 + RANK_OFFSET * terms
    draws = np.log(ranks) + RANK_NOISE * rng.standard_normal((masks, terms))
    size = max(1, int(MASK_SHARE * terms))
    return draws <= np.partition(draws, size - 1, axis=1)[:, size - 1, None]


def resized(xp: ModuleType, masks: Array, size: int) -> Array:
    """Drops each mask's last bits, or adds the first that it lacks, until it has `size`."""
    missing = size - masks.sum(axis=1, keepdims=True)
    if not missing.any():
        return masks
    return xp.where(masks, xp.cumsum(masks, axis=1) <= size, xp.cumsum(~masks, axis=1) <= missing)


def search_masks(
    weights: sparse.csr_matrix,
    gains: np.ndarray,
    labels: np.ndarray,
    start: np.ndarray,
    settings: TopicSettings,
    watch: Watch,
) -> tuple[np.ndarray, SearchResult]:
    """Masks that set these clusters apart: the leaders of generations spread over the search, the best last."""
    swarm, backend, xp, size = settings.swarm, settings.backend, settings.backend.xp, int(start[0].sum())
    by_gain = np.argsort(-gains, kind="stable")
    pool = by_gain[start[:, by_gain].any(axis=0)]
    leaders: list[Array] = []

    def fitness(masks: Array) -> Array:
        # Left free, a search shrinks its masks to a few terms, which raises any fitness and spoils the clusters.
        masks = resized(xp, masks, size)
        scores = xp.asarray(contrast(masks))
        leaders.append(masks[scores.argmax()].copy())
        return scores

    optimizer = swarm.launch(len(pool), backend, backend.to_device(start[:, pool]))
    evaluations = swarm.population * (2 * swarm.iterations - 1)  # the mayfly's with its young, for every optimiser
    with resumable(ClusterContrast(weights[:, pool], labels, backend), watch, backend) as contrast:
        result = search(optimizer, fitness, evaluations=evaluations, watch=watch, stage=STAGE)
    spread = [leaders[len(leaders) * turn // VOTERS] for turn in range(1, VOTERS)]
    voters = np.zeros((VOTERS, len(gains)), bool)
    voters[:, pool] = backend.to_host(xp.stack([*spread, resized(xp, result.best[None], size)[0]]))
    return voters, result
