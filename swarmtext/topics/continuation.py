"""Continuing an earlier run's topics, from top to bottom. Their rule stays as it is, so no row moves between them."""

import time
from dataclasses import replace

import numpy as np

from swarmtext.engine.search import SearchResult
from swarmtext.engine.watch import Watch
from swarmtext.errors import InputError
from swarmtext.messages import translatable
from swarmtext.text.documents import Documents, TermCounts
from swarmtext.text.ngrams import KeyedCounts
from swarmtext.text.settings import TextSettings
from swarmtext.topics.algebra import sparse_components, unit_rows
from swarmtext.topics.baseline import Baseline, checksums
from swarmtext.topics.corpus_counts import CorpusCounts
from swarmtext.topics.description import map_positions, typical_documents
from swarmtext.topics.incidents import find_incidents
from swarmtext.topics.inheritance import check_settings, estimated_baseline, reading_also
from swarmtext.topics.keywords import keywords
from swarmtext.topics.model import Topics
from swarmtext.topics.new_subjects import new_subjects
from swarmtext.topics.recipe import MOST_DOTS, TopicFit
from swarmtext.topics.reporters import UNKNOWN, Reporters
from swarmtext.topics.sample import MOST_SAMPLED, Sample, draw_sample, first_copies
from swarmtext.topics.settings import MOST_CLUSTERS, TopicSettings
from swarmtext.topics.summary import Change, TopicSummary, topic_entries, unfit_notes
from swarmtext.topics.trends import trends

_DESCRIBED_A_TOPIC = 50
_MAP_AXES = 30


def continue_topics(
    earlier: Topics, documents: Documents, settings: TopicSettings, watch: Watch, reporters: Reporters = UNKNOWN
) -> TopicFit:
    """`documents` may be new ones alone, or earlier ones too. `settings.k` is the most topics to end with."""
    began, backend, rng = time.monotonic(), settings.backend, np.random.default_rng(settings.swarm.seed)
    check_settings(earlier, settings)
    documents.check_kind(earlier.takes_counts)
    if not len(filled := np.flatnonzero(documents.has_text())):
        raise InputError("No document has any text, so there is nothing to cluster.")

    # Tell the new rows from the earlier ones, and look for new subjects in the texts that nobody wrote before.
    with watch.stage("Looking for new subjects"):
        known, sums = earlier.baseline or Baseline.empty(), checksums(documents)
        new = filled[known.is_new(sums[filled])]
        unseen = new[known.times_seen(sums[new]) == 0]
        _, firsts, copies = np.unique(sums[unseen], return_index=True, return_counts=True)
        drawn = rng.permutation(len(firsts))[:MOST_SAMPLED]
        texts = documents.take(unseen[firsts[drawn]])
        model, cleaning = reading_also(earlier, texts, settings.text)
        baseline, refused = _with_new_texts(model, texts, copies[drawn], settings) if len(texts) else (known, 0)

    # Give every document its topic by the rule that new documents will get.
    added = len(baseline.documents) - len(earlier.keywords)
    model = replace(
        model, baseline=baseline.with_input(sums[filled]), given_names=[*earlier.given_names, *[""] * added]
    )
    corpus_counts = CorpusCounts(first_copies(documents))

    def on_batch(rows: np.ndarray, counts: TermCounts, words: list[str]) -> None:
        corpus_counts.add(rows, counts, words)
        watch.report("Assigning the documents", int(rows[-1]) + 1, len(sums))

    assignment = model.assign(documents, backend, on_batch)
    counted, k = assignment.counted, len(model.given_names)
    sizes = np.bincount(counted + 1, minlength=k + 1)[1:]

    with watch.stage("Finding incidents"):
        incidents, notes = find_incidents(documents, corpus_counts, reporters, model.analyzer, backend)

    # Describe the topics. The earlier ones keep their keywords, by which people know them.
    rows, sample = _described(model, documents, assignment.cluster, settings, rng)
    labels = counted[rows]
    found = keywords(
        sample.documents, sample.word_weights, sample.counts.terms, np.where(labels < k - added, -1, labels), k
    )
    found = reporters.each_without_names(found, documents, rows, labels)
    model = replace(
        model,
        keywords=[*earlier.keywords, *found[k - added :]],
        sizes=sizes,
        class_shares=np.bincount(assignment.cluster[filled], minlength=k) / len(filled),
        review_rate=float(1 - sizes.sum() / len(filled)),
        documents=len(filled),
    )
    typical = [rows[own] for own in typical_documents(sample.weights, labels, k)]
    dots = np.sort(rng.permutation(len(rows))[:MOST_DOTS])
    points = backend.to_host(unit_rows(sparse_components(sample.weights, _MAP_AXES, rng, backend), backend))
    summary = TopicSummary(
        documents=model.documents,
        backend=backend.name,
        ran_on={},
        seed=settings.swarm.seed,
        k=k,
        terms_total=max(len(baseline.keys), len(model.assigner.terms)),
        terms_kept=len(model.assigner.terms),
        stopped="no search",
        settings=dict(model.settings),
        k_evidence=None,
        k_evidence_measure="",
        clusters=topic_entries(model, typical, [None] * k),
        cleaning=cleaning.counts,
        notes=[*backend.notes, *_notes(earlier, len(new), refused), *unfit_notes(model), *notes],
        incidents=incidents,
        seconds=round(time.monotonic() - began, 2),
        new_documents=len(new),
        changes=_changes(earlier, model, np.bincount(counted[new] + 1, minlength=k + 1)[1:]),
    )
    positions = rows[dots], map_positions(points[dots], _groups(model)[assignment.cluster[rows[dots]]])
    no_search = SearchResult(np.empty(0), 0.0, [], summary.stopped)
    return TopicFit(model, summary, no_search, assignment, positions, cleaning.passages)


