"""How each command's time and memory grow with its input."""

import tempfile
from pathlib import Path

import numpy as np
from corpora import load
from figures import Figure, swarmtext

from swarmtext.files.output import write_table
from swarmtext.report.charts import line_chart

# From a usual desk's rows to ten times as many. The RBF model, and so `train`'s memory, is largest at 16,000.
SIZES = (3000, 8000, 16_000, 30_000)
MILLION = 1_000_000


def curves(pictures=None):
    """Samples of shopping-zh. `predict` and `evaluate` apply the router of 3,000 other rows."""
    texts, labels = load("shopping-zh")
    records = [[texts[row], labels[row]] for row in np.random.default_rng(0).permutation(len(texts))]
    measures = {}
    with tempfile.TemporaryDirectory() as scratch:
        data, router = Path(scratch, "data.csv"), Path(scratch, "router")
        write_table(data, ["text", "label"], records[-SIZES[0] :])
        swarmtext("train", data, "--out", router)
        for size in SIZES:
            write_table(data, ["text", "label"], records[:size])
            small_study = ["--seeds", 1, "--evaluations", 8, "--optimizer", "random"]
            commands = {
                "train": ["train", data, "--out"],
                "cluster": ["cluster", data, "--out"],
                "predict": ["predict", router, data],
                "evaluate": ["evaluate", router, data],
                "compare train": ["compare", "train", data, *small_study, "--out"],
                "compare cluster": ["compare", "cluster", data, *small_study, "--out"],
            }
            for name, arguments in commands.items():
                out = [Path(scratch, f"{name} {size}")] if arguments[-1] == "--out" else []
                measures.setdefault(name, []).append(swarmtext(*arguments, *out))
    for name, line in measures.items():
        yield from (Figure(f"`{name}`, {size:,} rows", measure) for size, measure in zip(SIZES, line, strict=True))
    if pictures:
        _draw(pictures / "scale-seconds.svg", "Seconds", measures, lambda measure: measure.seconds)
        _draw(pictures / "scale-memory.svg", "Peak MB", measures, lambda measure: measure.peak / 1e6)


def a_million():
    """Distinct short documents, each made of two real headlines of one class."""
    titles, labels = load("thucnews-titles")
    rng, by_class = np.random.default_rng(0), np.argsort(labels, kind="stable").reshape(10, -1)
    pairs = by_class[rng.integers(10, size=(MILLION, 1)), rng.integers(by_class.shape[1], size=(MILLION, 2))]
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "data.csv")
        write_table(data, ["text"], ([f"{titles[one]} {titles[other]}"] for one, other in pairs.tolist()))
        measure = swarmtext("cluster", data, "--out", Path(scratch, "topics"))
    yield Figure("`cluster` a million short documents", measure, most_seconds=600, most_gigabytes=8)


def _draw(path, label, measures, value):
    lines = {name: (SIZES, [value(measure) for measure in line]) for name, line in measures.items()}
    path.write_text(line_chart(lines, x_label="Rows", y_label=label), "utf-8")
