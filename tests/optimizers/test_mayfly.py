import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmtext.backends import mayfly_steps as mayfly
from swarmtext.engine.optimizers.mayfly import Mayfly, balanced
from swarmtext.engine.optimizers.paper_mayfly import PaperMayfly
from swarmtext.engine.search import search
from swarmtext.engine.settings import Swarm, SwarmOptions, resolve_swarm

SEEN = math.exp(-2)


def bits(*rows):
    return np.array([[bit == "1" for bit in row] for row in rows])


def test_a_male_is_drawn_to_two_bests_a_female_to_her_male_and_the_best_male_dances():
    swarm = PaperMayfly(2000, 4, 5)
    _, male, *females = masks = swarm.ask().astype(float)
    swarm.tell(np.array([4.0, 3, 2, 1]))
    swarm.velocities[1:] = 1
    swarm.own_best = own_best = np.random.default_rng(0).random((2, 2000)) < 0.5
    swarm.ask()
    pulls = [own_best[1] - male + 1.5 * (masks[0] - male), *(1.5 * (masks[:2] - females))]
    assert swarm.velocities[1:] == pytest.approx(0.8 + SEEN * np.array(pulls), abs=1e-6)
    # Uniform from -5 to 5, and cut off at the top speed.
    assert np.quantile(swarm.velocities[0], [0, 0.25, 0.5, 0.75, 1]) == pytest.approx([-4, -2.5, 0, 2.5, 4], abs=0.4)


def test_a_male_remembers_his_best_and_the_young_start_at_rest():
    swarm = PaperMayfly(200, 2, 5)
    first = swarm.ask()
    swarm.tell(np.array([5.0, 1]))
    swarm.ask()
    swarm.tell(np.array([4.0, 1, 2, 2]))
    assert (swarm.own_best == first[0]).all() and (swarm.masks[0] != first[0]).any()
    swarm.velocities[:] = 3
    swarm.ask()
    assert abs(swarm.velocities[1]).max() < 0.3  # all from her male's pull


def test_a_bit_takes_its_velocitys_sign_with_probability_tanh():
    swarm = PaperMayfly(20_000, 4, 5)
    before = swarm.ask()[1].copy()
    swarm.tell(np.array([4.0, 3, 2, 1]))
    swarm.velocities[1], swarm.own_best[1], swarm.best = 2.5, before, before  # the inertia leaves 2, and nothing pulls
    after = swarm.ask()[1]
    assert after[before].all() and after[~before].mean() == pytest.approx(math.tanh(1), abs=0.015)


def test_the_papers_mutation_example():
    assert (mayfly.flipped(bits("101101"), np.arange(6), 1, 4) == bits("110011")).all()


def test_mating_swaps_a_segment():
    parents = bits("11111", "00000")
    assert (mayfly.crossed(parents, parents[::-1], np.arange(5), 1, 2) == bits("10011", "01100")).all()


def test_a_held_size_takes_each_flys_first_gains_and_as_many_losses():
    kept = balanced(np.array([0, 0, 0, 0, 1, 1]), bits("110111")[0])
    assert (kept == bits("101000")).all()


def test_the_young_inherit_from_every_fly_that_gained():
    swarm = Mayfly(4000, 40, 5)
    swarm.tell(swarm.ask().sum(axis=1))
    dancers = swarm.ask().sum(axis=1)
    before = swarm.score
    swarm.tell(dancers)
    assert swarm.ask().sum(axis=1).max() > before + 0.7 * np.maximum(dancers - before, 0).sum() > dancers.max()


def test_the_young_replace_the_worst_and_each_sex_is_ranked():
    swarm = PaperMayfly(12, 4, 5)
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
    swarm = Swarm(Mayfly, 40, 80, paper=paper).launch(40, backend)
    assert search(swarm, lambda masks: (masks == hidden).sum(axis=1)).score == 40


def test_the_paper_preset_runs_the_papers_mayfly_but_keeps_a_users_class(backend):
    own = type("Mayfly", (Mayfly,), {"__module__": "mayfly"})
    for chosen, paper, expected in (
        ("mayfly", True, PaperMayfly),
        (Mayfly, True, PaperMayfly),
        ("mayfly", False, Mayfly),
        (own, True, own),
    ):
        swarm = resolve_swarm(SwarmOptions(optimizer=chosen), Swarm(Mayfly, 4, 2, paper=paper))
        assert type(swarm.launch(8, backend)) is expected
