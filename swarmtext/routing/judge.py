"""From decision values to probabilities. The judge is a logistic regression of whether an answer is right.

Decision values alone mislead: settings that favour rare classes give sure-looking answers that are often wrong.
So the judge also weighs the class's size and the nearest training texts. It learns from held-out rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from scipy import sparse

from swarmtext.routing.confidence import fit_inverse_temperature, probabilities
from swarmtext.routing.neighbours import Nearness

FEATURES = 8
_RIDGE = 3.0  # on standardised features; it keeps the judge of a small set close to the softmax
_MOST_CASES = 200_000
_FARTHEST = 10.0  # in spreads; a class that a fold lacked has a value of minus infinity
_SURE = 1e-9  # no probability is nearer to 0 or 1
_SET_LOGIT = 4.0  # of a typical class of a set, before the judge has learnt anything


@dataclass(frozen=True)
class Scale:
    """Makes the decision values of different settings comparable, so that one judge serves them all."""

    inverse_temperature: float
    centre: float
    spread: float

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return np.clip((values - self.centre) / self.spread, -_FARTHEST, _FARTHEST)


class Evidence(NamedTuple):
    """Held-out rows of one setting."""

    values: np.ndarray
    near: Nearness
    truth: sparse.csr_matrix  # (rows, classes), bool
    large: np.ndarray  # which classes have enough unrelated rows to be judged


@dataclass(frozen=True)
class Judge:
    """For one class a row. It sets the top class's probability, and the softmax shares out the rest."""

    scale: Scale
    shares: np.ndarray  # of the training rows, by class
    weights: np.ndarray | None  # a bias, then one for each feature; None leaves the softmax as it is
    least_slopes: ClassVar[dict[int, float]] = {}  # by feature

    @staticmethod
    def fit_scale(evidence: Evidence) -> Scale:
        top = evidence.values.max(axis=1)
        inverse_temperature = fit_inverse_temperature(evidence.values, evidence.truth.indices)
        return Scale(inverse_temperature, float(top.mean()), max(float(top.std()), 1e-6))

    def chances(self, values: np.ndarray, near: Nearness) -> np.ndarray:
        chances = probabilities(values, self.scale.inverse_temperature)
        if self.weights is None:
            return chances
        winners = np.arange(len(values)), values.argmax(axis=1)
        top = np.maximum(self._judged(self._features(values, near, chances)), 1.01 / values.shape[1])[:, None]
        rest = np.maximum(chances, 1e-200, out=chances)
        rest[winners] = 0
        rest /= rest.sum(axis=1, keepdims=True)
        # The runners-up are flattened until none passes the winner, which keeps the classes' order.
        rows = np.arange(len(rest))
        while len(rows := rows[(rest[rows] * (1 - top[rows]) >= top[rows]).any(axis=1)]):
            flatter = rest[rows] ** 0.8
            rest[rows] = flatter / flatter.sum(axis=1, keepdims=True)
        rest *= 1 - top
        rest[winners] = top[:, 0]
        return rest

    def cases(self, evidence: Evidence) -> np.ndarray:
        """A column for each feature, and a last one for the outcome."""
        values, near, truth, _ = evidence
        features = self._features(values, near, probabilities(values, self.scale.inverse_temperature))
        return np.column_stack([*features, values.argmax(axis=1) == truth.indices])

    def _judged(self, features: list[np.ndarray]) -> np.ndarray:
        assert self.weights is not None
        terms = zip(self.weights, [1, *features], strict=True)
        return _logistic(np.asarray(sum(weight * feature for weight, feature in terms))).clip(_SURE, 1 - _SURE)

    def _features(self, values: np.ndarray, near: Nearness, softmax: np.ndarray) -> list[np.ndarray]:
        """The first is the log-odds that the others correct."""
        winners, (second, top) = values.argmax(axis=1), np.partition(values, -2, axis=1)[:, -2:].T
        sure = softmax.max(axis=1).clip(1e-6, 1 - 1e-6)
        votes, shares = np.asarray(near.votes[np.arange(len(values)), winners]).ravel(), self.shares[winners]
        logit, scaled = np.log(sure / (1 - sure)), map(self.scale, (top, second))
        return [logit, *scaled, shares, np.log(shares), votes, near.nearest, near.similarity]


