"""The documents that a report carries, for its lists and its search."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any
from uuid import uuid4

import numpy as np

from swarmtext.files.escaping import HARMLESS, LIKE_FORMULA
from swarmtext.text.markup import strip_html
from swarmtext.text.words import HAN, HAN_RANGES, fold, lengths_of

MOST_DOCUMENTS, MOST_CHARACTERS = 100_000, 12_000_000
_LONGEST = MOST_CHARACTERS // 10


def held_rows(texts: Sequence[str], first: Sequence[int]) -> np.ndarray:
    """All rows that have a text, if they fit. Otherwise those in `first`, and then a random sample. None is cut."""
    lengths = lengths_of(texts)
    order = np.concatenate([np.array(first, int), np.random.default_rng(0).permutation(len(texts))])
    order = order[np.sort(np.unique(order, return_index=True)[1])]
    longest = _LONGEST if lengths.sum() > MOST_CHARACTERS else MOST_CHARACTERS
    order = order[(lengths[order] > 0) & (lengths[order] <= longest)][:MOST_DOCUMENTS]
    return np.sort(order[lengths[order].cumsum() <= MOST_CHARACTERS])


def page_documents(
    texts: Sequence[str], held: np.ndarray, columns: Mapping[str, Sequence[Any] | None], is_cleaned: bool
) -> dict[str, Any]:
    """The page's data. Each of `columns` has a value for every text, or is None."""
    rows = held.tolist()
    shown = [strip_html(texts[row]) if is_cleaned else texts[row] for row in rows]
    has_han = any(not text.isascii() and HAN.search(text) for text in shown)
    return {
        "id": uuid4().hex,  # for the browser's storage: a later run with equal results must not inherit the edits
        "columns": {name: [own[row] for row in rows] for name, own in columns.items() if own} | {"text": shown},
        "total": sum(map(bool, texts)),
        "traditional": _traditional() if has_han else [],
        "formula": [LIKE_FORMULA.pattern, HARMLESS.pattern],
    }


@cache
def _traditional() -> list[str]:
    """Each traditional character, followed by what it is folded to."""
    characters = list(map(chr, range(HAN_RANGES[0][0], HAN_RANGES[0][1] + 1)))
    pairs = zip(characters, fold(" ".join(characters)).split(), strict=True)
    return [old + new for old, new in pairs if old != new]
