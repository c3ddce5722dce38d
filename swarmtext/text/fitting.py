"""Fits the preparation of texts to a corpus: its boilerplate, and the function words of its languages."""

from dataclasses import dataclass, replace
from typing import TypedDict

import numpy as np

from swarmtext.text.boilerplate import Learnt, learn_boilerplate
from swarmtext.text.documents import Documents, Texts
from swarmtext.text.languages import function_words
from swarmtext.text.markup import strip_markup
from swarmtext.text.settings import TextSettings

_MOST_TEXTS, _MOST_CHARACTERS = 4000, 1_500_000
_END = 1500  # characters at each end of a long text, which is where its boilerplate lies
_MOST_SHOWN = 30


class CleaningCounts(TypedDict):
    sampled: int  # the distinct texts that the next two count among
    with_markup: int
    with_boilerplate: int
    passages: int


@dataclass(frozen=True)
class Cleaning:
    """What is left out. The passages may name people, so only a report shows them."""

    counts: CleaningCounts | None  # None if nothing is cleaned
    passages: list[tuple[str, int]]  # the commonest, each with its number of texts


def fit_text(documents: Documents, settings: TextSettings) -> tuple[TextSettings, Cleaning]:
    """The settings with an analyzer that suits these documents. It learns from a bounded sample, and no label."""
    if not isinstance(documents, Texts):
        return settings, Cleaning(None, [])
    analyzer = settings.analyzer
    texts, with_markup = _sample(documents, analyzer.strips_markup)
    learnt = learn_boilerplate(texts) if settings.finds_boilerplate else Learnt([], [], 0)
    words = function_words(texts, replace(analyzer, strips_markup=False))
    fitted = replace(settings, analyzer=replace(analyzer, boilerplate=learnt.keys, function_words=words))
    counts = CleaningCounts(
        sampled=len(texts), with_markup=with_markup, with_boilerplate=learnt.texts, passages=len(learnt.passages)
    )
    return fitted, Cleaning(counts if analyzer.strips_markup else None, learnt.passages[:_MOST_SHOWN])


def _sample(documents: Texts, strips_markup: bool) -> tuple[list[str], int]:
    """Distinct texts in a random order, and how many of them had markup."""
    distinct, had_markup, size = list(dict.fromkeys(documents.texts)), dict[str, bool](), 0
    for row in np.random.default_rng(0).permutation(len(distinct))[:_MOST_TEXTS].tolist():
        plain = strip_markup(distinct[row]) if strips_markup else distinct[row]
        ends = plain if len(plain) <= 2 * _END else f"{plain[:_END]}\n{plain[-_END:]}"
        had_markup[ends] = plain != distinct[row]
        if (size := size + len(ends)) > _MOST_CHARACTERS:
            break
    return list(had_markup), sum(had_markup.values())
