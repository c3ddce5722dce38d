"""Incidents: tight groups of documents about one thing, found among all rows and ranked."""

import math
from collections.abc import Sequence
from typing import TypedDict

import numpy as np
from scipy import sparse

from swarmtext.backends import memory_budget
from swarmtext.backends.base import Backend
from swarmtext.messages import translatable
from swarmtext.text.documents import Documents, TermCounts
from swarmtext.text.weighting import TfIdf
from swarmtext.text.words import Analyzer
from swarmtext.topics.algebra import column_sums, entry_rows, with_data
from swarmtext.topics.corpus_counts import CorpusCounts, Counted
from swarmtext.topics.keywords import keywords
from swarmtext.topics.linkage import average_linkage, group_sums
from swarmtext.topics.reporters import Reporters
from swarmtext.topics.sample import Sample, is_terse

NO_MEMORY = translatable("No incidents were searched for, since memory is short. Use fewer rows, or free some memory.")
LEAST_SIZE = 4
HIGHEST_CUT = 0.5  # for texts of a word or two
STRAY = 0.5  # of its group's mean similarity, below which a document is left out
PHRASED, PHRASED_DOCUMENTS = 30, 50  # the first incidents get phrases, from their most typical documents
_TINY = 1e-3  # of a document


class Incident(TypedDict):
    incident: int  # the rank, from 1
    size: int
    people: int
    first_date: str | None
    last_date: str | None
    tightness: float
    keywords: list[str]
    typical: int  # a row
    rows: list[int]


def find_incidents(
    documents: Documents,
    counts: CorpusCounts,
    reporters: Reporters,
    analyzer: Analyzer,
    backend: Backend,
    sample: Sample | None = None,
) -> tuple[list[Incident], list[str]]:
    """The incidents, best first, and notes for the user. `counts` holds every document that is not in `sample`."""
    if sample:
        counts.add(sample.rows, sample.all_counts, sample.spellings)
    counted, filled = counts.pop(), np.flatnonzero(counts.first_copies >= 0)
    if not memory_budget.fits_incidents(counted.counts.matrix.nnz, backend):
        return [], [NO_MEMORY]
    originals = np.searchsorted(counted.rows, counts.first_copies[filled])

    # Group the distinct documents, and keep the groups that chance does not explain.
    copies, weights = np.bincount(originals), _weights(counted.counts.matrix)
    labels = _large(_without_non_answers(_tight_groups(weights, backend), weights, copies), copies)
    typicality = _typicality(weights, labels)
    labels = _large(np.where(typicality >= STRAY, labels, -1), copies)
    evidence = _evidence(counted.counts.matrix, labels, copies)
    labels, evidence = _keep(labels, evidence > 1), evidence[evidence > 1]
    if not len(evidence):
        return [], []

    # Rank them. Every copy is a report.
    reported = labels[originals] >= 0
    rows, originals = filled[reported], originals[reported]
    groups = labels[originals]
    votes = reporters.votes(rows, groups)
    people = np.bincount(groups, votes).round()
    tightness, own_tightness = _tightness(weights, labels, originals, votes)
    scores = reporters.crowds(rows, groups, votes, filled) * np.sqrt(own_tightness * evidence)
    order = np.lexsort((-people, -scores))
    labels = np.append(np.argsort(order), -1)[labels]

    # Describe them.
    typical = _members(labels, -typicality)
    distinct = sample.documents if sample and len(sample.rows) == len(labels) else documents.take(counted.rows)
    described = _keywords(distinct, counted, weights, labels, typical, analyzer)
    incidents = []
    for rank, members in enumerate(_members(labels[originals], rows)):
        first, last = reporters.period(rows[members])
        incidents.append(
            Incident(
                incident=rank + 1,
                size=len(members),
                people=int(people[order[rank]]),
                first_date=first,
                last_date=last,
                tightness=round(float(tightness[order[rank]]), 3),
                keywords=reporters.without_names(described[rank], documents, rows[members]),
                typical=int(counted.rows[typical[rank][0]]),
                rows=rows[members].tolist(),
            )
        )
    return incidents, []


def incident_ranks(incidents: Sequence[Incident], count: int) -> np.ndarray:
    """For each of `count` rows, the rank of its incident, or 0."""
    ranks = np.zeros(count, int)
    for incident in incidents:
        ranks[incident["rows"]] = incident["incident"]
    return ranks


def _weights(counts: sparse.csr_matrix) -> sparse.csr_matrix:
    """Smoothed whatever the preset, or the words of an incident that fills much of the input would count for little."""
    return TfIdf().weigh(counts, TfIdf().idf(counts.getnnz(axis=0), counts.shape[0]))


def _tight_groups(weights: sparse.csr_matrix, backend: Backend) -> np.ndarray:
    """The cut is the cosine of two ordinary documents that share just their strongest term."""
    shared = weights[:, weights.getnnz(axis=0) > 1]
    if not shared.nnz:
        return np.arange(weights.shape[0])
    strongest = np.maximum.reduceat(shared.data, shared.indptr[:-1][np.diff(shared.indptr) > 0])
    return average_linkage(shared, min(float(np.median(strongest)) ** 2, HIGHEST_CUT), backend)


