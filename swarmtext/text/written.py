"""Words are matched in their folded form, and shown as they were written, but in lower case."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from swarmtext.text.words import Tokens, fold, tidy

_TEXTS_ASKED = 9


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


def usually_written(words: Sequence[str], tokens: Tokens) -> list[str]:
    """The commonest way to write each of these folded words, in a few of the texts that hold it."""
    wanted = set(words)
    is_wanted = np.array([word in wanted for word in tokens.words], bool)[tokens.ids]
    pairs = np.unique(tokens.ids[is_wanted].astype(np.int64) * len(tokens.texts) + tokens.rows[is_wanted])
    ids, rows = np.divmod(pairs, len(tokens.texts))
    first_few = np.arange(len(ids)) - np.searchsorted(ids, ids) < _TEXTS_ASKED
    asked, votes = dict[int, list[str]](), {word: Counter[str]() for word in words}
    for word_id, row in zip(ids[first_few].tolist(), rows[first_few].tolist(), strict=True):
        asked.setdefault(row, []).append(tokens.words[word_id])
    for row, held in asked.items():
        for word, written in zip(held, as_written(held, tokens.cleaned[row]), strict=True):
            votes[word][written] += 1
    return [votes[word].most_common(1)[0][0] for word in words]
