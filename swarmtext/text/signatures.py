"""Finds the copies of a text that differ only by a greeting or a signature.

In a short text a name outweighs the rest, so the cosine of two copies does not show that they are one.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from swarmtext.text.words import HAN, fold

# In bytes of UTF-8, where a Chinese character weighs as much as three letters.
_LONGEST_SIGNATURE, _SHORTEST_MESSAGE, _LONGEST_MESSAGE = 160, 12, 4000
_FEW_TEXTS, _FEW_SHARE, _MOST_RARE = 8, 0.05, 20
_OPENING = 24  # characters
_RECURRING = 3  # messages that one ending follows
# A first line such as "Dear Ms Lee,", "Hi Ann" or "received from: Ann".
_SALUTE = r"(?:hi|hello|hey|dear|(?:received )?from:|您好|你好|发件人[:：])(?![a-z])\S{0,10}(?: \S{1,60}){0,3}"
_GREETING = re.compile(rf"\s*(?:[^\n]{{0,30}}[,，:：]|{_SALUTE})[ \t\r]*\n", re.IGNORECASE)
# Where a signature can begin. An export may have put all the lines of a mail on one.
_BREAK = re.compile(
    r"(?:(?=\s)|(?<=[。！？]))"  # rules out most places at once
    rf"(?:(?P<sure>\s*\n|(?<=[.!?])\s|(?<=[。！？])|\s+[-–—|])|\s\s|(?<={HAN.pattern})\s|\s(?=[A-Z][a-z]))"
)
_LAST_MARKS = " .!?。,;:-"


class _Cut(NamedTuple):
    row: int
    ending: str
    is_most: bool  # whether the message is most of the text
    is_sure: bool  # whether a line or a sentence ends with it


def signed_copies(texts: Sequence[str]) -> np.ndarray:
    """Pairs, shape (2, pairs), that link texts with one message."""
    by_message: dict[str, list[_Cut]] = defaultdict(list)
    distinct = {text: row for row, text in enumerate(texts) if len(text) <= _LONGEST_MESSAGE}
    bodies = [text[greeting.end() if (greeting := _GREETING.match(text)) else 0 :].strip() for text in distinct]
    # Folding every cut is slow, and a text whose opening no other has can share only a shorter message.
    openings = [fold(body[: 4 * _OPENING])[:_OPENING] for body in bodies]
    alike = Counter(openings)
    for body, row, opening in zip(bodies, distinct.values(), openings, strict=True):
        for message, cut in _cuts(body, row, len(body) if alike[opening] > 1 else 2 * _OPENING):
            by_message[message].append(cut)
    shared = [cuts for cuts in by_message.values() if len(cuts) > 1]
    endings = Counter(ending for cuts in shared for ending in {cut.ending for cut in cuts})
    signatures = {"", *(ending for ending, messages in endings.items() if messages >= _RECURRING)}
    few, pairs = max(_FEW_SHARE * len(texts), _FEW_TEXTS), list[tuple[int, int]]()
    for cuts in shared:
        # An opening that many texts share may be a form's heading, and the rest of each its message.
        is_rare, is_uncommon = len(cuts) <= min(few, _MOST_RARE), len(cuts) <= few
        rows = [
            cut.row
            for cut in cuts
            if (cut.is_sure and is_rare) or (cut.is_most and is_uncommon) or cut.ending in signatures
        ]
        pairs += ((rows[0], row) for row in rows[1:])
    return np.array(pairs, np.intp).reshape(-1, 2).T


def _cuts(text: str, row: int, longest: int) -> Iterator[tuple[str, _Cut]]:
    """Each message that the text may hold, if the rest of it is a signature."""
    if len(text) - _LONGEST_SIGNATURE > longest:
        return
    size, breaks = len(text.encode(errors="replace")), _BREAK.finditer(text, max(0, len(text) - _LONGEST_SIGNATURE))
    for end, mark in chain(((found.start(), found["sure"] or "") for found in breaks), [(len(text), "\n")]):
        if end > longest:
            return
        rest = len(text[end:].encode(errors="replace"))
        if rest <= _LONGEST_SIGNATURE and (size - rest >= _SHORTEST_MESSAGE or "\n" in mark):
            is_sure = bool(mark) or text[end - 1] in "。！？"
            if message := fold(text[:end]).rstrip(_LAST_MARKS):
                yield message, _Cut(row, text[end:].strip(), 2 * rest <= size, is_sure)
