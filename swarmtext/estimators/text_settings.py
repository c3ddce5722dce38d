"""The settings that both text estimators have."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from swarmtext.engine.optimizers.registry import optimizer_name
from swarmtext.errors import InputError
from swarmtext.estimators.inputs import as_documents, as_texts
from swarmtext.models.placement import prediction_backend
from swarmtext.text.documents import Documents, TermCounts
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


def stored_settings(estimator: Any, seed: int) -> dict[str, Any]:
    """All but the word lists, which the analyzer stores, and the machine's backend, as JSON can hold them."""
    settings = {name: v.item() if isinstance(v, np.generic) else v for name, v in estimator.get_params().items()}
    encoder = str(estimator.encoder) if estimator.encoder else None
    settings |= {"optimizer": optimizer_name(estimator.optimizer), "encoder": encoder, "random_state": seed}
    return {
        name: value
        for name, value in settings.items()
        if name not in (*_WORD_LISTS, "backend") and isinstance(value, str | int | float | None)
    }


def model_for(estimator: Any, X: Any) -> tuple[Any, Documents]:
    """The fitted model, on the backend that the estimator names now, and the documents to give it."""
    check_is_fitted(estimator)
    documents = as_documents(X)
    characters = 0 if isinstance(documents, TermCounts) else sum(map(len, documents))
    estimator.model_.backend = prediction_backend(estimator.backend, len(documents), characters).name
    return estimator.model_, documents
