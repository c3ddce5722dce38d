"""Topics for unlabelled texts."""

import time
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from swarmtext.backends import choose_backend
from swarmtext.engine.watch import Watch
from swarmtext.errors import InputError
from swarmtext.estimators.inputs import as_documents
from swarmtext.estimators.swarm_settings import checked_swarm
from swarmtext.estimators.text_settings import analyzer_of, model_for, stored_settings
from swarmtext.estimators.topic_fitting import TopicFit, fit_topics
from swarmtext.estimators.topic_room import check_room_for_topics, sample_size
from swarmtext.text.documents import Documents, take
from swarmtext.text.encoder import EncoderView
from swarmtext.topics import choice, description
from swarmtext.topics.layout import map_positions
from swarmtext.topics.model import Assignment, Topics
from swarmtext.topics.pipeline import MOST_CLUSTERS, SAMPLE
from swarmtext.topics.sample import Sample, draw_sample, first_copies

_MOST_DOTS = 3000


class SwarmClusterer(ClusterMixin, BaseEstimator):
    """Finds the topics of Chinese, English or mixed texts, on terms that a swarm selects.

    n_clusters: k. By default it is chosen, and the summary holds the evidence.
    optimizer: a name, or a subclass of `Optimizer` that searches masks.
    population, iterations: the swarm's size and length.
    preset: "default", or "paper" for the paper's own pipeline and settings.
    encoder: a sentence encoder's name or folder, as one more view.
    dictionary, stop_words: lists of Chinese words to keep whole, and of words or phrases to ignore.
    backend: "auto", "cpu" or "gpu".

    After `fit`: `labels_` (-1 for a blank text), `model_`, `summary_` (with each cluster's keywords, size, typical rows
    and stability), `history_`, and `map_`: some rows, and their positions (rows, 2).
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        optimizer: Any = "mayfly",
        population: int | None = None,
        iterations: int | None = None,
        preset: str = "default",
        encoder: str | None = None,
        dictionary: list[str] | None = None,
        stop_words: list[str] | None = None,
        backend: str = "auto",
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.optimizer = optimizer
        self.population = population
        self.iterations = iterations
        self.preset = preset
        self.encoder = encoder
        self.dictionary = dictionary
        self.stop_words = stop_words
        self.backend = backend
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, watch: Watch | None = None) -> Self:
        began, watch, swarm = time.monotonic(), watch or Watch(), checked_swarm(self)
        if self.encoder and self.preset == "paper":
            raise InputError("The paper's pipeline has no encoder. Drop the encoder or the preset.")
        backend, documents = choose_backend(self.backend), as_documents(X)
        analyzer, watch = analyzer_of(self), watch.tied_to(self.get_params(), swarm.seed, documents)
        encoder = EncoderView(str(self.encoder)).source if self.encoder else None

        watch.report("Preparing the texts", 0, 1)
        largest_k = min(self.n_clusters or max(choice.CANDIDATES), MOST_CLUSTERS)
        size, firsts = sample_size(documents, largest_k, backend), first_copies(documents)
        sample = draw_sample(documents, firsts, self.n_clusters, analyzer, encoder, backend.name, swarm.seed, size)
        check_room_for_topics(len(sample.words), largest_k)
        watch.report("Preparing the texts", 1, 1)
        with backend.single_threaded():
            fit = fit_topics(sample, self.n_clusters, analyzer, encoder, swarm, backend, watch)
        labels, bare = _place_all(fit.model, documents, firsts, sample, watch)

        model, sizes = fit.model, np.bincount(labels[labels >= 0])
        model.documents = int(sizes.sum())
        model.class_shares, model.review_rate = sizes / model.documents, float(bare.sum() / model.documents)
        model.keywords = description.keywords(sample.weights, labels[sample.rows], len(sizes), sample.words)
        model.settings = stored_settings(self, swarm.seed)
        dots = np.sort(fit.first.consensus.rng.permutation(len(sample.fitted))[:_MOST_DOTS])
        rows = sample.rows[sample.fitted[dots]]
        evidence = fit.first.k_evidence

        self.model_, self.labels_, self.history_ = model, labels, fit.search.history
        with backend.single_threaded():
            self.map_ = rows, map_positions(backend.to_host(fit.found.points)[dots], labels[rows])
            clusters = _describe_clusters(fit, sample, labels, sizes)
        self.summary_ = {
            "documents": model.documents,
            "backend": backend.name,
            "ran_on": {
                "search": f"the {backend.name.upper()}",
                "K-means++": backend.library if analyzer.paper else backend.quick_library,
            },
            "seed": swarm.seed,
            "k": len(sizes),
            "terms_total": len(sample.words),
            "terms_kept": len(model.terms),
            "stopped": fit.search.stopped,
            "settings": model.settings,
            "k_evidence": evidence and [{"k": k, "score": score} for k, score in evidence.items()],
            "k_evidence_measure": choice.MEASURE,
            "clusters": clusters,
            "notes": [*backend.notes, *_notes(fit, sample, firsts, int(bare.sum()))],
            "seconds": round(time.monotonic() - began, 2),
        }
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Each text's cluster, or -1 for a blank one. The texts of `fit` get their `labels_`."""
        return self.assign(X).cluster

    def assign(self, X: Any) -> Assignment:
        """What `swarmtext predict` gives: the clusters, and reasons for review."""
        model, documents = model_for(self, X)
        return model.assign(documents)

    def save(self, path: str | Path) -> None:
        check_is_fitted(self)
        self.model_.save(path)

    @classmethod
    def from_model(cls, model: Topics) -> Self:
        words = model.analyzer
        clusterer = cls(dictionary=words.dictionary or None, stop_words=words.stop_words or None, **model.settings)
        clusterer.model_ = model
        return clusterer

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _place_all(
    model: Topics, documents: Documents, firsts: np.ndarray, sample: Sample, watch: Watch
) -> tuple[np.ndarray, np.ndarray]:
    """Gives every document its cluster by the model's own rule. A cluster that wins no document leaves the model."""
    labels, bare = np.full(len(documents), -1), np.zeros(len(documents), bool)
    for spelling_always in (False, True):
        model.spelling_always = spelling_always
        placed, bare[sample.rows] = model.place_counted(sample.documents, sample.counts, sample.encoded)
        used, labels[sample.rows] = np.unique(placed, return_inverse=True)
        if len(used) == len(model.bias):
            break
    model.keep_clusters(used)
    others = np.flatnonzero((firsts == np.arange(len(firsts))) & (labels < 0))
    labels[others], bare[others] = model.place(
        take(documents, others), lambda done: watch.report("Assigning the documents", done, len(others))
    )
    return np.where(firsts >= 0, labels[firsts], -1), (firsts >= 0) & bare[firsts]


