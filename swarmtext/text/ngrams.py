"""Counts of word and character n-grams, each known by a 40-bit key.

A key and its row pack into one integer, so that one sort counts a whole corpus with no Python loop over n-grams.
Model files store the keys: changing how they are made needs a new format version.
"""

from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
from scipy import sparse

from swarmtext.errors import InputError
from swarmtext.models.inputs import TermCounts
from swarmtext.text.words import HAN_RANGES, Tokens

_ROW_BITS = np.uint64(24)
_ROW_MASK = np.uint64(2**24 - 1)
_ODD = np.uint64(0x9E3779B97F4A7C15)
_LONGEST_RUN_OF_LETTERS = 5


class KeyedCounts(NamedTuple):
    matrix: sparse.csr_matrix
    keys: np.ndarray  # one for each column, ascending


def digests(strings: Iterable[str]) -> np.ndarray:
    return np.frombuffer(b"".join(blake2b(s.encode(errors="replace"), digest_size=8).digest() for s in strings), "<u8")


def keys_of(terms: Iterable[str]) -> np.ndarray:
    return digests(terms) >> _ROW_BITS


def content_stems(tokens: Tokens) -> KeyedCounts:
    content = tokens.is_content[tokens.ids]
    return _count([_pack(digests(tokens.stems)[tokens.ids[content]], tokens.rows[content])], len(tokens))


def word_ngrams(tokens: Tokens) -> KeyedCounts:
    """Stems and pairs of neighbouring stems, with stop words kept: "not" and "why" decide a short query."""
    hashes, rows = digests(tokens.stems)[tokens.ids], tokens.rows
    within = rows[:-1] == rows[1:]
    pairs = _extend(hashes[:-1], hashes[1:])
    return _count([_pack(hashes, rows), _pack(pairs[within], rows[1:][within])], len(tokens))


def character_ngrams(texts: Sequence[str]) -> KeyedCounts:
    """One or two Chinese characters, and two to five other characters within a word padded with spaces."""
    codes = np.frombuffer("".join(f" {text} " for text in texts).encode("utf-32-le"), "<u4")
    rows = np.repeat(np.arange(len(texts), dtype=np.int32), [len(text) + 2 for text in texts])
    han = np.logical_or.reduce([(codes >= first) & (codes <= last) for first, last in HAN_RANGES])
    space = codes == ord(" ")
    hashes = codes * _ODD
    packed = [_pack(hashes[han], rows[han])]
    hashes = _extend(hashes[:-1], codes[1:])
    wanted = ~(space[:-1] & space[1:])
    packed.append(_pack(hashes[wanted], rows[:-1][wanted]))
    starts = np.flatnonzero(wanted & ~han[:-1] & ~han[1:])
    hashes = hashes[starts]
    for last in range(2, _LONGEST_RUN_OF_LETTERS):
        # An n-gram ends at a space, and every text ends with one, so none runs into the next text.
        grows = ~space[starts + last - 1] & ~han.take(starts + last, mode="clip")
        starts = starts[grows]
        hashes = _extend(hashes[grows], codes[starts + last])
        packed.append(_pack(hashes, rows[starts]))
    return _count(packed, len(texts))


def named_terms(counts: TermCounts) -> KeyedCounts:
    keys, columns = np.unique(keys_of(counts.terms), return_inverse=True)
    entries = counts.matrix.tocoo()
    matrix = sparse.csr_matrix((entries.data, (entries.row, columns[entries.col])), (len(counts), len(keys)), "float32")
    matrix.eliminate_zeros()
    return KeyedCounts(matrix, keys)


def _extend(hashes: np.ndarray, following: np.ndarray) -> np.ndarray:
    return ((hashes ^ (hashes >> np.uint64(29))) * _ODD + following) * _ODD


def _pack(hashes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return (hashes & ~_ROW_MASK) | rows.astype(np.uint64)


def _run_starts(values: np.ndarray) -> np.ndarray:
    changed = np.ones(len(values), bool)
    changed[1:] = values[1:] != values[:-1]
    return np.flatnonzero(changed)


def _count(parts: list[np.ndarray], documents: int) -> KeyedCounts:
    if documents > _ROW_MASK:
        raise InputError(f"At most {int(_ROW_MASK):,} documents can be counted at once; got {documents:,}.")
    packed = np.concatenate(parts)
    packed.sort()
    firsts = _run_starts(packed)
    counts = np.diff(firsts, append=len(packed)).astype(np.float32)
    packed = packed[firsts]
    keys = packed >> _ROW_BITS
    columns = _run_starts(keys)
    entries = counts, (packed & _ROW_MASK).astype(np.int32), np.append(columns, len(keys))
    return KeyedCounts(sparse.csc_matrix(entries, shape=(documents, len(columns))).tocsr(), keys[columns])
