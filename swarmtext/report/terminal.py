"""Progress on standard error, and each job's summary in words or as JSON."""

import json
import math
import re
import shlex
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from swarmtext.files.escaping import escape_line
from swarmtext.files.label_scheme import LEVEL_JOINER
from swarmtext.messages import translatable
from swarmtext.report.merged import changed_topics, merged_topics

Summary = dict[str, Any]
Lines = Iterator[str]

_MOST_ROWS = 30
_WIDEST_NAME = 48
_KEYWORDS_SHOWN = 8
_INCIDENTS_SHOWN = _INCIDENT_KEYWORDS = 5


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    """A bar for each stage on a terminal; in a log, a line as each stage begins."""
    tasks: dict[str, Any] = {}
    if not sys.stderr.isatty():

        def log(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = None
                print(f"{escape_line(stage)} ...", file=sys.stderr, flush=True)

        yield log
        return

    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TextColumn("{task.fields[at]}"),
    )
    console = Console(stderr=True)
    with bars.Progress(
        *columns, bars.TimeElapsedColumn(), console=console, transient=True, redirect_stdout=False
    ) as live:

        def draw(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                for finished in tasks.values():
                    live.remove_task(finished)
                tasks.clear()
                tasks[stage] = live.add_task(escape_line(stage), total=total or None, at="")
            at = f"{done:,}/{total:,}" if total else f"{done:,}" if done else ""
            live.update(tasks[stage], completed=done, total=total or None, at=at)

        yield draw


def show(summary: Summary, as_json: bool = False) -> None:
    if as_json:
        sys.stdout.write(summary_json(summary, ascii_only=True))  # ASCII survives any console and any pipe
        return
    rows_took_stdout = summary["job"] == "predict" and not summary["out"]
    stream = sys.stderr if rows_took_stdout else sys.stdout
    text = "\n".join(escape_line(line).rstrip() for line in _DESCRIBERS[summary["job"]](summary))
    encoding = stream.encoding or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding), file=stream, flush=True)


def summary_json(summary: dict[str, Any], ascii_only: bool = False) -> str:
    """Strict JSON, for summary.json and --json."""
    return json.dumps(_plain(summary), indent=2, ensure_ascii=ascii_only) + "\n"


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):  # NumPy's arrays and scalars
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _describe_cluster(summary: Summary) -> Lines:
    chosen = " (chosen from the data; set it with -k)" if summary.get("k_evidence") else ""
    if summary["from"]:
        added = sum(change["change"] == "new" for change in summary["changes"])
        yield f"Kept {_counted(summary['k'] - added, 'topic')} and added {added or 'none'}, for {_work(summary)}."
    else:
        yield f"Found {_counted(summary['k'], 'topic')}{chosen} in {_work(summary)}."
        yield f"The topics rest on {summary['terms_kept']:,} of the texts' {summary['terms_total']:,} terms."
    if "scores" in summary:
        yield _cluster_scores(summary)
    yield from _topic_table(summary)
    if summary["new_documents"]:
        yield from _changes(summary)
    yield from _incident_table(summary)
    yield from _notes(summary, (_mirror(mirror, summary) for mirror in summary["mirrors"]))
    folder = Path(summary["out"])
    named = summary["text_columns"] if summary["text_columns"] != ["text"] else []
    text = [word for column in named for word in ("--text", column)]
    names = ["--label", summary["cluster_column"], "--label-map", folder / "names.csv"]
    yield f"Open {folder / 'report.html'}. Each row's topic is in {folder / 'clusters.csv'}."
    if summary["text_columns"]:
        yield f"Name or merge the topics in {folder / 'names.csv'}, which predict uses. To make a router of them, run:"
        yield _command("train", folder / "clusters.csv", *text, *names, "--out", folder / "router")


def _mirror(mirror: Summary, summary: Summary) -> str:
    finding = f"The topics largely agree with the column {mirror['column']!r} (NMI {mirror['nmi']:.2f})."
    if mirror["column"] in summary["ignored_columns"]:
        return finding
    return f"{finding} That is good news if it holds real categories. Only if it holds brands, see --ignore-words-from."


