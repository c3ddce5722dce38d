"""Which topics are growing or fading: by more than chance, and by enough to matter."""

import numpy as np

FALSE_ALARMS = 0.01  # of months in which nothing changes
LEAST_RATIO = 1.5


def trends(before: np.ndarray, now: np.ndarray) -> np.ndarray:
    """1, -1 or 0 for each topic, given its number of documents in two periods.

    A topic that grows shrinks every other's share. So the clearest change is set aside, and the rest are tested again.
    """
    found = np.zeros(len(before), int)
    moved = np.abs(np.log((now + 0.5) * (before.sum() + 0.5) / ((before + 0.5) * (now.sum() + 0.5))))
    while True:
        steady = found == 0
        others_before, others_now = (np.maximum(counts[steady].sum() - counts, 0) for counts in (before, now))
        chances = np.array([_fisher(*table) for table in zip(now, before, others_now, others_before, strict=True)])
        ratios = np.log((now + 0.5) * (others_before + 0.5) / ((before + 0.5) * (others_now + 0.5)))
        changed = steady & (2 * len(now) * chances < FALSE_ALARMS) & (np.abs(ratios) > np.log(LEAST_RATIO))
        if not changed.any():
            return found
        # Of the last two, one grows exactly as the other fades. It is the one whose share of all has moved more.
        clearest = np.where(changed & (chances <= 1.001 * chances[changed].min()), moved, -1).argmax()
        found[clearest] = np.sign(ratios[clearest])


def _fisher(now: int, before: int, others_now: int, others_before: int) -> float:
    """The smaller tail of Fisher's exact test. scipy.stats takes longer to load than a small run takes."""
    counts = np.arange(max(0, now - others_before), now + min(before, others_now))
    steps = (now + before - counts) * (now + others_now - counts) / ((counts + 1) * (others_before - now + counts + 1))
    odds = np.concatenate([[0], np.log(steps).cumsum()])
    chances, at = np.exp(odds - odds.max()), int(min(now, others_before))
    return float(min(chances[: at + 1].sum(), chances[at:].sum()) / chances.sum())
