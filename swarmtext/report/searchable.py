"""Chooses how much of the documents' text a report carries."""

from collections.abc import Sequence
from typing import Any

import numpy as np

MOST_DOCUMENTS = 10_000
MOST_CHARACTERS = 2_000_000
_LONGEST_DOCUMENT = 5_000
_LONGEST_EXCERPT = 240


def excerpt(text: str, length: int = _LONGEST_EXCERPT) -> str:
    return text if len(text) <= length else text[:length] + "…"


def searchable_documents(texts: Sequence[str], clusters: np.ndarray, mapped: np.ndarray) -> dict[str, Any] | None:
    """The documents on the map, in its order, then the others or an even sample of them. None if there is no text."""
    others = np.setdiff1d(np.flatnonzero(clusters >= 0), mapped)
    taken = min(len(others), MOST_DOCUMENTS - len(mapped))
    rows = [*mapped.tolist(), *others[np.linspace(0, len(others) - 1, taken, dtype=int)].tolist()]
    lengths = np.array([len(texts[row]) for row in rows])
    if not lengths.any():
        return None
    length = _LONGEST_DOCUMENT
    while np.minimum(lengths, length).sum() > MOST_CHARACTERS:
        length -= 100
    return {
        "documents": [(int(clusters[row]), excerpt(texts[row], length)) for row in rows],
        "sampled": taken < len(others),
        "cut_at": length if lengths.max() > length else None,
    }
