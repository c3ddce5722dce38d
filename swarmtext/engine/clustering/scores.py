"""How well clusters match known classes."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix


def cluster_scores(labels: Sequence | np.ndarray, clusters: Sequence | np.ndarray) -> dict[str, float]:
    """Accuracy pairs classes with clusters one to one.

    Precision, recall and F-measure are those of each class's best cluster by F, weighted by the class's size.
    """
    table = contingency_matrix(labels, clusters)
    sizes = table.sum(axis=1)
    precision, recall = table / table.sum(axis=0), table / sizes[:, None]
    f_measure = 2 * table / (sizes[:, None] + table.sum(axis=0))
    best = np.arange(len(table)), f_measure.argmax(axis=1)
    return {
        "nmi": float(normalized_mutual_info_score(labels, clusters)),
        "ari": float(adjusted_rand_score(labels, clusters)),
        "accuracy": float(table[linear_sum_assignment(table, maximize=True)].sum() / sizes.sum()),
        "precision": float(np.average(precision[best], weights=sizes)),
        "recall": float(np.average(recall[best], weights=sizes)),
        "f_measure": float(np.average(f_measure[best], weights=sizes)),
    }
