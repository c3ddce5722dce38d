"""Words are matched in their folded form, and shown as they were written, but in lower case."""

import re
from collections.abc import Sequence

from swarmtext.text.words import HAN, fold, tidy

_JOINERS = tuple(" -_/&")
_LONGEST_CODE = 3
_CODE = re.compile(r"(?<![a-z\d])[a-z\d]+\Z")  # which the lone character after it belongs to, as in "b区" or "3号"


def as_written(words: Sequence[str], text: str) -> list[str]:
    """How `text` writes each of these folded words."""
    lowered = text.lower()
    if text.isascii() or all(word in lowered for word in words):
        return list(words)
    lowered, folded = tidy(text).lower(), fold(text)
    # Folding case turns ß into two letters, whereas simplifying keeps the length.
    places = [at for at, character in enumerate(lowered) for _ in character.casefold()]
    if len(places) != len(folded):
        return list(words)
    starts = (-1 if word in lowered else folded.find(word) for word in words)
    found = (
        word if start < 0 else lowered[places[start] : places[start + len(word) - 1] + 1]
        for word, start in zip(words, starts, strict=True)
    )
    # NFKC takes the vowel "am" of Thai and Lao apart.
    return [word.replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3") for word in found]


def phrase_as_written(words: Sequence[str], text: str) -> str | None:
    """How `text` writes these folded words in a row. None if punctuation or a line break always parts them."""
    if len(words) == 1:
        return as_written(words, text)[0]
    lowered = text.lower()
    if not all(word in lowered for word in words):
        words, lowered = as_written(words, text), "\n".join(map(tidy, lowered.splitlines()))
    start = -1
    while (start := lowered.find(words[0], start + 1)) >= 0:
        end = start + len(words[0])
        for word in words[1:]:
            end += lowered.startswith(_JOINERS, end)
            if not lowered.startswith(word, end):
                break
            end += len(word)
        else:
            code = _CODE.search(lowered, max(0, start - _LONGEST_CODE), start) if HAN.fullmatch(words[0]) else None
            return lowered[code.start() if code else start : end]
    return None
