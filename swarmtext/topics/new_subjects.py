"""Finds the subjects of new documents that earlier ones did not have.

Terms that have become far commoner seed them. EM grows each seed into a part of a naive Bayes mixture, in which the
first run's topics are fixed. A document never votes for itself, or every part would keep its seed.
"""

import numpy as np
from scipy import sparse
from scipy.special import bdtrc, softmax

from swarmtext.text.ngrams import KeyedCounts
from swarmtext.topics.algebra import entry_rows, one_hot
from swarmtext.topics.baseline import Baseline, tempered

MOST_SEEDS, SEED_TERMS = 12, 200
SEED_LOG_CHANCE, SEED_RISE = -5.0, 2.0  # lenient, since the grown subject is tested
STEPS = 12
FEWEST_DOCUMENTS = 5
SAME_SUBJECT = 0.15  # of a part's documents, that another part would take from the earlier topics
FALSE_ALARMS, NOTABLE, TESTED_TERMS = 0.01, 0.05, 3  # two chances, and how many terms give their evidence together
MARKERS, LEAST_RISE = 5, 3.0  # the terms that stand out most must be this many times as common as before


def new_subjects(
    baseline: Baseline, documents: KeyedCounts, nearest: np.ndarray, first: int, most: int
) -> tuple[np.ndarray, int]:
    """Each document's topic from `first` on, or -1; and how many new subjects do not fit in `most` topics.

    `nearest` is each one's topic among the first run's. The topics that later runs added are parts of the mixture too,
    or a subject that was small at first would be found again.
    """
    mixture, known = _Mixture(baseline, documents, first), len(baseline.documents) - first
    shares, found = np.hstack([one_hot(baseline.likeliest(documents, first) - first, known), mixture.seeds()]), 0
    while count := shares.shape[1]:
        shares, is_known = mixture.fitted(shares), np.arange(count) < known
        labels = np.where(shares.sum(axis=1) > 0.5, shares.argmax(axis=1), -1)
        members = one_hot(labels, count)
        sizes = members.sum(axis=0)
        taken = members.T @ mixture.would_take(shares) / np.maximum(sizes, 1)[:, None]
        alike = np.tril(np.maximum(taken, taken.T), -1) * ~is_known[:, None]
        if not all(is_kept := is_known | (sizes >= mixture.least_size)):
            shares = shares[:, is_kept]
        elif alike.max() > SAME_SUBJECT:
            part, whole = divmod(alike.argmax(), count)
            shares[:, whole] += shares[:, part]
            shares = np.delete(shares, part, axis=1)
        elif not all(is_kept := is_known | [mixture.is_new(own, nearest) for own in members.T]):
            shares = shares[:, is_kept]
        else:
            found, order = max(found, count), np.argsort(np.where(is_known, -np.inf, -sizes), kind="stable")
            if first + count <= most:
                return np.append(first + np.argsort(order), -1)[labels], found - count
            shares = shares[:, order[: most - first]]
    return np.full(len(shares), -1), found


