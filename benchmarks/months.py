"""How topics carry from month to month, as a Markdown table.

python benchmarks/months.py [CORPUS ...] [--seeds 3] [--rows 4000]

Each seed withholds another class. The first run sees three quarters of the other classes' rows, and chooses k.
"""

import argparse
from dataclasses import replace

import numpy as np
from corpora import load

from swarmtext import SwarmClusterer
from swarmtext.text.documents import as_documents

DEVELOPMENT = ["complaints-zh", "dmoz-health", "thucnews-titles", "wap", "banking77-test"]
CONFIRMATION = ["fudan5", "shopping-zh", "cfpb", "tr41", "oh15", "it-tickets"]
ROWS, OLD_SHARE, MONTHS = 4000, 0.75, 4
FEWEST_ROWS, LARGEST_SHARE = 40, 0.25  # of a class that can be withheld


def changes(run, *kinds):
    return sum(change["change"] in kinds for change in run.summary_["changes"])


def measure(documents, labels, seed):
    classes, sizes = np.unique(labels, return_counts=True)
    able = classes[(sizes >= FEWEST_ROWS) & (sizes <= LARGEST_SHARE * len(labels))]
    withheld = labels == np.random.default_rng(1).permutation(able)[seed % len(able)]
    draws, months, thinning = np.random.default_rng(seed).random((3, len(labels)))
    old, months = (draws < OLD_SHARE) & ~withheld, (months * MONTHS).astype(int)
    usual, every = ~old & ~withheld, np.ones_like(old)

    def run(rows, earlier=None):
        return SwarmClusterer(random_state=seed).fit(documents.take(np.flatnonzero(rows)), earlier=earlier)

    first = run(old)
    k, together = first.summary_["k"], run(every, first)
    is_new, quiet, small = together.labels_ >= k, run(usual, first), run(usual | (withheld & (draws < 0.3)), first)

    # As a lone model of 0.2.0 opens: it knows neither its rows nor the counts of the terms that it did not keep.
    bare = SwarmClusterer.from_model(replace(first.model_, baseline=None))

    # The same rows in four months, each alone. The class comes in every month, so one new topic is enough.
    chain, quiet_chain = [first], first
    for month in range(MONTHS):
        chain.append(run(~old & (months == month), chain[-1]))
        quiet_chain = run(usual & (months == month), quiet_chain)
    at_last = chain[-1].predict(documents)

    # A month in which one topic keeps its rows and the others a third of theirs, so that its odds triple.
    surge = run(usual & ((together.labels_ == seed % k) | (thinning < 1 / 3)), first)
    return {
        "old rows kept": np.mean(together.labels_[old] == first.labels_),
        "class in a new topic": is_new[withheld].mean(),
        "new topic's rows of the class": withheld[is_new & ~old].mean() if is_new.any() else np.nan,
        "topics added": changes(together, "new"),
        "others growing or fading": changes(together, "growing", "fading"),
        "30% of the class": np.mean(small.predict(documents)[withheld & (draws < 0.3)] >= k),
        "quiet month: new topic": changes(quiet, "new") > 0,
        "quiet month: false alarm": changes(quiet, "growing", "fading") > 0,
        "tripled topic growing": any(
            c["cluster"] == seed % k and c["change"] == "growing" for c in surge.summary_["changes"]
        ),
        "no baseline: class in a new topic": np.mean(run(every, bare).labels_[withheld] >= k),
        "no baseline: same input, new topic": changes(run(old, bare), "new") > 0,
        "chain: old rows kept": np.mean(at_last[old] == first.labels_),
        "chain: class in a new topic": np.mean(at_last[withheld] >= k),
        "chain: topics added": chain[-1].summary_["k"] - k,
        "quiet chain: topics added": quiet_chain.summary_["k"] - k,
    }


def show(name, results):
    columns = np.ma.masked_invalid([list(result.values()) for result in results]).mean(axis=0)
    print(
        f"| {name} |",
        " | ".join("" if value is None else f"{value:.2f}" for value in columns.tolist()),
        "|",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--rows", type=int, default=ROWS)
    options = parser.parse_args()
    groups = (
        {"mean": options.corpora} if options.corpora else {"development": DEVELOPMENT, "confirmation": CONFIRMATION}
    )
    for number, (group, names) in enumerate(groups.items()):
        results = []
        for name in names:
            documents, labels = load(name, options.rows)
            own = [measure(as_documents(documents), labels, seed) for seed in range(options.seeds)]
            if not (number or results):
                print("| |", " | ".join(own[0]), f"|\n{'|---' * (len(own[0]) + 1)}|")
            show(name, own)
            results += own
        show(f"**{group}**", results)


if __name__ == "__main__":
    main()
