"""The papers' figures, redrawn from a comparison's results."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from swarmtext.compare.analysis import ALL_CORPORA
from swarmtext.compare.cells import OPTIMISTIC, Job, Results
from swarmtext.engine.search import Generation
from swarmtext.messages import _
from swarmtext.report.charts import bar_chart, line_chart
from swarmtext.report.comparison import Figure, Record, measure_title

_CURVE_POINTS = 200
_MOST_CLASSES = 20  # the rarest, which are the ones that the fruit fly paper makes claims for


def draw_figures(job: Job, results: Results, means: Sequence[Record], classes: Sequence[Record]) -> list[Figure]:
    charts = [*_measure_charts(job, means), *_convergence_charts(results), *_class_charts(job, classes)]
    return [Figure(f"figures/figure-{n:02}-{kind}.svg", title, svg) for n, (kind, title, svg) in enumerate(charts, 1)]


def _measure_charts(job: Job, means: Sequence[Record]) -> Iterator[tuple[str, str, str]]:
    for protocol in job.protocols:
        for measure in job.scores[:1] if protocol == OPTIMISTIC else (*job.scores, *job.costs):
            rows = [
                row
                for row in means
                if (row["protocol"], row["measure"]) == (protocol, measure) and row["corpus"] != ALL_CORPORA
            ]
            bars, spans = defaultdict(list), defaultdict(list)
            for row in rows:
                bars[row["method"]].append(row["mean"])
                spans[row["method"]].append((math.nan,) * 2 if row["low"] is None else (row["low"], row["high"]))
            title = _marked(measure_title(measure), protocol)
            corpora = list(dict.fromkeys(row["corpus"] for row in rows))
            yield measure, title, bar_chart(corpora, bars, title=title, intervals=spans)


def _convergence_charts(results: Results) -> Iterator[tuple[str, str, str]]:
    histories: dict[tuple[str, str], dict[str, list]] = defaultdict(lambda: defaultdict(list))
    for cell, outcome in results:
        if outcome.history:
            histories[cell.dataset.name, cell.protocol][cell.method.name].append(outcome.history)
    for (corpus, protocol), runs in histories.items():
        title = _marked(_("Convergence on {corpus}", corpus=corpus), protocol)
        curves = {method: mean_curve(searches) for method, searches in runs.items()}
        yield (
            "convergence",
            title,
            line_chart(curves, title=title, x_label=_("Candidates"), y_label=_("Mean best fitness")),
        )


def mean_curve(histories: Sequence[Sequence[Generation]]) -> tuple[list[float], list[float]]:
    """The mean best fitness by candidates scored. Iterations would favour an optimiser with larger batches."""
    first, last = max(history[0].evaluations for history in histories), histories[0][-1].evaluations
    spent = np.unique(np.linspace(first, last, _CURVE_POINTS).round())
    curves = []
    for history in histories:
        reached = np.searchsorted([row.evaluations for row in history], spent, side="right") - 1
        curves.append(np.array([row.best for row in history])[reached])
    return spent.tolist(), np.mean(curves, axis=0).tolist()


def _class_charts(job: Job, classes: Sequence[Record]) -> Iterator[tuple[str, str, str]]:
    for corpus in dict.fromkeys(row["corpus"] for row in classes):
        rows = [row for row in classes if (row["corpus"], row["protocol"]) == (corpus, job.protocols[0])]
        rows.sort(key=lambda row: row["rows"])
        labels = list(dict.fromkeys(row["label"] for row in rows))[:_MOST_CLASSES]
        for measure in ("precision", "recall"):
            bars = defaultdict(list)
            for row in sorted((row for row in rows if row["label"] in labels), key=lambda r: labels.index(r["label"])):
                bars[row["method"]].append(row[measure])
            title = _("{measure} by class on {corpus}, rarest first", measure=measure_title(measure), corpus=corpus)
            yield f"class-{measure}", title, bar_chart(labels, bars, title=title)


def _marked(title: str, protocol: str) -> str:
    return _("Optimistic, tuned on the test fold: {title}", title=title) if protocol == OPTIMISTIC else title