def _changes(summary: Summary) -> Lines:
    rows = [
        (topic["change"], topic["number"], _share(topic["share_before"]), _share(topic["share_now"]), _about(topic))
        for topic in changed_topics(summary, merged_topics(summary["clusters"]))
    ]
    finding = "these topics changed beyond chance:" if rows else "no topic is new, growing or fading."
    yield f"In {_counted(summary['new_documents'], 'new document')}, against {summary['from']}, {finding}"
    yield from _table(("Change", "Topic", "Before", "Now", "About"), rows, "<>>><") if rows else [""]


def _about(topic: Summary) -> str:
    return _name(topic["name"]) or ", ".join(topic["keywords"][:_KEYWORDS_SHOWN])


def _topic_table(summary: Summary) -> Lines:
    topics = merged_topics(summary["clusters"])
    columns = {
        ">Topic": [topic["number"] for topic in topics],
        "<Name": [_name(topic["name"]) for topic in topics],
        ">Documents": [f"{topic['size']:,}" for topic in topics],
        ">Stable": ["" if topic["stability"] is None else _share(topic["stability"], 0) for topic in topics],
        "<Keywords": [", ".join(topic["keywords"][:_KEYWORDS_SHOWN]) for topic in topics],
    }
    used = {title: cells for title, cells in columns.items() if any(cells)}
    header, sides = [title[1:] for title in used], "".join(title[0] for title in used)
    yield from _table(header, list(zip(*used.values(), strict=True)), sides)


def _incident_table(summary: Summary) -> Lines:
    if not (incidents := summary["incidents"]):
        yield "Found no incidents."
        return
    yield f"Found {_counted(len(incidents), 'incident')}, listed in {Path(summary['out']) / 'incidents.csv'}."
    rows = [
        (
            each["incident"],
            f"{each['size']:,}",
            f"{each['people']:,}",
            each["last_date"] or "",
            ", ".join(each["keywords"][:_INCIDENT_KEYWORDS]),
        )
        for each in incidents[:_INCIDENTS_SHOWN]
    ]
    latest = "Latest" if any(row[3] for row in rows) else ""
    yield from _table(("Incident", "Documents", "People", latest, "Keywords"), rows, ">>><<")


def _describe_train(summary: Summary) -> Lines:
    yield f"Trained a router for {routed_to(summary['scores'])} on {_work(summary)}."
    yield f"The search solved {summary['trials']:,} trials (stopped: {summary['stopped']})."
    by_topics = summary["scored_against"] == "topics"
    yield f"On held-out rows: {_headline(summary['scores'], by_topics)}."
    if latest := summary["latest_period"]:
        rows = _counted(latest["documents"], "row")
        yield f"On {rows} since {latest['since']}, trained on earlier rows only: {_headline(latest, by_topics)}."
    if target := summary["agreement_target" if by_topics else "precision_target"]:
        wanted = f"{'Agreement of' if by_topics else 'Precision'} {target['target'] * 100:g}%"
        if not target["reached"]:
            yield f"{wanted} cannot be reached with these rows. {target['advice']}"
        else:
            claim = "Rows are marked for review below" if by_topics else f"{wanted} holds from"
            yield f"{claim} confidence {target['threshold']:.3f}: {_routed(target, by_topics)}."
            if latest:
                yield f"Since {latest['since']}: {_routed(latest['routed'], by_topics)}."
    yield from _class_table(summary["scores"], by_topics, target)
    folder = Path(summary["out"])
    checks = [
        f"{what}: {summary[name]:,}, in {folder / name}.csv."
        for name, what in (("suspects", "Labels that look wrong"), ("conflicts", "Texts with conflicting labels"))
        if summary[name]
    ]
    yield from _notes(summary, checks)
    yield f"Open {folder / 'report.html'}. To route a new file, run:"
    yield _command("predict", folder, "NEW_FILE", "--out", "routed.xlsx")


