"""Each group's keywords: its telling terms, each grown into the phrase or name that the group writes it in."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from swarmtext.text.documents import Documents
from swarmtext.text.words import HAN, Tokens
from swarmtext.text.written import phrase_as_written
from swarmtext.topics.algebra import entry_rows, with_data

KEYWORDS = 10
_SEEDS = 24  # terms tried for a group, since some end up in another's phrase
_MOST_WORDS = 4
_FIRST_SHARE, _LATER_SHARE = 0.4, 0.6  # of the documents with a term or a phrase, that must go on with the same word
_LEAST_BOND = 0.03  # of a third word's uses in all documents, that must be in the phrase
_PARTICLES = frozenset({"up", "out", "off", "down"})  # the stop words that may end a phrase, as in "top up"
_LONGEST_NUMBER = 3  # "error 404" is a subject, whereas a longer number may be somebody's
_TEXTS_ASKED = 5


class _Spans(NamedTuple):
    """Where phrases occur, ordered by seed and then by place. A seed is one term of one group."""

    seeds: np.ndarray
    rows: np.ndarray
    starts: np.ndarray  # in `Tokens.ids`
    ends: np.ndarray

    def take(self, which: np.ndarray | slice) -> "_Spans":
        return _Spans(self.seeds[which], self.rows[which], self.starts[which], self.ends[which])


def keywords(
    documents: Documents, weights: sparse.csr_matrix, terms: Sequence[str], labels: np.ndarray, k: int
) -> list[list[str]]:
    """The keywords of each of k groups, best first, as the group's documents write them.

    `documents` are analysed, and `terms` are the stems that name the columns of their `weights`. A document with the
    label -1 is in no group, and only shows what is common elsewhere.
    """
    groups, columns = _best_terms(weights, labels, k)
    bounds = list(pairwise(np.searchsorted(groups, np.arange(k + 1)).tolist()))
    if documents.are_counts or not len(groups):
        return [[terms[column] for column in columns[first:last][:KEYWORDS]] for first, last in bounds]
    tokens, column_of = documents.tokens, {term: column for column, term in enumerate(terms)}
    word_columns = np.where(tokens.is_content, [column_of.get(stem, -1) for stem in tokens.stems], -1)
    steps = list(_grow(_occurrences(tokens, word_columns, labels, groups, columns), tokens, word_columns))
    return list(_choose(steps, bounds, tokens))


def _best_terms(weights: sparse.csr_matrix, labels: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The group and column of the terms that are common in a group and rare outside it, by group and best first."""
    rows = np.flatnonzero(labels >= 0)
    members = sparse.csr_matrix((np.ones(len(rows), np.float32), (labels[rows], rows)), (k, len(labels)))
    # One product sums the weights and counts the documents, so that the two have the same entries.
    sums = members @ with_data(weights, weights.data + np.complex64(1j))
    groups, columns, inside = entry_rows(sums), sums.indices, sums.data.imag
    sizes, outside = members.getnnz(axis=1)[groups], weights.getnnz(axis=0)[columns] - inside
    lift = (inside + 0.5) / (sizes + 1) / ((outside + 0.5) / (len(labels) - sizes + 1))
    # One document's word says nothing of a group, unless its documents share none.
    kept = np.flatnonzero((inside > 1) | (np.bincount(groups, inside > 1)[groups] == 0))
    kept = kept[np.lexsort((columns[kept], -(sums.data.real * np.log1p(lift))[kept], groups[kept]))]
    kept = kept[np.arange(len(kept)) - np.searchsorted(groups[kept], groups[kept]) < _SEEDS]
    return groups[kept], columns[kept]


def _occurrences(
    tokens: Tokens, word_columns: np.ndarray, labels: np.ndarray, groups: np.ndarray, columns: np.ndarray
) -> _Spans:
    places = np.flatnonzero(
        np.isin(word_columns, columns)[tokens.ids] & np.repeat(labels >= 0, np.diff(tokens.offsets))
    )
    rows = tokens.rows[places]
    table = sparse.csr_matrix((np.arange(1, len(groups) + 1), (groups, columns)), (labels.max() + 1, columns.max() + 1))
    seeds = np.asarray(table[labels[rows], word_columns[tokens.ids[places]]]).ravel() - 1
    found = np.flatnonzero(seeds >= 0)
    return _Spans(seeds, rows, places, places + 1).take(found[np.argsort(seeds[found], kind="stable")])


