"""The scikit-learn estimators for labelled rows. They check their input and call the recipe."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from swarmtext.backends import choose_backend
from swarmtext.engine.settings import given_options
from swarmtext.engine.watch import Watch
from swarmtext.files.label_scheme import ONE_CLASS
from swarmtext.routing.confidence import probabilities
from swarmtext.routing.given_labels import joined_labels, split_labels
from swarmtext.routing.model import Router, Routing
from swarmtext.routing.preparation import check_one_kind, document_labels, encode_labels, group_pairs, row_weights
from swarmtext.routing.recipe import fit_router, fit_svm
from swarmtext.routing.settings import PRESETS, RouterOptions, TuningOptions, router_settings
from swarmtext.text.documents import as_documents
from swarmtext.text.estimator import TextEstimator


class SwarmClassifier(ClassifierMixin, TextEstimator, RouterOptions):
    """Routes Chinese, English or mixed texts with an RBF SVM that a swarm tunes.

    metric: "macro_f1" (the default), "accuracy", "macro_precision" (the paper preset's default) or "macro_recall".
    precision: if given, rows below the confidence that reaches this precision are marked for review.
    optimizer: a name, or a subclass of `Optimizer`.
    population, iterations: the swarm's size and length.
    solver: "auto", "batched" or "library".
    preset: "default", or "paper" for the paper's own pipeline and settings.
    encoder: a sentence encoder's name or folder, as one more view.
    dictionary, stop_words: lists of Chinese words to keep whole, and of words or phrases to ignore.
    clean: whether to leave out markup, and the boilerplate that the texts show.
    backend: "auto", "cpu" or "gpu".

    After `fit`: `classes_`, `model_`, `summary_` (with scores from rows that neither tuning nor training saw),
    `history_`, `trials_`, `suspects_` (rows whose label looks wrong, worst first), `conflicts_` (sets of rows with
    one text and several labels) and `copies_` (a number for each row, equal for copies of one text).
    Rows with a blank label are learnt from where that helps. Those with a blank text are left out.
    """

    def fit(self, X: Any, y: Any, groups: Any = None, watch: Watch | None = None, sample_weight: Any = None) -> Self:
        """`X` holds a text for each row. Copies of a text, and rows that share a group, stay in one fold.

        `y` holds a class for each row, or a list or set of classes, or a tuple or table row of levels.
        `sample_weight` weighs rows in the tuning and the fit. The reported scores count every row once.
        """
        settings, documents = router_settings(self), as_documents(X)
        labels = document_labels(documents, *joined_labels(y), sample_weight)
        fit = fit_router(documents, labels, group_pairs(groups, len(documents)), settings, watch or Watch())
        self._adopt(fit.model)
        self.summary_ = dict(vars(fit.summary))
        self.history_, self.trials_ = fit.search.history, fit.search.trials
        self.suspects_, self.conflicts_, self.copies_ = fit.suspects, fit.conflicts, fit.copies
        return self

    def _adopt(self, model: Router) -> None:
        self.model_, self.classes_ = model, np.array(model.classes)

    def predict(self, X: Any) -> np.ndarray:
        """An answer for every text, even a blank one. `route` leaves those out, and says which rows to review.

        With several labels it is a list for each text, and with levels a row of them.
        """
        chances, model = self.predict_proba(X), self.model_
        if model.scheme == ONE_CLASS:
            return self.classes_[chances.argmax(axis=1)]
        return split_labels([ranked[0][0] for ranked in model.targets.ranked(chances, 1)], model.scheme)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Calibrated probabilities, shape (rows, classes). With several labels, a row need not sum to one."""
        documents, backend = self._to_predict(X)
        return self.model_.classify(documents, backend).chances

    def route(self, X: Any, top: int = 1, explain: bool = False, precision: float | None = None) -> Routing:
        """What `swarmtext predict` gives: classes, confidence, reasons for review and, if asked, the words."""
        documents, backend = self._to_predict(X)
        return self.model_.reaching(precision).route(documents, backend, top, explain)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy, which counts whole sets and whole paths."""
        predicted: Any = self.predict(X)
        if self.model_.scheme != ONE_CLASS:
            y, predicted = (joined_labels(labels, self.model_.scheme)[0] for labels in (y, predicted))
        return float(accuracy_score(y, predicted, sample_weight=sample_weight))


class SwarmSVC(ClassifierMixin, BaseEstimator, TuningOptions):
    """A one-against-the-rest RBF SVM whose C, gamma and class weights a swarm tunes by cross-validation.

    The settings are those of `SwarmClassifier`. Gamma's range follows the spread of the data, but the features should
    share a scale. After `fit`: `classes_`, `best_params_`, `history_`, `trials_`, and `method_`, which is "rbf", or
    "linear" where the distances did not fit in memory.
    """

    def fit(self, X: Any, y: Any, groups: Any = None, watch: Watch | None = None, sample_weight: Any = None) -> Self:
        """`X` is (rows, features), dense or sparse. Equal rows, and rows that share a group, stay in one fold."""
        settings = router_settings(RouterOptions(**given_options(self, TuningOptions)), PRESETS)
        check_one_kind(np.asarray(y, dtype=object).ravel())
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=[np.float64, np.float32])
        check_classification_targets(y)
        weights = row_weights(sample_weight, len(y))
        used, grouped = np.flatnonzero(weights), group_pairs(groups, len(y))
        if len(used) < len(y):
            X, grouped = X[used], group_pairs(None if groups is None else np.asarray(groups, object)[used], len(used))
        labels = encode_labels(used, y[used], weights=weights[used])
        # Distances are taken in float32, where a large common offset would swamp them.
        self._centre = None if sparse.issparse(X) else X.mean(axis=0)
        fit, search, self._inverse_temperature = fit_svm(self._as_view(X), labels, grouped, settings, watch or Watch())
        self._svm, self.classes_, self.method_ = fit.svm, labels.names, fit.method
        self.history_, self.trials_, self.best_params_ = search.history, search.trials, search.parameters.scalars()
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Shape (rows, classes), or (rows,) for two classes, where a positive value favours the second."""
        values = self._values(X)
        return (values[:, 1] - values[:, 0]) / 2 if len(self.classes_) == 2 else values

    def predict(self, X: Any) -> np.ndarray:
        winners = self._values(X).argmax(axis=1)
        return self.classes_[winners]

    def predict_proba(self, X: Any) -> np.ndarray:
        """A softmax of the decision values, calibrated on held-out rows. The likeliest class is the predicted one."""
        return probabilities(self._values(X), self._inverse_temperature)

    def _values(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=[np.float64, np.float32], reset=False)
        return self._svm.values([self._as_view(X)], choose_backend(self.backend))

    def _as_view(self, X: Any) -> Any:
        if self._centre is None:
            return sparse.csr_matrix(X, dtype=np.float32)
        return ((X.toarray() if sparse.issparse(X) else X) - self._centre).astype(np.float32)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
