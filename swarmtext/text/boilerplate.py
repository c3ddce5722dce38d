"""Learns a corpus's boilerplate: the passages that recur in otherwise unrelated texts."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from swarmtext.text.passages import Boilerplate, in_passages, lead_ins, runs, spans
from swarmtext.text.shingles import CLAUSE, SENTENCE, TEXT, WORD, Shingles, Units, joined, shingles_of, split_units
from swarmtext.text.signatures import signed_copies
from swarmtext.text.weighting import TfIdf

_FEWEST_TEXTS, _LEAST_SHARE = 5, 0.004
_RARER = 4  # words that recur this many times less often than a passage are no part of it
_REACH = 8  # units
# Texts are related if their mean cosine passes this multiple of the corpus's, plus what so many shared words add.
_RELATED_RATIO, _RELATED_WORDS = 1.5, 0.4
_FIXED_SHARE, _COPIES_COSINE = 0.9, 0.4
_MOST_COMPARED, _MOST_TERMS = 60, 100  # texts for one shingle, and units of one text
_COLUMNS = 2**18


class Learnt(NamedTuple):
    keys: list[int]
    passages: list[tuple[str, int]]  # one wording of each, and its number of texts; commonest first
    texts: int  # that have any


def learn_boilerplate(texts: Sequence[str]) -> Learnt:
    """`texts` are distinct, and in no meaningful order."""
    # A message that recurs under several signatures would be taken for the boilerplate, and they for the message.
    copies = {max(pair) for pair in signed_copies(texts).T.tolist() if pair[0] != pair[1]}
    texts = [texts[row] for row in sorted(range(len(texts)), key=copies.__contains__)]
    all_shingles = shingles_of(all_units := split_units(texts))
    units = all_units.of_first(len(texts) - len(copies))
    every = all_shingles.take(all_shingles.first < len(units.rows)) if copies else all_shingles
    least = max(_FEWEST_TEXTS, _LEAST_SHARE * (len(texts) - len(copies)))
    shingles, counts = _recurring(units, every, least)
    keys, holders, recurrence = _passage_keys(units, shingles, counts, least)
    if len(keys):
        chosen = np.isin(shingles.keys, keys[_wrap_messages(units, holders, recurrence)])
        # Some were part of a passage only along with shingles that are now gone.
        keys, _, _ = _passage_keys(units, shingles.take(chosen), counts[chosen], least)
    if not len(keys):
        return Learnt([], [], 0)
    openers = _openers(units, Boilerplate(keys.tolist()).find(units, every), least)
    return _described(sorted({*keys.tolist(), *openers}), texts, all_units, all_shingles)


def _passage_keys(
    units: Units, shingles: Shingles, counts: np.ndarray, least: float
) -> tuple[np.ndarray, sparse.csr_matrix, np.ndarray]:
    """The keys that mostly lie in passages, the texts of each, and how often each unit of a passage recurs.

    A stock phrase such as "I would like to" recurs too, but mostly within the writer's own sentences.
    """
    is_evidence = in_passages(units, shingles, learning=True)
    if not is_evidence.any():
        return shingles.keys[:0], sparse.csr_matrix((0, 0)), is_evidence
    recurs = is_evidence | in_passages(units, shingles)
    recurrence = _recurrence(units, shingles, counts) * recurs
    inside = (recurs & ~_borders_passage(units, recurs, recurrence))[shingles.first]
    apart = inside & is_evidence[shingles.first]
    keys, numbers = np.unique(shingles.keys, return_inverse=True)
    holders = _incidence(numbers[apart], units.rows[shingles.first[apart]], (len(keys), len(units.offsets) - 1))
    kept = (holders.getnnz(axis=1) >= least) & (3 * np.bincount(numbers, inside) > 2 * np.bincount(numbers))
    return keys[kept], holders[kept], recurrence


def _wrap_messages(units: Units, holders: sparse.csr_matrix, recurrence: np.ndarray) -> np.ndarray:
    """For each row of `holders`, whether most of its texts have a message besides, and those messages are unrelated.

    A template that is itself the message, such as an alert, comes with little else, or with more of the same.
    """
    rarest, entries, sizes = _rarest_stretch(units, recurrence), holders.tocoo(), holders.getnnz(axis=1)
    has_message = _RARER * rarest[entries.col] < sizes[entries.row]
    wraps = 2 * np.bincount(entries.row, has_message, len(sizes)) > sizes
    if wraps.any():
        wraps[wraps] = _are_unrelated(holders[wraps], _messages(units, recurrence <= rarest[units.rows]))
    return wraps


def _recurring(units: Units, shingles: Shingles, least: float) -> tuple[Shingles, np.ndarray]:
    """The shingles that enough texts have, and that number for each."""
    # Counting by bucket first spares sorting the many shingles that occur once.
    buckets = shingles.keys % max(1, len(shingles.keys))
    shingles = shingles.take(np.flatnonzero(np.bincount(buckets)[buckets] >= least))
    # A repeated word, as in a run of redaction marks, makes a shingle common without its being a passage.
    repeats = np.cumsum(np.append(0, (units.hashes[1:] == units.hashes[:-1]) & (units.sizes[1:] == WORD)))
    first, last = shingles.first, shingles.stop - 1
    # So does a row of codes such as "ab12c ab34c", which repeats every three units.
    again = units.hashes == np.roll(units.hashes, -3)
    is_cycle = (again & (np.roll(again, 1) | np.roll(again, -1)))[first]
    shingles = shingles.take((repeats[last] == repeats[first]) & ~is_cycle)
    keys, numbers = np.unique(shingles.keys, return_inverse=True)
    counts = _incidence(numbers, units.rows[shingles.first], (len(keys), len(units.offsets))).getnnz(axis=1)[numbers]
    shingles, counts = shingles.take(counts >= least), counts[counts >= least]
    kept = ~_runs_into_message(units, shingles, counts)
    return shingles.take(kept), counts[kept]


def _recurrence(units: Units, shingles: Shingles, counts: np.ndarray) -> np.ndarray:
    """For each unit, the count of the commonest shingle that covers it."""
    commonest = np.zeros(len(units.sizes), counts.dtype)
    for step in range((shingles.stop - shingles.first).max(initial=0)):
        np.maximum.at(commonest, np.minimum(shingles.first + step, shingles.stop - 1), counts)
    return commonest


def _rarest_stretch(units: Units, recurrence: np.ndarray) -> np.ndarray:
    """For each text, how often the rarest three words, or six Chinese characters, of one sentence recur: 0 if never."""
    words, count = np.flatnonzero(units.sizes), len(units.offsets) - 1
    rows, counts = units.rows[words], recurrence[words]
    sentences = np.cumsum(units.breaks & SENTENCE > 0, dtype=np.int32)[words]
    widths, most = np.where(units.sizes[words] == WORD, 3, 6), counts.copy()
    for step in range(1, 6):
        following = np.where(sentences[step:] == sentences[:-step], counts[step:], count)
        np.maximum(most[:-step], following * (step < widths[:-step]), out=most[:-step])
    most[np.arange(len(most)) + widths > len(most)] = count
    rarest = np.full(count, count, most.dtype)
    np.minimum.at(rarest, rows, most)
    return rarest


def _runs_into_message(units: Units, shingles: Shingles, counts: np.ndarray) -> np.ndarray:
    """A message's last word and a footer's first three recur together too, but less often than the footer does."""
    commonest = _recurrence(units, shingles, counts)
    near = np.maximum(commonest[shingles.first], commonest[shingles.stop - 1])
    # A footer may open with a name or a date, so a shingle that spans two sentences is judged by more than it overlaps.
    sentences = np.cumsum(units.breaks & SENTENCE > 0, dtype=np.int32)
    spanning = np.flatnonzero(sentences[shingles.first] != sentences[shingles.stop - 1])
    first, last = shingles.first[spanning], shingles.stop[spanning] - 1
    for place in (end + side * step for end, side in ((first, -1), (last, 1)) for step in range(1, _REACH + 1)):
        same_text = units.rows.take(place, mode="clip") == units.rows[first]
        near[spanning] = np.maximum(near[spanning], commonest.take(place, mode="clip") * same_text)
    is_clause = (units.breaks[shingles.first] & SENTENCE > 0) & (units.breaks[shingles.stop] & CLAUSE > 0)
    is_clause[spanning] = False
    is_rare = _RARER * counts < near
    is_rare[spanning] = 2 * counts[spanning] < near[spanning]
    return is_rare & ~is_clause


def _borders_passage(units: Units, recurs: np.ndarray, recurrence: np.ndarray) -> np.ndarray:
    """A stock phrase that ends or opens the writer's sentence is not part of the commoner passage beside it."""
    first, stop = runs(units, recurs, SENTENCE)
    most, before, after = np.maximum.reduceat(recurrence, first), units.breaks[first], units.breaks[stop]
    ends = (before & CLAUSE == 0) & (after & TEXT == 0) & (2 * most < np.roll(most, -1))
    opens = (after & CLAUSE == 0) & (before & TEXT == 0) & (2 * most < np.roll(most, 1))
    return np.repeat(ends | opens, stop - first)


