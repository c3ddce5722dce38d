import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmtext.engine.optimizers import mayfly
from swarmtext.engine.optimizers.mayfly import Mayfly
from swarmtext.engine.search import search

SEEN = math.exp(-2)


def bits(*rows):
    return np.array([[bit == "1" for bit in row] for row in rows])


def test_a_male_is_drawn_to_his_own_best_and_to_the_swarms():
    velocities = mayfly.male_velocities(np.array([[1.0, 0, -1, 2]]), bits("0011"), bits("1001"), bits("1101")[0])
    assert velocities[0] == pytest.approx([0.8 + 2.5 * SEEN, 1.5 * SEEN, -0.8 - 2.5 * SEEN, 1.6])


def test_a_female_is_drawn_to_her_male():
    velocities = mayfly.female_velocities(np.array([[1.0, 1, 1]]), bits("011"), bits("101"))
    assert velocities[0] == pytest.approx([0.8 + 1.5 * SEEN, 0.8 - 1.5 * SEEN, 0.8])


def test_the_dance_adds_a_uniform_step():
    assert mayfly.wandering_velocities(np.ones(3), 5, np.array([0, 0.5, 0.7])) == pytest.approx([-4.2, 0.8, 2.8])


def test_a_bit_takes_its_velocitys_sign_with_probability_tanh():
    velocities = np.array([[2.0, 2, -2, -2, 2, 0]])  # tanh(1) = 0.7616
    uniform = np.array([[0.76, 0.77, 0.76, 0.77, 0, 0]])
    assert (mayfly.moved(np, bits("001111"), velocities, uniform) == bits("100111")).all()


def test_the_papers_mutation_example():
    assert (bits("101101") ^ mayfly.segments(np, np.array([[4, 1]]), 6) == bits("110011")).all()


def test_mating_swaps_a_segment():
    assert (mayfly.crossed(np, bits("11111"), bits("00000"), bits("01100")) == bits("10011", "01100")).all()


def test_a_held_size_takes_as_many_gains_as_losses():
    assert (mayfly.size_held(np, bits("11000"), bits("01111"), np.array([4, 3, 2, 1, 0])) == bits("01001")).all()


def test_the_young_replace_the_worst_and_each_sex_is_ranked():
    swarm = Mayfly(12, 4, 5, paper=True)
    swarm.ask()
    swarm.tell(np.array([1.0, 2, 4, 3]))
    assert swarm.scores.tolist() == [2, 1, 4, 3]
    batch = swarm.ask()
    swarm.tell(np.array([0.0, 0, 0, 0, 5, 6, 7, 8]))
    assert sorted(swarm.scores) == [5, 6, 7, 8]
    assert (swarm.masks == batch[swarm.scores.astype(int) - 1]).all()
    assert (swarm.best == batch[7]).all()


@given(st.integers(1, 40), st.integers(2, 9), st.integers(0, 99))
def test_masks_from_a_start_keep_their_size(dimensions, population, seed):
    rng = np.random.default_rng(seed)
    mask = rng.random(dimensions) < 0.3
    swarm = Mayfly(dimensions, population, 5, seed=seed, start=np.array([rng.permutation(mask) for _ in range(3)]))
    for _ in range(5):
        masks = swarm.ask()
        assert (masks.sum(axis=1) == mask.sum()).all()
        swarm.tell(rng.random(len(masks)))


@pytest.mark.parametrize("paper", [False, True])
def test_it_finds_a_hidden_mask(backend, paper):
    hidden = backend.to_device(np.random.default_rng(1).random(40) < 0.3)
    swarm = Mayfly(40, 40, 80, xp=backend.xp, paper=paper)
    assert search(swarm, lambda masks: (masks == hidden).sum(axis=1)).score == 40
