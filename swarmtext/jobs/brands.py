"""Topics tend to follow the brand that a text names, not its fault. This notices it, and takes the names out."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from sklearn.metrics import normalized_mutual_info_score

from swarmtext.files.corpus import Corpus
from swarmtext.text.words import Analyzer

_SAMPLE = 20_000
_FEWEST_ROWS = 20
_MIRROR_NMI = 0.3  # beyond chance
_CHINESE_NAME = re.compile(r"[\u3400-\u9fff]{2,}")


def mirrored_columns(corpus: Corpus, clusters: np.ndarray) -> list[dict[str, Any]]:
    """The columns, other than the text and the label, that the clusters largely repeat; the closest first."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(clusters >= 0))[:_SAMPLE].tolist()
    mirrors = []
    for position, column in enumerate(corpus.columns):
        if column in (*corpus.text_columns, corpus.label_column):
            continue
        values = {row: value for row in rows if (value := corpus.rows[row][position].strip().casefold())}
        if len(values) < max(_FEWEST_ROWS, len(rows) / 2):
            continue
        numbers: dict[str, int] = {}
        codes = [numbers.setdefault(value, len(numbers)) for value in values.values()]
        if not 2 <= len(numbers) <= len(codes) / 2:  # a constant, or ids
            continue
        topics = clusters[list(values)]
        nmi = normalized_mutual_info_score(codes, topics)
        # A column of many values agrees with any clusters. The rows are shuffled, so a shift measures by how much.
        chance = normalized_mutual_info_score(codes, np.roll(topics, 1))
        if nmi - chance > _MIRROR_NMI * (1 - chance):
            mirrors.append({"column": column, "nmi": float(nmi)})
    return sorted(mirrors, key=lambda mirror: -mirror["nmi"])


def ignore_values(
    values: Iterable[str], dictionary: Sequence[str] = (), stop_words: Sequence[str] = ()
) -> dict[str, list[str]]:
    """The user's lists with these values added, so that no word of any of them is a term."""
    plain = Analyzer()
    names = sorted({plain.normalize(value).strip() for value in values} - {""})
    # Unless the segmenter knows a Chinese name, it joins its characters to their neighbours in new ways each time.
    whole = sorted({name for value in names for name in _CHINESE_NAME.findall(value)})
    words = {word for name in names for word in plain.tokens(name)}
    return {"dictionary": [*dictionary, *whole], "stop_words": [*sorted(words | set(whole)), *stop_words]}
