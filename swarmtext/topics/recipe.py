"""Finding topics, from top to bottom. The estimators and `cluster` call this, and `compare` calls its steps."""

import time
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse

from swarmtext.backends.base import Array
from swarmtext.engine.search import SearchResult
from swarmtext.engine.watch import Watch
from swarmtext.errors import InputError
from swarmtext.text.documents import Documents
from swarmtext.text.fitting import fit_text
from swarmtext.topics import description, paper, rule
from swarmtext.topics.algebra import unit_length
from swarmtext.topics.assigning import assign_all, largest_first
from swarmtext.topics.baseline import Baseline, checksums
from swarmtext.topics.closeness import fit_closeness
from swarmtext.topics.consensus import Layout, lay_out
from swarmtext.topics.corpus_counts import CorpusCounts
from swarmtext.topics.graph import by_cosine, links_between
from swarmtext.topics.incidents import find_incidents
from swarmtext.topics.keywords import keywords
from swarmtext.topics.merging import search_merges
from swarmtext.topics.model import Assigner, Assignment, Fit, Topics
from swarmtext.topics.reporters import UNKNOWN, Reporters
from swarmtext.topics.rule import Clustering
from swarmtext.topics.sample import MOST_SAMPLED, Sample, distinct_rows, draw_sample, is_terse
from swarmtext.topics.selection import search_mask
from swarmtext.topics.settings import TopicSettings, check_k
from swarmtext.topics.spelling import spelling_centres
from swarmtext.topics.summary import TopicSummary, summarize

MOST_DOTS = 3000


@dataclass(frozen=True)
class TopicFit:
    model: Topics
    summary: TopicSummary
    search: SearchResult
    assignment: Assignment
    map: tuple[np.ndarray, np.ndarray]  # some rows, and their positions
    boilerplate: list[tuple[str, int]]  # the commonest passages that were left out, each with its number of texts


def fit_topics(documents: Documents, settings: TopicSettings, watch: Watch, reporters: Reporters = UNKNOWN) -> TopicFit:
    began, backend = time.monotonic(), settings.backend
    watch = watch.tied_to(settings, documents)

    # Learn what to leave out of the texts, and weigh the terms of a sample of distinct documents.
    with watch.stage("Preparing the texts"):
        text, cleaning = fit_text(documents, settings.text)
        settings = replace(settings, text=text)
        sample = draw_sample(documents, settings)

    # Incidents are searched for in all the documents, and need no topics. So if the sample is all, they start now.
    counted = CorpusCounts(sample.first_copies)
    find = partial(find_incidents, documents, counted, reporters, text.analyzer, backend, sample)
    found_incidents = backend.beside(find) if sample.is_all else find

    # Give each sampled document a position, choose k, and cluster them.
    with backend.single_threaded():
        encoded = None if sample.encoded is None else sample.encoded[sample.fitted]
        layout = lay_out(sample.balanced_weights(), encoded, sample.copies, settings, watch)
        found = (_by_mad if settings.method == "mad" else _by_consensus)(sample, layout, settings, watch)
        assigner = _assigner(sample, encoded, found, layout.k, settings)

    # Give every document its cluster by the rule that new documents will get.
    assigned = largest_first(assign_all(assigner, documents, sample, backend, watch, counted))
    (assigner, labels, fits), sizes = assigned, assigned.sizes

    # Describe the clusters.
    sampled, documents_with_text = np.where(fits == Fit.GOOD, labels, -1)[sample.rows], int((labels >= 0).sum())
    seen = checksums(documents)[labels >= 0]
    baseline = backend.beside(partial(Baseline.of, sample.documents, labels[sample.rows], len(sizes), seen))
    described = keywords(sample.documents, sample.word_weights, sample.counts.terms, sampled, len(sizes))
    model = Topics(
        assigner=assigner,
        keywords=reporters.each_without_names(described, documents, sample.rows, sampled),
        class_shares=np.bincount(labels[labels >= 0], minlength=len(sizes)) / documents_with_text,
        review_rate=float(1 - sizes.sum() / documents_with_text),
        documents=documents_with_text,
        settings=settings.options,
        given_names=[""] * len(sizes),
        sizes=sizes,
        baseline=baseline(),
    )
    dots = np.sort(layout.consensus.rng.permutation(len(sample.fitted))[:MOST_DOTS])
    mapped = sample.rows[sample.fitted[dots]]
    with watch.stage("Finding incidents"):
        incidents, notes = found_incidents()
    with backend.single_threaded():
        positions = backend.beside(
            partial(description.map_positions, backend.to_host(found.points)[dots], labels[mapped])
        )
        summary = summarize(model, sample, layout, found, assigned, cleaning.counts, settings, began)
        drawn = mapped, positions()
    summary = replace(summary, incidents=incidents, notes=summary.notes + notes)
    assignment = model.assignment(labels, fits)
    return TopicFit(model, summary, found.search, assignment, drawn, cleaning.passages)