class _Mixture:
    """`shares` has shape (documents, parts): how far each document belongs to each part."""

    def __init__(self, baseline: Baseline, documents: KeyedCounts, first: int) -> None:
        size, k = documents.matrix.shape[0], len(baseline.documents)
        self.least_size = max(FEWEST_DOCUMENTS, np.sqrt(size) / 2)  # anything smaller is an incident, not a topic
        pooled = baseline.with_sample(documents, np.full(size, k), k + 1)
        presence = pooled.presence(documents)
        self._lengths, self._known_counts = presence.getnnz(axis=1)[:, None], pooled.counts[:, first:k].toarray()
        presence.data *= pooled.totals[presence.indices] > 1  # a word of one document says nothing
        presence.eliminate_zeros()
        self._presence, self._rows, self._prior = presence, entry_rows(presence), pooled.prior
        self._row_sums = sparse.csr_matrix(
            (presence.data, np.arange(presence.nnz), presence.indptr), (size, presence.nnz)
        )
        self._earlier, self._unknown = pooled.log_scores(presence, first)[0], pooled.unknown_scores(presence)
        self._now = presence.getnnz(axis=0)
        self._before = np.round(pooled.counts[:, :k] @ np.ones(k))
        self._rates = pooled.counts[:, :first] @ sparse.diags(1 / np.maximum(baseline.documents[:first], 1))
        self._scale = size / baseline.documents.sum()  # from earlier counts to those expected now
        # Chance is judged against the terms that are common enough to stand out at all.
        testable = int(np.sum(self._now * np.log(self._scale / (1 + self._scale)) < np.log(NOTABLE)))
        self._most_log_chance = np.log(FALSE_ALARMS / max(testable, 10) ** 2)

    def seeds(self) -> np.ndarray:
        chances, by_term = self._log_chances(self._now), self._presence.tocsc()
        rising = np.flatnonzero((chances < SEED_LOG_CHANCE) & (self._now >= SEED_RISE * self._scale * self._before))
        labels, count = np.full(by_term.shape[0], -1), 0
        for term in rising[np.argsort(chances[rising], kind="stable")][:SEED_TERMS]:
            rows = by_term[:, term].indices
            free = rows[labels[rows] < 0]
            if 2 * len(free) > len(rows) and count < MOST_SEEDS:
                labels[free], count = count, count + 1
        return one_hot(labels, count)

    def fitted(self, shares: np.ndarray) -> np.ndarray:
        for _ in range(STEPS):
            odds = self._log_odds(self._log_likelihoods(shares), shares)
            shares = softmax(np.pad(odds, ((0, 0), (1, 0))), axis=1)[:, 1:].astype(np.float32)
        return shares

    def would_take(self, shares: np.ndarray) -> np.ndarray:
        """Whether each part would take each document if it were the only one, for words that the two share."""
        scores = self._log_likelihoods(shares)
        return (self._log_odds(scores, shares) > 0) & (scores > self._unknown)

    def _log_odds(self, scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """Of each part against the first run's topics."""
        sizes = shares.sum(axis=0)
        return scores - self._earlier + np.log((sizes + 1e-9) / max(len(shares) - sizes.sum(), 1))

    def _log_likelihoods(self, shares: np.ndarray) -> np.ndarray:
        counts, terms = self._presence.T @ shares, self._presence.indices
        masses, known = (shares * self._lengths).sum(axis=0), self._known_counts.shape[1]
        counts[:, :known] += self._known_counts
        masses[:known] += self._known_counts.sum(axis=0)
        others = np.maximum(counts[terms] - shares[self._rows], 0)
        gains = self._row_sums @ np.log1p(others / self._prior[terms, None])
        masses = np.maximum(masses - shares * self._lengths, 0) + self._prior.sum()
        return tempered(gains, masses, self._presence)

    def is_new(self, members: np.ndarray, nearest: np.ndarray) -> bool:
        """Whether these documents alone use their terms far more than all earlier ones did, and beyond chance."""
        counts, expected = self._presence.T @ members, (self._before + 0.5) * self._scale
        least = SEED_RISE * expected
        surprise = counts * np.log(np.maximum(counts / least, 1)) - np.maximum(counts - least, 0)
        # One new word, such as the month's name, is no subject. So the first is no marker, and only half the evidence.
        markers = np.argsort(-surprise, kind="stable")[1:MARKERS]
        # More documents of a known topic are no subject either: they use these terms as that topic always has.
        usual = self._rates @ np.bincount(nearest, members, self._rates.shape[1])
        has_risen = counts[markers].sum() > LEAST_RISE * np.maximum(expected, usual)[markers].sum()
        chances = self._log_chances(counts)
        tested = np.argsort(chances, kind="stable")[:TESTED_TERMS]
        # Three near copies share many rare terms, which is one piece of evidence.
        is_shared = members @ (self._presence[:, tested].getnnz(axis=1) > 0) >= self.least_size
        evidence = np.maximum(chances[tested], self._most_log_chance / 2).sum()
        return bool(has_risen and is_shared and evidence < self._most_log_chance)

    def _log_chances(self, counts: np.ndarray) -> np.ndarray:
        """That so many of a term's documents, or more, are among the new ones if nothing has changed."""
        counts = counts.astype(np.int64)
        chances = bdtrc(counts - 1, counts + self._before.astype(np.int64), self._scale / (1 + self._scale))
        return np.log(np.maximum(chances, 1e-300))
