"""What a clustering reports."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict

import numpy as np

from swarmtext.messages import translatable
from swarmtext.text.fitting import CleaningCounts
from swarmtext.topics.assigning import Assigned
from swarmtext.topics.choosing_k import K_MEASURE
from swarmtext.topics.consensus import Layout
from swarmtext.topics.description import stability, typical_documents
from swarmtext.topics.incidents import Incident
from swarmtext.topics.model import Fit, Topics
from swarmtext.topics.rule import Clustering
from swarmtext.topics.sample import MOST_SAMPLED, Sample
from swarmtext.topics.settings import TopicSettings


class Topic(TypedDict):
    cluster: int
    name: str
    size: int
    keywords: list[str]
    typical: list[int]  # rows
    stability: float | None  # only a fresh clustering measures it


class Change(TypedDict):
    cluster: int
    change: str  # "new", "growing" or "fading"
    share_before: float  # of the earlier run's documents, for all the topics that have this one's name
    share_now: float  # of the new documents


@dataclass(frozen=True)
class TopicSummary:
    """Its fields are the keys of `summary_` and of summary.json."""

    documents: int
    backend: str
    ran_on: dict[str, str]
    seed: int
    k: int
    terms_total: int
    terms_kept: int
    stopped: str
    settings: dict[str, Any]
    k_evidence: list[dict[str, float]] | None
    k_evidence_measure: str
    clusters: list[Topic]
    cleaning: CleaningCounts | None
    notes: list[str]
    seconds: float
    new_documents: int | None = None  # these two are of a run that continues another
    changes: list[Change] | None = None
    incidents: list[Incident] = field(default_factory=list)


def topic_entries(model: Topics, typical: Sequence[np.ndarray], stabilities: Sequence[float | None]) -> list[Topic]:
    return [
        {
            "cluster": cluster,
            "name": model.names[cluster],
            "size": int(size),
            "keywords": list(model.keywords[cluster]),
            "typical": typical[cluster].tolist(),
            "stability": stabilities[cluster],
        }
        for cluster, size in enumerate(model.sizes)
    ]


def unfit_notes(model: Topics) -> list[str]:
    unfit = model.documents - model.sizes.sum()
    return (
        [
            translatable(
                "Documents that fit no topic, marked for review and left out of the sizes: {count:,}.", count=unfit
            )
        ]
        if unfit
        else []
    )


def summarize(
    model: Topics,
    sample: Sample,
    layout: Layout,
    found: Clustering,
    assigned: Assigned,
    cleaning: CleaningCounts | None,
    settings: TopicSettings,
    began: float,
) -> TopicSummary:
    backend, k = settings.backend, len(model.keywords)
    labels, counted = assigned.labels, np.where(assigned.fits == Fit.GOOD, assigned.labels, -1)
    notes, typical = [*backend.notes], typical_documents(sample.weights, counted[sample.rows], k)
    stabilities = stability(layout.consensus, layout.views, labels[sample.rows[sample.fitted]], k)
    if not sample.is_all:
        notes.append(
            translatable(
                "The topics were found in a sample of {count:,} documents; all were given one.", count=len(sample.rows)
            )
        )
        if len(sample.rows) < MOST_SAMPLED:
            notes.append(
                translatable(
                    "With more free memory, the sample would hold up to {count:,} documents.", count=MOST_SAMPLED
                )
            )
    if k < layout.k:
        notes.append(
            translatable(
                "The documents are too few or too alike for {asked} clusters, and form {found}.",
                asked=layout.k,
                found=k,
            )
        )
    notes += unfit_notes(model)
    return TopicSummary(
        documents=model.documents,
        backend=backend.name,
        ran_on={"search": f"the {backend.name.upper()}", "K-means++": found.kmeans_library},
        seed=settings.swarm.seed,
        k=k,
        terms_total=len(sample.counts.terms),
        terms_kept=len(model.assigner.terms),
        stopped=found.search.stopped,
        settings=dict(model.settings),
        k_evidence=[{"k": tried, "score": score} for tried, score in layout.k_scores.items()] or None,
        k_evidence_measure=K_MEASURE,
        clusters=topic_entries(
            model, [sample.rows[own] for own in typical], stabilities.astype(float).round(3).tolist()
        ),
        cleaning=cleaning,
        notes=notes,
        seconds=round(time.monotonic() - began, 2),
    )
