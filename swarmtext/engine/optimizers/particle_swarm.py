"""Particle swarm optimisation (Kennedy and Eberhart 1995), with Clerc and Kennedy's constricted settings."""

from swarmtext.engine.optimizers.base import Array, Optimizer

PAPER_ATTRACTION = 1.5  # the fruit fly paper gives both learning factors, and no inertia


class ParticleSwarm(Optimizer):
    inertia = 0.7298
    attraction = 1.49618
    top_speed = 0.5

    def prepare(self) -> None:
        if self.paper and not self.binary:
            self.attraction = PAPER_ATTRACTION
        self.positions = self.first_population()
        self.velocities = self.xp.zeros(self.positions.shape)
        self.own_best = self.positions.astype(float)
        self.own_best_scores = self.xp.full(self.population, -self.xp.inf)

    def ask(self) -> Array:
        return self.positions

    def tell(self, scores: Array) -> None:
        xp = self.xp
        self.own_best = xp.where((scores > self.own_best_scores)[:, None], self.positions, self.own_best)
        self.own_best_scores = xp.maximum(scores, self.own_best_scores)
        swarm_best = self.own_best[self.own_best_scores.argmax()]
        own, social = self.rng.random((2, *self.positions.shape))
        pull = own * (self.own_best - self.positions) + social * (swarm_best - self.positions)
        velocities = self.inertia * self.velocities + self.attraction * pull
        self.velocities = xp.clip(velocities, -self.top_speed, self.top_speed)
        self.move()

    def move(self) -> None:
        unbounded = self.positions + self.velocities
        self.positions = self.xp.clip(unbounded, 0, 1)
        # A particle that kept its speed would press against the wall for many iterations.
        self.velocities = self.xp.where(unbounded == self.positions, self.velocities, -0.5 * self.velocities)
