"""Finding topics, from top to bottom. The estimators and `cluster` call this, and `compare` calls its steps."""

import time
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from swarmtext.backends.base import Array
from swarmtext.engine.search import SearchResult
from swarmtext.engine.watch import Watch
from swarmtext.errors import InputError
from swarmtext.text.documents import Documents
from swarmtext.text.fitting import fit_text
from swarmtext.topics import description, paper, rule
from swarmtext.topics.consensus import FirstClustering, first_clustering
from swarmtext.topics.keywords import keywords
from swarmtext.topics.model import Assigner, Assignment, Topics
from swarmtext.topics.rule import Clustering
from swarmtext.topics.sample import MOST_SAMPLED, Sample, distinct_rows, draw_sample
from swarmtext.topics.selection import search_masks
from swarmtext.topics.settings import TopicSettings, check_k
from swarmtext.topics.spelling import spelling_centres
from swarmtext.topics.summary import TopicSummary, summarize

_MOST_DOTS = 3000


@dataclass(frozen=True)
class TopicFit:
    model: Topics
    summary: TopicSummary
    search: SearchResult
    assignment: Assignment
    map: tuple[np.ndarray, np.ndarray]  # some rows, and their positions
    boilerplate: list[tuple[str, int]]  # the commonest passages that were left out, each with its number of texts


def fit_topics(documents: Documents, settings: TopicSettings, watch: Watch) -> TopicFit:
    began, backend = time.monotonic(), settings.backend
    watch = watch.tied_to(settings, documents)

    # Learn what to leave out of the texts, and weigh the terms of a sample of distinct documents.
    with watch.stage("Preparing the texts"):
        text, cleaning = fit_text(documents, settings.text)
        settings = replace(settings, text=text)
        sample = draw_sample(documents, settings)

    # Cluster it once, which chooses k, and again on the terms that the swarm selects.
    with backend.single_threaded():
        encoded = None if sample.encoded is None else sample.encoded[sample.fitted]
        first = first_clustering(sample.weights[sample.fitted], encoded, settings, watch)
        found = (_by_mad if settings.method == "mad" else _by_consensus)(sample, first, settings, watch)
        fitted = sample.documents.take(sample.fitted)
        spelling = None if text.encoder else spelling_centres(fitted, found.labels, first.k, text.analyzer)

    # Give every document its cluster by the rule that new documents will get.
    terms = [sample.counts.terms[term] for term in found.terms]
    preparation = text.analyzer, text.weighting, text.encoder, documents.are_counts
    assigner = Assigner(*preparation, terms, sample.idf[found.terms], found.weights, found.bias, spelling)
    assigner, labels, termless = _assign_all(assigner, documents, sample, settings, watch)

    # Describe the clusters.
    sizes, sampled = np.bincount(labels[labels >= 0]), labels[sample.rows]
    model = Topics(
        assigner=assigner,
        keywords=keywords(sample.documents, sample.weights, sample.counts.terms, sampled, len(sizes)),
        class_shares=sizes / sizes.sum(),
        review_rate=float(termless.sum() / sizes.sum()),
        documents=int(sizes.sum()),
        settings=settings.options,
        given_names=[""] * len(sizes),
    )
    dots = np.sort(first.consensus.rng.permutation(len(sample.fitted))[:_MOST_DOTS])
    mapped = sample.rows[sample.fitted[dots]]
    with backend.single_threaded():
        positions = description.map_positions(backend.to_host(found.points)[dots], labels[mapped])
        summary = summarize(model, sample, first, found, labels, int(termless.sum()), cleaning.counts, settings, began)
    assignment = model.assignment(labels, termless)
    return TopicFit(model, summary, found.search, assignment, (mapped, positions), cleaning.passages)


