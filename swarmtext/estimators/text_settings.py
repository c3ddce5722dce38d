"""The settings that both text estimators have."""

from typing import Any

import numpy as np

from swarmtext.errors import InputError
from swarmtext.estimators.inputs import as_texts
from swarmtext.text.words import Analyzer

_WORD_LISTS = ("dictionary", "stop_words")


def analyzer_of(estimator: Any) -> Analyzer:
    lists = []
    for name in _WORD_LISTS:
        words = getattr(estimator, name)
        if isinstance(words, str):
            raise InputError(f"{name} must be a list of words, not the single string {words!r}.")
        lists.append(as_texts([] if words is None else sorted(words) if isinstance(words, set | frozenset) else words))
    return Analyzer(lists[0], lists[1], estimator.preset == "paper")


def stored_settings(estimator: Any) -> dict[str, Any]:
    """Those that JSON can hold, less the word lists, which the analyzer stores, and the machine's backend."""
    settings = {name: v.item() if isinstance(v, np.generic) else v for name, v in estimator.get_params().items()}
    return {
        name: value
        for name, value in settings.items()
        if name not in (*_WORD_LISTS, "backend") and isinstance(value, str | int | float | None)
    }