def _assigner(
    sample: Sample, encoded: np.ndarray | None, found: Clustering, k: int, settings: TopicSettings
) -> Assigner:
    text, backend, fitted = settings.text, settings.backend, sample.fitted
    spelling = backend.beside(
        lambda: None if text.encoder else spelling_centres(sample.documents.take(fitted), found.labels, k)
    )
    counts = sample.all_counts.take(fitted)
    terse = is_terse(counts.matrix[:, : len(sample.spellings)].getnnz(axis=1))
    closeness = fit_closeness(counts, encoded, found.labels, k, sample.copies, terse, backend)
    terms = [sample.counts.terms[term] for term in found.terms]
    preparation = text.analyzer, text.weighting, text.encoder, sample.documents.are_counts
    return Assigner(*preparation, terms, sample.idf[found.terms], found.weights, found.bias, spelling(), closeness)


def _by_consensus(sample: Sample, layout: Layout, settings: TopicSettings, watch: Watch) -> Clustering:
    """K-means++ finds small clusters where the views agree, and the swarm joins them into topics."""
    consensus, k, backend, copies = layout.consensus, layout.k, settings.backend, sample.copies
    with watch.stage("Voting"):
        points = consensus.with_word_models(layout.points, k)
        pieces = consensus.pieces(points, k)
        links = links_between(by_cosine(consensus.links, points, backend), pieces, copies)
    topics, search = search_merges(links, k, consensus.rng, settings, watch)
    labels, weights = consensus.refined_topics(points, topics[pieces]), sample.weights[sample.fitted]
    terms = rule.vocabulary(rule.repeated(weights, copies), labels)
    dense = np.empty((len(labels), 0), np.float32) if consensus.encoded is None else consensus.encoded
    term_weights, bias = rule.fitted_rule(unit_length(weights[:, terms]), dense, labels, k, copies)
    return Clustering(labels, terms, term_weights, bias, search, points, backend.quick_library)


def _by_mad(sample: Sample, layout: Layout, settings: TopicSettings, watch: Watch) -> Clustering:
    """The paper's method. It cannot choose k, draw a map or judge stability, so those come from `layout`."""
    backend, weights = settings.backend, paper.paper_weights(sample.counts.matrix)[sample.fitted]
    search = paper.paper_search(weights, settings.swarm, backend, watch)
    terms = np.flatnonzero(backend.to_host(search.best))
    if not len(terms):
        raise InputError("No term is left after the search: the documents are too short for MAD to tell masks apart.")
    labels = paper.paper_kmeans(weights[:, terms], layout.k, backend, settings.swarm.seed)
    term_weights, bias = rule.nearest_centre_rule(
        unit_length(sample.weights[sample.fitted][:, terms]), labels, layout.k
    )
    return Clustering(labels, terms, term_weights, bias, search, layout.points, backend.library)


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
    weights = unit_length(weights)
    weights = weights[distinct_rows(weights)[0]]
    check_k(settings.k, weights.shape[0])
    with settings.backend.single_threaded():
        layout = lay_out(weights, None, np.ones(weights.shape[0], np.float32), settings, watch)
        consensus, labels = layout.consensus, layout.consensus.clusters(layout.points, layout.k)
    mask, search = search_mask(consensus.weights, consensus.gains, labels, settings, watch)
    return np.isin(np.arange(matrix.shape[1]), rule.vocabulary(weights, labels, mask)), search
