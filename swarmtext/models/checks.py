"""Checks that the parts of a stored model fit together, so that a damaged one is refused before it answers."""

from typing import Any

import numpy as np
from scipy import sparse

from swarmtext.routing.model import Router
from swarmtext.routing.svm import KernelSvm
from swarmtext.text.views import NgramView, WordView
from swarmtext.topics.model import Topics
from swarmtext.topics.spelling import BUCKETS


def check_router(router: Router) -> None:
    """Raises ValueError or TypeError. An encoder's width is known only once it is loaded."""
    classes, views, machine = len(router.classes), router.vectorizer.views, router.machine
    _require(isinstance(router.classes, list) and classes >= 2 and isinstance(views[0], WordView))
    widths = [len(view.keys) if isinstance(view, NgramView) else None for view in views]
    for view, width in zip(views, widths, strict=True):
        if width is not None:
            _array(view.keys, width, kind="u")
            _array(view.idf, width)
            _numbers(view.unseen_idf)
    _array(machine.bias, classes)
    if isinstance(machine, KernelSvm):
        _array(machine.gammas, len(views))
        _array(machine.multipliers, None, classes)
        for support, width in zip(machine.support, widths, strict=True):
            (_array if width is None else _matrix)(support, len(machine.multipliers), width)
    else:
        for columns, weights, width in zip(machine.columns, machine.weights, widths, strict=True):
            _array(columns, None, kind="i")
            _array(weights, len(columns), classes)
            _require(columns.min(initial=0) >= 0 and (width is None or columns.max(initial=-1) < width))
    if router.profiles:
        _matrix(router.profiles.weights, classes + 1, sum(filter(None, widths)))
        _array(router.profiles.baseline, classes)
    _matrix(router.familiarity.reference, None, widths[0])
    _array(router.trained_on, None, kind="u")
    _array(router.class_shares, classes)
    _numbers(router.sharpness, router.familiarity.least, router.review_rate, router.threshold or 0)
    _require(isinstance(router.label_map, dict))
    _check_shared(router)


def check_topics(topics: Topics) -> None:
    k, terms = len(topics.keywords), len(topics.terms)
    _array(topics.idf, terms)
    _array(topics.weights, None if topics.encoder else terms, k)
    _array(topics.bias, k)
    _array(topics.class_shares, k)
    if topics.spelling is not None:
        _array(topics.spelling, BUCKETS, k)
    _numbers(topics.review_rate)
    _require(k > 0 and len(topics.weights) >= terms)
    for words in (topics.terms, *topics.keywords):
        _strings(words)
    _check_shared(topics)


def _check_shared(model: Router | Topics) -> None:
    _strings(model.text_columns)
    _require(isinstance(model.settings, dict) and isinstance(model.label_column, str | None))


def _array(array: Any, *shape: int | None, kind: str = "f") -> None:
    _require(isinstance(array, np.ndarray) and array.dtype.kind == kind and _has_shape(array, shape))


def _matrix(matrix: Any, *shape: int | None) -> None:
    _require(sparse.issparse(matrix) and matrix.dtype.kind == "f" and _has_shape(matrix, shape))


def _has_shape(array: Any, shape: tuple[int | None, ...]) -> bool:
    return all(wanted in (None, size) for wanted, size in zip(shape, array.shape, strict=True))


def _numbers(*values: Any) -> None:
    _require(all(isinstance(value, int | float) for value in values))


def _strings(values: Any) -> None:
    _require(isinstance(values, list) and set(map(type, values)) <= {str})


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError("The parts of the model do not fit together.")
