"""The report of `cluster`."""

from calendar import monthrange
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from swarmtext.engine.search import Generation
from swarmtext.messages import _
from swarmtext.report.charts import convergence_chart, line_chart
from swarmtext.report.documents import held_rows, page_documents
from swarmtext.report.merged import changed_topics, merged_topics
from swarmtext.report.pictures import document_map
from swarmtext.report.rendering import excerpt, render
from swarmtext.text.markup import strip_html

MOST_TOPICS, MOST_EXAMPLES, MOST_INCIDENTS, MOST_PERIODS, MOST_DOTS = 300, 3, 20, 31, 3000
_LONGEST_NAME, _ROWS_AN_INCIDENT = 80, 1000
_DOUBT = 3  # documents at a topic's usual share, added to each cell so that a quiet period is not shaded by chance

Summary = Mapping[str, Any]


class ClusteredRows(NamedTuple):
    """Each has an entry for every record of the input. Term counts have blank texts."""

    texts: Sequence[str]
    rows: Sequence[int]
    dates: Sequence[str | None] | None
    clusters: np.ndarray  # -1 where there is no text
    fits: np.ndarray  # whether it counts in its topic


def topics_report(
    summary: Summary, history: Sequence[Generation], rows: ClusteredRows, map_: tuple[np.ndarray, np.ndarray]
) -> str:
    """`map_` is (places in `rows`, xy)."""
    merged, incidents = merged_topics(summary["clusters"]), summary.get("incidents", [])
    first_numbers = {number: topic["cluster"] for topic in merged for number in topic["numbers"]}
    topic_of = np.array([*map(first_numbers.get, range(len(first_numbers))), -1])[rows.clusters]
    dots, xy = (np.asarray(part)[:MOST_DOTS] for part in map_)

    def example(row: int) -> str:
        return excerpt(strip_html(rows.texts[row]) if summary.get("cleaning") else rows.texts[row])

    topics = [
        {
            **topic,
            "name": excerpt(topic["name"], _LONGEST_NAME) or ", ".join(topic["keywords"][:3]),
            "examples": list(dict.fromkeys(filter(None, map(example, topic["typical"]))))[:MOST_EXAMPLES],
        }
        for topic in sorted(merged, key=lambda topic: -topic["size"])[:MOST_TOPICS]
    ]
    captions = {topic["cluster"]: topic["name"] or ", ".join(topic["keywords"][:2]) for topic in merged}
    return render(
        "topics.html",
        summary=summary,
        topics=topics,
        changes=changed_topics(summary, topics),
        topics_total=len(merged),
        unfit=int(((rows.clusters >= 0) & ~rows.fits).sum()),
        incidents=[{**incident, "text": example(incident["typical"])} for incident in incidents[:MOST_INCIDENTS]],
        map=document_map(xy, topic_of[dots], captions) if len(dots) else "",
        dots=len(dots),
        evidence=summary["k_evidence"] and partial(_evidence_chart, summary),
        by_period=_latest_periods(summary.get("by_period"), topics),
        convergence=history and partial(convergence_chart, history),
        data=_data(summary, rows, np.where(rows.fits, topic_of, -1), dots),
    )


def _data(summary: Summary, rows: ClusteredRows, topics: np.ndarray, dots: np.ndarray) -> dict[str, Any]:
    incidents, ranks = summary.get("incidents", []), np.zeros(len(topics), int)
    for incident in incidents:
        ranks[incident["rows"]] = incident["incident"]
    first = [row for incident in incidents[:MOST_INCIDENTS] for row in incident["rows"][:_ROWS_AN_INCIDENT]]
    held = held_rows(rows.texts, [*first, *dots.tolist()])
    columns = {"row": rows.rows, "date": rows.dates, "topic": topics.tolist(), "incident": ranks.tolist()}
    if (topics != rows.clusters)[rows.fits].any():  # merged topics are listed as one, but each keeps its number
        columns["cluster"] = np.where(rows.fits, rows.clusters, -1).tolist()
    return page_documents(rows.texts, held, columns, bool(summary.get("cleaning"))) | {
        "dots": np.where(np.isin(dots, held), np.searchsorted(held, dots), -1).tolist(),
        "topics": [
            {"name": "" if topic["name"] == str(topic["cluster"]) else topic["name"]}
            | {key: topic[key] for key in ("size", "keywords")}
            for topic in summary["clusters"]
        ],
    }


def _evidence_chart(summary: Summary) -> str:
    scores, k = dict(sorted((point["k"], point["score"]) for point in summary["k_evidence"])), summary["k"]
    mark = (k, scores[k], _("Chosen: {k}", k=k)) if k in scores else None
    line = list(scores), list(scores.values())
    return line_chart({_("Modularity"): line}, x_label=_("Number of topics"), y_label=_("Modularity"), mark=mark)


def _latest_periods(by_period: Summary | None, topics: Sequence[Summary]) -> dict[str, Any] | None:
    """`cells` has a row for each of `topics`, of (documents, their share of the period, shade)."""
    if not by_period or not by_period["periods"]:
        return None
    periods, by_cluster = by_period["periods"][-MOST_PERIODS:], np.asarray(by_period["counts"][-MOST_PERIODS:]).T
    counts, totals = np.array([by_cluster[topic["numbers"]].sum(axis=0) for topic in topics]), by_cluster.sum(axis=0)
    expected = counts.sum(axis=1, keepdims=True) * totals / max(totals.sum(), 1)
    shades = (((counts + _DOUBT) / (expected + _DOUBT) - 0.7) / 1.5).clip(0, 1) * (counts > 0)
    parts = counts.tolist(), (counts / np.maximum(totals, 1)).tolist(), shades.tolist()
    return {
        "unit": by_period["unit"],
        "periods": [(period, _days(period, by_period["unit"])) for period in periods],
        "left_out": len(by_period["periods"]) - len(periods),
        "totals": totals.tolist(),
        "cells": [list(zip(*row, strict=True)) for row in zip(*parts, strict=True)],
    }


def _days(period: str, unit: str) -> str:
    """The part of a link that picks the period's documents."""
    if unit == "month":
        return f"from={period}-01&to={period}-{monthrange(int(period[:-3]), int(period[-2:]))[1]}"
    first = date.fromisoformat(period)
    return f"from={period}&to={first + min(timedelta(6 * (unit == 'week')), date.max - first)}"
