"""An RBF SVM that tunes itself, for matrices."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from swarmtext.backends import choose_backend
from swarmtext.engine.watch import Watch
from swarmtext.estimators.svm_settings import (
    check_one_kind,
    check_settings,
    describe_parameters,
    encode_classes,
    group_links,
    start_training,
)
from swarmtext.routing.folds import equal_pairs, join
from swarmtext.routing.problem import TrainingSet
from swarmtext.routing.space import GAMMA_RANGE, Space

# A few dense features can want a narrower kernel than text ever does.
_GAMMA_RANGE = (GAMMA_RANGE[0], 4)


class SwarmSVC(ClassifierMixin, BaseEstimator):
    """A one-against-the-rest RBF SVM whose C, gamma and class weights a swarm tunes by cross-validation.

    The settings are those of `SwarmClassifier`. Gamma's range follows the spread of the data, but the features should
    share a scale. After `fit`: `classes_`, `best_params_`, `history_`, `trials_`, and `method_`, which is "rbf", or
    "linear" where the distances did not fit in memory.
    """

    def __init__(
        self,
        *,
        metric: str | None = None,
        optimizer: Any = "ifoa",
        population: int | None = None,
        iterations: int | None = None,
        solver: str = "auto",
        preset: str = "default",
        backend: str = "auto",
        random_state: Any = 0,
    ) -> None:
        self.metric = metric
        self.optimizer = optimizer
        self.population = population
        self.iterations = iterations
        self.solver = solver
        self.preset = preset
        self.backend = backend
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None, watch: Watch | None = None) -> Self:
        """`X` is (rows, features), dense or sparse. Equal rows, and rows that share a group, stay in one fold."""
        check_settings(self)
        check_one_kind(np.asarray(y, dtype=object).ravel())
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=[np.float64, np.float32])
        check_classification_targets(y)
        self.classes_, classes = encode_classes(y)
        # Distances are taken in float32, where a large common offset would swamp them.
        self._centre = None if sparse.issparse(X) else X.mean(axis=0)
        view = self._as_view(X)
        rows = TrainingSet([view], classes, len(self.classes_), choose_backend(self.backend))
        signatures = view @ np.random.default_rng(0).random(view.shape[1])
        related = join(len(rows), equal_pairs(signatures), group_links(groups, len(rows)))
        space = Space(1, self.preset == "paper", rows.spread, _GAMMA_RANGE)
        training = start_training(self, rows, related, space, view, watch or Watch())
        tuned = training.tune()
        self._machine = training.fit(tuned.parameters).machine
        self.best_params_ = describe_parameters(tuned.parameters)
        self.history_, self.trials_, self.method_ = tuned.history, tuned.trials, training.fitter.method
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Shape (rows, classes), or (rows,) for two classes, where a positive value favours the second."""
        values = self._values(X)
        return (values[:, 1] - values[:, 0]) / 2 if len(self.classes_) == 2 else values

    def predict(self, X: Any) -> np.ndarray:
        winners = self._values(X).argmax(axis=1)
        return self.classes_[winners]

    def _values(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=[np.float64, np.float32], reset=False)
        return self._machine.values([self._as_view(X)], choose_backend(self.backend))

    def _as_view(self, X: Any) -> Any:
        if self._centre is None:
            return sparse.csr_matrix(X, dtype=np.float32)
        return ((X.toarray() if sparse.issparse(X) else X) - self._centre).astype(np.float32)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
