"""Which texts to label next, and how good a router the labels so far would give. `suggest` and `label` call this."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypedDict

import numpy as np

from swarmtext.backends.base import Array, Backend, KmeansProblem
from swarmtext.routing.confidence import fit_inverse_temperature, fit_thresholds, probabilities
from swarmtext.routing.guessing import Guesser, margins, stands_for
from swarmtext.routing.metrics import wilson_interval
from swarmtext.routing.pool import draw_pool
from swarmtext.routing.preparation import copies_among, kernel_of
from swarmtext.routing.summary import worst_suspects
from swarmtext.text.documents import Documents
from swarmtext.text.fitting import fit_text
from swarmtext.text.settings import TextSettings
from swarmtext.text.views import affordable_views, fit_views

TYPICAL = 50  # labels, before doubt says much
# A chosen text has no labelled neighbour, so held out it fares worse than a new text would. Random ones mend that.
_RANDOM_SHARE = 0.4
_SHORTLIST = 16  # doubtful texts for each that is asked about
_MOST_CENTRES = 500  # of one K-means
USUAL_PRECISION, _LEAST_TO_ESTIMATE = 0.9, 30
_LATEST, _LEAST_GAIN = 100, 0.01  # labels have stopped helping once so many add less accuracy than this


class Estimate(TypedDict):
    """Of a router that these labels would give."""

    labels: int
    accuracy: float
    accuracy_interval: list[float]
    precision: float
    coverage: float  # the share of rows for which that precision can be promised
    levelled_off: bool


@dataclass(frozen=True)
class Opinion:
    """What some labels say of every text. A labelled text's values come from the other labels."""

    names: list[str]
    labelled: np.ndarray  # in the order in which they were given
    classes: np.ndarray  # of those
    values: np.ndarray  # (texts, names)
    earlier: np.ndarray  # each text's class without the latest labels

    @cached_property
    def chances(self) -> np.ndarray:
        return probabilities(self.values, fit_inverse_temperature(self.values[self.labelled], self.classes))

    def suspects(self) -> list[int]:
        """The labelled texts whose label looks wrong, worst first."""
        chances = self.chances[self.labelled]
        lead = chances.max(axis=1) - chances[np.arange(len(chances)), self.classes]
        rows = worst_suspects(lead, np.bincount(self.classes)[self.classes] - 1)
        return self.labelled[rows].tolist()


