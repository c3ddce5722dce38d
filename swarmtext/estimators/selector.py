"""Term selection for a matrix that the caller has made."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.preprocessing import normalize
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from swarmtext.backends import choose_backend
from swarmtext.engine.watch import Watch
from swarmtext.estimators.swarm_settings import check_k, checked_swarm
from swarmtext.topics.paper import paper_search
from swarmtext.topics.pipeline import SAMPLE, distinct_rows, first_vote, sharpening_masks
from swarmtext.topics.rule import vocabulary


class MayflySelector(SelectorMixin, BaseEstimator):
    """Selects, without labels, the columns of a document-term matrix that set its topics apart.

    `X` holds term weights such as TF-IDF, dense or sparse. By default a quarter of the columns is kept. With
    `preset="paper"` the search maximises MAD from random masks, and keeps as many as it ends with.
    `n_clusters` is the number of topics to expect; the other settings are those of `SwarmClusterer`.

    After `fit`: `support_` (columns,), `fitness_` and `history_`.
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        optimizer: Any = "mayfly",
        population: int | None = None,
        iterations: int | None = None,
        preset: str = "default",
        backend: str = "auto",
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.optimizer = optimizer
        self.population = population
        self.iterations = iterations
        self.preset = preset
        self.backend = backend
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, watch: Watch | None = None) -> Self:
        swarm, backend, watch = checked_swarm(self), choose_backend(self.backend), watch or Watch()
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float32, ensure_min_samples=2, ensure_min_features=2)
        check_non_negative(X, type(self).__name__)
        weights = sparse.csr_matrix(X)[np.sort(np.random.default_rng(swarm.seed).permutation(X.shape[0])[:SAMPLE])]
        weights.sum_duplicates()
        weights.eliminate_zeros()
        watch = watch.tied_to(self.get_params(), swarm.seed, weights)
        if self.preset == "paper":
            result = paper_search(weights, swarm, backend, watch)
            self.support_ = backend.to_host(result.best)
        else:
            weights = normalize(weights)
            weights = weights[distinct_rows(weights)]
            check_k(self.n_clusters, weights.shape[0])
            with backend.single_threaded():
                first = first_vote(weights, None, self.n_clusters, swarm, backend, watch)
            masks, result = sharpening_masks(first, swarm, watch)
            self.support_ = np.isin(np.arange(X.shape[1]), vocabulary(weights, first.labels, masks[-1]))
        self.fitness_, self.history_ = result.score, result.history
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse, tags.input_tags.positive_only = True, True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
