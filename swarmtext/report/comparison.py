"""A comparison's tables as Markdown, as HTML and for the terminal."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from swarmtext.report.rendering import render

Record = dict[str, Any]
SIGNIFICANCE = 0.05
_HEADLINES = ("f_measure", "nmi", "macro_precision", "macro_recall", "accuracy", "fitness", "terms_kept", "seconds")
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~]")
METHOD = (
    "Means of two runs or more have 95% intervals. Intervals and tests over folds use Nadeau and Bengio's "
    "corrected variance, and each measure's p-values are corrected together by Holm's method. "
    "A search has converged when it has made 99% of its gain."
)


PROTOCOLS = {
    "unsupervised": "Clusters against the known classes",
    "nested": "Nested cross-validation (honest)",
    "optimistic": "The paper's protocol (optimistic: tuned on the test fold)",
}
_MEASURES = {"nmi": "NMI", "ari": "ARI", "f_measure": "F-measure", "macro_f1": "Macro-F1", "fitness": "Best fitness"}


def measure_title(measure: str) -> str:
    return _MEASURES.get(measure, measure.replace("_", " ").capitalize())


def number(value: float | None) -> str:
    return "-" if value is None else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3f}"


class Figure(NamedTuple):
    path: str
    title: str
    svg: str


class Section(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def markdown_report(summary: dict[str, Any], figures: Sequence[Figure]) -> str:
    lines = [f"# Comparison: {summary['compared']}", "", introduction(summary), "", METHOD, ""]
    lines += [f"- {_escaped(note)}" for note in summary["notes"]]
    for title, header, rows in _sections(summary):
        lines += ["", f"## {_escaped(title)}", ""]
        lines += [f"| {' | '.join(map(_escaped, row))} |" for row in (header, ["---"] * len(header), *rows)]
    lines += ["", "## Figures", "", *(f"![{_escaped(figure.title)}]({figure.path})" for figure in figures)]
    return "\n".join(lines) + "\n"


def html_report(summary: dict[str, Any], figures: Sequence[Figure]) -> str:
    opening, sections = introduction(summary), list(_sections(summary))
    return render(
        "comparison.html", summary=summary, figures=figures, introduction=opening, method=METHOD, sections=sections
    )


def introduction(summary: dict[str, Any]) -> str:
    return (
        f"Every optimiser proposed {summary['evaluations']:,} candidates a search, within the same bounds. "
        f"Preset: {summary['preset']}. Population: {summary['population']}. Seeds: {summary['seeds']}. "
        f"Backend: {summary['backend']}."
    )


def headline_sections(summary: dict[str, Any]) -> Iterator[Section]:
    """What fits on a terminal."""
    return _mean_sections([row for row in summary["means"] if row["measure"] in _HEADLINES], intervals=False)


def _mean_sections(means: Sequence[Record], intervals: bool = True) -> Iterator[Section]:
    def shown(row: Record) -> str:
        bounds = f" ({number(row['low'])} to {number(row['high'])})" if intervals and row["low"] is not None else ""
        return number(row["mean"]) + bounds

    return _pivot(
        (f"{row['corpus']}: {PROTOCOLS[row['protocol']]}", row["method"], measure_title(row["measure"]), shown(row))
        for row in means
    )


def _sections(summary: dict[str, Any]) -> Iterator[Section]:
    yield from _mean_sections(summary["means"])
    yield from _pivot(
        (
            f"{test['corpus']}: {test['reference']} minus each method, by paired test",
            test["method"],
            measure_title(test["measure"]),
            _verdict(test),
        )
        for test in summary["tests"]
    )
    yield from _pivot(
        (
            (
                f"{row['corpus']}: precision / recall by class. {PROTOCOLS[row['protocol']]}",
                f"{row['label']} ({row['rows']:,})",
                row["method"],
                f"{number(row['precision'])} / {number(row['recall'])}",
            )
            for row in summary["classes"]
        ),
        corner="Class (rows)",
    )


def _verdict(test: Record) -> str:
    if test["p_holm"] is None:
        return f"{test['difference']:+.3f} (one run)"
    return f"{test['difference']:+.3f} (p {test['p_holm']:.3f}{', significant' * (test['p_holm'] < SIGNIFICANCE)})"


def _pivot(entries: Iterator[tuple[str, str, str, str]], corner: str = "Method") -> Iterator[Section]:
    """From (title, row, column, text) to a section for each title."""
    tables: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for title, row, column, text in entries:
        tables[title][row][column] = text
    for title, rows in tables.items():
        columns = list(dict.fromkeys(column for texts in rows.values() for column in texts))
        yield Section(title, [corner, *columns], [[row, *(rows[row].get(c, "-") for c in columns)] for row in rows])


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