def _describe_clusters(fit: TopicFit, sample: Sample, labels: np.ndarray, sizes: np.ndarray) -> list[dict[str, Any]]:
    sampled, k = labels[sample.rows], len(sizes)
    typical = description.typical_documents(sample.weights, sampled, k)
    stability = description.stability(fit.first.consensus, fit.found.views, sampled[sample.fitted], k)
    return [
        {
            "cluster": cluster,
            "size": int(sizes[cluster]),
            "keywords": fit.model.keywords[cluster],
            "typical": sample.rows[typical[cluster]].tolist(),
            "stability": round(float(stability[cluster]), 3),
        }
        for cluster in range(k)
    ]


def _notes(fit: TopicFit, sample: Sample, firsts: np.ndarray, bare: int) -> list[str]:
    notes, k = [], len(fit.model.bias)
    if len(sample.rows) < (firsts == np.arange(len(firsts))).sum():
        notes.append(f"The topics were found in a sample of {len(sample.rows):,} documents; all were given one.")
        if len(sample.rows) < SAMPLE:
            notes.append(f"With more free memory, the sample would hold up to {SAMPLE:,} documents.")
    if k < fit.first.k:
        notes.append(f"The documents are too few or too alike for {fit.first.k} clusters, and form {k}.")
    if bare:
        means = "the encoder" if fit.model.encoder else "their spelling"
        notes.append(f"Documents with none of the selected terms, placed by {means}: {bare:,}.")
    return notes
