"""report.html for each job: one file that needs no network, and whose size has a bound whatever the corpus."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from markupsafe import Markup

from swarmtext.engine.search import Generation
from swarmtext.report.charts import line_chart
from swarmtext.report.merged import changed_topics, merged_topics
from swarmtext.report.pictures import confusion_matrix, document_map
from swarmtext.report.rendering import render
from swarmtext.report.searchable import excerpt, searchable_documents
from swarmtext.report.terminal import routed_to
from swarmtext.text.markup import strip_html

MOST_CLASSES = 300  # rows of the table of classes, and topics
MOST_MATRIX_CLASSES = 80
MOST_MIX_UPS = 10
MOST_SUSPECTS = 100
MOST_EXAMPLES = 3
MOST_INCIDENTS = 20
MOST_PERIODS = 31
MOST_DOTS = 3000
_MOST_POINTS = 500
_LONGEST_NAME = 80

Summary = Mapping[str, Any]


def router_report(summary: Summary, history: Sequence[Generation], suspects: Sequence[Mapping[str, Any]]) -> str:
    """`suspects` are worst first, each with row, text, label, suggested and confidence."""
    scores, shown = summary["scores"], strip_html if summary.get("cleaning") else str
    return render(
        "router.html",
        summary=summary,
        scores=scores,
        classes=sorted(scores["classes"], key=lambda entry: -entry["rows"])[:MOST_CLASSES],
        routed_to=routed_to(scores),
        confusion=_confusion(scores),
        coverage=_coverage_chart(summary),
        coverage_steps=_coverage_steps(summary["coverage_curve"]),
        suspects=[{**suspect, "text": excerpt(shown(suspect["text"]))} for suspect in suspects[:MOST_SUSPECTS]],
        suspects_total=len(suspects),
        convergence=_convergence_chart(history, "Score of the settings"),
    )


def topics_report(
    summary: Summary,
    history: Sequence[Generation],
    texts: Sequence[str] | None,
    clusters: Sequence[int] | np.ndarray,
    map_: tuple[np.ndarray, np.ndarray],
) -> str:
    """`map_` is (rows, xy); its rows and each topic's `typical` index `texts` and `clusters`. Counts have no texts."""
    merged = merged_topics(summary["clusters"])
    first_numbers = {number: topic["cluster"] for topic in merged for number in topic["numbers"]}
    clusters = np.array([*map(first_numbers.get, range(len(first_numbers))), -1])[clusters]
    rows, xy = (np.asarray(part)[:MOST_DOTS] for part in map_)
    topics = [
        {
            **topic,
            "name": excerpt(topic["name"], _LONGEST_NAME) or ", ".join(topic["keywords"][:3]),
            "examples": [] if texts is None else _examples(texts, topic["typical"]),
        }
        for topic in sorted(merged, key=lambda topic: -topic["size"])[:MOST_CLASSES]
    ]
    captions = {topic["cluster"]: topic["name"] or ", ".join(topic["keywords"][:2]) for topic in merged}
    return render(
        "topics.html",
        summary=summary,
        topics=topics,
        changes=changed_topics(summary, topics),
        topics_total=len(merged),
        incidents=[
            {**incident, "text": texts and excerpt(texts[incident["typical"]])}
            for incident in summary.get("incidents", [])[:MOST_INCIDENTS]
        ],
        map=document_map(xy, clusters[rows], captions) if len(rows) else None,
        dots=len(rows),
        searchable=None if texts is None else searchable_documents(texts, clusters, rows),
        evidence=_evidence_chart(summary),
        by_period=_latest_periods(summary.get("by_period"), topics),
        convergence=_convergence_chart(history, "Score"),
    )