def _describe_predict(summary: Summary) -> Lines:
    yield f"{'Routed' if summary['kind'] == 'router' else 'Gave topics to'} {_work(summary)}."
    if reasons := summary["review"]:
        why = "; ".join(f"{reason}: {count:,}" for reason, count in reasons.items())
        yield f"For review: {sum(reasons.values()):,}, or {_share(summary['review_rate'])} ({why})."
    if summary["out"] and summary["documents"]:
        merged = Counter[str]()
        for answer, count in summary["counts"].items():
            merged[summary.get("names", {}).get(answer, answer)] += count
        counts = merged.most_common()
        rows = [(_name(name), f"{count:,}", _share(count / summary["documents"])) for name, count in counts if count]
        yield from _table(("Class" if summary["kind"] == "router" else "Topic", "Rows", "Share"), rows, "<>>")
    failures = [f"No result for {failure['input']}: {failure['error']}" for failure in summary.get("failed", ())]
    yield from _notes(summary, [*summary["drift"], *failures], gap=False)
    if summary["out"]:
        files = f"{_counted(len(summary['files']), 'file')} in " if "files" in summary else ""
        yield f"Wrote {_counted(summary['records'], 'row')} to {files}{summary['out']}."


def _describe_evaluate(summary: Summary) -> Lines:
    yield f"Scored {_work(summary)}."
    if summary["kind"] == "router":
        by_topics = summary["scored_against"] == "topics"
        yield f"On {summary['scored_on']}: {_headline(summary['scores'], by_topics)}."
        yield f"{_routed(summary['routed'], by_topics)}."
        if summary["trained_on"] and summary["scored_on"] == "new rows":
            trained = _counted(summary["trained_on"], "row")
            flattering = _headline(summary["scores_with_trained_rows"], by_topics)
            which = "either router" if "against" in summary else "the model"
            yield f"Left out {trained} that {which} was trained on. With them: {flattering}."
        yield from _class_table(summary["scores"], by_topics)
    else:
        yield _cluster_scores(summary)
    yield from _notes(summary, gap=False)
    if "against" in summary:
        yield from _switch(summary["model"], summary["against"])


def _switch(model: str, against: Summary) -> Lines:
    gain, low, high = (f"{100 * share:+.1f}" for share in (against["accuracy_gain"], *against["interval"]))
    yield (
        f"On the {_counted(against['documents'], 'row')} that neither was trained on, {model} gets "
        f"{_share(against['accuracy'] + against['accuracy_gain'])} right and {against['model']} "
        f"{_share(against['accuracy'])}: {gain} points ({low} to {high})."
    )
    yield {
        "switch": f"Switch to {model}: it is better beyond chance.",
        "keep": f"Do not switch. Keep {against['model']}: it is better beyond chance.",
        "unclear": "These rows give no reason to switch: the difference may be chance. More rows would tell more.",
    }[against["verdict"]]


def _describe_suggest(summary: Summary) -> Lines:
    yield f"Chose {_counted(summary['suggested'], 'row')} from {_work(summary)}."
    yield from _progress(summary)
    yield from _notes(summary, gap=False)
    columns = " and ".join(map(repr, summary["label_columns"]))
    yield f"Fill in {columns} in {summary['out']}. Then give that file after the others, for more rows or for a router:"
    yield _command("suggest", *summary["arguments"], "-n", "50", "--out", "NEXT_FILE")
    yield _command("train", *summary["arguments"], "--out", Path("runs", "desk"))


def _describe_label(summary: Summary) -> Lines:
    yield from _progress(summary)
    yield from _notes(summary, gap=False)
    if summary["answers"]:
        yield f"The answers are in {summary['out']}. Repeat the command to carry on, or make a router:"
        yield _command("train", *summary["arguments"], "--out", Path("runs", "desk"))


