"""From finished cells to means, intervals and paired tests.

Folds share training rows, so their scores vary less than independent ones would. Nadeau and Bengio (2003) widen
the variance of the mean by `overlap`, the ratio of test rows to training rows. It is 0 for independent runs.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from swarmtext.compare.cells import Job, Results
from swarmtext.messages import translatable
from swarmtext.report.comparison import Record
from swarmtext.routing.metrics import class_scores

ALL_CORPORA = translatable("All corpora")
CONFIDENCE = 0.95


class Series(NamedTuple):
    corpus: str
    protocol: str
    method: str
    measure: str


Samples = dict[Series, list[float]]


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
        | dict(zip(("mean", "low", "high"), _possible(job, series, values), strict=True))
        for series, values in samples.items()
    ]


def _possible(job: Job, series: Series, values: Sequence[float]) -> list[float | None]:
    """The mean and its interval, which ends where the measure does."""
    least = -math.inf if series.measure in ("fitness", "ari") else 0.0
    most = 1.0 if series.measure in (*job.scores, "share_removed") else math.inf
    return [end and min(max(end, least), most) for end in mean_interval(values, _overlap(job, series))]


def best_methods(job: Job, samples: Samples) -> list[Record]:
    """For each corpus, the method of the highest first score, tested against every other.

    The results chose it, so the correction counts all pairs of methods.
    """
    found, measure = [], job.scores[0]
    honest = {
        series: own
        for series, own in samples.items()
        if (series.protocol, series.measure) == (job.protocols[0], measure)
    }
    for corpus in sorted(dict.fromkeys(series.corpus for series in honest), key=lambda name: name != ALL_CORPORA):
        own = {series: values for series, values in honest.items() if series.corpus == corpus}
        ranked = sorted(own, key=lambda series: -float(np.mean(own[series])))
        pairs = [
            test
            for place, series in enumerate(ranked)
            for test in _tests(job, {each: own[each] for each in ranked[place:]}, series.method, measure)
        ]
        best = {
            "corpus": corpus,
            "measure": measure,
            "method": ranked[0].method,
            "mean": float(np.mean(own[ranked[0]])),
        }
        found.append(best | {"tests": _corrected(pairs)[: len(ranked) - 1]})
    return found


def paired_tests(job: Job, samples: Samples, reference: str) -> list[Record]:
    """The reference against every other method, under the honest protocol. A measure's tests are one family."""
    families = (list(_tests(job, samples, reference, measure)) for measure in (*job.scores, "fitness"))
    return [test for family in families for test in _corrected(family)]


def _corrected(family: list[Record]) -> list[Record]:
    tested = [test for test in family if test["p"] is not None]
    for test, corrected in zip(tested, holm([test["p"] for test in tested]), strict=True):
        test["p_holm"] = corrected
    return family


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


def standard_error(values: Sequence[float], overlap: float) -> float:
    return math.sqrt((1 / len(values) + overlap) * np.var(values, ddof=1))


def mean_interval(values: Sequence[float], overlap: float) -> tuple[float, float | None, float | None]:
    """The mean with its lower and upper bounds. A single value has no bounds."""
    mean = float(np.mean(values))
    if len(values) < 2:
        return mean, None, None
    margin = float(stats.t.ppf((1 + CONFIDENCE) / 2, len(values) - 1)) * standard_error(values, overlap)
    return mean, mean - margin, mean + margin


def paired_p_value(differences: Sequence[float], overlap: float) -> float | None:
    """Two-sided, by the corrected resampled t-test. A single pair cannot be tested."""
    if len(differences) < 2:
        return None
    mean, error = abs(float(np.mean(differences))), standard_error(differences, overlap)
    if error == 0:
        return 0.0 if mean else 1.0
    return float(2 * stats.t.sf(mean / error, len(differences) - 1))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down correction for the number of tests."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()
