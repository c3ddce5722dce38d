"""How close a document lies to each topic's centre, which tells the documents that fit no topic.

It reads all of a document's terms, since one that lacks the model's few may still belong. They are stored hashed.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from zlib import crc32

import numpy as np
from scipy import sparse

from swarmtext.backends.base import Backend
from swarmtext.text.documents import TermCounts
from swarmtext.text.weighting import TfIdf
from swarmtext.topics.algebra import unit_length

OTHER_KEY = 2**32  # the last key, which stands for all rare terms
_MARKED_SHARE = 0.02  # of the documents that are above the floor
_FLOOR, _CEILING = 0.1, 0.5  # as shares of the mean closeness: of all documents, and of a topic's own


@dataclass(frozen=True)
class Closeness:
    """A cosine on the terms, plus one on the encoder's vectors if there are any."""

    keys: np.ndarray  # of the terms, ascending
    idf: np.ndarray  # (keys,)
    centres: sparse.csc_matrix  # (k, keys)
    meanings: np.ndarray | None  # (the encoder's dimensions, k)
    offsets: np.ndarray  # (k,): they take off what all the encoder's vectors share
    least: np.ndarray  # (k,): what a document of each topic must reach, with any centre

    def __call__(self, counts: TermCounts, encoded: np.ndarray | None, backend: Backend) -> np.ndarray:
        """Shape (documents, k)."""
        return self.cosines(_rows(counts, self.keys, self.idf), encoded, backend)

    def cosines(self, rows: sparse.csr_matrix, encoded: np.ndarray | None, backend: Backend) -> np.ndarray:
        cosines = backend.linear_scores(rows, self._dense) + self.offsets
        return cosines if encoded is None else cosines + encoded @ self.meanings

    @cached_property
    def _dense(self) -> np.ndarray:
        return self.centres.T.toarray()

    def with_clusters(self, kept: np.ndarray) -> "Closeness":
        meanings = None if self.meanings is None else self.meanings.take(kept, axis=1)
        return Closeness(self.keys, self.idf, self.centres[kept], meanings, self.offsets[kept], self.least[kept])


def fit_closeness(
    counts: TermCounts,
    encoded: np.ndarray | None,
    labels: np.ndarray,
    k: int,
    copies: np.ndarray,
    terse: np.ndarray,
    backend: Backend,
) -> Closeness:
    # Among fuller documents, "no comment" and "no further comment" must not vouch for each other.
    shaping = copies * (~terse | (2 * np.bincount(labels, terse) > np.bincount(labels))[labels])
    frequencies = counts.matrix.getnnz(axis=0)
    shared = np.flatnonzero(counts.matrix.sign().T @ copies > 1)
    keys, firsts = np.unique(_keys([counts.terms[term] for term in shared.tolist()]), return_index=True)
    keys, idf = np.append(keys, OTHER_KEY), TfIdf().idf(np.append(frequencies[shared[firsts]], 1), len(labels))
    rows = _rows(counts, keys, idf)
    members = sparse.csr_matrix((shaping, (labels, np.arange(len(labels)))), (k, len(labels)))
    # Less one typical entry, so that a word which only one document has brings it no closer.
    sums = members @ rows
    centres = sums - 1.001 * (members @ rows.power(2)).multiply(sums.power(-1))
    centres = unit_length(centres.multiply(centres > 0)).tocsc()
    meanings, offsets = None, np.zeros(k, np.float32)
    if encoded is not None:
        meanings = (members @ (encoded - encoded.mean(axis=0))).T
        meanings /= np.maximum(np.linalg.norm(meanings, axis=0), 1e-9)
        offsets = -encoded.mean(axis=0) @ meanings
    closeness = Closeness(keys, idf, centres, meanings, offsets, offsets)
    values = np.maximum(closeness.cosines(rows, encoded, backend).max(axis=1), 0)
    usual = np.quantile(values[values >= _FLOOR * values.mean()], _MARKED_SHARE)
    means = np.bincount(labels, values, k) / np.maximum(np.bincount(labels, minlength=k), 1)
    return replace(closeness, least=np.minimum(usual, _CEILING * means).astype(np.float32))


def _keys(terms: list[str]) -> np.ndarray:
    return np.array([crc32(term.encode(errors="replace")) for term in terms], np.int64)


def _rows(counts: TermCounts, keys: np.ndarray, idf: np.ndarray) -> sparse.csr_matrix:
    """Rare terms count towards a document's length and no more."""
    own = _keys(counts.terms)
    columns = np.searchsorted(keys, own).astype(np.int32)
    columns[keys[columns] != own] = len(keys) - 1
    rows = TfIdf().weigh(counts.matrix, idf[columns])
    columns = columns[rows.indices]
    return sparse.csr_matrix((rows.data * (columns < len(keys) - 1), columns, rows.indptr), (len(counts), len(keys)))
