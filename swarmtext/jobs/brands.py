"""Topics tend to follow the brand that a text names, not its fault. This notices it, and takes the names out."""

import re
from collections import Counter
from typing import Any

import numpy as np
from sklearn.metrics import normalized_mutual_info_score

from swarmtext.errors import InputError
from swarmtext.files.corpus import Corpus
from swarmtext.files.names import find_name
from swarmtext.text.words import HAN, Analyzer

_SAMPLE = 20_000
_FEWEST_ROWS = 20
_MIRROR_NMI = 0.3  # beyond chance
_BETWEEN_CHINESE = re.compile(f"(?<={HAN.pattern}) (?={HAN.pattern})")

Words = tuple[str, ...]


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


def names_in_texts(corpus: Corpus, column: str) -> list[str]:
    """Stop words for a column's values: each whole value, and the parts of it that stand for it in the texts.

    People write "Bank of America" for "BANK OF AMERICA, NATIONAL ASSOCIATION", and "华为" for "华为技术有限公司". A
    part goes if most texts that hold it belong to that value, so "Acme Credit" does not take "credit" with it.
    """
    values = corpus.column(column)
    if corpus.counts is not None or find_name(corpus.text_columns, column) is not None:
        raise InputError(f"--ignore-words-from needs a column of names beside the text, and {column!r} is not one.")
    analyzer = Analyzer()
    names = {value: tuple(analyzer.tokens(value)) for value in set(values)}
    parts = {value: _parts(name) for value, name in names.items()}
    wanted = set().union(*parts.values())
    found, at_home = Counter[Words](), Counter[Words]()
    for text, value in zip(corpus.texts, values, strict=True):
        mentioned = _mentions(tuple(analyzer.tokens(text)), wanted)
        found.update(mentioned)
        at_home.update(mentioned & parts[value])
    whole = set(names.values())
    ignored = {_spelled(part) for part, count in found.items() if part in whole or at_home[part] > count / 2}
    # Beside other characters the segmenter may cut a Chinese name differently, until it is told the name.
    unbroken = {spelled for name in whole if (spelled := _spelled(name)) and " " not in spelled}
    return sorted(ignored | unbroken)


def _parts(name: Words) -> set[Words]:
    """Each word, and each opening phrase. A lone character of a longer name is no name."""
    parts = {name[:length] for length in range(1, len(name) + 1)} | {(word,) for word in name}
    return {part for part in parts if part == name or len("".join(part)) > 1}


def _mentions(words: Words, wanted: set[Words]) -> set[Words]:
    mentioned = set()
    for start in range(len(words)):
        for end in range(start + 1, len(words) + 1):
            if words[start:end] in wanted:
                mentioned.add(words[start:end])
            elif end > start + 1 or len(words[start]) > 1:  # openings nest, so no longer phrase can be wanted
                break
    return mentioned


def _spelled(words: Words) -> str:
    return _BETWEEN_CHINESE.sub("", " ".join(words))
