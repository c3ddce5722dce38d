"""The pool: the rows with no label. A router learns from their guessed classes, and its scores are weighted to them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from swarmtext.backends import memory_budget
from swarmtext.backends.base import Array, Backend
from swarmtext.routing.guessing import Guesser, Kernel, margins, stands_for
from swarmtext.text.documents import Documents
from swarmtext.topics.sample import MOST_SAMPLED

MOST_LABELLED = 3000  # guessing takes time by their cube, and with this many it gains next to nothing


class Drawn(NamedTuple):
    """Distinct texts with no label, and how many rows of the input each text stands for."""

    rows: np.ndarray
    counts: np.ndarray  # of the labelled rows, then of these


def draw_pool(documents: Documents, labelled: np.ndarray, unlabelled: np.ndarray) -> Drawn:
    """Texts that no labelled row has. Their fingerprints choose them, so each round of labelling gets the same."""
    both = documents.take(np.concatenate([labelled, unlabelled]))
    most = min(MOST_SAMPLED - len(labelled), memory_budget.pool_texts(both.sizes().mean(), len(labelled)))
    _, firsts, text_of, copies = np.unique(
        both.fingerprints(), return_index=True, return_inverse=True, return_counts=True
    )
    own, new = text_of[: len(labelled)], np.flatnonzero(firsts >= len(labelled))
    drawn = new[:most][np.argsort(firsts[new[:most]])]
    counts = copies[own] / np.bincount(own)[own], copies[drawn] * len(new) / max(len(drawn), 1)
    return Drawn(unlabelled[firsts[drawn] - len(labelled)], np.concatenate(counts))


@dataclass(frozen=True)
class Pool:
    ngrams: sparse.csr_matrix  # of its texts, under all the n-gram views
    columns: Array  # the kernel between them and the labelled rows, on the device
    own: Array  # and among the labelled rows
    classes: np.ndarray  # of the labelled rows
    class_count: int
    backend: Backend

    @classmethod
    def of(cls, kernel: Kernel, classes: np.ndarray) -> Self:
        """The kernel's first texts are the labelled rows."""
        count, columns = len(classes), kernel.columns(np.arange(len(classes)))
        ngrams = all_ngrams([view[count:] for view in kernel.views])
        return cls(ngrams, columns[count:], columns[:count], classes, classes.max() + 1, kernel.backend)

    @cached_property
    def _guesser(self) -> Guesser:
        return Guesser(self.own, self.classes, self.class_count, self.backend)

    def guesses(self, held: np.ndarray) -> np.ndarray:
        """A class for each text, which owes nothing to the labels of the rows that `held` marks."""
        return self._guesser.values(self.columns, np.flatnonzero(held)).argmax(axis=1)

    def stands_for(self, counts: np.ndarray) -> np.ndarray:
        """`counts` are those of `Drawn`."""
        own = margins(self._guesser.left_out())
        return stands_for(own, np.concatenate([own, margins(self._guesser.values(self.columns))]), counts)

    def given(self, rows: np.ndarray) -> Self:
        """With only these labelled rows."""
        chosen = self.backend.to_device(rows)
        own = self.own[chosen[:, None], chosen]
        return replace(self, columns=self.columns[:, chosen], own=own, classes=self.classes[rows])


def all_ngrams(views: Sequence[Array]) -> sparse.csr_matrix:
    return sparse.hstack([view for view in views if sparse.issparse(view)], "csr")