class Advisor:
    """It knows the labelled rows and a pool of the others. Its texts are numbered by their place in `rows`."""

    def __init__(
        self, documents: Documents, labelled: np.ndarray, unlabelled: np.ndarray, text: TextSettings, backend: Backend
    ) -> None:
        drawn = draw_pool(documents, labelled, unlabelled)
        rows = np.concatenate([labelled, drawn.rows])
        order = np.argsort(rows)  # so that the positions do not depend on which rows have labels
        self.rows, self.counts, self._backend = rows[order], drawn.counts[order], backend
        documents = documents.take(self.rows)
        text = fit_text(documents, text)[0]
        documents = documents.analyzed(text.analyzer)
        vectorizer, views, _ = fit_views(documents, text, backend, affordable_views(documents, text, 1))
        self.copies = copies_among(documents, documents.fingerprints(), views[vectorizer.finest])
        self._kernel = kernel_of(documents, views, text, backend)
        self._columns: dict[int, Array] = {}

    def opinion(self, labels: Mapping[int, str]) -> Opinion | None:
        """None until there are two classes."""
        names, classes = np.unique(list(labels.values()), return_inverse=True)
        if len(names) < 2:
            return None
        backend, labelled = self._backend, np.array(list(labels))
        if new := [text for text in labels if text not in self._columns]:
            self._columns.update(zip(new, self._kernel.columns(np.array(new)).T.copy(), strict=True))
        columns = backend.xp.stack([self._columns[text] for text in labels]).T
        guesser = Guesser(columns[backend.to_device(labelled)], classes, len(names), backend)
        values = guesser.values(columns)
        values[labelled] = guesser.left_out()
        earlier = guesser.values(columns, np.arange(len(labelled))[-_LATEST:]).argmax(axis=1)
        return Opinion(names.tolist(), labelled, classes, values, earlier)

    def estimate(self, opinion: Opinion | None, precision: float = USUAL_PRECISION) -> Estimate | None:
        """From each labelled text's answer when it is left out, weighted as `train` weighs its scores."""
        if opinion is None or len(opinion.labelled) < _LEAST_TO_ESTIMATE:
            return None
        labelled, chances, margin = opinion.labelled, opinion.chances, margins(opinion.values)
        weights, top = stands_for(margin[labelled], margin, self.counts), chances.max(axis=1)
        right = chances[labelled].argmax(axis=1) == opinion.classes
        accuracy, evidence = float(np.average(right, weights=weights)), len(weights) / float(np.square(weights).mean())
        thresholds = fit_thresholds(top[labelled], right, self.copies[labelled], np.ones(len(right), bool), weights)
        # Two accuracies are too noisy to subtract, so this is the gain that the latest labels are expected to give.
        gains = np.delete(top - chances[np.arange(len(top)), opinion.earlier], labelled)
        return Estimate(
            labels=len(labelled),
            accuracy=accuracy,
            accuracy_interval=wilson_interval(accuracy * evidence, evidence),
            precision=precision,
            coverage=thresholds.reaching(precision)[1],
            levelled_off=bool(len(labelled) > _LATEST and len(gains) and gains.sum() <= _LEAST_GAIN * len(gains)),
        )

    def choose(
        self,
        count: int,
        labelled: Collection[int],
        opinion: Opinion | None,
        skipped: Collection[int] = (),
        seed: int = 0,
    ) -> list[int]:
        """Up to `count` texts, the most useful first. None is a copy of another, or of one labelled or skipped."""
        rng, free = np.random.default_rng([seed, len(labelled)]), np.sort(np.unique(self.copies, return_index=True)[1])
        free = free[~np.isin(self.copies[free], self.copies[[*labelled, *skipped]])]
        is_random = np.diff((_RANDOM_SHARE * (len(labelled) + np.arange(min(count, len(free)) + 1))).astype(int)) > 0
        rows = np.bincount(self.copies, self.counts)[self.copies[free]]
        drawn, free = np.split(free[np.argsort(rng.exponential(1 / rows))], [is_random.sum()])
        wanted, covered, picked = int((~is_random).sum()), np.array([*labelled], int), list[int]()
        if opinion and len(labelled) >= TYPICAL:
            free, covered = free[np.argsort(_certainty(opinion)[free])[: _SHORTLIST * wanted]], covered[:0]
        while len(picked) < wanted:
            picked += self._typical(free, covered[:TYPICAL], min(wanted - len(picked), _MOST_CENTRES), seed)
            free = free[~np.isin(free, picked)]
        chosen = np.empty(len(is_random), int)
        chosen[is_random], chosen[~is_random] = drawn, picked
        return chosen.tolist()

    def _typical(self, free: np.ndarray, covered: np.ndarray, count: int, seed: int) -> list[int]:
        """The most central text of each of the largest clusters, of those that hold no `covered` text."""
        texts = np.concatenate([free, covered])
        points = self._kernel.positions[texts]
        problem = KmeansProblem(self._backend.to_device(points), count + len(covered), 2, seed)
        (clusters,) = self._backend.quick_kmeans([problem])
        sizes = np.bincount(clusters, self.counts[texts]) * ~np.isin(
            np.arange(clusters.max() + 1), clusters[len(free) :]
        )
        chosen = []
        for cluster in np.argsort(-sizes, kind="stable")[: min(count, np.count_nonzero(sizes))]:
            own = points[clusters == cluster]
            chosen.append(int(texts[clusters == cluster][np.square(own - own.mean(axis=0)).sum(axis=1).argmin()]))
        return chosen or free[:count].tolist()  # the positions coincide


def _certainty(opinion: Opinion) -> np.ndarray:
    """Low if two classes tie, if either has few labels, and if no class wants the text, as with one not yet seen."""
    values, sizes = opinion.values, np.bincount(opinion.classes) + 1
    leaders = np.argpartition(values, -2, axis=1)[:, -2:]
    return (margins(values) + values.max(axis=1)) * np.sqrt(sizes[leaders].min(axis=1))
