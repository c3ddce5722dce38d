"""What a model remembers of the documents so far: enough to tell next month's rows, and their subjects, from these.

Read as naive Bayes, the same counts give a document to a topic that was added after the first run.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self
from zlib import crc32

import numpy as np
from scipy import sparse

from swarmtext.files.schema import ArrayOf, Struct, sparse_matrix
from swarmtext.text.documents import Documents
from swarmtext.text.ngrams import KeyedCounts, key_places
from swarmtext.topics.algebra import with_data

SMOOTHING = 0.3  # documents that each topic is lent for each recurring term
MOST_WORDS = 10  # a longer document's words are far from independent, so it counts as this many
UNKNOWN_SHARE = 0.05  # the size of the topic with no counts
MOST_TERMS = 200_000
_OVERLAP = 0.25  # of the distinct texts of either side. Fewer in common are texts that people write again.
_ALL_COPIES = 0.9  # of the texts in common. In a fresh month, a much used text is as often rarer as commoner.


def checksums(documents: Documents) -> np.ndarray:
    """Equal for exact copies, and far quicker than fingerprints."""
    found = (crc32(str(identity).encode(errors="surrogatepass")) for identity in documents.identities())
    return np.fromiter(found, np.uint32, len(documents))


@dataclass(frozen=True)
class Baseline:
    keys: np.ndarray  # (terms,), ascending
    counts: sparse.csc_matrix  # (terms, topics): the sampled documents of a topic that have a term
    documents: np.ndarray  # (topics,): those sampled
    seen: np.ndarray  # the checksum of every row, sampled or not; ascending
    latest: int = 0  # the sum of the checksums of the latest input

    @classmethod
    def empty(cls) -> Self:
        counts = sparse.csc_matrix((0, 0), dtype=np.float32)
        return cls(np.empty(0, np.uint64), counts, np.empty(0), np.empty(0, np.uint32))

    @classmethod
    def of(cls, sample: Documents, labels: np.ndarray, k: int, rows: np.ndarray) -> Self:
        """From a sample of distinct, analysed documents, and the checksums of all rows."""
        return cls.empty().with_sample(sample.keyed_counts(), labels, k).with_input(rows)

    def with_sample(self, sample: KeyedCounts, labels: np.ndarray, k: int) -> Self:
        """Counts these documents too, in `k` topics."""
        keys, old, new = np.union1d(self.keys, sample.keys), self.counts.tocoo(), sample.matrix.tocoo()
        terms = [np.searchsorted(keys, self.keys)[old.row], np.searchsorted(keys, sample.keys)[new.col]]
        places = np.concatenate(terms), np.concatenate([old.col, labels[new.row]])
        counts = sparse.csc_matrix((np.append(old.data, np.ones(new.nnz)), places), (len(keys), k), np.float32)
        documents = np.bincount(labels, minlength=k) + np.pad(self.documents, (0, k - len(self.documents)))
        if len(keys) > MOST_TERMS:
            kept = np.sort(np.argsort(-(counts @ np.ones(k)), kind="stable")[:MOST_TERMS])
            keys, counts = keys[kept], counts[kept]
        return replace(self, keys=keys, counts=counts, documents=documents)

    def with_input(self, rows: np.ndarray) -> Self:
        """Remembers an input by its checksums."""
        return replace(self, seen=np.sort(np.append(self.seen, rows[self.is_new(rows)])), latest=int(rows.sum()))

    def times_seen(self, rows: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.seen, rows, "right") - np.searchsorted(self.seen, rows)

    def is_new(self, rows: np.ndarray) -> np.ndarray:
        """Which of these checksums are new rows: all, or in an input that repeats earlier rows, the others."""
        order = np.argsort(rows, kind="stable")
        copy_numbers, times = np.arange(len(rows)) - np.searchsorted(rows[order], rows[order]), self.times_seen(rows)
        is_first, earlier_texts = copy_numbers == 0, int(np.count_nonzero(np.diff(self.seen))) + 1
        before, now = times[order][is_first], np.diff(np.flatnonzero(is_first), append=len(rows))
        shared, is_new = np.count_nonzero(before), np.ones(len(rows), bool)
        overlaps = shared >= _OVERLAP * min(len(now), earlier_texts)
        if rows.sum() == self.latest or (overlaps and np.sum(now < before) <= (1 - _ALL_COPIES) * shared):
            is_new[order] = copy_numbers >= times[order]
        return is_new

    @cached_property
    def totals(self) -> np.ndarray:
        return self.counts @ np.ones(len(self.documents), np.float32)

    @cached_property
    def prior(self) -> np.ndarray:
        """(terms,): the counts that smooth every topic."""
        roots = np.sqrt(self.totals) + 1e-3
        return roots * SMOOTHING * max(np.count_nonzero(self.totals > 1), 1) / roots.sum()

    def presence(self, documents: KeyedCounts) -> sparse.csr_matrix:
        """(documents, terms): 1 for each known term of a document."""
        columns = key_places(self.keys, documents.keys)
        known = documents.matrix[:, columns >= 0]
        parts = np.ones(known.nnz, np.float32), columns[columns >= 0][known.indices], known.indptr
        return sparse.csr_matrix(parts, (known.shape[0], len(self.keys))).sorted_indices()

    def log_scores(self, presence: sparse.csr_matrix, first: int) -> tuple[np.ndarray, np.ndarray]:
        """Log-likelihoods with the topics' sizes: summed over the topics before `first`, and for each of the others.

        The sum includes a topic with no counts. Or else an added topic would take any text that is unlike the rest.
        """
        sizes = self.documents + 1
        scores = tempered((presence @ self._gains).toarray(), self._masses, presence) + np.log(
            sizes / sizes[:first].sum()
        )
        parts = np.hstack([scores[:, :first], self.unknown_scores(presence) + np.log(UNKNOWN_SHARE)])
        return np.logaddexp.reduce(parts, axis=1, keepdims=True), scores[:, first:]

    def unknown_scores(self, presence: sparse.csr_matrix) -> np.ndarray:
        """(documents, 1): the log-likelihood under a topic with no counts."""
        return tempered(np.zeros(1), self.prior.sum(keepdims=True), presence)

    def likeliest(self, documents: KeyedCounts, first: int) -> np.ndarray:
        """Each document's topic among those from `first` on, or -1 if the earlier ones together are likelier."""
        if first == len(self.documents):
            return np.full(documents.matrix.shape[0], -1)
        presence = self.presence(documents)
        earlier, later = self.log_scores(presence, first)
        is_later = (np.logaddexp.reduce(later, axis=1) > earlier[:, 0]) & (presence.getnnz(axis=1) > 0)
        return np.where(is_later, first + later.argmax(axis=1), -1)

    @cached_property
    def _gains(self) -> sparse.csr_matrix:
        """Each count's log-probability, less the prior's, which is the same in every topic. So it stays sparse."""
        counts = self.counts.tocsr()
        return with_data(counts, np.log1p(counts.data / np.repeat(self.prior, np.diff(counts.indptr))))

    @cached_property
    def _masses(self) -> np.ndarray:
        return np.asarray(self.counts.sum(axis=0)).ravel() + self.prior.sum()


def tempered(gains: np.ndarray, masses: np.ndarray, presence: sparse.csr_matrix) -> np.ndarray:
    """Log-likelihoods, from each document's summed gains under each topic and the topic's sum of counts."""
    lengths = np.maximum(presence.getnnz(axis=1), 1)[:, None]
    return (gains - lengths * np.log(masses)) * np.minimum(1, MOST_WORDS / lengths)


BASELINE = Struct(
    Baseline,
    keys=ArrayOf("u", "counted terms"),
    counts=sparse_matrix("counted terms", "topics"),
    documents=ArrayOf("f", "topics"),
    trained_on=ArrayOf("u", "rows"),
    latest=int,
)
