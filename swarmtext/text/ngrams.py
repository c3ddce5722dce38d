"""Counts of word and character n-grams, each known by a 40-bit key.

A key and its row pack into one integer, so that one sort counts a block of texts with no Python loop over n-grams.
Model files store the keys: changing how they are made needs a new format version.
"""

from collections.abc import Callable, Iterable, Sequence
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
from scipy import sparse

from swarmtext.backends.cpu.threads import even_blocks, in_threads
from swarmtext.text.words import HAN_RANGES, Tokens, lengths_of

_ROW_BITS = np.uint64(24)
_ROW_MASK = np.uint64(2**24 - 1)
_ODD = np.uint64(0x9E3779B97F4A7C15)
_LONGEST_RUN_OF_LETTERS = 5
_UNITS_A_BLOCK = 2**17  # characters or words; a block's working arrays take a few hundred bytes for each


class KeyedCounts(NamedTuple):
    matrix: sparse.csr_matrix
    keys: np.ndarray  # one for each column, ascending


def digests(strings: Iterable[str]) -> np.ndarray:
    return np.frombuffer(b"".join(blake2b(s.encode(errors="replace"), digest_size=8).digest() for s in strings), "<u8")


def keys_of(terms: Iterable[str]) -> np.ndarray:
    return digests(terms) >> _ROW_BITS


def key_places(known: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Each key's place among the ascending `known` ones, or -1."""
    if not len(known):
        return np.full(len(keys), -1)
    places = np.searchsorted(known, keys)
    return np.where(known.take(places, mode="clip") == keys, places, -1)


def content_stems(tokens: Tokens) -> KeyedCounts:
    hashes, is_content = digests(tokens.stems), tokens.is_content
    return _count_words(tokens, lambda ids, rows: [_pack(hashes[ids], rows)[is_content[ids]]])


def word_ngrams(tokens: Tokens) -> KeyedCounts:
    """Stems and pairs of neighbouring stems, with stop words kept: "not" and "why" decide a short query."""
    stem_hashes = digests(tokens.stems)

    def ngrams(ids: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
        hashes, within = stem_hashes[ids], rows[:-1] == rows[1:]
        return [_pack(hashes, rows), _pack(_extend(hashes[:-1], hashes[1:]), rows[1:])[within]]

    return _count_words(tokens, ngrams)


def character_ngrams(texts: Sequence[str]) -> KeyedCounts:
    """One or two Chinese characters, and two to five other characters within a word padded with spaces."""
    return _count_in_blocks(lengths_of(texts), lambda block: _character_ngrams(texts[block]))


def _character_ngrams(texts: Sequence[str]) -> list[np.ndarray]:
    codes = np.frombuffer("".join(f" {text} " for text in texts).encode("utf-32-le"), "<u4")
    rows = _rows(lengths_of(texts) + 2)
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
    return packed


def _extend(hashes: np.ndarray, following: np.ndarray) -> np.ndarray:
    return ((hashes ^ (hashes >> np.uint64(29))) * _ODD + following) * _ODD


def _pack(hashes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return (hashes & ~_ROW_MASK) | rows


def _rows(lengths: np.ndarray) -> np.ndarray:
    return np.repeat(np.arange(len(lengths), dtype=np.uint64), lengths)


def _run_starts(values: np.ndarray) -> np.ndarray:
    changed = np.ones(len(values), bool)
    changed[1:] = values[1:] != values[:-1]
    return np.flatnonzero(changed)


def _count_words(tokens: Tokens, ngrams: Callable[[np.ndarray, np.ndarray], list[np.ndarray]]) -> KeyedCounts:
    offsets, lengths = tokens.offsets, np.diff(tokens.offsets)
    return _count_in_blocks(
        lengths, lambda block: ngrams(tokens.ids[offsets[block.start] : offsets[block.stop]], _rows(lengths[block]))
    )


def _count_in_blocks(lengths: np.ndarray, ngrams: Callable[[slice], list[np.ndarray]]) -> KeyedCounts:
    blocks = even_blocks(lengths + 1, _UNITS_A_BLOCK)  # one more, so that a block's rows always fit in their bits
    parts = in_threads(lambda block: _count(ngrams(block), block.stop - block.start), blocks)
    if len(parts) == 1:
        return parts[0]
    keys = np.sort(np.concatenate([part.keys for part in parts]))
    keys = keys[_run_starts(keys)]

    def widen(part: KeyedCounts) -> sparse.csr_matrix:
        matrix, columns = part.matrix, np.searchsorted(keys, part.keys).astype(np.int32)
        return sparse.csr_matrix((matrix.data, columns[matrix.indices], matrix.indptr), (matrix.shape[0], len(keys)))

    return KeyedCounts(sparse.vstack(in_threads(widen, parts), "csr"), keys)


def _count(parts: list[np.ndarray], documents: int) -> KeyedCounts:
    packed = np.concatenate(parts)
    packed.sort()
    firsts = _run_starts(packed)
    counts = np.diff(firsts, append=len(packed)).astype(np.float32)
    packed = packed[firsts]
    keys = packed >> _ROW_BITS
    columns = _run_starts(keys)
    entries = counts, (packed & _ROW_MASK).astype(np.int32), np.append(columns, len(keys))
    return KeyedCounts(sparse.csc_matrix(entries, shape=(documents, len(columns))).tocsr(), keys[columns])
