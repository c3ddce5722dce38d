"""Says when a file is far from the training data: by more than chance, and by enough to matter."""

from collections.abc import Sequence

import numpy as np

_FEWEST_ROWS = 30
_REVIEW_GAP = 0.10
_MIX_GAP = 0.15  # the share of rows that would have to change class for the two mixes to match
_STANDARD_ERRORS = 3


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
    rows = sum(counts)
    if rows < _FEWEST_ROWS:
        return None
    shares = np.asarray(counts) / rows
    gaps = np.abs(shares - usual_shares)
    chance = np.sqrt(usual_shares * (1 - usual_shares) / (2 * np.pi * rows)).sum()  # mean gap of an honest sample
    if gaps.sum() / 2 <= _MIX_GAP + 1.5 * chance:
        return None
    moved = "; ".join(
        f"{names[index]} is {shares[index]:.0%} here against {usual_shares[index]:.0%}"
        for index in np.argsort(-gaps, kind="stable")[:2]
    )
    return f"The class mix is far from the training data's: {moved}."
