"""Cuts texts into units and hashes their short runs, with no Python loop over words.

A unit is a word, a number, or one character of a script that has no spaces. Case, punctuation and line breaks do not
change a hash, and all numbers have the same one. Model files store the hashes: see `Analyzer`.
"""

import sys
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

# What can lie between two units, as bits.
CLAUSE, SENTENCE, LINE, PROMPT, TEXT = 1, 2, 4, 8, 16
_LETTER, _DIGIT, _SYLLABLE = 32, 64, 128
WORD = 2  # a word's size, where a Chinese character's is 1 and a number's is 0
_MARKS = (
    dict.fromkeys(",;|、()【】–—·•", CLAUSE)
    | dict.fromkeys(".!。।", CLAUSE | SENTENCE)
    | dict.fromkeys("\n\r\u2028\u2029", CLAUSE | SENTENCE | LINE)
    | {":": CLAUSE | PROMPT, "?": CLAUSE | SENTENCE | PROMPT}
)
_UNSPACED = (0x0E00, 0x0EFF), (0x3040, 0x30FF), (0x3400, 0x9FFF), (0x20000, 0x323AF)  # Thai and Lao, kana, Han
_ODD = np.uint64(0x9E3779B97F4A7C15)
_KEY_SHIFT = np.uint64(16)  # 48 bits are left, which JSON holds exactly
# For each character met so far, its folded code above a byte of the bits above.
_CHARACTERS = np.zeros(sys.maxunicode + 1, np.uint32)


class Units(NamedTuple):
    text: str  # all the texts, each followed by a line break
    offsets: np.ndarray  # of each text in it, and its length
    starts: np.ndarray
    hashes: np.ndarray
    sizes: np.ndarray
    breaks: np.ndarray  # the bits before each unit, and after the last
    rows: np.ndarray

    def of_first(self, texts: int) -> "Units":
        count = np.searchsorted(self.rows, texts)
        starts, hashes, sizes, rows = (each[:count] for each in (self.starts, self.hashes, self.sizes, self.rows))
        return Units(self.text, self.offsets[: texts + 1], starts, hashes, sizes, self.breaks[: count + 1], rows)


class Shingles(NamedTuple):
    """Shingle i covers the units `first[i]:stop[i]`."""

    keys: np.ndarray
    first: np.ndarray
    stop: np.ndarray

    def take(self, chosen: np.ndarray) -> "Shingles":
        return Shingles(self.keys[chosen], self.first[chosen], self.stop[chosen])

    def together_with(self, others: "Shingles") -> "Shingles":
        return Shingles(*map(np.concatenate, zip(self, others, strict=True)))


def split_units(texts: Sequence[str]) -> Units:
    text = "\n".join([*texts, ""])
    offsets = np.cumsum([0, *(len(one) + 1 for one in texts)])
    codes = _folded(np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4"))
    bits = codes.astype(np.uint8)
    kinds = bits & (_LETTER | _DIGIT | _SYLLABLE)
    bits[:-1][(codes[:-1] >> 8 == ord(".")) & (kinds[1:] > 0) & (kinds[1:] != _SYLLABLE)] = 0  # as in example.org
    bits[offsets[1:] - 1] |= TEXT
    opens = kinds > 0
    opens[1:] &= (kinds[1:] != kinds[:-1]) | (kinds[1:] == _SYLLABLE)
    starts = np.flatnonzero(opens)
    # A date or a telephone number is one unit, however it is grouped.
    is_number, after = kinds[starts] == _DIGIT, np.bitwise_or.reduceat(bits, starts)
    continues = np.flatnonzero(is_number[1:] & is_number[:-1] & (after[:-1] & LINE == 0)) + 1
    if len(continues):
        starts = np.delete(starts, continues)
        after = np.bitwise_or.reduceat(bits, starts)

    codes *= kinds & (_LETTER | _SYLLABLE) > 0
    pairs = codes * np.uint32(0x9E3779B1)
    pairs[1:] *= codes[:-1] * ~opens[1:] | np.uint32(1)  # with the letter before, so that order counts
    hashes = _mix(np.add.reduceat(pairs ^ (pairs >> 15), starts, dtype=np.uint32).astype(np.uint64) + _ODD)
    sizes = (after & _LETTER > 0) * np.int8(WORD) + (after & _SYLLABLE > 0)
    breaks = np.concatenate([np.full(1, CLAUSE | SENTENCE | LINE | TEXT, np.uint8), after])
    rows = np.repeat(np.arange(len(texts), dtype=np.int32), np.diff(np.searchsorted(starts, offsets)))
    return Units(text, offsets, starts, hashes, sizes, breaks, rows)


def shingles_of(units: Units) -> Shingles:
    """Every four words or eight Chinese characters, and each shorter clause that opens a sentence: "Kind regards"."""
    is_unspaced = units.sizes == 1
    is_unspaced[:-1] |= units.sizes[1:] == 1
    widths = np.where(is_unspaced, np.int8(8), np.int8(4))
    windows = joined(joined(units.hashes, 1), 2)
    if is_unspaced.any():
        np.copyto(windows, joined(windows, 4), where=is_unspaced)
    rows = np.pad(units.rows, (0, 8), constant_values=-1)
    fits = np.flatnonzero(np.where(is_unspaced, rows[7:-1], rows[3:-5]) == units.rows)
    edges = np.flatnonzero(units.breaks & CLAUSE)
    first, stop = edges[:-1], edges[1:]
    is_short = (units.breaks[first] & SENTENCE > 0) & (stop - first < widths[first])
    is_short &= np.maximum.reduceat(units.sizes, first) > 0
    clauses = np.add.reduceat(units.hashes, first)[is_short]
    return Shingles(
        (np.concatenate([windows[fits], _mix(clauses)]) >> _KEY_SHIFT).view(np.int64),
        np.concatenate([fits, first[is_short]]),
        np.concatenate([fits + widths[fits], stop[is_short]]),
    )


def pairs_at(units: Units, first: np.ndarray) -> Shingles:
    """Two words, as a shingle. They can open a passage, but are too few to show that there is one."""
    return Shingles(
        (_mix(_mix(units.hashes[first]) ^ units.hashes[first + 1]) >> _KEY_SHIFT).view(np.int64), first, first + 2
    )


def joined(hashes: np.ndarray, step: int) -> np.ndarray:
    """Each hash together with the one `step` places on."""
    both = _mix(hashes)
    both[:-step] += hashes[step:]
    return both


def _mix(hashes: np.ndarray) -> np.ndarray:
    mixed = hashes >> np.uint64(29)
    mixed ^= hashes  # in place, since fresh memory costs more than the arithmetic
    mixed *= _ODD
    return mixed


def _folded(codes: np.ndarray) -> np.ndarray:
    folded = _CHARACTERS.take(codes)
    if folded.all():
        return folded
    for code in np.unique(codes[folded == 0]).tolist():
        character = unicodedata.normalize("NFKC", chr(code)).lower()[0]
        _CHARACTERS[code] = (ord(character) or ord(" ")) << 8 | _bits(character)
    return _CHARACTERS.take(codes)


def _bits(character: str) -> int:
    category = unicodedata.category(character)[0]
    if category in "LM":
        return _SYLLABLE if any(first <= ord(character) <= last for first, last in _UNSPACED) else _LETTER
    return _DIGIT if category == "N" else _MARKS.get(character, 0)
