"""Says when a file is far from the training data: by more than chance, and by enough to matter."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from swarmtext.routing.model import Router
from swarmtext.routing.novelty import UNFAMILIAR_SHARE, UNTYPICAL_SHARE

_FEWEST_ROWS = 30
_REVIEW_GAP = 0.10
_MIX_GAP = 0.15  # the share of rows that would have to change class for the two mixes to match
_STANDARD_ERRORS = 3
_OFF_TOPIC_GAP, _OFF_TOPIC_ERRORS = 0.05, 2.5


class OffTopic(NamedTuple):
    share: float | None = None
    warning: str | None = None
    in_doubt: bool = False  # whether the precision asked for is


def off_topic(router: Router, rows: int, untypical: int, marked: int) -> OffTopic:
    """Estimates the share of texts of no known class from how many typical texts are missing (Storey, 2002).

    Some such texts look typical, so the estimate errs low. `marked` rows were reviewed as unfamiliar.
    """
    if rows < _FEWEST_ROWS or router.novelty.typical_value is None:
        return OffTopic()
    usual = 1 - UNTYPICAL_SHARE
    share = max(0.0, 1 - (1 - untypical / rows) / usual)
    error = np.sqrt(UNTYPICAL_SHARE / usual * (1 / rows + 1 / router.documents))
    if share <= max(_OFF_TOPIC_GAP, _OFF_TOPIC_ERRORS * error):
        return OffTopic(share)
    warning = f"About {share:.0%} of these texts seem to be of no class that the router knows."
    missed = share - (marked / rows - UNFAMILIAR_SHARE * (1 - share))
    # Each one that is routed is a mistake. They matter once they could add half as many as the promise allows.
    if router.precision and router.threshold is not None and missed > (1 - router.precision) / 2:
        doubt = f"Review cannot catch them all, so the precision of {router.precision * 100:g}% is in doubt."
        return OffTopic(share, f"{warning} {doubt} Label some of the marked rows, and train again.", True)
    return OffTopic(share, f"{warning} Look at the rows marked for review: a class may be missing.")


def review_drift(reviewed: int, rows: int, usual_rate: float) -> str | None:
    if rows < _FEWEST_ROWS:
        return None
    rate = reviewed / rows
    chance = _STANDARD_ERRORS * np.sqrt(max(usual_rate * (1 - usual_rate), 1 / rows) / rows)
    if abs(rate - usual_rate) <= max(_REVIEW_GAP, chance):
        return None
    return (
        f"The review rate is far from the training data's: {rate:.0%} here against {usual_rate:.0%}. "
        "Check that this is the right file and column, or train again with recent rows."
    )


def mix_drift(counts: Sequence[int], usual_shares: np.ndarray, names: Sequence[str]) -> str | None:
    """Topics of one name count as one."""
    rows = sum(counts)
    if rows < _FEWEST_ROWS:
        return None
    places = {name: place for place, name in enumerate(dict.fromkeys(names))}
    merged, names = [places[name] for name in names], list(places)
    shares, usual_shares = np.bincount(merged, counts) / rows, np.bincount(merged, usual_shares)
    gaps = np.abs(shares - usual_shares)
    chance = np.sqrt(usual_shares * (1 - usual_shares) / (2 * np.pi * rows)).sum()  # mean gap of an honest sample
    if gaps.sum() / 2 <= _MIX_GAP + 1.5 * chance:
        return None
    moved = "; ".join(
        f"{names[index]} is {shares[index]:.0%} here against {usual_shares[index]:.0%}"
        for index in np.argsort(-gaps, kind="stable")[:2]
    )
    return f"The class mix is far from the training data's: {moved}."