def _progress(summary: Summary) -> Lines:
    yield f"Rows that a person has labelled: {summary['labelled']:,}."
    if estimate := summary["estimate"]:
        low, high = (_share(end, 0) for end in estimate["accuracy_interval"])
        yield f"A router would now get about {_share(estimate['accuracy'], 0)} right ({low} to {high})."
        if estimate["levelled_off"]:
            yield "More labels have stopped helping: the latest hundred added under a point."


def _describe_demo(summary: Summary) -> Lines:
    topics, router = summary["cluster"], summary["train"]
    yield "The sample is a set of model-written complaints in Chinese and English."
    yield ""
    yield f"Without its labels, the mayflies found {topics['k']} topics in {_work(topics)}."
    yield from _topic_table(topics)
    yield f"With them, the fruit flies tuned a router in {router['trials']:,} trials on {_work(router)}."
    rows = [(_name(row["predicted"]), _share(row["confidence"], 0), row["text"]) for row in summary["examples"]]
    yield from _table(("Routed to", "Confidence", "New text"), rows, "<><")
    yield f"Open {Path(topics['out'], 'report.html')} and {Path(router['out'], 'report.html')}. On your own file, run:"
    yield _command("cluster", "YOUR_FILE", "--out", Path("runs", "topics"))


def _describe_compare(summary: Summary) -> Lines:
    from swarmtext.report.comparison import conclusions, headline_sections, introduction

    yield from conclusions(summary)
    yield introduction(summary)
    yield ""
    for title, header, rows in headline_sections(summary):
        yield title
        yield from _table(header, rows, "<" + ">" * (len(header) - 1))
    reused = f"{summary['cells_reused']} of {summary['cells']} cells were already finished."
    yield from _notes(summary, [reused] if summary["cells_reused"] else [])
    yield f"Open {Path(summary['out'], 'report.html')}."


def _describe_doctor(summary: Summary) -> Lines:
    yield f"Backend: {summary['backend']} ({summary['reason']})."
    rows = [(finding["name"], finding["status"], finding["detail"]) for finding in summary["findings"]]
    yield from _table(("Part", "Status", "Detail"), rows, "<<<", most=len(rows))


def _work(summary: Summary) -> str:
    places = summary.get("ran_on") or {}
    mixed = (summary["backend"] != "cpu" or "workers" in summary) and places
    detail = f" ({'; '.join(f'{stage}: {place}' for stage, place in places.items())})" if mixed else ""
    documents = _counted(summary["documents"], "document")
    backend = " and the ".join(map(str.upper, summary["backend"].split(" and ")))
    return f"{documents}, in {summary['seconds']:.1f} s on the {backend}{detail}"


def routed_to(scores: Summary) -> str:
    count = len(scores["classes"])
    if "levels" in scores:
        return translatable("{count:,} paths through {levels} levels", count=count, levels=len(scores["levels"]))
    if "micro_f1" in scores:
        return translatable("{count:,} classes (several labels a row)", count=count)
    return translatable("{count:,} classes", count=count)


def _headline(scores: Summary, by_topics: bool) -> str:
    interval = scores.get("accuracy_interval")
    within = f" ({_share(interval[0])} to {_share(interval[1])})" if interval else ""
    measure = "agreement with the topics" if by_topics else "accuracy"
    whole = " on whole sets" if "micro_f1" in scores else " on whole paths" if "levels" in scores else ""
    figures = [f"micro-F1 {_share(scores['micro_f1'])}"] if "micro_f1" in scores else []
    figures += [f"{measure}{whole} {_share(scores['accuracy'])}{within}"]
    figures += [
        f"down to {_name(level['name'])} {_share(level['accuracy'])}" for level in scores.get("levels", [])[:-1]
    ]
    return ", ".join([*figures, f"macro-F1 {_share(scores['macro_f1'])}"])


def _routed(scores: Summary, by_topics: bool) -> str:
    verdict = "agree with the topics" if by_topics else "are right"
    right = f", and {_share(scores['precision'])} of those {verdict}" if scores["coverage"] else ""
    return f"{_share(scores['coverage'])} of rows need no review{right}"


