"""From finished cells to means, intervals and paired tests."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from swarmtext.compare.cells import Job, Results
from swarmtext.compare.statistics import holm, mean_interval, paired_p_value
from swarmtext.routing.metrics import class_scores

ALL_CORPORA = "All corpora"


class Series(NamedTuple):
    corpus: str
    protocol: str
    method: str
    measure: str


Samples = dict[Series, list[float]]
Record = dict[str, Any]


def gather(job: Job, results: Results) -> Samples:
    """Each measure's values, in an order of seeds and folds that is the same for every method.

    With several corpora, each also gives its mean scores as one value of ALL_CORPORA.
    """
    samples: Samples = defaultdict(list)
    for cell, outcome in results:
        for measure in (*job.scores, "fitness", *job.costs):
            if measure in outcome.values:
                samples[Series(cell.dataset.name, cell.protocol, cell.method.name, measure)] += [
                    outcome.values[measure]
                ]
    if len({series.corpus for series in samples}) > 1:
        for series, values in list(samples.items()):
            if series.measure != "fitness":  # its scale is the corpus's own
                samples[series._replace(corpus=ALL_CORPORA)].append(float(np.mean(values)))
    return dict(samples)


def means(job: Job, samples: Samples) -> list[Record]:
    return [
        series._asdict()
        | {"runs": len(values)}
        | dict(zip(("mean", "low", "high"), mean_interval(values, _overlap(job, series)), strict=True))
        for series, values in samples.items()
    ]


def paired_tests(job: Job, samples: Samples, reference: str) -> list[Record]:
    """The reference against every other method, under the honest protocol. A measure's tests are one family."""
    tests = []
    for measure in (*job.scores, "fitness"):
        family = list(_tests(job, samples, reference, measure))
        tested = [test for test in family if test["p"] is not None]
        for test, corrected in zip(tested, holm([test["p"] for test in tested]), strict=True):
            test["p_holm"] = corrected
        tests += family
    return tests


def _tests(job: Job, samples: Samples, reference: str, measure: str) -> Iterator[Record]:
    for series, values in samples.items():
        if (series.protocol, series.measure) == (job.protocols[0], measure) and series.method != reference:
            differences = np.subtract(samples[series._replace(method=reference)], values).tolist()
            difference, low, high = mean_interval(differences, _overlap(job, series))
            yield {
                "corpus": series.corpus,
                "measure": measure,
                "reference": reference,
                "method": series.method,
                "pairs": len(differences),
                "difference": difference,
                "low": low,
                "high": high,
                "p": paired_p_value(differences, _overlap(job, series)),
                "p_holm": None,
            }


def _overlap(job: Job, series: Series) -> float:
    return 0.0 if series.corpus == ALL_CORPORA else job.overlap


def by_class(results: Results) -> list[Record]:
    """Precision and recall over the pooled test folds of every seed, since one fold may lack a rare class."""
    pooled = defaultdict(list)
    for cell, outcome in results:
        pooled[cell.dataset, cell.protocol, cell.method.name].append((outcome.truth, outcome.predicted))
    records = []
    for (dataset, protocol, method), folds in pooled.items():
        truth, predicted = (np.concatenate(side).tolist() for side in zip(*folds, strict=True))
        for row in class_scores(truth, predicted)["classes"]:
            records.append(
                {"corpus": dataset.name, "protocol": protocol, "method": method, "label": row["label"]}
                | {"rows": int((dataset.labels == row["label"]).sum())}
                | {measure: row[measure] for measure in ("precision", "recall", "f1")}
            )
    return records
