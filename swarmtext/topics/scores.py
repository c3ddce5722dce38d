"""How well clusters match known classes. All comes from one table, which spares a command some slow imports."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

Values = Sequence | np.ndarray


def cluster_scores(labels: Values, clusters: Values) -> dict[str, float]:
    """Accuracy pairs classes with clusters one to one.

    Precision, recall and F-measure are those of each class's best cluster by F, weighted by the class's size.
    """
    table = contingency(labels, clusters)
    rows, columns, shared = table.row, table.col, table.data
    sizes, cluster_sizes = table.sum(axis=1), table.sum(axis=0)
    f_measure = 2 * shared / (sizes[rows] + cluster_sizes[columns])
    order = np.lexsort((-f_measure, rows))
    best = order[np.unique(rows[order], return_index=True)[1]]
    return {
        "nmi": nmi(table),
        "ari": _ari(table),
        "accuracy": float(_matched(table) / sizes.sum()),
        "precision": float(np.average(shared[best] / cluster_sizes[columns[best]], weights=sizes)),
        "recall": float(shared[best].sum() / sizes.sum()),
        "f_measure": float(np.average(f_measure[best], weights=sizes)),
    }


def contingency(labels: Values, clusters: Values) -> sparse.coo_array:
    """Counts (classes, clusters). Sparse, since a label column may hold as many values as rows."""
    table = sparse.coo_array((np.ones(len(labels), np.int64), (_numbered(labels), _numbered(clusters))))
    table.sum_duplicates()
    return table


def nmi(table: sparse.coo_array) -> float:
    """Mutual information over the mean of the two entropies."""
    apart = entropy(table.sum(axis=0)) + entropy(table.sum(axis=1))
    return float(np.clip(2 * (1 - entropy(table.data) / apart), 0, 1)) if apart else 1.0


def entropy(counts: np.ndarray) -> float:
    shares = counts[counts > 0] / counts.sum()
    return -float(shares @ np.log(shares))


def _ari(table: sparse.coo_array) -> float:
    both, in_class, in_cluster, total = (
        int(np.sum(counts * (counts - 1))) for counts in (table.data, table.sum(axis=1), table.sum(axis=0), table.sum())
    )
    most = total * (in_class + in_cluster) - 2 * in_class * in_cluster
    return 2 * (total * both - in_class * in_cluster) / most if most else 1.0


def _matched(table: sparse.coo_array) -> int:
    """The most documents that a pairing gets right. A cluster's partner is among its k largest classes."""
    order = np.lexsort((-table.data, table.col))
    ranks = np.arange(len(order)) - np.searchsorted(table.col[order], table.col[order])
    dense = table.tocsr()[np.unique(table.row[order[ranks < table.shape[1]]])].toarray()
    return dense[min_weight_full_bipartite_matching(sparse.csr_array(dense + 1), maximize=True)].sum()


def _numbered(values: Values) -> np.ndarray:
    numbers: dict[object, int] = {}
    listed = values.tolist() if isinstance(values, np.ndarray) else values
    return np.array([numbers.setdefault(value, len(numbers)) for value in listed])
