"""Tells texts of no known class: no class wants them, or no training text has their words."""

from dataclasses import dataclass

import numpy as np

from swarmtext.routing.neighbours import Nearness

# Shares of the texts of known classes: marked for their words, marked in all, and counted as untypical.
_FAR_SHARE, UNFAMILIAR_SHARE, UNTYPICAL_SHARE = 0.005, 0.048, 0.25
_LEAST_SIMILARITY = 1e-6  # a text with no word in common with the training texts is always marked


@dataclass(frozen=True)
class Novelty:
    """The values are of a text's top class. They are None where there was nothing to set them by."""

    least_similarity: float
    least_value: float | None
    typical_value: float | None

    def is_unfamiliar(self, values: np.ndarray, near: Nearness) -> np.ndarray:
        return self._is_below(self.least_value, values, near)

    def is_untypical(self, values: np.ndarray, near: Nearness) -> np.ndarray:
        """True of most texts of no class, even those that cannot be told one by one, so it can count them."""
        return self._is_below(self.typical_value, values, near)

    def _is_below(self, value: float | None, values: np.ndarray, near: Nearness) -> np.ndarray:
        return (near.similarity < self.least_similarity) | (values.max(axis=1) < (-np.inf if value is None else value))


def fit_novelty(values: np.ndarray, near: Nearness, copies: np.ndarray, weights: np.ndarray) -> Novelty:
    """From held-out rows. A text counts once, however many `copies` it has."""
    texts = np.unique(copies, return_index=True)[1]
    similarity, weights = near.similarity[texts], weights[texts] / weights[texts].mean()
    least = max(_cut(similarity, weights, _FAR_SHARE) or 0, _LEAST_SIMILARITY)
    top = np.where(similarity < least, -np.inf, values.max(axis=1)[texts])
    return Novelty(least, _cut(top, weights, UNFAMILIAR_SHARE), _cut(top, weights, UNTYPICAL_SHARE))


def _cut(scores: np.ndarray, weights: np.ndarray, share: float) -> float | None:
    """The score that at most this share of new texts is expected to fall below (split conformal prediction)."""
    order = np.argsort(scores)
    rank = np.searchsorted(weights[order].cumsum(), share * (len(scores) + 1), "right")
    return float(cut) if rank and np.isfinite(cut := scores[order[rank - 1]]) else None
