"""Which topics are growing or fading: by more than chance, and by enough to matter."""

import numpy as np
from scipy.stats import hypergeom

FALSE_ALARMS = 0.01  # of months in which nothing changes
LEAST_RATIO = 1.5


def trends(before: np.ndarray, now: np.ndarray) -> np.ndarray:
    """1, -1 or 0 for each topic, given its number of documents in two periods.

    A topic that grows shrinks every other's share. So the clearest change is set aside, and the rest are tested again.
    """
    found = np.zeros(len(before), int)
    while True:
        steady = found == 0
        others_before, others_now = (np.maximum(counts[steady].sum() - counts, 0) for counts in (before, now))
        fisher = hypergeom(before[steady].sum() + now[steady].sum(), now[steady].sum(), (before + now) * steady)
        chances = np.minimum(fisher.cdf(now), fisher.sf(now - 1))
        ratios = np.log((now + 0.5) * (others_before + 0.5) / ((before + 0.5) * (others_now + 0.5)))
        changed = steady & (2 * len(now) * chances < FALSE_ALARMS) & (np.abs(ratios) > np.log(LEAST_RATIO))
        if not changed.any():
            return found
        clearest = np.where(changed, chances, 1).argmin()
        found[clearest] = np.sign(ratios[clearest])
