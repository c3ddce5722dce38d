"""A comparison's tables as Markdown, as HTML and for the terminal."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from swarmtext.messages import _, translatable, translated
from swarmtext.report.rendering import render

Record = dict[str, Any]
SIGNIFICANCE = 0.05
_HEADLINES = ("f_measure", "nmi", "macro_precision", "macro_recall", "accuracy", "fitness", "terms_kept", "seconds")
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~]")
METHOD = translatable(
    "Means of two runs or more have 95% intervals. Intervals and tests over folds use Nadeau and Bengio's "
    "corrected variance, and each measure's p-values are corrected together by Holm's method. "
    "A search has converged when it has made 99% of its gain."
)
PROTOCOLS = {
    "unsupervised": translatable("Clusters against the known classes"),
    "nested": translatable("Nested cross-validation (honest)"),
    "optimistic": translatable("The paper's protocol (optimistic: tuned on the test fold)"),
}
_MEASURES = {
    "nmi": "NMI",
    "ari": "ARI",
    "accuracy": translatable("Accuracy"),
    "precision": translatable("Precision"),
    "recall": translatable("Recall"),
    "f_measure": translatable("F-measure"),
    "macro_precision": translatable("Macro precision"),
    "macro_recall": translatable("Macro recall"),
    "macro_f1": translatable("Macro-F1"),
    "fitness": translatable("Best fitness"),
    "terms_kept": translatable("Terms kept"),
    "share_removed": translatable("Share removed"),
    "iterations_to_converge": translatable("Iterations to converge"),
    "evaluations_to_converge": translatable("Evaluations to converge"),
    "trials_solved": translatable("Trials solved"),
    "seconds": translatable("Seconds"),
}


def measure_title(measure: str) -> str:
    return translated(_MEASURES[measure])


def number(value: float | None) -> str:
    if value is None:
        return "-"
    is_count = value > 1 and not value % 1
    return f"{value:,.0f}" if is_count or abs(value) >= 100 else f"{value:.3f}"


class Figure(NamedTuple):
    path: str
    title: str
    svg: str


class Section(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def markdown_report(summary: dict[str, Any], figures: Sequence[Figure]) -> str:
    lines = [f"# Comparison: {summary['compared']}", ""]
    lines += [line for conclusion in conclusions(summary) for line in (_escaped(conclusion), "")]
    lines += [introduction(summary), "", METHOD, ""]
    lines += [f"- {_escaped(note)}" for note in summary["notes"]]
    for title, header, rows in _sections(summary):
        lines += ["", f"## {_escaped(title)}", ""]
        lines += [f"| {' | '.join(map(_escaped, row))} |" for row in (header, ["---"] * len(header), *rows)]
    lines += ["", "## Figures", "", *(f"![{_escaped(figure.title)}]({figure.path})" for figure in figures)]
    return "\n".join(lines) + "\n"


def html_report(summary: dict[str, Any], figures: Callable[[], Sequence[Figure]]) -> str:
    """The figures are drawn once for each language."""
    parts: dict[str, Any] = {
        "conclusions": conclusions,
        "introduction": introduction,
        "sections": _sections,
        "figures": figures,
    }
    return render("comparison.html", summary=summary, method=METHOD, **parts)


def conclusions(summary: dict[str, Any]) -> Iterator[str]:
    """A paragraph for each corpus."""
    for best in summary["best"]:
        tests, measure = best["tests"], measure_title(best["measure"])
        beaten = [test["method"] for test in tests if test["p_holm"] is not None and test["p_holm"] < SIGNIFICANCE]
        close = [test["method"] for test in tests if test["method"] not in beaten]
        sentences = [_("{corpus}: {method} is best, with {measure} {mean:.3f}.", **best | {"measure": measure})]
        if any(test["p_holm"] is None for test in tests):
            sentences.append(_("One run cannot tell that from chance, so run more seeds."))
        else:
            sentences += [_("It beats {methods} beyond chance.", methods=", ".join(beaten))] * bool(beaten)
            sentences += [_("Its lead over {methods} may be chance.", methods=", ".join(close))] * bool(close)
        yield " ".join(sentences)


def introduction(summary: dict[str, Any]) -> str:
    return _(
        "Every optimiser proposed {evaluations:,} candidates a search, within the same bounds. "
        "Preset: {preset}. Population: {population}. Seeds: {seeds}. Backend: {backend}.",
        **summary,
    )


def headline_sections(summary: dict[str, Any]) -> Iterator[Section]:
    """What fits on a terminal."""
    return _mean_sections([row for row in summary["means"] if row["measure"] in _HEADLINES], intervals=False)


def _mean_sections(means: Sequence[Record], intervals: bool = True) -> Iterator[Section]:
    def shown(row: Record) -> str:
        bounds = _("{low} to {high}", low=number(row["low"]), high=number(row["high"]))
        return number(row["mean"]) + (f" ({bounds})" if intervals and row["low"] is not None else "")

    return _pivot((_title(row), row["method"], measure_title(row["measure"]), shown(row)) for row in means)


def _title(row: Record) -> str:
    return _("{subject}: {remark}", subject=row["corpus"], remark=PROTOCOLS[row["protocol"]])


def _test_entry(title: str, test: Record) -> tuple[str, str, str, str]:
    return title, test["method"], measure_title(test["measure"]), _verdict(test)


def _sections(summary: dict[str, Any]) -> Iterator[Section]:
    yield from _pivot(
        _test_entry(_("{corpus}: the best, {method}, minus each method", **best), test)
        for best in summary["best"]
        for test in best["tests"]
    )
    yield from _mean_sections(summary["means"])
    yield from _pivot(
        _test_entry(_("{corpus}: {reference} minus each method, by paired test", **test), test)
        for test in summary["tests"]
    )
    yield from _pivot(
        (
            (
                _(
                    "{corpus}: precision / recall by class. {protocol}",
                    corpus=row["corpus"],
                    protocol=PROTOCOLS[row["protocol"]],
                ),
                f"{row['label']} ({row['rows']:,})",
                row["method"],
                f"{number(row['precision'])} / {number(row['recall'])}",
            )
            for row in summary["classes"]
        ),
        corner=_("Class (rows)"),
    )


def _verdict(test: Record) -> str:
    if test["p_holm"] is None:
        detail = _("one run")
    else:
        detail = f"p {test['p_holm']:.3f}" if test["p_holm"] >= 0.001 else "p < 0.001"
        detail = _("{p}, significant", p=detail) if test["p_holm"] < SIGNIFICANCE else detail
    return f"{test['difference']:+.3f} ({detail})"


def _pivot(entries: Iterator[tuple[str, str, str, str]], corner: str = "") -> Iterator[Section]:
    """From (title, row, column, text) to a section for each title."""
    tables: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for title, row, column, text in entries:
        tables[title][row][column] = text
    for title, rows in tables.items():
        columns = list(dict.fromkeys(column for texts in rows.values() for column in texts))
        yield Section(
            title, [corner or _("Method"), *columns], [[row, *(rows[row].get(c, "-") for c in columns)] for row in rows]
        )


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
