"""A router for texts that tunes itself."""

import time
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d

from swarmtext.backends import choose_backend
from swarmtext.engine.watch import Watch
from swarmtext.errors import InputError
from swarmtext.estimators.inputs import as_documents, is_missing
from swarmtext.estimators.svm_settings import (
    check_one_kind,
    check_settings,
    encode_classes,
    group_links,
    start_training,
)
from swarmtext.estimators.text_settings import analyzer_of, model_for, stored_settings
from swarmtext.files.table import is_blank
from swarmtext.routing.confidence import precision_threshold, suspect_rows
from swarmtext.routing.copies import copy_pairs
from swarmtext.routing.fitness import large_classes
from swarmtext.routing.folds import join
from swarmtext.routing.metrics import LEAST_ROWS_TO_JUDGE
from swarmtext.routing.model import Router, Routing
from swarmtext.routing.novelty import NoveltyDetector
from swarmtext.routing.problem import TrainingSet
from swarmtext.routing.sizing import memory_for_views
from swarmtext.routing.space import text_space
from swarmtext.routing.summary import Audit, conflicting_rows, describe_scores, describe_search
from swarmtext.text.documents import Documents, has_text, take
from swarmtext.text.encoder import EncoderView
from swarmtext.text.vectorizer import Vectorizer, fingerprints