def _without_non_answers(labels: np.ndarray, weights: sparse.csr_matrix, copies: np.ndarray) -> np.ndarray:
    """Terse texts may join fuller reports. Where they are the most, they are ways of writing "no comment"."""
    terse = is_terse(weights.getnnz(axis=1))
    are_most = 2 * _totals(labels, copies * terse) > _totals(labels, copies)
    return np.where(terse & are_most[labels], -1, labels)


def _keep(labels: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Numbers the groups that are kept, and gives the others -1."""
    return np.append(np.where(kept, kept.cumsum() - 1, -1), -1)[labels]


def _totals(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.bincount(labels + 1, values)[1:]


def _large(labels: np.ndarray, copies: np.ndarray) -> np.ndarray:
    return _keep(labels, _totals(labels, copies) >= LEAST_SIZE)


def _members(labels: np.ndarray, keys: np.ndarray) -> list[np.ndarray]:
    """Each group's places in `labels`, by rising key."""
    return np.split(np.lexsort((keys, labels)), np.bincount(labels + 1).cumsum()[:-1])[1:]


def _typicality(weights: sparse.csr_matrix, labels: np.ndarray) -> np.ndarray:
    """A document's similarity to the rest of its group, over the group's mean of that. 1 if it is alone."""
    typicality, grouped = np.ones(len(labels)), np.flatnonzero(labels >= 0)
    own, labels = weights[grouped], labels[grouped]
    if own.nnz:
        sums, rows = group_sums(own, labels, np.ones(len(labels))), entry_rows(own)
        sums.sum_duplicates()  # sorted, so that a look-up is a binary search
        others = np.asarray(sums[labels[rows], own.indices]).ravel() - own.data
        similarity = np.bincount(rows, own.data * others, len(labels)) + 1e-9
        typicality[grouped] = similarity / (np.bincount(labels, similarity) / np.bincount(labels))[labels]
    return typicality


def _evidence(counts: sparse.csr_matrix, labels: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """Above 1 for a group that shares more terms than any of its size would if words fell at random.

    By minimum description length, it is the nats that the shared terms save, once they are named, over those that it
    takes to name the documents. It is 0 unless two terms save some, since one word is no incident.
    """
    present, lengths, total = with_data(counts, np.ones_like(counts.data)), np.diff(counts.indptr), int(copies.sum())
    sizes, shared = _totals(labels, copies), group_sums(present, labels, copies)
    groups, uses, entries = entry_rows(shared), (present.T @ copies)[shared.indices], lengths @ copies
    # Each term falls on documents by their length, at the rate that gives it its uses.
    rates, length = np.log1p(-uses / (total + 1)) * total / entries, _totals(labels, lengths * copies)[groups]
    inside = _surprise(shared.data, sizes[groups], rates * length, 1)
    outside = _surprise(uses - shared.data, total - sizes[groups], rates * (entries - length), -1)
    savings = np.maximum(inside + np.minimum(outside, inside) - np.log(entries / uses), 0)
    costs = [math.lgamma(total + 1) - math.lgamma(n + 1) - math.lgamma(total - n + 1) for n in sizes.tolist()]
    has_two = np.bincount(groups, savings > 0, len(sizes)) > 1
    return has_two * np.bincount(groups, savings, len(sizes)) / np.maximum(costs, 1)


def _surprise(found: np.ndarray, documents: np.ndarray, log_absent: np.ndarray, side: int) -> np.ndarray:
    """The binomial log-likelihood ratio of finding a term in more (`side` 1) or fewer (-1) documents than expected.

    `log_absent` is the log chance that none of them has it.
    """
    expected = -documents * np.expm1(log_absent / np.maximum(documents, 1))
    cells = (found, expected), (documents - found, documents - expected)
    ratio = sum(seen * np.log(np.maximum(seen, _TINY) / np.maximum(due, _TINY)) for seen, due in cells)
    return ratio * (side * (found - expected) > 0)


def _tightness(
    weights: sparse.csr_matrix, labels: np.ndarray, originals: np.ndarray, votes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mean cosine of two of a group's reports, weighted by their votes.

    Then the same with each term scaled by the group's share of its uses, which favours words of the group's own.
    """
    plain, squared = (np.bincount(originals, votes**power, len(labels)) for power in (1, 2))
    pairs = _totals(labels, plain) ** 2 - _totals(labels, squared)
    by_term = group_sums(weights, labels, plain).power(2) - group_sums(weights.power(2), labels, squared)
    shares = group_sums(weights, labels, np.ones(len(labels)))
    shares.data /= column_sums(weights, weights.data)[shares.indices]
    whole, own = (np.clip(np.ravel(terms.sum(axis=1)) / pairs, 0, 1) for terms in (by_term, by_term.multiply(shares)))
    return whole, own


def _keywords(
    documents: Documents,
    counted: Counted,
    weights: sparse.csr_matrix,
    labels: np.ndarray,
    typical: list[np.ndarray],
    analyzer: Analyzer,
) -> list[list[str]]:
    """Phrases take a millisecond a group and need the texts' words, so the later incidents get single words."""
    whole = np.flatnonzero([len(word) > 1 for word in counted.words])
    words = TermCounts(weights[:, whole], [counted.words[term] for term in whole])
    described = keywords(words, words.matrix, words.terms, labels, len(typical))
    first = typical[:PHRASED]
    read = np.concatenate([members[:PHRASED_DOCUMENTS] for members in first])
    texts = documents.take(read).analyzed(analyzer)
    return keywords(texts, weights[read], counted.counts.terms, labels[read], len(first)) + described[PHRASED:]
