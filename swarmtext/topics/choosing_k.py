"""Chooses the number of topics, by the modularity of the neighbour graph as small clusters are joined one by one."""

import numpy as np

K_MEASURE = "modularity of the neighbour graph"
MOST_CHOSEN = 60
FEWEST_DOCUMENTS = 3  # for each cluster
_SHOWN_PAST_BEST = 8


def modularities(links: np.ndarray) -> np.ndarray:
    """Entry k is the share of links inside k topics, less the share by chance, after greedy joins (Newman 2004)."""
    links = links / max(links.sum(), 1)
    surplus = links - np.outer(*[links.sum(axis=1)] * 2)
    scores = np.full(MOST_CHOSEN + len(links), np.trace(surplus))
    np.fill_diagonal(surplus, -np.inf)
    for k in range(len(links) - 1, 0, -1):
        kept, joined = divmod(int(surplus.argmax()), len(links))
        scores[k] = scores[k + 1] + 2 * surplus[kept, joined]
        surplus[kept] = surplus[:, kept] = surplus[kept] + surplus[joined]
        surplus[joined] = surplus[:, joined] = -np.inf
    return scores[: MOST_CHOSEN + 1]


def k_scores(clusterings: list[np.ndarray], documents: int) -> dict[int, float]:
    """The mean over several clusterings, each given by its links. It ends a little past the best k."""
    most = int(np.clip(documents // FEWEST_DOCUMENTS, 2, MOST_CHOSEN))
    scores = np.mean(list(map(modularities, clusterings)), axis=0)[2 : most + 1]
    return dict(enumerate(scores[: scores.argmax() + _SHOWN_PAST_BEST + 1].tolist(), 2))


def best_k(scores: dict[int, float]) -> int:
    return max(scores, key=scores.__getitem__)
