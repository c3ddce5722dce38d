"""Where each estimator's `fit` spends its time, on a usual input and on one ten times as large."""

import time
from collections import Counter

from corpora import load, word_weights
from figures import Figure, isolated

import swarmtext
from swarmtext import Watch

TAKE_TEXTS, TAKE_MATRICES = ("SwarmClassifier", "SwarmClusterer"), ("SwarmSVC", "MayflySelector")


def by_stage():
    for name in TAKE_TEXTS + TAKE_MATRICES:
        for rows in (2000, 20_000):
            yield Figure(f"`{name}`, {rows:,} rows", isolated(_fit, name, rows))


def _fit(name, rows):
    """Time goes to the stage that last reported its progress."""
    texts, labels = load("thucnews-titles", rows)
    data = texts if name in TAKE_TEXTS else word_weights(texts)
    estimator, spent = getattr(swarmtext, name)(), Counter()
    stage, since = "Starting", time.perf_counter()

    def reach(following, *_):
        nonlocal stage, since
        spent[stage] += time.perf_counter() - since
        stage, since = following, time.perf_counter()

    estimator.fit(data, labels, watch=Watch(reach))
    reach("")
    return spent.total(), ", ".join(f"{stage.lower()} {seconds:.1f}" for stage, seconds in spent.items())
