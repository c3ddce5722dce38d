"""The search that joins small clusters into topics. A bit cuts one branch of a tree that spans the small clusters."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from swarmtext.backends import memory_budget
from swarmtext.backends.base import Array, Backend
from swarmtext.engine.resuming import resumable
from swarmtext.engine.search import SearchResult
from swarmtext.engine.watch import Watch
from swarmtext.topics.selection import lowest, resized, search_from
from swarmtext.topics.settings import TopicSettings

STAGE = "Joining clusters"
START_NOISE = 0.5  # on the logarithm of a branch's strength
SIZE_POWER = 0.5
_TINY = 1e-9


class Tree:
    """The strongest links that connect all clusters. Cutting k - 1 of them leaves k topics."""

    def __init__(self, links: np.ndarray, backend: Backend) -> None:
        volumes = np.sqrt(links.sum(axis=1) + 1)
        distances = np.outer(volumes, volumes) / (links + _TINY)
        tree = csgraph.minimum_spanning_tree(np.triu(distances, 1))
        parents = np.maximum(csgraph.breadth_first_order(tree, 0, directed=False)[1], 0).astype(np.intp)
        self.strengths = 1 / distances[np.arange(len(links)), parents][1:]  # branch b joins cluster b + 1 to its parent
        self._xp, self._parents = backend.xp, backend.to_device(parents)

    def roots(self, cuts: Array) -> Array:
        """Shape (candidates, clusters): the cluster at the top of each one's piece of the tree."""
        xp, count = self._xp, len(self._parents)
        is_root = xp.concatenate([xp.ones((len(cuts), 1), bool), cuts], axis=1)
        above = xp.where(is_root, xp.arange(count), self._parents)
        for _ in range(count.bit_length()):  # each step doubles the reach
            above = xp.take_along_axis(above, above, axis=1)
        return above


class Cohesion:
    """How well topics explain the links between neighbours, for what it costs to name a document's topic.

    The first is the log-likelihood gain of a planted partition in which each topic has its own density of links
    (Zhang and Peixoto 2020). Alone it favours topics of equal size, so it is divided by the root of their entropy.
    """

    def __init__(self, links: np.ndarray, backend: Backend) -> None:
        links = links / max(links.sum(), _TINY)
        pairs = sparse.coo_matrix(np.triu(links) + np.triu(links, 1))
        self._xp = backend.xp
        self._left, self._right, self._shares, self._volumes = map(
            backend.to_device, (pairs.row.astype(np.intp), pairs.col.astype(np.intp), pairs.data, links.sum(axis=1))
        )

    def __call__(self, topics: Array) -> Array:
        """`topics` is (candidates, clusters), with numbers below the count of clusters."""
        xp, slots = self._xp, topics + topics.shape[1] * self._xp.arange(len(topics))[:, None]

        def by_topic(places: Array, amounts: Array) -> Array:
            return xp.bincount(places.ravel(), amounts.ravel(), slots.size).reshape(slots.shape) + _TINY

        left, volumes = slots[:, self._left], by_topic(slots, xp.tile(self._volumes, len(slots)))
        inside = by_topic(left, (left == slots[:, self._right]) * self._shares)
        between, expected = (xp.maximum(1 - part.sum(axis=1), _TINY) for part in (inside, volumes**2))
        gain = xp.where(inside > _TINY, inside * xp.log(inside / volumes**2), 0).sum(axis=1)
        entropy = -(volumes * xp.log(volumes)).sum(axis=1)
        return (gain + between * xp.log(between / expected)) / xp.maximum(entropy, 1e-3) ** SIZE_POWER


def starting_cuts(tree: Tree, k: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """They favour the weakest branches."""
    return lowest(np.log(tree.strengths) + START_NOISE * rng.standard_normal((count, len(tree.strengths))), k - 1)


def search_merges(
    links: np.ndarray, k: int, rng: np.random.Generator, settings: TopicSettings, watch: Watch
) -> tuple[np.ndarray, SearchResult]:
    """The topic of each small cluster. `links` counts the links between them, and there are at least two, and k."""
    backend, xp = settings.backend, settings.backend.xp
    memory_budget.check_population(settings.swarm.population, (int((links > 0).sum()), len(links)), backend)
    tree, cohesion = Tree(links, backend), Cohesion(links, backend)

    def roots(cuts: Array) -> Array:
        return tree.roots(resized(xp, cuts, k - 1))

    start = starting_cuts(tree, k, settings.swarm.population, rng)
    with resumable(lambda cuts: cohesion(roots(cuts)), watch, backend) as fitness:
        result = search_from(start, fitness, settings, watch, STAGE)
    return np.unique(backend.to_host(roots(result.best[None])[0]), return_inverse=True)[1], result