class SetJudge(Judge):
    """For several classes a row. It judges each class of each row."""

    # It chooses the answer itself, so a higher decision value, or more votes, must never count against a class.
    least_slopes: ClassVar[dict[int, float]] = {0: 0.25, 2: 0, 4: 0, 6: 0}

    @staticmethod
    def fit_scale(evidence: Evidence) -> Scale:
        """The centre is where as many classes would be given as the rows have."""
        values, truth = evidence.values, evidence.truth.toarray()
        learnt = np.isfinite(values)
        if not (given := truth[learnt].sum()):
            return Scale(_SET_LOGIT, 0.0, 1.0)  # the SVM's own boundary and margin
        centre = float(np.quantile(values[learnt], 1 - given / learnt.sum()))
        spread = max(float(values[values >= centre].mean()) - centre, 1e-3)
        return Scale(_SET_LOGIT / spread, centre, spread)

    def chances(self, values: np.ndarray, near: Nearness) -> np.ndarray:
        return self._judged(self._class_features(values, near))

    def cases(self, evidence: Evidence) -> np.ndarray:
        """A small class scores lowest on its own held-out rows, which would teach the opposite, so it is left out."""
        rows = np.arange(0, len(evidence.values), 1 + evidence.values.size // _MOST_CASES)
        features = self._class_features(evidence.values[rows], evidence.near.take(rows))
        table = np.stack(np.broadcast_arrays(*features, evidence.truth[rows].toarray()), -1)
        return table[evidence.large & np.isfinite(evidence.values[rows])]

    def _class_features(self, values: np.ndarray, near: Nearness) -> list[np.ndarray]:
        scaled = self.scale(values)
        top, length = scaled.max(axis=1, keepdims=True), np.log1p(near.words)[:, None]
        logit, votes = scaled * self.scale.spread * self.scale.inverse_temperature, near.votes.toarray()
        # Rows have unit length, so in a longer text the same word moves a decision value less.
        return [logit, top, scaled == top, length, logit * length, np.log(self.shares), votes, near.similarity[:, None]]


def fit_weights(judges: Sequence[Judge], evidence: Sequence[Evidence]) -> np.ndarray:
    """Ridge logistic regression, as a correction to the first feature."""
    from scipy.optimize import Bounds, minimize

    table = np.concatenate([judge.cases(own) for judge, own in zip(judges, evidence, strict=True)], dtype=float)
    prior = np.eye(FEATURES + 1)[1]
    if not len(table):
        return prior
    features, count = table[:, :-1], len(table)
    outcomes = (table[:, -1] * count + 1) / (count + 2)  # as in Platt scaling: a faultless sample is not certainty
    centres, spreads = features.mean(axis=0), np.maximum(features.std(axis=0), 1e-3)
    standard = np.column_stack([np.ones(count), (features - centres) / spreads])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = standard @ weights + features[:, 0]
        total = np.logaddexp(0, logits).sum() - outcomes @ logits + _RIDGE / 2 * weights @ weights
        return total, (_logistic(logits) - outcomes) @ standard + _RIDGE * weights

    least = np.full(FEATURES + 1, -np.inf)
    for at, slope in judges[0].least_slopes.items():
        least[1 + at] = (slope - prior[1 + at]) * spreads[at]
    found = minimize(loss, np.zeros(FEATURES + 1), jac=True, method="L-BFGS-B", bounds=Bounds(least)).x
    slopes = found[1:] / spreads
    return prior + np.append(found[0] - slopes @ centres, slopes)


def _logistic(logits: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(logits / 2)) / 2
