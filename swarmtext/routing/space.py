"""The settings that a search may try, as points of the unit cube."""

from dataclasses import dataclass

import numpy as np

from swarmtext.routing.problem import Parameters

# In powers of two, for rows of unit length. Below the least product, decision values are all but ties.
C_RANGE, GAMMA_RANGE, LEAST_PRODUCT = (-2, 10), (-10, 1), -5
MOST_LIFT, MOST_PROFILE_WEIGHT = 0.15, 1.5
_LEAST_WORD_WEIGHT = 0.02  # explanations are read from the first view, so it always has some weight
# Points are rounded to this many steps a side, so that all but equal trials are solved once.
_STEPS = 64
_LEAD = 6  # a leading view weighs this many times each other one


@dataclass(frozen=True)
class Space:
    """Coordinates: C, gamma, then a share for each view but the last, the class weights, the lift and the profiles.

    The paper tunes `only_kernel`: C and gamma, which is its 1 / (2 sigma^2), so both ranges are logarithmic.
    """

    views: int = 1
    only_kernel: bool = False
    typical_distance: float = 2.0  # squared; it is 2 between unrelated rows of unit length
    gamma_range: tuple[int, int] = GAMMA_RANGE
    profiles: bool = False  # they need n-gram views
    c_range: tuple[int, int] = C_RANGE

    @property
    def dimensions(self) -> int:
        return 2 if self.only_kernel else self.views + 3 + self.profiles

    def first_guess(self) -> np.ndarray:
        """C = 16 and gamma = 1/8 on equal views, which is seldom far from the best."""
        return self._guess()

    def guesses(self) -> np.ndarray:
        """The first guess, then what corpora differ in most: the leading view, the profiles and the kernel's width."""
        guesses = [self._guess()]
        if self.views > 1:
            guesses += [self._guess(leader=view) for view in range(self.views)]
        if self.profiles:
            guesses += [self._guess(profiles=0.12), self._guess(profiles=0.7)]
        return np.stack([*guesses, self._guess(log_gamma=-6)])

    def _guess(self, leader: int | None = None, profiles: float = 0.35, log_gamma: int = -3) -> np.ndarray:
        kernel = np.interp(1 - log_gamma, self.c_range, (0, 1)), np.interp(log_gamma, self.gamma_range, (0, 1))
        weights = np.where(np.arange(self.views) == leader, _LEAD, 1)
        shares = weights / weights[::-1].cumsum()[::-1]
        return np.array([*kernel, *shares[:-1], 1 / 3, 1 / 3, profiles][: self.dimensions])

    def snap(self, points: np.ndarray) -> np.ndarray:
        return np.round(np.clip(points, 0, 1) * _STEPS) / _STEPS

    def parameters(self, point: np.ndarray) -> Parameters:
        log_gamma = float(np.interp(point[1], (0, 1), self.gamma_range))
        log_c = max(float(np.interp(point[0], (0, 1), self.c_range)), LEAST_PRODUCT - log_gamma)
        c, gamma = 2**log_c, 2**log_gamma * 2 / self.typical_distance
        if self.only_kernel:
            return Parameters(c, gamma, (1 / self.views,) * self.views)
        *shares, exponent, lift = point[2 : self.views + 3].tolist()
        shares.append(1.0)
        weights = [max(shares[0], _LEAST_WORD_WEIGHT)]
        for share in shares[1:]:
            weights.append(share * (1 - sum(weights)))
        blend = float(point[-1]) * MOST_PROFILE_WEIGHT if self.profiles else 0.0
        return Parameters(c, gamma, tuple(weights), exponent, lift * MOST_LIFT, blend)
