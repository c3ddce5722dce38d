"""Binary particle swarm optimisation (Kennedy and Eberhart 1997): a velocity is the log odds of a set bit."""

from swarmtext.engine.optimizers.particle_swarm import ParticleSwarm


class BinaryParticleSwarm(ParticleSwarm):
    binary = True
    inertia = 1.0  # any less, and a bit on which the swarm agrees drifts back to even odds
    attraction = 2.0
    top_speed = 6.0  # a settled bit still flips once in 400 draws

    def move(self) -> None:
        self.positions = self.rng.random(self.velocities.shape) < 1 / (1 + self.xp.exp(-self.velocities))