def _with_new_texts(
    model: Topics, texts: Documents, copies: np.ndarray, settings: TopicSettings
) -> tuple[Baseline, int]:
    """The baseline with these texts, in a new topic for each new subject; and how many subjects k had no room for."""
    texts, k = texts.analyzed(model.analyzer), len(model.keywords)
    counts, (labels, _) = texts.keyed_counts(), model.assigner.assign(texts, settings.backend)
    baseline = model.baseline or estimated_baseline(model, counts, labels)
    # A text that comes a hundred times is a subject, but one that somebody sent five times is not.
    rows = np.repeat(np.arange(len(texts)), np.sqrt(copies).astype(int))
    counts = KeyedCounts(counts.matrix[rows], counts.keys)
    added, refused = new_subjects(baseline, counts, labels[rows], len(model.assigner.bias), settings.k or MOST_CLUSTERS)
    return baseline.with_sample(counts, np.where(added < 0, labels[rows], added), max(k, added.max() + 1)), refused


def _described(
    model: Topics, documents: Documents, clusters: np.ndarray, settings: TopicSettings, rng: np.random.Generator
) -> tuple[np.ndarray, Sample]:
    """Some rows, with enough of every topic to describe it, and their weights."""
    order = rng.permutation(np.flatnonzero(clusters >= 0))
    by_topic = order[np.argsort(clusters[order], kind="stable")]
    ranks = np.arange(len(order)) - np.searchsorted(clusters[by_topic], clusters[by_topic])
    rows = np.union1d(order[:MOST_DOTS], by_topic[ranks < _DESCRIBED_A_TOPIC])
    text = TextSettings(model.analyzer, least_documents=1)
    sample = draw_sample(documents.take(rows), replace(settings, k=None, text=text))
    return rows[sample.rows], sample


def _groups(model: Topics) -> np.ndarray:
    """For each topic, the first that has its name."""
    return np.array(list(map(model.names.index, model.names)))


def _changes(earlier: Topics, model: Topics, now: np.ndarray) -> list[Change]:
    """The new rows against the earlier run's. Topics of one name are judged as one."""
    known, groups = len(earlier.keywords), _groups(model)
    before = np.bincount(groups[:known], earlier.sizes, len(groups)).astype(int)
    now = np.bincount(groups, now, len(groups)).astype(int)
    shares_before, shares_now = (counts / max(counts.sum(), 1) for counts in (before, now))
    directions = trends(before[:known], now[:known])
    # A new topic can dilute a growing one so far that its share falls, which nobody would call growth.
    directions *= directions == np.sign(shares_now - shares_before)[:known]
    kinds = [*(("", "growing", "fading")[direction] for direction in directions), *["new"] * (len(groups) - known)]
    return [
        {
            "cluster": cluster,
            "change": kinds[first],
            "share_before": round(float(shares_before[first]), 4),
            "share_now": round(float(shares_now[first]), 4),
        }
        for cluster, first in enumerate(groups)
        if kinds[first]
    ]


def _notes(earlier: Topics, new_rows: int, refused: int) -> list[str]:
    notes = {
        translatable("The earlier run has seen every row, so there is nothing to compare."): not new_rows,
        translatable(
            "New subjects that k leaves no room for: {count}. Leave k out to give each a topic.", count=refused
        ): refused,
        translatable(
            "The earlier model is from 0.2.0 or before, and does not know its rows. So all rows count as new, "
            "and a new subject is harder to find."
        ): earlier.baseline is None,
    }
    return list(filter(notes.get, notes))
