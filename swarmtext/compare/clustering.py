"""The mayfly paper's comparison: each optimiser selects terms from random masks, then K-means++ clusters on them."""

from functools import lru_cache

import numpy as np
from scipy import sparse

from swarmtext.backends import choose_backend
from swarmtext.backends.base import Array, Backend
from swarmtext.compare.cells import UNSUPERVISED, Cell, Dataset, Job, Outcome, Settings
from swarmtext.compare.recording import Recorder, Stopwatch
from swarmtext.engine.search import Objective
from swarmtext.errors import InputError
from swarmtext.text.counts import count_stems, inverse_frequency, weigh
from swarmtext.text.documents import TermCounts
from swarmtext.text.words import Analyzer
from swarmtext.topics import paper
from swarmtext.topics.fitness import MeanAbsoluteDifference
from swarmtext.topics.scores import cluster_scores
from swarmtext.topics.selection import check_room


@lru_cache(maxsize=1)
def term_weights(dataset: Dataset, papers: bool) -> sparse.csr_matrix:
    """The paper's tf * log(n / df), or else sublinear TF-IDF of the terms in two documents or more."""
    documents = dataset.documents
    if not isinstance(documents, TermCounts):
        documents, _ = count_stems(Analyzer(paper=papers).tokenize(documents))
    counts = documents.matrix[:, documents.matrix.getnnz(axis=0) >= (1 if papers else 2)]
    if not counts.shape[1]:
        raise InputError(f"{dataset.name} has no terms to select from, once stop words and rare words are dropped.")
    if papers:
        return paper.paper_weights(counts)
    return weigh(counts, inverse_frequency(counts.getnnz(axis=0), counts.shape[0]))


def forget() -> None:
    term_weights.cache_clear()


def check(dataset: Dataset, settings: Settings) -> None:
    documents, terms = term_weights(dataset, settings.paper).shape
    backend = choose_backend(settings.backend)
    needed, free = paper.KMEANS_BYTES_AN_ENTRY * documents * terms, backend.free_memory()
    if needed > free:
        raise InputError(
            f"K-means++ on all {documents:,} documents and {terms:,} terms of {dataset.name} needs "
            f"{needed / 1e9:.1f} GB, and {free / 1e9:.1f} GB is free. Compare on a sample of it."
        )
    check_room(settings.population, terms, backend, documents)


def run(cell: Cell) -> Outcome:
    backend = choose_backend(cell.settings.backend)
    weights = term_weights(cell.dataset, cell.settings.paper)
    stopwatch, recorder = Stopwatch(), Recorder(cell, backend)
    mask = np.ones(weights.shape[1], bool)
    if cell.method.searches:
        best = recorder.search(len(mask), True, _objective(cell.settings, weights, backend), _describe)
        mask = backend.to_host(best)
    labels = cell.dataset.labels
    clusters = np.zeros(len(labels), int)  # with no term left, no document differs from another
    if mask.any():
        clusters = paper.paper_kmeans(weights[:, mask], len(np.unique(labels)), backend, cell.seed)
    values = stopwatch.read() | {"terms_kept": int(mask.sum()), "share_removed": float(1 - mask.mean())}
    return recorder.outcome(cluster_scores(labels, clusters) | values, clusters)


def _objective(settings: Settings, weights: sparse.csr_matrix, backend: Backend) -> Objective:
    if settings.fitness is None:
        return MeanAbsoluteDifference(weights, backend)
    fitness, on_device = settings.fitness.load(), backend.to_device(weights.copy())
    return lambda masks: fitness(masks, on_device)


def _describe(masks: Array) -> dict[str, Array]:
    return {"terms_kept": masks.sum(axis=1)}


JOB = Job(
    name="cluster",
    binary=True,
    optimizers=("mayfly", "genetic", "pso", "random"),
    baselines=("kmeans++",),
    protocols=(UNSUPERVISED,),
    folds=1,
    population=paper.POPULATION,
    iterations=paper.ITERATIONS,
    scores=("f_measure", "accuracy", "precision", "recall", "nmi", "ari"),
    costs=("terms_kept", "share_removed", "iterations_to_converge", "evaluations_to_converge", "seconds"),
    check=check,
    run=run,
    forget=forget,
)
