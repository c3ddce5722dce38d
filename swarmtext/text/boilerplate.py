"""Learns a corpus's boilerplate: the passages that recur in otherwise unrelated texts."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from swarmtext.text.passages import Boilerplate, in_passages, runs, spans
from swarmtext.text.shingles import WORD, Shingles, Units, joined, shingles_of, split_units
from swarmtext.text.weighting import TfIdf

_FEWEST_TEXTS, _LEAST_SHARE = 5, 0.004
_EDGE_RATIO = 4  # a shingle this much rarer than one that it overlaps runs from a passage into the message
_SHORTEST_MESSAGE = 3 * WORD
# Texts are related if their mean cosine passes this multiple of the corpus's, plus the margin.
_RELATED_RATIO, _RELATED_MARGIN = 1.5, 0.02
_MOST_COMPARED, _MOST_TERMS = 60, 100  # texts for one shingle, and units of one text
_COLUMNS = 2**18


class Learnt(NamedTuple):
    keys: list[int]
    passages: list[tuple[str, int]]  # one wording of each, and its number of texts; commonest first
    texts: int  # that have any


def learn_boilerplate(texts: Sequence[str]) -> Learnt:
    """`texts` are distinct, and in no meaningful order."""
    units = split_units(texts)
    every, least = shingles_of(units), max(_FEWEST_TEXTS, _LEAST_SHARE * len(texts))
    shingles = _recurring(units, every, least)
    recurs = in_passages(units, shingles)
    if not recurs.any():
        return Learnt([], [], 0)

    # A stock phrase such as "I would like to" recurs too, but mostly within the writer's own sentences.
    keys, numbers = np.unique(shingles.keys, return_inverse=True)
    inside = recurs[shingles.first]
    holders = _incidence(numbers[inside], units.rows[shingles.first[inside]], (len(keys), len(texts)))
    is_passage = (holders.getnnz(axis=1) >= least) & (2 * np.bincount(numbers, inside) > np.bincount(numbers))
    keys, holders = keys[is_passage], holders[is_passage]

    # A template that is itself the message, such as an alert, comes with little else, or with more of the same.
    first, _ = runs(units, recurs)
    own = np.add.reduceat(units.sizes * ~recurs, first, dtype=np.int64)
    has_message = np.bincount(units.rows[first[own >= _SHORTEST_MESSAGE]], minlength=len(texts)) > 0
    wraps = 2 * (holders @ has_message) > holders.getnnz(axis=1)
    if not wraps.any():
        return Learnt([], [], 0)
    chosen = keys[wraps][_are_unrelated(holders[wraps], _messages(units, ~recurs))].tolist()
    return _described(chosen, texts, units, every) if chosen else Learnt([], [], 0)


def _recurring(units: Units, shingles: Shingles, least: float) -> Shingles:
    # Counting by bucket first spares sorting the many shingles that occur once.
    buckets = shingles.keys % max(1, len(shingles.keys))
    shingles = shingles.take(np.flatnonzero(np.bincount(buckets)[buckets] >= least))
    # A repeated word, as in a run of redaction marks, makes a shingle common without its being a passage.
    repeats = np.cumsum(np.append(0, (units.hashes[1:] == units.hashes[:-1]) & (units.sizes[1:] == WORD)))
    shingles = shingles.take(repeats[shingles.stop - 1] == repeats[shingles.first])
    keys, numbers = np.unique(shingles.keys, return_inverse=True)
    counts = _incidence(numbers, units.rows[shingles.first], (len(keys), len(units.offsets))).getnnz(axis=1)[numbers]
    shingles, counts = shingles.take(counts >= least), counts[counts >= least]
    commonest = np.zeros(len(units.sizes), counts.dtype)
    for step in range((shingles.stop - shingles.first).max(initial=0)):
        np.maximum.at(commonest, np.minimum(shingles.first + step, shingles.stop - 1), counts)
    return shingles.take(_EDGE_RATIO * counts >= np.maximum(commonest[shingles.first], commonest[shingles.stop - 1]))


def _incidence(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_matrix:
    matrix = sparse.csr_matrix((np.ones(len(rows), np.float32), (rows, columns)), shape)
    matrix.data[:] = 1
    return matrix


def _places(rows: np.ndarray) -> np.ndarray:
    """Numbers the entries of each row from zero. `rows` ascends."""
    counts = np.bincount(rows)
    return np.arange(len(rows)) - (counts.cumsum() - counts)[rows]


def _messages(units: Units, is_own: np.ndarray) -> sparse.csr_matrix:
    """TF-IDF of each text's own words, or pairs of Chinese characters."""
    own, count = np.flatnonzero(is_own & (units.sizes > 0)), len(units.offsets) - 1
    own = own[_places(units.rows[own]) < _MOST_TERMS]
    terms = np.where(units.sizes[own] == 1, joined(units.hashes[own], 1), units.hashes[own]) >> np.uint64(32)
    counts = _incidence(units.rows[own], terms.astype(np.int64) % _COLUMNS, (count, _COLUMNS))
    return TfIdf().weigh(counts, TfIdf().idf(counts.getnnz(axis=0), count))


def _are_unrelated(holders: sparse.csr_matrix, messages: sparse.csr_matrix) -> np.ndarray:
    """For each row of `holders`, whether its texts are about as unlike each other as any texts of the corpus."""
    has_terms = messages.getnnz(axis=1) > 0
    entries = holders[:, has_terms].tocoo()
    few = _places(entries.row) < _MOST_COMPARED
    groups = _incidence(entries.row[few], entries.col[few], entries.shape)
    usual = _mean_cosines(sparse.csr_matrix(np.ones((1, has_terms.sum()), np.float32)), messages[has_terms])
    return _mean_cosines(groups, messages[has_terms]) <= _RELATED_RATIO * usual + _RELATED_MARGIN


def _mean_cosines(groups: sparse.csr_matrix, vectors: sparse.csr_matrix) -> np.ndarray:
    """Over the pairs within each group. The length of the group's sum gives it without forming the pairs."""
    sums, sizes = groups @ vectors, groups.getnnz(axis=1)
    sums.data **= 2
    return (np.asarray(sums.sum(axis=1)).ravel() - sizes) / np.maximum(sizes * (sizes - 1), 1)


def _described(keys: list[int], texts: Sequence[str], units: Units, shingles: Shingles) -> Learnt:
    found = Boilerplate(keys).find(units, shingles)
    first, _ = runs(units, found)
    # Passages that differ in a name or a date are counted as one, by their commonest shingle.
    known = shingles.take(np.isin(shingles.keys, keys) & found[shingles.first])
    _, numbers, counts = np.unique(known.keys, return_inverse=True, return_counts=True)
    ranks = np.zeros(len(found), np.int64)
    np.maximum.at(ranks, known.first, (counts * len(counts) + np.arange(len(counts)))[numbers])
    kinds = np.maximum.reduceat(ranks, first)[found[first]].tolist()
    wordings, rows = dict[int, Counter[str]](), dict[int, set[int]]()
    for kind, (row, start, end) in zip(kinds, spans(units, found), strict=True):
        wordings.setdefault(kind, Counter())[" ".join(texts[row][start:end].split())] += 1
        rows.setdefault(kind, set()).add(row)
    passages = [(wordings[kind].most_common(1)[0][0], len(rows[kind])) for kind in rows]
    return Learnt(keys, sorted(passages, key=lambda passage: -passage[1]), len(np.unique(units.rows[found])))
