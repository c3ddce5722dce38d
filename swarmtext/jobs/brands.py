"""Topics tend to follow the brand that a text names, not its fault. This notices it, and takes the names out."""

import re
from collections import Counter
from collections.abc import Container
from typing import Any

import numpy as np

from swarmtext.errors import InputError
from swarmtext.files.columns import topic_answers
from swarmtext.files.corpus import Corpus
from swarmtext.files.names import find_name
from swarmtext.text.words import HAN, Analyzer, fold
from swarmtext.topics.scores import contingency, nmi

_SAMPLE = 20_000
_FEWEST_ROWS = 20
_MIRROR_NMI = 0.3  # beyond chance
_UNIT = re.compile(rf"{HAN.pattern}|(?:(?!{HAN.pattern})[^\W_])+")
_BETWEEN_CHINESE = re.compile(f"(?<={HAN.pattern}) (?={HAN.pattern})")

Words = tuple[str, ...]


def mirrored_columns(corpus: Corpus, clusters: np.ndarray) -> list[dict[str, Any]]:
    """The columns, other than text, label and earlier topics, that the clusters largely repeat; closest first."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(clusters >= 0))[:_SAMPLE].tolist()
    mirrors, earlier_topics = [], topic_answers(corpus.columns)
    for position, column in enumerate(corpus.columns):
        if column in (*corpus.text_columns, *corpus.label_columns) or position in earlier_topics:
            continue
        values = {row: value for row in rows if (value := corpus.rows[row][position].strip().casefold())}
        if len(values) < max(_FEWEST_ROWS, len(rows) / 2):
            continue
        filled, topics = list(values.values()), clusters[list(values)]
        if not 2 <= len(set(filled)) <= len(filled) / 2:  # a constant, or ids
            continue
        # A column of many values agrees with any clusters. The rows are shuffled, so a shift measures by how much.
        found, chance = (nmi(contingency(filled, np.roll(topics, shift))) for shift in (0, 1))
        if found - chance > _MIRROR_NMI * (1 - chance):
            mirrors.append({"column": column, "nmi": found})
    return sorted(mirrors, key=lambda mirror: -mirror["nmi"])


def names_in_texts(corpus: Corpus, column: str) -> list[str]:
    """Stop words for a column's values: each whole value, and the parts of it that stand for it in the texts.

    People write "Bank of America" for "BANK OF AMERICA, NATIONAL ASSOCIATION", and "华为" for "华为技术有限公司". A
    part goes if the texts that hold it belong to that value at a rate over halfway from chance to always. So "Acme
    Credit" does not take "credit" with it.
    """
    values = corpus.column(column)
    if corpus.counts is not None or find_name(corpus.text_columns, column) is not None:
        raise InputError(f"--ignore-words-from needs a column of names beside the text, and {column!r} is not one.")
    analyzer, sizes = Analyzer(), Counter(values)
    parts = {value: _parts(value, analyzer) for value in sizes}
    owners = Counter[Words]()  # the rows whose value has each part
    for value, size in sizes.items():
        owners.update(dict.fromkeys(parts[value], size))
    openings = {part[:length] for part in owners for length in range(1, len(part) + 1)}
    found, at_home = Counter[Words](), Counter[Words]()
    for text, value in zip(corpus.texts, values, strict=True):
        mentioned = _mentions(_units(text), owners, openings)
        found.update(mentioned)
        at_home.update(mentioned & parts[value])
    whole = set(map(_units, sizes))
    return sorted(
        _spelled(part)
        for part, count in found.items()
        if part in whole or at_home[part] / count > (1 + owners[part] / len(values)) / 2
    )


def _units(text: str) -> Words:
    """Words and single Chinese characters: a segmenter cuts a name that it does not know in a new way each time."""
    return tuple(_UNIT.findall(fold(text)))


def _parts(value: str, analyzer: Analyzer) -> set[Words]:
    """The name, its opening phrases and its words. A lone character of a longer name is no name."""
    name = _units(value)
    parts = {name[:length] for length in range(1, len(name) + 1)} | set(map(_units, analyzer.tokens(value)))
    return {part for part in parts if part == name or len("".join(part)) > 1}


def _mentions(units: Words, parts: Container[Words], openings: set[Words]) -> set[Words]:
    """The longest part at each place in a text."""
    mentioned, start = set(), 0
    while start < len(units):
        end = longest = start
        while end < len(units) and units[start : end + 1] in openings:
            end += 1
            longest = end if units[start:end] in parts else longest
        if longest > start:
            mentioned.add(units[start:longest])
        start = max(longest, start + 1)
    return mentioned


def _spelled(words: Words) -> str:
    return _BETWEEN_CHINESE.sub("", " ".join(words))
