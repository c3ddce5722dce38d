"""The report of `train`."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from swarmtext.engine.search import Generation
from swarmtext.messages import _
from swarmtext.report.charts import convergence_chart, line_chart
from swarmtext.report.documents import held_rows, page_documents
from swarmtext.report.pictures import confusion_matrix
from swarmtext.report.rendering import render
from swarmtext.report.terminal import routed_to

MOST_CLASSES, MOST_MATRIX_CLASSES, MOST_MIX_UPS, MOST_SUSPECTS = 300, 80, 10, 5000
_ROUND_PRECISIONS = 0.8, 0.9, 0.95, 0.99

Summary = Mapping[str, Any]


class LabelledRows(NamedTuple):
    """Each has an entry for every row that was trained on. Term counts have blank texts."""

    texts: Sequence[str]
    files: Sequence[str]
    rows: Sequence[int]
    dates: Sequence[str | None] | None
    labels: Sequence[str]
    predicted: Sequence[str]  # while the row was held out
    confidence: Sequence[float | None]


def router_report(summary: Summary, history: Sequence[Generation], rows: LabelledRows, suspects: Sequence[int]) -> str:
    """`suspects` are places in `rows`, worst first."""
    scores, promises = summary["scores"], summary["promises"]
    target = summary["precision_target"] or summary.get("agreement_target")
    asked = [{**target, "precision": target["target"]}] if target else []
    steps = {each["precision"]: each for each in promises if each["precision"] in _ROUND_PRECISIONS}
    steps |= {each["precision"]: each for each in asked}
    return render(
        "router.html",
        summary=summary,
        scores=scores,
        classes=sorted(scores["classes"], key=lambda entry: -entry["rows"])[:MOST_CLASSES],
        routed_to=routed_to(scores),
        confusion=_confusion(scores),
        coverage=partial(_coverage_chart, summary, asked),
        steps=[steps[precision] for precision in sorted(steps)],
        suspects=len(suspects),
        mistakes=sum(map(str.__ne__, rows.labels, rows.predicted)),
        convergence=history and partial(convergence_chart, history),
        data=_data(summary, rows, suspects[:MOST_SUSPECTS]),
    )


def _data(summary: Summary, rows: LabelledRows, suspects: Sequence[int]) -> dict[str, Any]:
    held, files = held_rows(rows.texts, suspects), list(dict.fromkeys(rows.files))
    columns: dict[str, Any] = {"file": list(map(files.index, rows.files)), "row": rows.rows, "date": rows.dates}
    columns |= {"label": rows.labels, "predicted": rows.predicted, "confidence": rows.confidence}
    data = page_documents(rows.texts, held, columns, bool(summary.get("cleaning")))
    places = {row: place for place, row in enumerate(held.tolist())}
    listed = {places[row]: rows.texts[row] for row in suspects if row in places}
    return data | {
        "files": files,
        "corrections": _corrections_name(summary.get("inputs", ())),
        "several": "micro_f1" in summary["scores"],
        "suspects": list(listed),
        # A correction is matched to its row by the text as it was typed.
        "typed": {place: text for place, text in listed.items() if text != data["columns"]["text"][place]},
    }


def _corrections_name(inputs: Sequence[str]) -> str:
    """Not an input's name, or saving this round's corrections would replace the last round's."""
    taken = set(map(str.casefold, inputs))
    names = (f"corrections-{number}.csv" if number > 1 else "corrections.csv" for number in count(1))
    return next(name for name in names if name not in taken)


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
        "matrix": partial(
            confusion_matrix, [str(labels[i]) for i in drawn], counts[np.ix_(drawn, drawn)], totals[drawn]
        ),
        "classes": len(drawn),
        "mix_ups": [(labels[i], labels[j], counts[i, j], counts[i, j] / totals[i]) for i, j in mix_ups],
    }


def _coverage_chart(summary: Summary, asked: Sequence[Summary]) -> str:
    """It starts at the last precision that costs nothing."""
    promises = summary["promises"]
    promises = promises[min(sum(each["coverage"] == promises[0]["coverage"] for each in promises) - 1, 30) :]
    line = [each["precision"] for each in promises], [each["coverage"] for each in promises]
    mark = next(((each["precision"], each["coverage"], _("Asked for")) for each in asked), None)
    x_label = _("Agreement asked for") if summary.get("scored_against") == "topics" else _("Precision asked for")
    return line_chart({x_label: line}, x_label=x_label, y_label=_("Share routed"), percent=True, mark=mark)
