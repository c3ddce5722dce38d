"""The mayfly paper's comparison: each optimiser selects terms from random masks, then K-means++ clusters on them."""

from functools import lru_cache

import numpy as np
from scipy import sparse

from swarmtext.backends import choose_backend, memory_budget
from swarmtext.backends.base import Array, Backend
from swarmtext.compare.cells import UNSUPERVISED, Cell, Dataset, Job, Outcome, StudySettings
from swarmtext.compare.recording import Recorder, Stopwatch
from swarmtext.engine.search import Objective
from swarmtext.errors import InputError
from swarmtext.text.fitting import fit_text
from swarmtext.text.settings import TEXT_PRESETS
from swarmtext.topics import paper
from swarmtext.topics.fitness import MeanAbsoluteDifference
from swarmtext.topics.scores import cluster_scores
from swarmtext.topics.settings import PRESETS


@lru_cache(maxsize=1)
def term_weights(dataset: Dataset, preset: str) -> sparse.csr_matrix:
    """The preset's weights, for all the documents."""
    (text, _), (method, _) = fit_text(dataset.documents, TEXT_PRESETS[preset]), PRESETS[preset]
    counts = dataset.documents.analyzed(text.analyzer).term_counts()[0].matrix
    counts = counts[:, counts.getnnz(axis=0) >= text.least_documents]
    if not counts.shape[1]:
        raise InputError(f"{dataset.name} has no terms to select from, once stop words and rare words are dropped.")
    if method == "mad":
        return paper.paper_weights(counts)
    return text.weighting.weigh(counts, text.weighting.idf(counts.getnnz(axis=0), counts.shape[0]))


def forget() -> None:
    term_weights.cache_clear()


def check(dataset: Dataset, settings: StudySettings) -> None:
    shape, backend = term_weights(dataset, settings.preset).shape, choose_backend(settings.backend)
    memory_budget.check_dense_kmeans(shape, backend, remedy=f"Compare on a sample of {dataset.name}.")
    memory_budget.check_population(settings.population, shape, backend)


def run(cell: Cell) -> Outcome:
    backend = choose_backend(cell.settings.backend)
    weights = term_weights(cell.dataset, cell.settings.preset)
    stopwatch, recorder = Stopwatch(), Recorder(cell, backend)
    mask = np.ones(weights.shape[1], bool)
    if cell.method.searches:
        objective = _objective(cell.settings, weights, backend)
        mask = backend.to_host(recorder.search(JOB.swarms[cell.settings.preset], len(mask), objective, _describe))
    labels = cell.dataset.labels
    clusters = np.zeros(len(labels), int)  # with no term left, no document differs from another
    if mask.any():
        clusters = paper.paper_kmeans(weights[:, mask], len(np.unique(labels)), backend, cell.seed)
    values = stopwatch.read() | {"terms_kept": int(mask.sum()), "share_removed": float(1 - mask.mean())}
    return recorder.outcome(cluster_scores(labels, clusters) | values, clusters)


def _objective(settings: StudySettings, weights: sparse.csr_matrix, backend: Backend) -> Objective:
    if settings.fitness is None:
        return MeanAbsoluteDifference(weights, backend)
    fitness, on_device = settings.fitness.load(), backend.to_device(weights.copy())
    return lambda masks: fitness(masks, on_device)


def _describe(masks: Array) -> dict[str, Array]:
    return {"terms_kept": masks.sum(axis=1)}


JOB = Job(
    name="cluster",
    swarms={name: swarm for name, (_, swarm) in PRESETS.items()},
    optimizers=("mayfly", "genetic", "pso", "random"),
    baselines=("kmeans++",),
    protocols=(UNSUPERVISED,),
    folds=1,
    scores=("f_measure", "accuracy", "precision", "recall", "nmi", "ari"),
    costs=("terms_kept", "share_removed", "iterations_to_converge", "evaluations_to_converge", "seconds"),
    check=check,
    run=run,
    forget=forget,
)
