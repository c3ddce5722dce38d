"""The scikit-learn estimators for unlabelled rows. They check their input and call the recipe."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from swarmtext.engine.settings import given_options
from swarmtext.engine.watch import Watch
from swarmtext.errors import InputError
from swarmtext.text.documents import as_documents
from swarmtext.text.estimator import TextEstimator
from swarmtext.topics.continuation import continue_topics
from swarmtext.topics.incidents import incident_ranks
from swarmtext.topics.labelled_selection import select_for_label
from swarmtext.topics.model import Assignment, Topics
from swarmtext.topics.recipe import fit_topics, select_columns
from swarmtext.topics.reporters import Reporters
from swarmtext.topics.settings import SelectionOptions, TopicOptions, topic_settings


class SwarmClusterer(ClusterMixin, TextEstimator, TopicOptions):
    """Finds the topics of Chinese, English or mixed texts. A swarm joins small clusters into them.

    n_clusters: k. By default it is chosen, and the summary holds the evidence.
    optimizer: a name, or a subclass of `Optimizer` that searches masks.
    population, iterations: the swarm's size and length.
    preset: "default", or "paper" for the paper's own pipeline and settings.
    encoder: a sentence encoder's name or folder, as one more view.
    dictionary, stop_words: lists of Chinese words to keep whole, and of words or phrases to ignore.
    clean: whether to leave out markup, and the boilerplate that the texts show.
    backend: "auto", "cpu" or "gpu".

    After `fit`: `labels_` (-1 for a blank text), `model_`, `summary_` (with each cluster's keywords, size, typical rows
    and stability), `history_`, and `map_`: some rows, and their positions (rows, 2). `incidents_` lists the
    incidents, best first, and `incident_ranks_` gives each text's rank among them, from 1, or 0.
    """

    def fit(
        self,
        X: Any,
        y: Any = None,
        watch: Watch | None = None,
        earlier: "SwarmClusterer | None" = None,
        groups: Any = None,
        dates: Any = None,
    ) -> Self:
        """With `earlier`, a fitted or loaded clusterer, its topics are kept and new ones added, as by `--from`.

        `groups` names each text's author, and `dates` its day. They rank the incidents, and move no text.
        """
        documents = as_documents(X)
        given = documents, topic_settings(self), watch or Watch(), Reporters.checked(groups, dates, len(documents))
        if earlier is None:
            fit = fit_topics(*given)
        elif isinstance(model := getattr(earlier, "model_", None), Topics):
            fit = continue_topics(model, *given)
        else:
            raise InputError(f"earlier must be a fitted SwarmClusterer, as load gives; got {earlier!r}.")
        self.incidents_ = fit.summary.incidents
        self.incident_ranks_ = incident_ranks(self.incidents_, len(documents))
        self.model_, self.summary_ = fit.model, dict(vars(fit.summary))
        self.labels_, self.history_, self.map_ = fit.assignment.cluster, fit.search.history, fit.map
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Each text's cluster, or -1 for a blank one. The texts of `fit` get their `labels_`."""
        return self.assign(X).cluster

    def assign(self, X: Any) -> Assignment:
        """What `swarmtext predict` gives: the clusters, their names, and reasons for review."""
        documents, backend = self._to_predict(X)
        return self.model_.assign(documents, backend)


@dataclass(eq=False, repr=False)
class _SelectorOptions(SelectionOptions):
    n_features: int | None = field(default=None, kw_only=True)


class MayflySelector(SelectorMixin, BaseEstimator, _SelectorOptions):
    """Selects columns of a dense or sparse matrix: for a label, or those that set a corpus's topics apart.

    With `n_features`, it selects that many columns of any numbers, which together best predict the classes `y`.

    Without it, `X` holds term weights such as TF-IDF, and `y` is ignored. A quarter of the columns is kept. With
    `preset="paper"` the search maximises MAD from random masks, and keeps as many as it ends with.
    `n_clusters` is the number of topics to expect; the other settings are those of `SwarmClusterer`.

    After `fit`: `support_` (columns,), `fitness_` and `history_`.
    """

    def fit(self, X: Any, y: Any = None, watch: Watch | None = None) -> Self:
        settings, watch = topic_settings(TopicOptions(**given_options(self, SelectionOptions))), watch or Watch()
        checks = {"accept_sparse": "csr", "ensure_min_samples": 2}
        if self.n_features is None:
            X = validate_data(self, X, dtype=np.float32, ensure_min_features=2, **checks)
            check_non_negative(X, type(self).__name__)
            self.support_, search = select_columns(X, settings, watch)
        else:
            X, y = validate_data(self, X, y, dtype=np.float64, **checks)
            check_classification_targets(y)
            classes = np.unique(y, return_inverse=True)[1]
            self.support_, search = select_for_label(X, classes, self.n_features, settings, watch)
        self.fitness_, self.history_ = search.score, search.history
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse, tags.input_tags.positive_only = True, self.n_features is None
        tags.target_tags.required = self.n_features is not None
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
