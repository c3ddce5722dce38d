"""The `suggest` job: the rows most worth labelling next, as a spreadsheet."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from swarmtext.engine.watch import Watch
from swarmtext.errors import InputError
from swarmtext.files.guard import Guard
from swarmtext.files.options import ReadOptions
from swarmtext.files.writers.tables import check_table_path, holds_types, write_table
from swarmtext.jobs.advice import Advice, describe_labelling
from swarmtext.jobs.labelled_input import read_labelled
from swarmtext.jobs.reading import WordLists
from swarmtext.jobs.sheet import Sheet
from swarmtext.text.settings import TextOptions


def run_suggest(
    paths: Sequence[Path],
    reading: ReadOptions,
    count: int,
    out: Path,
    options: TextOptions,
    lists: WordLists,
    *,
    backend: str,
    seed: int,
    force: bool,
    watch: Watch,
) -> dict[str, Any]:
    began = time.monotonic()
    check_table_path(out)
    Guard([*paths, reading.label_file, *vars(lists).values()], force).check(out)
    watch.report("Reading")
    given = read_labelled(paths, replace(reading, typed=holds_types(out)))
    with watch.stage("Choosing rows"):
        advice, sheet = Advice(given, replace(options, **lists.read()), backend), Sheet(given.corpus, reading)
        opinion = advice.advisor.opinion(advice.labels)
        chosen = advice.advisor.choose(count, advice.labels, opinion, advice.skipped, seed)
    if not chosen:
        raise InputError("Every different text has a label or has been asked about, so there is nothing to suggest.")
    rows = (sheet.row(advice.records[text], "", advice.suggestion(text, opinion)) for text in chosen)
    write_table(out, sheet.columns, rows)
    few = [f"Only {len(chosen):,} different texts are left to ask about."] if len(chosen) < count else []
    summary = describe_labelling(given, [*paths, out], reading, advice.backend)
    return summary | {
        "job": "suggest",
        "suggested": len(chosen),
        "label_columns": sheet.label_columns,
        "estimate": advice.estimate(opinion),
        "notes": summary["notes"] + few,
        "seed": seed,
        "seconds": round(time.monotonic() - began, 2),
    }