def _by_consensus(sample: Sample, first: FirstClustering, settings: TopicSettings, watch: Watch) -> Clustering:
    """The swarm searches for masks that sharpen the first clusters, and the clusters are what those masks agree on."""
    consensus, weights = first.consensus, sample.weights[sample.fitted]
    masks, search = search_masks(consensus.weights, first.gains, first.labels, first.start, settings, watch)
    with watch.stage("Voting"):
        views = consensus.views(masks, first.k)
        points = consensus.points(views, first.k)
        labels = _largest_first(consensus.clusters(points, first.k))
    terms = rule.vocabulary(weights, labels, masks[-1])
    dense = np.empty((len(labels), 0), np.float32) if consensus.encoded is None else consensus.encoded
    term_weights, bias = rule.fitted_rule(normalize(weights[:, terms]), dense, labels, first.k)
    return Clustering(labels, terms, term_weights, bias, search, views, points, settings.backend.quick_library)


def _by_mad(sample: Sample, first: FirstClustering, settings: TopicSettings, watch: Watch) -> Clustering:
    """The paper's method. It cannot choose k, draw a map or judge stability, so those come from `first`."""
    backend, weights = settings.backend, paper.paper_weights(sample.counts.matrix)[sample.fitted]
    search = paper.paper_search(weights, settings.swarm, backend, watch)
    terms = np.flatnonzero(backend.to_host(search.best))
    if not len(terms):
        raise InputError("No term is left after the search: the documents are too short for MAD to tell masks apart.")
    labels = _largest_first(paper.paper_kmeans(weights[:, terms], first.k, backend, settings.swarm.seed))
    term_weights, bias = rule.nearest_centre_rule(normalize(sample.weights[sample.fitted][:, terms]), labels, first.k)
    return Clustering(labels, terms, term_weights, bias, search, first.views, first.points, backend.library)


def _largest_first(labels: np.ndarray) -> np.ndarray:
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]


def _assign_all(
    assigner: Assigner, documents: Documents, sample: Sample, settings: TopicSettings, watch: Watch
) -> tuple[Assigner, np.ndarray, np.ndarray]:
    """Also says which documents have none of the terms. A cluster that wins no document is dropped."""
    labels, termless, firsts = np.full(len(documents), -1), np.zeros(len(documents), bool), sample.first_copies
    for spelling_always in (False, True):
        assigner = replace(assigner, spelling_always=spelling_always)
        placed, termless[sample.rows] = assigner.assign_counted(
            sample.documents, sample.counts, sample.encoded, settings.backend
        )
        used, labels[sample.rows] = np.unique(placed, return_inverse=True)
        if len(used) == len(assigner.bias):
            break
    assigner = assigner.with_clusters(used)
    others = np.flatnonzero((firsts == np.arange(len(firsts))) & (labels < 0))
    labels[others], termless[others] = assigner.assign(
        documents.take(others),
        settings.backend,
        lambda done: watch.report("Assigning the documents", done, len(others)),
    )
    return assigner, np.where(firsts >= 0, labels[firsts], -1), (firsts >= 0) & termless[firsts]


def select_columns(matrix: Array, settings: TopicSettings, watch: Watch) -> tuple[np.ndarray, SearchResult]:
    """The selection alone, for a matrix of the caller's term weights. Gives a mask of its columns."""
    drawn = np.random.default_rng(settings.swarm.seed).permutation(matrix.shape[0])[:MOST_SAMPLED]
    weights = sparse.csr_matrix(matrix)[np.sort(drawn)]
    weights.sum_duplicates()
    weights.eliminate_zeros()
    watch = watch.tied_to(settings, weights)
    if settings.method == "mad":
        search = paper.paper_search(weights, settings.swarm, settings.backend, watch)
        return settings.backend.to_host(search.best), search
    weights = normalize(weights)
    weights = weights[distinct_rows(weights)]
    check_k(settings.k, weights.shape[0])
    with settings.backend.single_threaded():
        first = first_clustering(weights, None, settings, watch)
    masks, search = search_masks(first.consensus.weights, first.gains, first.labels, first.start, settings, watch)
    return np.isin(np.arange(matrix.shape[1]), rule.vocabulary(weights, first.labels, masks[-1])), search