def _confusion(scores: Summary) -> dict[str, Any] | None:
    """Sets have none: a missing label was not mistaken for any one other."""
    labels, counts = scores["confusion"]["labels"], np.asarray(scores["confusion"]["counts"])
    if not labels:
        return None
    mistakes = counts - np.diag(counts.diagonal())
    sizes = {entry["label"]: entry["rows"] for entry in scores["classes"]}
    totals = np.array([sizes[label] for label in labels])
    drawn = np.sort(np.argsort(-mistakes.sum(axis=0) - mistakes.sum(axis=1), kind="stable")[:MOST_MATRIX_CLASSES])
    mix_ups = sorted(np.argwhere(mistakes).tolist(), key=lambda cell: -mistakes[cell[0], cell[1]])[:MOST_MIX_UPS]
    return {
        "matrix": confusion_matrix([str(labels[i]) for i in drawn], counts[np.ix_(drawn, drawn)], totals[drawn]),
        "classes": len(drawn),
        "mix_ups": [(labels[i], labels[j], counts[i, j], counts[i, j] / totals[i]) for i, j in mix_ups],
    }


def _examples(texts: Sequence[str], typical: Sequence[int]) -> list[str]:
    return list(dict.fromkeys(excerpt(texts[row]) for row in typical if texts[row]))[:MOST_EXAMPLES]


def _thinned(points: Sequence[Any]) -> list[Any]:
    """Evenly spaced points, the first and last among them."""
    return [points[i] for i in np.linspace(0, len(points) - 1, min(len(points), _MOST_POINTS), dtype=int)]


def _convergence_chart(history: Sequence[Generation], measure: str) -> Markup | None:
    if not history:
        return None
    rounds, _, best, mean, _ = zip(*_thinned(history), strict=True)
    series = {"Best so far": (rounds, best), "Average of the swarm": (rounds, mean)}
    return line_chart(series, x_label="Iteration", y_label=measure, width=520)


def _coverage_chart(summary: Summary) -> Markup | None:
    curve = _thinned(sorted(summary["coverage_curve"], key=lambda point: point["coverage"]))
    if not curve:
        return None
    target, mark = summary["precision_target"], None
    if target and target["reached"]:
        mark = (target["coverage"], target["precision"], f"Confidence of {target['threshold']:.3f} or more")
    line = ([point["coverage"] for point in curve], [point["precision"] for point in curve])
    x_label = "Coverage: the share routed automatically"
    y_label = "Agreement with the topics" if summary.get("scored_against") == "topics" else "Precision"
    return line_chart({"Router": line}, x_label=x_label, y_label=y_label, percent=True, mark=mark, width=520)


def _coverage_steps(curve: Sequence[Summary]) -> list[Summary]:
    """The curve's points nearest to a few round shares of the work."""
    coverages = np.array([point["coverage"] for point in curve])
    nearest = [np.abs(coverages - share).argmin() for share in (0.5, 0.75, 0.9, 1)] if curve else []
    return [curve[index] for index in dict.fromkeys(nearest)]


def _evidence_chart(summary: Summary) -> Markup | None:
    if not summary["k_evidence"]:
        return None
    scores = dict(sorted((point["k"], point["score"]) for point in summary["k_evidence"]))
    k = summary["k"]
    mark = (k, scores[k], f"Chosen: {k}") if k in scores else None
    line = (list(scores), list(scores.values()))
    return line_chart({"Score": line}, x_label="Number of topics", y_label="Score", mark=mark, width=520)


def _latest_periods(by_period: Summary | None, topics: Sequence[Summary]) -> dict[str, Any] | None:
    """`counts` and `shades` have a row for each of `topics`."""
    if not by_period or not by_period["periods"]:
        return None
    by_cluster = np.asarray(by_period["counts"][-MOST_PERIODS:]).T
    counts = np.array([by_cluster[topic["numbers"]].sum(axis=0) for topic in topics])
    return {
        "unit": by_period["unit"],
        "periods": by_period["periods"][-MOST_PERIODS:],
        "left_out": len(by_period["periods"]) - counts.shape[1],
        "totals": by_cluster.sum(axis=0).tolist(),
        "counts": counts.tolist(),
        "shades": np.sqrt(counts / (counts.max() or 1)).tolist(),
    }
