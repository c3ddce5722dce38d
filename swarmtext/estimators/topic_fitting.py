"""From a sample of documents to a topic model, by either preset."""

from dataclasses import dataclass

import numpy as np
from sklearn.preprocessing import normalize

from swarmtext.backends.base import Backend
from swarmtext.engine.search import SearchResult
from swarmtext.engine.watch import Watch
from swarmtext.errors import InputError
from swarmtext.text.documents import TermCounts, take
from swarmtext.text.words import Analyzer
from swarmtext.topics import paper, rule
from swarmtext.topics.model import Topics
from swarmtext.topics.pipeline import Clusters, FirstVote, first_vote, second_vote, sharpening_masks
from swarmtext.topics.sample import Sample
from swarmtext.topics.selection import Swarm
from swarmtext.topics.spelling import spelling_centres


@dataclass
class TopicFit:
    model: Topics
    first: FirstVote
    search: SearchResult
    found: Clusters


def fit_topics(
    sample: Sample, k: int | None, analyzer: Analyzer, encoder: str | None, swarm: Swarm, backend: Backend, watch: Watch
) -> TopicFit:
    weights = sample.weights[sample.fitted]
    encoded = None if sample.encoded is None else sample.encoded[sample.fitted]
    # The paper has no way to choose k, to draw a map or to judge stability, so its preset takes those from this vote.
    first = first_vote(weights, encoded, k, swarm, backend, watch)
    if analyzer.paper:
        result, found = _paper_clusters(sample, first, swarm, watch)
        labels, kept = _largest_first(found.labels), np.flatnonzero(backend.to_host(result.best))
        term_weights, bias = rule.nearest_centre_rule(normalize(weights[:, kept]), labels, first.k)
    else:
        masks, result = sharpening_masks(first, swarm, watch)
        found = second_vote(first, masks, watch)
        labels = _largest_first(found.labels)
        kept = rule.vocabulary(weights, labels, masks[-1])
        dense = np.empty((len(labels), 0), np.float32) if encoded is None else encoded
        term_weights, bias = rule.fitted_rule(normalize(weights[:, kept]), dense, labels, first.k)
    model = Topics(
        analyzer,
        encoder,
        isinstance(sample.documents, TermCounts),
        [sample.counts.terms[term] for term in kept],
        sample.idf[kept],
        term_weights,
        bias,
        None if encoder else spelling_centres(take(sample.documents, sample.fitted), labels, first.k, analyzer),
        backend=backend.name,
    )
    return TopicFit(model, first, result, found)


def _paper_clusters(sample: Sample, first: FirstVote, swarm: Swarm, watch: Watch) -> tuple[SearchResult, Clusters]:
    backend, weights = first.consensus.backend, paper.paper_weights(sample.counts.matrix)[sample.fitted]
    result = paper.paper_search(weights, swarm, backend, watch)
    mask = backend.to_host(result.best)
    if not mask.any():
        raise InputError("No term is left after the search: the documents are too short for MAD to tell masks apart.")
    labels = paper.paper_kmeans(weights[:, mask], first.k, backend, swarm.seed)
    return result, Clusters(labels, first.views, first.points)


def _largest_first(labels: np.ndarray) -> np.ndarray:
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]
