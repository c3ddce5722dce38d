"""The first step of a training: numbered labels, vectors, and the rows that must stay in one fold."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from swarmtext.backends.base import Array, Backend
from swarmtext.backends.cpu.threads import in_background
from swarmtext.errors import InputError
from swarmtext.files.label_scheme import ONE_CLASS, LabelScheme
from swarmtext.files.table import is_blank
from swarmtext.messages import translatable
from swarmtext.routing.folds import connected_groups, equal_pairs, near_identical_pairs
from swarmtext.routing.guessing import Kernel
from swarmtext.routing.pool import Drawn, Pool
from swarmtext.routing.problem import TrainingSet
from swarmtext.routing.targets import Targets, targets_of
from swarmtext.text.documents import Documents, as_texts, is_missing
from swarmtext.text.fitting import Cleaning, fit_text
from swarmtext.text.settings import TextSettings
from swarmtext.text.views import Vectorizer, affordable_views, fit_views
from swarmtext.topics.positions import find_positions

_LEAST_WEIGHT = 1e-6  # of the mean; a narrower box would be lost in the solvers' float32
_KINDS: dict[str, Any] = {"text": str, "truth values": (bool, np.bool_), "numbers": Number}


class Labels(NamedTuple):
    rows: np.ndarray  # those that have a text, a label and a weight
    classes: np.ndarray  # for each of those rows, a place in `names`
    names: np.ndarray
    scheme: LabelScheme
    weights: np.ndarray  # of those rows, with a mean of one
    unlabelled: np.ndarray = np.empty(0, np.intp)  # the rows that have a text and a weight, but no label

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
    usable = documents.has_text() & (weights > 0)
    rows, unlabelled = np.flatnonzero(usable & labelled), np.flatnonzero(usable & ~labelled)
    if not len(rows):
        raise InputError(translatable("No row has both a text and a label, so there is nothing to train on."))
    check_one_kind(cells[row] for row in rows)
    labels = np.array([cells[row] for row in rows])
    if labels.dtype.kind not in "Ubiu" and not (labels.dtype.kind == "f" and (labels % 1 == 0).all()):
        raise InputError(f"Labels must be text or whole numbers; got values such as {labels.tolist()[-1]!r}.")
    return encode_labels(rows, labels, scheme, weights[rows])._replace(unlabelled=unlabelled)


def encode_labels(
    rows: np.ndarray, labels: np.ndarray, scheme: LabelScheme = ONE_CLASS, weights: np.ndarray | None = None
) -> Labels:
    names, classes = np.unique(labels, return_inverse=True)
    if len(names) < 2:
        raise InputError(
            translatable(
                "The labels hold only one class, {name}. Training needs at least two.", name=repr(names.tolist()[0])
            )
        )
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
    blank_rows: int  # with no text or no weight
    unlabelled_rows: int
    cleaning: Cleaning


def prepare(
    given: Documents,
    labels: Labels,
    grouped: np.ndarray,
    text: TextSettings,
    backend: Backend,
    drawn: Drawn | None = None,
) -> Prepared:
    """The `drawn` texts become the pool, and help to fit the vocabulary."""
    used, documents = labels.rows, given.take(labels.rows)
    with_pool = given.take(np.concatenate([used, drawn.rows])) if drawn else documents
    most_views = affordable_views(with_pool, text, labels.targets.problems.shape[1])
    text, cleaning = fit_text(with_pool, text)
    with_pool = with_pool.analyzed(text.analyzer)
    vectorizer, all_views, left_out = fit_views(with_pool, text, backend, most_views)
    views = [view[: len(used)] for view in all_views] if drawn else all_views
    fingerprints = documents.fingerprints()
    copies = copies_among(documents, fingerprints, views[vectorizer.finest])
    groups = connected_groups(len(given), used[equal_pairs(copies)], grouped)[used]
    rows = TrainingSet(views, labels.classes, groups, np.bincount(labels.classes), backend)
    rows = replace(rows, given_targets=labels.targets, given_weights=labels.weights)
    if drawn:
        pool = Pool.of(kernel_of(with_pool, all_views, text, backend), labels.classes)
        rows = replace(rows, pool=pool, given_stands_for=pool.stands_for(drawn.counts))
    blank_rows = len(given) - len(used) - len(labels.unlabelled)
    return Prepared(vectorizer, rows, fingerprints, copies, left_out, blank_rows, len(labels.unlabelled), cleaning)


def copies_among(documents: Documents, fingerprints: np.ndarray, finest_view: Array) -> np.ndarray:
    """A number for each document, equal for copies of one text."""
    near_identical = in_background(lambda: near_identical_pairs(finest_view))
    return connected_groups(len(documents), equal_pairs(fingerprints), documents.signed_copies(), near_identical())


def kernel_of(documents: Documents, views: list[Array], text: TextSettings, backend: Backend) -> Kernel:
    return Kernel(views, find_positions(documents, views[-1] if text.encoder else None, text, backend), backend)
