"""Decides whether a training uses the rows that have no label."""

from dataclasses import replace

import numpy as np

from swarmtext.messages import translatable
from swarmtext.routing.fitness import Fitness
from swarmtext.routing.folds import assign_folds
from swarmtext.routing.pool import MOST_LABELLED, draw_pool
from swarmtext.routing.preparation import Labels, Prepared, prepare
from swarmtext.routing.problem import TrainingSet
from swarmtext.routing.profiles import ProfileFitter
from swarmtext.routing.settings import RouterSettings
from swarmtext.routing.tuning import FOLDS
from swarmtext.text.documents import Documents

_LEAST_TEXTS, _LEAST_SHARE = 30, 0.2  # the share is of the labelled rows
_HARM = 0.5  # of accuracy, over the root of the labelled rows: a smaller loss may well be chance


def prepare_with_pool(
    given: Documents, labels: Labels, grouped: np.ndarray, settings: RouterSettings
) -> tuple[Prepared, list[str]]:
    """Also gives notes. Unless the pool is used, the result is exactly that of the labelled rows alone."""
    least, notes = max(_LEAST_TEXTS, _LEAST_SHARE * len(labels.rows)), []
    arguments = given, labels, grouped, settings.text, settings.backend
    if settings.tuning.space.profiles and len(labels.rows) <= MOST_LABELLED and len(labels.unlabelled) >= least:
        drawn = draw_pool(given, labels.rows, labels.unlabelled)
        if len(drawn.rows) >= least:
            prepared, several = prepare(*arguments, drawn), labels.scheme.several
            if several or _gain(prepared.rows) > -_HARM / len(labels.rows) ** 0.5:
                learnt = translatable(
                    "The router also learnt from {count:,} rows with no label, under guessed classes.",
                    count=len(labels.unlabelled),
                )
                weighted = translatable(
                    "The scores count only given labels, weighted to describe the rows with no label too."
                )
                return prepared, [weighted] if several else [learnt, weighted]
            notes.append(
                translatable(
                    "The rows with no label made the router worse, as texts on other subjects do, so are not used."
                )
            )
    return prepare(*arguments), notes


def _gain(rows: TrainingSet) -> float:
    """What the pool adds to the class profiles' accuracy on held-out rows."""
    fold = assign_folds(rows.classes, rows.groups, FOLDS, seed=0)
    values = np.stack([ProfileFitter(each).held_out(fold) for each in (replace(rows, pool=None), rows)])
    alone, helped = Fitness("accuracy", rows, slice(None), soft=True)(rows.backend.to_device(values)).tolist()
    return helped - alone
