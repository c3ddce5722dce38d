"""What a text's nearest training texts say of it: how near they are, and which classes they have."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from swarmtext.backends.base import Backend
from swarmtext.routing.folds import stratified_sample
from swarmtext.routing.problem import TrainingSet

_REFERENCE_ROWS = 4000
_AVERAGED, _VOTERS = 5, 10
_ROWS_AT_ONCE = 2048


class Nearness(NamedTuple):
    nearest: np.ndarray  # each row's cosine with its nearest reference row
    similarity: np.ndarray  # its mean cosine with the nearest few
    votes: sparse.csr_matrix  # (rows, classes): each class's share of the neighbours, the nearer weighing more
    words: np.ndarray  # how many known words it has

    def take(self, rows: np.ndarray) -> "Nearness":
        return Nearness(*(part[rows] for part in self))


@dataclass(frozen=True)
class Neighbours:
    reference: sparse.csc_matrix  # the words of a sample of the training rows
    members: sparse.csc_matrix  # (those rows, classes)

    def find(
        self, words: sparse.csr_matrix, backend: Backend, groups: tuple[np.ndarray, np.ndarray] | None = None
    ) -> Nearness:
        """`groups` are those of the rows and of the reference. A row is no neighbour of its own group."""
        count, known = words.shape[0], self.reference.shape[0]
        places, cosines = (np.empty((count, min(_VOTERS, known)), kind) for kind in (np.intp, float))
        for first in range(0, count, _ROWS_AT_ONCE):
            block = slice(first, first + _ROWS_AT_ONCE)
            products, xp = backend.products(words[block], self.reference), backend.xp
            if groups:
                products *= backend.to_device(groups[0][block])[:, None] != backend.to_device(groups[1])
            for rank in range(places.shape[1]):  # a partition is slow on rows that are mostly zeros
                nearest = xp.arange(len(products)), products.argmax(axis=1)
                places[block, rank], cosines[block, rank] = map(backend.to_host, (nearest[1], products[nearest]))
                products[nearest] = -np.inf
        weights = cosines**2 / np.maximum(np.square(cosines).sum(axis=1, keepdims=True), 1e-12)
        starts = np.arange(count + 1) * places.shape[1]
        votes = sparse.csr_matrix((weights.ravel(), places.ravel(), starts), (count, known)) @ self.members
        return Nearness(cosines[:, 0], cosines[:, :_AVERAGED].mean(axis=1), votes, words.getnnz(axis=1))


def fit_neighbours(rows: TrainingSet, copies: np.ndarray) -> tuple[Neighbours, Nearness]:
    """Also gives each training row's nearness, as if its group were new. Equal `copies` mark one text."""
    _, originals, original_of = np.unique(copies, return_index=True, return_inverse=True)
    chosen = originals[stratified_sample(rows.classes[originals], _REFERENCE_ROWS, seed=0)]
    words, members = rows.views[0], rows.targets.members[rows.classes[chosen]]
    neighbours = Neighbours(words[chosen].tocsc(), members.astype(np.float32).tocsc())
    near = neighbours.find(words[originals], rows.backend, (rows.groups[originals], rows.groups[chosen]))
    return neighbours, near.take(original_of)
