"""How each command's time and memory grow with its input."""

import tempfile
from pathlib import Path

import numpy as np
from corpora import load
from figures import Figure, swarmtext

from swarmtext.files.writers.tables import write_table
from swarmtext.report.charts import line_chart

# From a usual size to ten times that. The RBF model, and so `train`'s memory, is largest at 16,000 rows.
SIZES, STUDY_SIZES = (3000, 8000, 16_000, 30_000), (750, 2500, 7500)
MILLION, LABELLED = 1_000_000, 200


def curves(pictures=None):
    """Samples of shopping-zh. `predict`, `evaluate` and `--from` start from a run on 3,000 other rows."""
    texts, labels = load("shopping-zh")
    records = [[texts[row], labels[row]] for row in np.random.default_rng(0).permutation(len(texts))]
    with tempfile.TemporaryDirectory() as scratch:
        data, router, measures = Path(scratch, "data.csv"), Path(scratch, "router"), {}
        write_table(data, ["text", "label"], records[-SIZES[0] :])
        swarmtext("train", data, "--out", router)
        swarmtext("cluster", data, "--out", topics := Path(scratch, "topics"))
        out = ["--out", Path(scratch, "run"), "--force"]
        study = [data, "--seeds", 1, "--evaluations", 80, "--optimizer", "random", *out]
        commands = {
            "train": ([data, *out], SIZES),
            "cluster": ([data, *out], SIZES),
            "cluster --from": ([topics, data, *out], SIZES),
            "suggest": ([data, "--out", Path(scratch, "next.csv"), "--force"], SIZES),
            "predict": ([router, data], SIZES),
            "evaluate": ([router, data], SIZES),
            "compare train": (study, STUDY_SIZES),
            "compare cluster": (study, STUDY_SIZES),
        }
        for name, (arguments, sizes) in commands.items():
            for size in sizes:
                labelled = LABELLED if name == "suggest" else size
                write_table(data, ["text", "label"], records[:labelled] + [[t, ""] for t, _ in records[labelled:size]])
                measures.setdefault(name, {})[size] = measure = swarmtext(*name.split(), *arguments)
                yield Figure(f"`{name}`, {size:,} rows", measure)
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
    yield Figure("`cluster` a million short documents", measure, most_seconds=300, most_gigabytes=4)


def _draw(path, label, measures, value):
    lines = {name: (list(line), [value(measure) for measure in line.values()]) for name, line in measures.items()}
    path.write_text(line_chart(lines, x_label="Rows", y_label=label, width=640), "utf-8")
