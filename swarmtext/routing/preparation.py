"""The first step of a training: numbered labels, vectors, and the rows that must stay in one fold."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from swarmtext.backends.base import Backend
from swarmtext.errors import InputError
from swarmtext.files.label_scheme import ONE_CLASS, LabelScheme
from swarmtext.files.table import is_blank
from swarmtext.routing.folds import connected_groups, equal_pairs, near_identical_pairs
from swarmtext.routing.problem import TrainingSet
from swarmtext.routing.targets import Targets, targets_of
from swarmtext.text.documents import Documents, as_texts, is_missing
from swarmtext.text.fitting import Cleaning, fit_text
from swarmtext.text.settings import TextSettings
from swarmtext.text.views import Vectorizer, fit_views

_LEAST_WEIGHT = 1e-6  # of the mean; a narrower box would be lost in the solvers' float32
_KINDS: dict[str, Any] = {"text": str, "truth values": (bool, np.bool_), "numbers": Number}


class Labels(NamedTuple):
    rows: np.ndarray  # those that have a text, a label and a weight
    classes: np.ndarray  # for each of those rows, a place in `names`
    names: np.ndarray
    scheme: LabelScheme
    weights: np.ndarray  # of those rows, with a mean of one

    @property
    def targets(self) -> Targets:
        return targets_of(self.names.tolist(), self.scheme)


def is_label(cell: Any) -> bool:
    return not is_missing(cell) and not is_blank(str(cell))


def document_labels(
    documents: Documents, cells: list[Any], scheme: LabelScheme = ONE_CLASS, sample_weight: Any = None
) -> Labels:
    if len(cells) != len(documents):
        raise InputError(f"There are {len(documents)} texts but {len(cells)} labels.")
    labelled = np.array(list(map(is_label, cells)), bool)
    weights = row_weights(sample_weight, len(cells))
    rows = np.flatnonzero(documents.has_text() & labelled & (weights > 0))
    if not len(rows):
        raise InputError("No row has both a text and a label, so there is nothing to train on.")
    check_one_kind(cells[row] for row in rows)
    labels = np.array([cells[row] for row in rows])
    if labels.dtype.kind not in "Ubiu" and not (labels.dtype.kind == "f" and (labels % 1 == 0).all()):
        raise InputError(f"Labels must be text or whole numbers; got values such as {labels.tolist()[-1]!r}.")
    return encode_labels(rows, labels, scheme, weights[rows])


def encode_labels(
    rows: np.ndarray, labels: np.ndarray, scheme: LabelScheme = ONE_CLASS, weights: np.ndarray | None = None
) -> Labels:
    names, classes = np.unique(labels, return_inverse=True)
    if len(names) < 2:
        raise InputError(f"The labels hold only one class, {names.tolist()[0]!r}. Training needs at least two.")
    weights = np.ones(len(rows)) if weights is None else np.maximum(weights / weights.mean(), _LEAST_WEIGHT)
    return Labels(rows, classes.astype(np.int32), names, scheme, weights.astype(np.float32))


def row_weights(sample_weight: Any, count: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(count)
    try:
        weights = np.asarray(sample_weight, float)
    except (TypeError, ValueError) as error:
        raise InputError("sample_weight must hold numbers.") from error
    if weights.shape != (count,):
        raise InputError(f"sample_weight needs one number for each of the {count} rows; its shape is {weights.shape}.")
    if not (np.isfinite(weights).all() and weights.min(initial=0) >= 0 and weights.any()):
        raise InputError("The weights in sample_weight must be finite, none negative, and not all zero.")
    return weights / weights.max()


def check_one_kind(labels: Iterable[Any]) -> None:
    """NumPy would turn 1 beside "a" into "1", and True beside 2 into 1."""
    examples = {_kind(kind): label for kind, label in {type(label): label for label in labels}.items()}
    if len(examples) > 1:
        mixed = " and ".join(f"{kind}, such as {label!r}," for kind, label in examples.items()).rstrip(",")
        raise InputError(f"The labels mix {mixed}. Make them all of one type.")


def _kind(kind: type) -> str:
    return next((name for name, types in _KINDS.items() if issubclass(kind, types)), kind.__name__)


def group_pairs(groups: Any, count: int) -> np.ndarray:
    """Pairs, shape (2, pairs), that link the rows of each group. A blank group links nothing."""
    if groups is None:
        return np.empty((2, 0), np.intp)
    names = np.array(as_texts(groups))
    if len(names) != count:
        raise InputError(f"There are {count} rows but {len(names)} groups.")
    return equal_pairs(names)[:, names != ""]


@dataclass(frozen=True)
class Prepared:
    """Each array has an entry for each of `rows`."""

    vectorizer: Vectorizer
    rows: TrainingSet
    fingerprints: np.ndarray
    copies: np.ndarray  # equal for copies of one text
    views_left_out: list[str]
    blank_rows: int
    cleaning: Cleaning


def prepare(
    given: Documents,
    labels: Labels,
    grouped: np.ndarray,
    text: TextSettings,
    backend: Backend,
    most_views: int | None = None,
) -> Prepared:
    used, documents = labels.rows, given.take(labels.rows)
    text, cleaning = fit_text(documents, text)
    vectorizer, views, left_out = fit_views(documents, text, backend, most_views)
    fingerprints, similar = documents.fingerprints(), near_identical_pairs(views[vectorizer.finest])
    alike = np.hstack([equal_pairs(fingerprints), similar, documents.signed_copies()])
    copies, groups = connected_groups(len(used), alike), connected_groups(len(given), used[alike], grouped)[used]
    rows = TrainingSet(views, labels.classes, groups, np.bincount(labels.classes), backend)
    rows = replace(rows, given_targets=labels.targets, given_weights=labels.weights)
    return Prepared(vectorizer, rows, fingerprints, copies, left_out, len(given) - len(used), cleaning)