def _grow(spans: _Spans, tokens: Tokens, word_columns: np.ndarray) -> Iterator[_Spans]:
    """The seeds' spans, and those of the ones that gain a word at each step. One stop word may lie between."""
    ids, size = tokens.ids, len(tokens.words)
    is_code = [len(w) <= (_LONGEST_NUMBER if w.isdigit() else 1) and w.isascii() for w in tokens.words]
    is_piece = np.array([len(word) == 1 for word in tokens.words])
    is_stop_word = np.array([word in tokens.analyzer.built_in_stop_words for word in tokens.words])
    may_open = (word_columns >= 0) | (is_code & ~is_stop_word)
    may_close = may_open | [word in _PARTICLES for word in tokens.words]
    forms = np.where(word_columns >= 0, word_columns, np.arange(size) + word_columns.max() + 1)  # "fee" is "fees"
    forms = np.unique(forms, return_inverse=True)[1]
    uses = np.bincount(forms, np.bincount(ids, minlength=size))

    def widened(edges: np.ndarray, side: int, may_end: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each span: its new edge, how many documents have the same words there, and a key for those words."""
        near = ids.take(edges + side, mode="clip")
        skips = is_stop_word[near] & ~may_end[near]
        edges = edges + side * (1 + skips)
        far = ids.take(edges, mode="clip")
        keys = (spans.seeds.astype(np.int64) * (size + 1) + skips * (near + 1)) * size + forms[far]
        fit = may_end[far] & (edges >= tokens.offsets[spans.rows]) & (edges < tokens.offsets[spans.rows + 1])
        fit &= spans.ends - spans.starts + skips < _MOST_WORDS
        counts = np.zeros(len(keys))
        counts[fit] = _document_counts(keys[fit], spans.rows[fit])
        return edges, counts, keys

    yield spans
    for step in range(_MOST_WORDS - 1):
        sides = widened(spans.ends - 1, 1, may_close), widened(spans.starts, -1, may_open)
        edges, counts, keys = map(np.concatenate, zip(*sides, strict=True))
        keys = 2 * keys + (np.arange(len(keys)) >= len(spans.seeds))
        # Less one, since two documents of four may agree by chance.
        least = (_LATER_SHARE if step else _FIRST_SHARE) * _document_counts(spans.seeds, spans.rows)
        # The word that is rarest elsewhere comes first, which completes a name before its surroundings are added.
        added = ids.take(edges, mode="clip")
        bonds = counts / np.maximum(uses[forms[added]], 1)
        is_bound = (step == 0) | (bonds >= _LEAST_BOND) | is_piece[added]
        able = np.flatnonzero((counts - 1 >= np.tile(least, 2)) & is_bound)
        origins = able % len(spans.seeds)
        order = np.lexsort((keys[able], -bonds[able], spans.seeds[origins]))
        able, spans = able[order], spans.take(origins[order])
        is_best = keys[able] == keys[able][np.searchsorted(spans.seeds, spans.seeds)]
        spans, edges = spans.take(is_best), edges[able[is_best]]
        spans = spans._replace(starts=np.minimum(spans.starts, edges), ends=np.maximum(spans.ends, edges + 1))
        yield spans


def _document_counts(keys: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For each entry, the number of rows that have its key. The entries of a key come in the order of their rows."""
    order, counts = np.argsort(keys, kind="stable"), np.empty(len(keys))
    is_new = np.diff(keys[order], prepend=-1) != 0
    runs = is_new.cumsum() - 1
    counts[order] = np.bincount(runs, is_new | (np.diff(rows[order], prepend=-1) != 0))[runs]
    return counts


def _choose(steps: list[_Spans], bounds: list[tuple[int, int]], tokens: Tokens) -> Iterator[list[str]]:
    """Lists each seed's longest phrase that people wrote, and that does not repeat one before it."""
    limits = [np.searchsorted(spans.seeds, np.arange(bounds[-1][1] + 1)).tolist() for spans in steps]
    covered = np.zeros(len(tokens.ids), bool)

    def longest_first(seed: int) -> Iterator[_Spans]:
        for spans, limit in zip(steps[::-1], limits[::-1], strict=True):
            if limit[seed] < limit[seed + 1]:
                yield spans.take(slice(limit[seed], limit[seed + 1]))

    for first, last in bounds:
        found, pieces, phrases, listed = list[str](), list[str](), list[str](), set[str]()
        for seed in range(first, last):
            is_cut_short = False
            for spans in longest_first(seed):
                places = spans.starts[:, None] + np.arange(spans.ends[0] - spans.starts[0])
                stems = [tokens.stems[word] for word in tokens.ids[places[0]].tolist()]
                if not (written := _usually_written(spans, tokens)):
                    continue
                is_covered = 2 * np.count_nonzero(covered[places].any(axis=1)) > len(places)
                if is_covered or listed.issuperset(stems) or any(_runs_into(written, phrase) for phrase in phrases):
                    is_cut_short = True
                    continue
                is_stump = min(map(len, stems)) == 1 or any(written[-1] == phrase[0] for phrase in phrases)
                is_piece = len(written) == 1 or (is_cut_short and is_stump) or any(written in each for each in found)
                (pieces if is_piece and HAN.search(written) else found).append(written)
                listed.update(stems)
                if len(stems) > 1:
                    covered[places] = True
                    phrases.append(written)
                break
            if len(found) == KEYWORDS:
                break
        yield found or pieces[:KEYWORDS]  # a lone Chinese character is better only than nothing


def _runs_into(written: str, phrase: str) -> bool:
    """A Chinese name is cut differently from place to place, so its characters are compared, not its words."""
    return phrase in written or bool(HAN.match(phrase) and written.endswith((phrase[:2], phrase[:3], phrase[:-1])))


def _usually_written(spans: _Spans, tokens: Tokens) -> str | None:
    """The commonest spelling in a few of these places. None if most have punctuation or a line break within."""
    asked = spans.take(slice(None, None, -(-len(spans.rows) // _TEXTS_ASKED)))
    votes = Counter(
        phrase_as_written([tokens.words[word] for word in tokens.ids[start:end].tolist()], tokens.cleaned[row])
        for row, start, end in zip(asked.rows.tolist(), asked.starts.tolist(), asked.ends.tolist(), strict=True)
    )
    return None if 2 * votes.pop(None, 0) > len(asked.rows) else max(votes, key=votes.__getitem__)
