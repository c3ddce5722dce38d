"""The peer for clustering: sIB with ten starts, on swarmtext's own words and stems.

python benchmarks/clustering_sib.py INPUT.csv K JOBS OUTPUT.csv
"""

import csv
import gzip
import sys

import numpy as np
from sib import SIB

from swarmtext.text.documents import as_documents
from swarmtext.text.words import Analyzer

STARTS = 10


def peer_counts(documents):
    """All the terms that two documents share."""
    counts = as_documents(documents).analyzed(Analyzer()).term_counts()[0].matrix
    return counts[:, counts.getnnz(axis=0) >= 2]


def sib_clusters(counts, k, seed, jobs=1):
    filled, clusters = counts.getnnz(axis=1) > 0, np.zeros(counts.shape[0], int)  # sIB takes no empty rows
    clusters[filled] = SIB(k, n_init=STARTS, n_jobs=jobs, random_state=seed).fit(counts[filled].astype(int)).labels_
    return clusters


def main(source, k, jobs, target):
    with (gzip.open if source.endswith(".gz") else open)(source, "rt", encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    column = header.index("text")
    clusters = sib_clusters(peer_counts([row[column] for row in rows]), int(k), 0, int(jobs))
    with open(target, "w", encoding="utf-8", newline="") as file:  # noqa: PTH123
        csv.writer(file).writerows(
            [*row, cluster] for row, cluster in zip([header, *rows], ["cluster", *clusters], strict=True)
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