def _incidence(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_matrix:
    matrix = sparse.csr_matrix((np.ones(len(rows), np.float32), (rows, columns)), shape)
    matrix.data[:] = 1
    return matrix


def _places(rows: np.ndarray) -> np.ndarray:
    """Numbers the entries of each row from zero. `rows` ascends."""
    counts = np.bincount(rows)
    return np.arange(len(rows)) - (counts.cumsum() - counts)[rows]


def _messages(units: Units, is_own: np.ndarray) -> sparse.csr_matrix:
    """TF-IDF of each text's own words. A word that most texts have, as their own or not, relates none of them."""
    own, count = _terms(units, is_own), len(units.offsets) - 1
    own.data *= 2 * _terms(units, np.ones_like(is_own)).getnnz(axis=0)[own.indices] <= count
    own.eliminate_zeros()
    return TfIdf().weigh(own, TfIdf().idf(own.getnnz(axis=0), count))


def _terms(units: Units, chosen: np.ndarray) -> sparse.csr_matrix:
    """Which words, or pairs of Chinese characters, are among the first chosen units of each text."""
    at = np.flatnonzero(chosen & (units.sizes > 0))
    at = at[_places(units.rows[at]) < _MOST_TERMS]
    terms = np.where(units.sizes[at] == 1, joined(units.hashes[at], 1), units.hashes[at]) >> np.uint64(32)
    return _incidence(units.rows[at], terms.astype(np.int64) % _COLUMNS, (len(units.offsets) - 1, _COLUMNS))


def _are_unrelated(holders: sparse.csr_matrix, messages: sparse.csr_matrix) -> np.ndarray:
    """For each row of `holders`, whether its texts are about as unlike each other as any texts of the corpus."""
    has_terms = messages.getnnz(axis=1) > 0
    entries = holders[:, has_terms].tocoo()
    few = _places(entries.row) < _MOST_COMPARED
    groups = _incidence(entries.row[few], entries.col[few], entries.shape)
    usual = _mean_cosines(sparse.csr_matrix(np.ones((1, has_terms.sum()), np.float32)), messages[has_terms])
    margin = _RELATED_WORDS * has_terms.sum() / max(1, messages.nnz)
    return _mean_cosines(groups, messages[has_terms]) <= _RELATED_RATIO * usual + margin


def _mean_cosines(groups: sparse.csr_matrix, vectors: sparse.csr_matrix) -> np.ndarray:
    """Over the pairs within each group. The length of the group's sum gives it without forming the pairs."""
    sizes, counts = groups.getnnz(axis=1), groups @ vectors.sign()
    counts.data = (counts.data >= _FIXED_SHARE * np.repeat(sizes, counts.getnnz(axis=1))).astype(np.float32)
    products = (groups @ vectors).power(2) - groups @ vectors.power(2)
    pairs = np.maximum(sizes * (sizes - 1), 1)
    whole, fixed = (np.asarray(part.sum(axis=1)).ravel() / pairs for part in (products, products.multiply(counts)))
    # Words that nearly all of a group's texts have are loose parts of their boilerplate, unless the texts are copies.
    return np.where(fixed < _COPIES_COSINE, whole - fixed, whole)


def _openers(units: Units, found: np.ndarray, least: float) -> list[int]:
    """The keys of what usually comes before a passage: a name, or the two words of "Best wishes Ann Lee ..."."""
    pairs, passages = lead_ins(units, found)
    first, _ = runs(units, found)
    first = first[found[first]]
    openings = joined(units.hashes, 1) + (units.breaks[:-1] & SENTENCE)
    distinct, sizes = np.unique(openings[first], return_counts=True)
    kinds = np.searchsorted(distinct, openings[passages])
    (keys, kinds), counts = np.unique(np.stack([pairs.keys, kinds]), axis=1, return_counts=True)
    return keys[(counts >= least) & (2 * counts > sizes[kinds])].tolist()


def _described(keys: list[int], texts: Sequence[str], units: Units, shingles: Shingles) -> Learnt:
    boilerplate = Boilerplate(keys)
    known = boilerplate.known(shingles)
    found = boilerplate.find(units, known)
    first, _ = runs(units, found)
    # Passages that differ in a name or a date are counted as one, by their commonest shingle.
    known = known.take(found[known.first])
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
