"""The default binary mayfly. It keeps the paper's dance, random flight, velocity and mating, around the best mask.

Every fly starts from the swarm's mask and changes a few bits, so its score says what those bits are worth. The young
then inherit the changes of all the flies that gained. A fly is kept as a list of changes, on the host.
"""

import numpy as np

from swarmtext.engine.optimizers.base import Array, Optimizer

FIRST_SHARE, WIDEST_SHARE, RESTING_SIZE = 0.01, 0.05, 3  # of a dance: the bits that a fly changes
SIZE_RATE, RESTING_RATE = 0.3, 0.09
FORGETTING = 0.3  # of the velocity, each time that every bit has been tried
BROODS = 4
RESTLESS = 0.5  # evaluations without a gain for each bit, after which the swarm takes its best move even if it loses

Changes = tuple[np.ndarray, np.ndarray]  # the fly and the bit of each


def balanced(flies: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """Marks each fly's first changes of either kind, so that it gains as many bits as it loses."""
    kinds = 2 * flies + gains
    counts, order = np.bincount(kinds, minlength=2 * flies.max(initial=0) + 2), np.argsort(kinds, kind="stable")
    ranks = np.empty(len(kinds), int)
    ranks[order] = np.arange(len(kinds)) - (counts.cumsum() - counts)[kinds[order]]
    return ranks < counts[kinds ^ 1]


class Mayfly(Optimizer):
    """Masks given as a `start` keep their size. The paper preset runs `PaperMayfly` instead."""

    binary = True

    def prepare(self) -> None:
        xp, self.draws = self.xp, np.random.default_rng([self.seed, 1])
        self.batch = self.first_population() if self.start is None else xp.asarray(self.start, dtype=bool)
        self.mask: np.ndarray | None = None
        self.score, self.idle, self.size = -np.inf, 0, max(1.0, FIRST_SHARE * self.dimensions)
        self.velocity = np.zeros(self.dimensions)  # above zero where a bit does better set
        self.untried = np.empty(0, int)
        self.young: Changes | None = None

    def ask(self) -> Array:
        if self.mask is not None:
            self.is_dance = self.young is None
            flies, bits = self._dance(self.mask) if self.young is None else self.young
            count = self.population if self.is_dance else int(flies.max()) + 1
            once = np.sort(np.unique(flies * self.dimensions + bits, return_index=True)[1])
            kept = once if self.start is None else once[balanced(flies[once], ~self.mask[bits[once]])]
            self.changes = flies, bits = flies[kept], bits[kept]
            self.batch = self.xp.tile(self.xp.asarray(self.mask), (count, 1))
            self.batch[self.xp.asarray(flies), self.xp.asarray(bits)] = self.xp.asarray(~self.mask[bits])
        return self.batch

    def tell(self, scores: Array) -> None:
        scores = np.array(scores.tolist())
        leader, self.young = int(scores.argmax()), None
        if self.mask is None:
            self.mask, self.score = np.array(self.batch[leader].tolist()), scores[leader]
            return
        gains = np.subtract(scores, self.score, out=np.zeros(len(scores)), where=scores != self.score)
        if self.is_dance:
            self._learn(self.mask, gains)
            self.young = self._mate(gains)
        is_restless = self.is_dance and self.idle >= RESTLESS * self.dimensions and scores[leader] > -np.inf
        self.idle += len(scores)
        if gains[leader] >= 0 or is_restless:
            flies, bits = self.changes
            self.mask[bits[flies == leader]] ^= True
            self.score, self.idle = scores[leader], 0 if gains[leader] else self.idle

    def _dance(self, mask: np.ndarray) -> Changes:
        """A male's bits are likelier where the velocity points away from them. Females try every bit in turn."""
        draws, held = self.draws, self.start is not None
        sizes = np.round(self.size * np.exp(draws.uniform(-1, 1, self.population))).clip(1, max(1, len(mask) // 4))
        self.sizes = sizes.astype(int)
        flies = np.repeat(np.arange(self.population), self.sizes)
        wanted = np.where(mask, -self.velocity, self.velocity)
        odds = np.exp((wanted / (wanted.std() + 1e-9)).clip(-3, 3))
        if held:  # each bit that goes needs one that comes
            sides = [self._drawn(odds * side, len(flies)) for side in (mask, ~mask)]
            return np.tile(flies, 2), np.concatenate(sides)
        by_males = int(self.sizes[: self.population // 2].sum())
        while len(self.untried) < len(flies) - by_males:
            self.untried = np.concatenate([self.untried, draws.permutation(len(mask))])
        by_females, self.untried = np.split(self.untried, [len(flies) - by_males])
        return flies, np.concatenate([self._drawn(odds, by_males), by_females])

    def _drawn(self, odds: np.ndarray, count: int) -> np.ndarray:
        """Evenly spaced draws, which repeat a bit as seldom as its odds allow."""
        running = odds.cumsum()
        places = (np.arange(count) + self.draws.random()) / count * running[-1]
        return self.draws.permutation(np.searchsorted(running, places).clip(max=len(odds) - 1))

    def _learn(self, mask: np.ndarray, gains: np.ndarray) -> None:
        """The velocity follows the flies' ranks, and the dance's size those that gained."""
        (flies, bits), roots = self.changes, np.sqrt(self.sizes)
        merits = (np.argsort(np.argsort(gains / roots)) / max(len(gains) - 1, 1) - 0.5) / roots
        self.velocity *= max(1 - FORGETTING * len(bits) / len(mask), 0)
        self.velocity += np.bincount(bits, merits[flies] * np.where(mask[bits], -1, 1), len(mask))
        gains, logs = gains.clip(0, 1e300), np.log(self.sizes)
        if gains.any():
            self.size *= np.exp(SIZE_RATE * (gains @ logs / gains.sum() - logs.mean()))
        else:
            self.size *= (RESTING_SIZE / self.size) ** RESTING_RATE
        self.size = min(max(self.size, 1), max(RESTING_SIZE, WIDEST_SHARE * len(mask)))

    def _mate(self, gains: np.ndarray) -> Changes | None:
        """The leader's young with all the flies that lost nothing, with the better half of them, and so on.

        Changes that gain alone may lose together, which the smaller broods allow for.
        """
        (flies, bits), ranks = self.changes, np.argsort(np.argsort(-gains, kind="stable"))
        parents = np.unique(np.ceil((gains >= 0).sum() / 2 ** np.arange(BROODS)))
        order = np.argsort(ranks[flies], kind="stable")
        order = order[~np.isin(bits[order], bits[ranks[flies] == 0])]  # the swarm's mask is about to take those
        young, taken = np.nonzero(ranks[flies[order]] < parents[parents > 1, None])
        return (young, bits[order[taken]]) if len(young) else None