def _cluster_scores(summary: Summary) -> str:
    scores = summary["scores"]
    return (
        f"Against the labels: NMI {scores['nmi']:.3f}, ARI {scores['ari']:.3f}, accuracy {_share(scores['accuracy'])}."
    )


def _class_table(scores: Summary, by_topics: bool, target: Summary | None = None) -> Lines:
    routed = {row["label"]: row["precision"] for row in target["classes"]} if target and target["reached"] else {}
    rows = [
        (
            _name(row["label"]),
            f"{row['rows']:,}",
            *(_share(row[name]) for name in ("precision", "recall", "f1")),
            *([_share(routed.get(row["label"]))] if routed else []),
            "too few rows to judge" if row["too_small"] else "",
        )
        for row in sorted(scores["classes"], key=lambda row: -row["rows"])
    ]
    measure = "Agreement" if by_topics else "Precision"
    header = ("Class", "Rows", measure, "Recall", "F1", *([f"{measure} if routed"] if routed else []), "")
    yield from _table(header, rows, "<" + ">" * (len(header) - 2) + "<")


def _notes(summary: Summary, more: Iterable[str] = (), gap: bool = True) -> Lines:
    skipped = "; ".join(f"{reason}: {count:,}" for reason, count in summary.get("skipped", {}).items())
    keeps_rows = summary["job"] in ("cluster", "predict") and "no text" in summary["skipped"]
    kept = " Those with no text keep their place in the result." if keeps_rows else ""
    unused = [f"Rows not used ({skipped}).{kept}"] if skipped else []
    notes = [*_workers(summary), *unused, *summary["notes"], *more]
    yield from (f"- {note}" for note in notes)
    if notes and gap:
        yield ""


def _workers(summary: Summary) -> Lines:
    for backend in ("gpu", "cpu"):
        if tasks := [worker["tasks"] for worker in summary.get("workers", ()) if worker["backend"] == backend]:
            yield f"{_counted(len(tasks), 'Dask worker')} ran {_counted(sum(tasks), 'task')} on the {backend.upper()}."


def _table(header: Sequence[str], rows: Sequence[Sequence[Any]], sides: str, most: int = _MOST_ROWS) -> Lines:
    """`sides` has < or > for each column. Chinese characters take two cells."""
    from rich.cells import cell_len

    lines = [[escape_line(str(cell)) for cell in row] for row in (header, *rows[:most])]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    yield ""
    for line in lines:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = (cell + gap if side == "<" else gap + cell for cell, gap, side in zip(line, gaps, sides, strict=True))
        yield "  " + "  ".join(cells)
    if len(rows) > most:
        yield f"  ... and {len(rows) - most:,} more (--json gives them all)"
    yield ""


def _name(label: Any) -> str:
    """Paths differ at their ends, so the last level keeps its room."""
    broader, joiner, last = str(label).rpartition(LEVEL_JOINER)
    return _cut(broader, _WIDEST_NAME // 2) + joiner + _cut(last, _WIDEST_NAME)


def _cut(name: str, width: int) -> str:
    return name if len(name) <= width else name[: width - 3] + "..."


def _share(value: float | None, digits: int = 1) -> str:
    return "-" if value is None or value != value else f"{value:.{digits}%}"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _command(*words: str | Path) -> str:
    return "  swarmtext " + " ".join(_quoted(str(word)) for word in words)


def _quoted(word: str) -> str:
    """No quotes, or double ones, where they will do: Windows does not know single ones."""
    if re.fullmatch(r"[\w./:-]+", word):
        return word
    return shlex.quote(word) if re.search(r'["$`!]|\\(\\|$)', word) else f'"{word}"'


_DESCRIBERS: dict[str, Callable[[Summary], Lines]] = {
    "cluster": _describe_cluster,
    "train": _describe_train,
    "predict": _describe_predict,
    "evaluate": _describe_evaluate,
    "suggest": _describe_suggest,
    "label": _describe_label,
    "compare": _describe_compare,
    "demo": _describe_demo,
    "doctor": _describe_doctor,
}
