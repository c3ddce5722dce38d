"""Each baseline's update rule against an example worked on paper."""

import sys

import numpy as np
import pytest

from swarmtext.engine.optimizers.beetle import BeetleAntennae
from swarmtext.engine.optimizers.binary_swarm import BinaryParticleSwarm
from swarmtext.engine.optimizers.foa import FruitFly
from swarmtext.engine.optimizers.genetic import Genetic
from swarmtext.engine.optimizers.particle_swarm import ParticleSwarm
from swarmtext.engine.optimizers.random_search import RandomMasks, RandomPoints
from swarmtext.engine.optimizers.tpe import TreeParzen
from swarmtext.errors import InputError


class Draws:
    """Stands in for a generator, and gives the listed values in turn."""

    def __init__(self, *values):
        self.values = list(values)

    def random(self, shape):
        return np.broadcast_to(np.array(self.values.pop(0), dtype=float), shape)

    standard_normal = random


def bits(*masks):
    return np.array([[bit == "1" for bit in mask] for mask in masks])


def test_a_particle_follows_its_own_best_and_the_swarms():
    swarm = ParticleSwarm(1, 2, 10, start=np.array([[0.2], [0.6]]), paper=True)
    swarm.rng = Draws(0.5, [[[0.2], [0.2]], [[0.4], [0.4]]])
    swarm.tell(np.array([1.0, 2.0]))
    assert swarm.ask().ravel() == pytest.approx([0.2 + 1.5 * 0.5 * 0.4, 0.6])
    swarm.tell(np.array([0.0, 2.0]))
    assert swarm.ask()[0, 0] == pytest.approx(0.5 + 0.7298 * 0.3 + 1.5 * (0.2 * -0.3 + 0.4 * 0.1))


def test_a_particle_is_held_to_the_top_speed_and_bounces_off_a_wall():
    swarm = ParticleSwarm(1, 2, 10, start=np.array([[0.0], [0.9]]))
    swarm.velocities[1], swarm.rng = 0.5, Draws(1)
    swarm.tell(np.array([1.0, 2.0]))
    assert swarm.ask().ravel() == pytest.approx([0.5, 1])
    assert swarm.velocities[1, 0] == pytest.approx(-0.5 * 0.7298 * 0.5)


def test_a_binary_particle_sets_bits_by_the_sigmoid_of_its_velocity():
    swarm = BinaryParticleSwarm(4, 2, 10, start=bits("0011", "1100"))
    swarm.rng = Draws(0.5, [0.73, 0.74, 0.26, 0.27])  # the sigmoid of 1 is 0.731, and of -1 is 0.269
    swarm.tell(np.array([1.0, 2.0]))
    assert swarm.velocities.tolist() == [[1, 1, -1, -1], [0, 0, 0, 0]]
    assert (swarm.ask() == bits("1010", "0011")).all()


def test_the_genetic_algorithm_selects_crosses_and_mutates():
    genetic = Genetic(4, 2, 10, start=bits("0000", "1111"))
    mothers, fathers = [[0.9, 0.9], [0.1, 0.9]], [[0.9, 0.1], [0.9, 0.1]]  # ranks 0 and 1, then 1 and 0
    genetic.rng = Draws(mothers, fathers, [[0.1], [0.95]], [0.1, 0.9, 0.1, 0.9], [0.9, 0.9, 0.3, 0.2])
    genetic.tell(np.array([1.0, 2.0]))
    assert (genetic.ask() == bits("0100", "0001")).all()  # 0101 by crossover, 0000 without; the last bit flipped
    genetic.rng = np.random.default_rng(0)
    genetic.tell(np.array([1.5, 0.0]))
    assert (genetic.parents == bits("1111", "0100")).all()


def test_fruit_flies_scatter_round_the_best_place_so_far():
    flies = FruitFly(1, 2, 10)
    flies.flies = np.array([[[9.0, 9.0]], [[2.0, 2.0]]])
    flies.rng = Draws([[[0.75, 1.0]], [[0.0, 0.125]]], 0.5)
    flies.tell(np.array([1.0, 2.0]))
    assert flies.ask().ravel() == pytest.approx([1 / 5, 1])  # at (3, 4), and at (0, 0.5), whose value of 2 is cut
    flies.tell(np.array([1.5, 0.0]))
    assert flies.ask().ravel() == pytest.approx([8**-0.5] * 2)


def test_a_beetle_steps_towards_the_better_antenna():
    beetle = BeetleAntennae(2, 3, 10, start=np.array([[0.1, 0.1], [0.7, 0.82], [0.2, 0.2]]), paper=True)
    beetle.rng = Draws([3, 4], [1, 0])
    beetle.tell(np.array([0.0, 1.0, 0.0]))
    assert beetle.ask() == pytest.approx(np.array([[0.7, 0.82], [0.82, 0.98], [0.58, 0.66]]))
    beetle.tell(np.array([1.0, 0.0, 2.0]))
    assert beetle.ask() == pytest.approx(np.array([[0.1, 0.02], [0.1 + 0.95 / 5, 0.02], [0, 0.02]]))


@pytest.mark.parametrize(("kind", "expected"), [(RandomPoints, [0.2, 0.7]), (RandomMasks, [True, False])])
def test_random_search_draws_afresh(kind, expected):
    optimizer = kind(2, 1, 10)
    optimizer.rng = Draws([0.2, 0.7])
    optimizer.tell(np.zeros(1))
    assert optimizer.ask().tolist() == [expected]


def test_tpe_tells_optuna_of_scores_and_failures():
    tpe = TreeParzen(1, 2, 10)
    tpe.ask()
    tpe.tell(np.array([-np.inf, 0.5]))
    assert [(trial.state.name, trial.value) for trial in tpe.study.trials] == [("FAIL", None), ("COMPLETE", 0.5)]


def test_tpe_names_the_extra_that_it_needs(monkeypatch):
    monkeypatch.setitem(sys.modules, "optuna", None)
    with pytest.raises(InputError, match=r"swarmtext\[optuna\]"):
        TreeParzen(1, 2, 10)