class SwarmClassifier(ClassifierMixin, BaseEstimator):
    """Routes Chinese, English or mixed texts with an RBF SVM that a swarm tunes.

    metric: "macro_f1" (the default), "accuracy", "macro_precision" (the paper preset's default) or "macro_recall".
    precision: if given, rows below the confidence that reaches this precision are marked for review.
    optimizer: a name, or a subclass of `Optimizer`.
    population, iterations: the swarm's size and length. By default the search stops when it has levelled off.
    solver: "auto", "batched" or "library".
    preset: "default", or "paper" for the paper's own pipeline and settings.
    encoder: a sentence encoder's name or folder, as one more view.
    dictionary, stop_words: lists of Chinese words to keep whole, and of words or phrases to ignore.
    backend: "auto", "cpu" or "gpu".

    After `fit`: `classes_`, `model_`, `summary_` (with scores from rows that neither tuning nor training saw),
    `history_`, `trials_`, `suspects_` (rows whose label looks wrong, worst first), `conflicts_` (sets of rows with
    one text and several labels) and `copies_` (a number for each row, equal for copies of one text).
    Rows with a blank text or label are left out, and counted in the summary's notes.
    """

    def __init__(
        self,
        *,
        metric: str | None = None,
        precision: float | None = None,
        optimizer: Any = "ifoa",
        population: int | None = None,
        iterations: int | None = None,
        solver: str = "auto",
        preset: str = "default",
        encoder: str | None = None,
        dictionary: list[str] | None = None,
        stop_words: list[str] | None = None,
        backend: str = "auto",
        random_state: Any = 0,
    ) -> None:
        self.metric = metric
        self.precision = precision
        self.optimizer = optimizer
        self.population = population
        self.iterations = iterations
        self.solver = solver
        self.preset = preset
        self.encoder = encoder
        self.dictionary = dictionary
        self.stop_words = stop_words
        self.backend = backend
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None, watch: Watch | None = None) -> Self:
        """`X` holds a text for each row. Copies of a text, and rows that share a group, stay in one fold."""
        began, watch, paper = time.monotonic(), watch or Watch(), self.preset == "paper"
        check_settings(self)
        if self.precision is not None and not 0 < self.precision < 1:
            raise InputError(f"precision must lie between 0 and 1, as in 0.95; got {self.precision!r}.")
        backend, given = choose_backend(self.backend), as_documents(X)
        used, labels = _usable_rows(given, y)
        names, classes = encode_classes(labels)
        documents = take(given, used)

        watch.report("Preparing the texts", 0, 1)
        encoder = EncoderView(str(self.encoder), backend.name == "cpu") if self.encoder else None
        vectorizer = Vectorizer(analyzer_of(self), encoder)
        views = vectorizer.fit_transform(documents, memory_for_views(len(used), len(names)))
        prints = fingerprints(documents)
        alike = copy_pairs(documents, prints, views[vectorizer.finest])
        shared = group_links(groups, len(given))
        related = join(len(given), used[alike], shared)[used]
        if len(np.unique(related)) < 2:
            raise InputError("Every row is in one group, or has the same text, so no row is left to check on.")
        watch.report("Preparing the texts", 1, 1)

        rows = TrainingSet(views, classes, len(names), backend, unit_length=True)
        training = start_training(self, rows, related, text_space(len(views), paper), documents, watch)
        tuned = training.tune()
        likelihoods = training.audit()
        fit = training.fit(tuned.parameters)
        copies, precision = join(len(used), alike), None if self.precision is None else float(self.precision)
        familiarity, unfamiliar = NoveltyDetector.fit(views[0], classes, copies, backend)
        audit = Audit(
            likelihoods, classes, large_classes(classes, related, len(names)), training.teachers(), copies, unfamiliar
        )
        known, threshold = ~unfamiliar, None
        if precision:
            threshold = precision_threshold(audit.confidence[known], audit.right[known], copies[known], precision)
        router = Router(
            vectorizer,
            fit.machine,
            training.fit_profiles(tuned.parameters),
            names.tolist(),
            training.calibrate(tuned.parameters),
            familiarity,
            precision,
            threshold,
            trained_on=np.unique(prints),
            class_shares=np.bincount(audit.predicted, minlength=len(names)) / len(used),
            review_rate=0.0,
            documents=len(used),
            settings=stored_settings(self, training.tuning.seed),
            backend=backend.name,
        )
        router.review_rate = float(np.mean(router.reasons(audit.confidence, unfamiliar) != ""))

        self.model_, self.classes_, self.history_, self.trials_ = router, names, tuned.history, tuned.trials
        self.copies_ = np.full(len(given), -1)
        self.copies_[used] = copies
        self.conflicts_ = [used[members].tolist() for members in conflicting_rows(prints, classes)]
        self.suspects_ = [
            suspect
            | {
                "row": int(used[suspect["row"]]),
                "label": router.classes[classes[suspect["row"]]],
                "suggested": router.classes[suspect["suggested"]],
            }
            for suspect in suspect_rows(likelihoods, classes, audit.teachers >= LEAST_ROWS_TO_JUDGE)
        ]
        search, scores = describe_search(training, router, fit), describe_scores(audit, router)
        blank = [f"Rows left out for a blank text or label: {len(given) - len(used):,}."] * (len(used) < len(given))
        notes = blank + search["notes"] + scores["notes"]
        self.summary_ = search | scores | {"notes": notes, "seconds": round(time.monotonic() - began, 2)}
        return self

    def predict(self, X: Any) -> np.ndarray:
        """A class for every text, even a blank one. `route` leaves those out, and says which rows to review."""
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Calibrated probabilities, shape (rows, classes)."""
        model, documents = model_for(self, X)
        return model.judge(documents)[0]

    def route(self, X: Any, top: int = 1, explain: bool = False) -> Routing:
        """What `swarmtext predict` gives: classes, confidence, reasons for review and, if asked, the words."""
        model, documents = model_for(self, X)
        return model.route(documents, top, explain)

    def save(self, path: str | Path) -> None:
        check_is_fitted(self)
        self.model_.save(path)

    @classmethod
    def from_model(cls, model: Router) -> Self:
        analyzer = model.vectorizer.analyzer
        classifier = cls(
            dictionary=analyzer.dictionary or None, stop_words=analyzer.stop_words or None, **model.settings
        )
        classifier.model_, classifier.classes_ = model, np.array(model.classes)
        return classifier

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _usable_rows(documents: Documents, y: Any) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have both a text and a label, and their labels."""
    cells = column_or_1d(np.asarray(y, dtype=object), warn=True).tolist()
    if len(cells) != len(documents):
        raise InputError(f"There are {len(documents)} texts but {len(cells)} labels.")
    labelled = np.array([not is_missing(cell) and not is_blank(str(cell)) for cell in cells], bool)
    used = np.flatnonzero(has_text(documents) & labelled)
    if not len(used):
        raise InputError("No row has both a text and a label, so there is nothing to train on.")
    check_one_kind(cells[row] for row in used)
    labels = np.array([cells[row] for row in used])
    if labels.dtype.kind not in "Ubiu" and not (labels.dtype.kind == "f" and (labels % 1 == 0).all()):
        raise InputError(f"Labels must be text or whole numbers; got values such as {labels.tolist()[-1]!r}.")
    return used, labels
