"""Finds the passages that given shingles make up, and cuts them out. Models rely on these rules: see `Analyzer`."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from swarmtext.backends.cpu.threads import even_blocks, in_threads
from swarmtext.text.shingles import (
    CLAUSE,
    LINE,
    PROMPT,
    SENTENCE,
    TEXT,
    WORD,
    Shingles,
    Units,
    pairs_at,
    shingles_of,
    split_units,
)

_LONGEST_GAP = 4 * WORD  # a name or a date that varies within a passage
_SHORTEST_SENTENCE, _SHORTEST_ANYWHERE = 4 * WORD, 8 * WORD
_CHARACTERS_A_BLOCK = 2**17
_FILTER = 2**18 - 1


class Boilerplate:
    def __init__(self, keys: Sequence[int]) -> None:
        self._keys = np.sort(np.array(keys, np.int64))

    @cached_property
    def _filter(self) -> np.ndarray:
        """Rules out most shingles in one step, where a binary search would take ten."""
        table = np.zeros(_FILTER + 1, bool)
        table[self._keys & _FILTER] = True
        return table

    def known(self, shingles: Shingles) -> Shingles:
        likely = shingles.take(np.flatnonzero(self._filter[shingles.keys & _FILTER]))
        return likely.take(self._keys.take(np.searchsorted(self._keys, likely.keys), mode="clip") == likely.keys)

    def find(self, units: Units, shingles: Shingles) -> np.ndarray:
        """Whether each unit is boilerplate."""
        known = self.known(shingles)
        if not len(known.keys):
            return np.zeros(len(units.sizes), bool)
        found = in_passages(units, known)
        if len((openers := self.known(lead_ins(units, found)[0])).keys):
            found = in_passages(units, known.together_with(openers))
        # A text with no words of its own stays whole.
        has_own = np.bincount(units.rows[~found & (units.sizes > 0)], minlength=len(units.offsets)) > 0
        return found & has_own[units.rows]

    def remove(self, texts: Sequence[str]) -> list[str]:
        blocks = even_blocks(np.array([len(text) + 1 for text in texts], np.int64), _CHARACTERS_A_BLOCK)
        return [text for part in in_threads(lambda rows: self._remove(texts[rows]), blocks) for text in part]

    def _remove(self, texts: Sequence[str]) -> list[str]:
        units, edges = split_units(texts), dict[int, list[int]]()
        for row, start, end in spans(units, self.find(units, shingles_of(units))):
            edges.setdefault(row, [0]).extend((start, end))
        cleaned = list(texts)
        for row, cuts in edges.items():
            kept = (texts[row][start:end].strip() for start, end in zip(cuts[::2], [*cuts[1::2], None], strict=True))
            cleaned[row] = "\n".join(filter(None, kept))
        return cleaned


def in_passages(units: Units, shingles: Shingles, learning: bool = False) -> np.ndarray:
    """Whether each unit lies in a passage: a run of shingles that is long, a sentence, a line or a text's end.

    As evidence for `learning`, ending a text is not enough, and a gap may be all the text that does not recur.
    """
    count, breaks = len(units.sizes), units.breaks
    if not len(shingles.keys):
        return np.zeros(count, bool)
    depth = np.bincount(shingles.first, minlength=count + 1) - np.bincount(shingles.stop, minlength=count + 1)
    covered = depth.cumsum()[:-1] > 0
    filled = covered | _gaps(units, covered, learning)
    first, stop = runs(units, filled)
    size = np.add.reduceat(units.sizes * covered, first, dtype=np.int64)
    has_lines = np.bincount(units.rows[breaks[:-1] & LINE > 0]) > 1
    opens, ends_text = breaks[first] & SENTENCE > 0, (not learning) & (breaks[stop] & TEXT > 0)
    is_sentence = ((opens & (breaks[stop] & SENTENCE > 0)) | ends_text) & (size >= _SHORTEST_SENTENCE)
    is_sentence |= opens & ends_text
    opens_line = (breaks[first] & LINE > 0) & (breaks[stop] & CLAUSE > 0) & has_lines[units.rows[first]]
    return filled & np.repeat((size >= _SHORTEST_ANYWHERE) | is_sentence | opens_line, stop - first)


def _gaps(units: Units, covered: np.ndarray, learning: bool) -> np.ndarray:
    """The few words that vary within a passage or at its edge."""
    first, stop = runs(units, covered)
    sizes = np.add.reduceat(units.sizes, first, dtype=np.int32)
    run_size = np.append(np.repeat(sizes, stop - first) * covered, 0)
    is_inside = ((units.breaks[first] | units.breaks[stop]) & TEXT == 0) & ~covered[first]
    is_inside = np.repeat(is_inside & (sizes <= _LONGEST_GAP), stop - first)  # even if a line break parts it
    first, stop = runs(units, covered, SENTENCE)
    before, after = units.breaks[first], units.breaks[stop]
    size = np.add.reduceat(units.sizes * ~covered, first, dtype=np.int32)
    left, right = run_size[first - 1] * (before & TEXT == 0), run_size[stop] * (after & TEXT == 0)
    # A short passage takes in what punctuation sets beside it, as in "Regards, Ann", but not its sentence's other half.
    follows = (left >= np.where(before & CLAUSE, 1, _SHORTEST_ANYWHERE)) & (
        (before & SENTENCE == 0) | (after & TEXT > 0)
    )
    precedes = (right >= np.where(after & CLAUSE, 1, _SHORTEST_ANYWHERE)) & (after & SENTENCE == 0)
    # An answer on a form stays unless it is a date, and so does the longest piece of a text, however short.
    numbers = np.add.reduceat(units.sizes == 0, first, dtype=np.int32)
    is_answer = (before & PROMPT > 0) & (after & SENTENCE > 0) & (numbers < np.maximum(2, size // WORD))
    is_small = (size <= np.minimum(_LONGEST_GAP, left + right)) & (learning | (size < _longest(units, first, size)))
    return np.repeat((is_inside[first] | follows | precedes) & is_small & ~is_answer, stop - first)


def lead_ins(units: Units, marked: np.ndarray) -> tuple[Shingles, np.ndarray]:
    """What may belong before each marked stretch, and the first unit of that stretch.

    That is any pair of words shortly before it in its sentence, or a short line, such as a name, after the message.
    """
    first, _ = runs(units, marked, SENTENCE)
    breaks, sizes = units.breaks[first], np.add.reduceat(units.sizes * ~marked, first, dtype=np.int32)
    after = np.flatnonzero(marked[first] & (breaks & TEXT == 0) & ~marked[first - 1])
    inner = after[breaks[after] & SENTENCE == 0]
    places = first[inner, None] - np.arange(2, 3 + _LONGEST_GAP // WORD)
    stretches, steps = np.nonzero(places >= first[inner - 1, None])
    longest = _longest(units, first, sizes)
    is_line = (breaks & TEXT == 0) & ~marked[first - 1] & (sizes <= _LONGEST_GAP) & (sizes < longest)
    named = after[is_line[after - 1] & (first[after] + 1 < len(marked))]
    # The line's own words vary, so its key is made from the stretch's.
    lines = Shingles(pairs_at(units, first[named]).keys ^ 1, first[named - 1], first[named])
    pairs = pairs_at(units, places[stretches, steps])
    return pairs.together_with(lines), first[np.concatenate([inner[stretches], named])]


def _longest(units: Units, first: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """For each piece, the size of the longest in its text."""
    longest = np.zeros(len(units.offsets), np.int32)
    np.maximum.at(longest, units.rows[first], sizes)
    return longest[units.rows[first]]


def runs(units: Units, marked: np.ndarray, parted_by: int = TEXT) -> tuple[np.ndarray, np.ndarray]:
    """The first unit and the stop of each stretch that is all marked or all unmarked."""
    is_edge = units.breaks & parted_by > 0
    is_edge[1:-1] |= marked[1:] != marked[:-1]
    edges = np.flatnonzero(is_edge)
    return edges[:-1], edges[1:]


def spans(units: Units, marked: np.ndarray) -> Iterator[tuple[int, int, int]]:
    """Each marked stretch as a text's row, and a start and an end in its characters."""
    first, stop = runs(units, marked)
    first, stop = first[marked[first]], stop[marked[first]]
    rows = units.rows[first]
    ends = np.minimum(np.append(units.starts, len(units.text))[stop], units.offsets[rows + 1] - 1)
    starts, ends = units.starts[first] - units.offsets[rows], ends - units.offsets[rows]
    return zip(rows.tolist(), starts.tolist(), ends.tolist(), strict=True)
