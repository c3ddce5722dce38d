"""Every optimiser in the registry, on problems whose optimum is known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmtext.engine.optimizers.registry import MASK_OPTIMIZERS, POINT_OPTIMIZERS, find_optimizer
from swarmtext.engine.search import search
from swarmtext.engine.settings import Swarm
from swarmtext.errors import InputError

EVERY = [(name, True) for name in MASK_OPTIMIZERS] + [(name, False) for name in POINT_OPTIMIZERS]
every_optimizer = pytest.mark.parametrize(("name", "binary"), EVERY)


def bowl(points):
    return -((points[:, 0] - 0.3) ** 2) - (points[:, 1] - 0.7) ** 2


def total(candidates):
    return candidates.sum(axis=1)


def proposals(optimizer, objective, evaluations):
    seen = []
    search(optimizer, lambda batch: seen.extend(batch.tolist()) or objective(batch), evaluations=evaluations)
    return np.array(seen)


@pytest.mark.parametrize("name", POINT_OPTIMIZERS)
def test_finds_the_top_of_a_bowl(name, backend):
    optimizer = find_optimizer(name, False)(2, 20, 8 if name == "tpe" else 100, xp=backend.xp)
    reach = 0.04 if name in ("random", "foa", "tpe") else 0.005
    assert search(optimizer, bowl).best.tolist() == pytest.approx([0.3, 0.7], abs=reach)


@pytest.mark.parametrize("name", [name for name in POINT_OPTIMIZERS if name != "tpe"])
def test_finds_the_highest_of_many_peaks(name, backend):
    def rastrigin(points):
        shifted = 4 * (points - backend.xp.asarray([0.6, 0.4]))
        return -(shifted**2 + 1 - backend.xp.cos(2 * np.pi * shifted)).sum(axis=1)

    result = search(find_optimizer(name, False)(2, 30, 100, xp=backend.xp), rastrigin)
    assert result.best.tolist() == pytest.approx([0.6, 0.4], abs=0.05)


@pytest.mark.parametrize("paper", [False, True])
@pytest.mark.parametrize("name", MASK_OPTIMIZERS)
def test_finds_a_hidden_mask(name, paper, backend):
    bits = 8 if name == "random" else 40
    hidden = backend.xp.arange(bits) % 2 == 0
    optimizer = Swarm(find_optimizer(name, True), 40, 200, paper=paper).launch(bits, backend)
    assert search(optimizer, lambda masks: total(masks == hidden)).score == bits


@every_optimizer
@pytest.mark.parametrize("paper", [False, True])
def test_spends_the_exact_budget_in_bounds_past_its_iterations(name, binary, paper, backend):
    seen = proposals(Swarm(find_optimizer(name, binary), 6, 2, paper=paper).launch(5, backend), total, 101)
    assert seen.shape == (101, 5)
    assert (seen.dtype == bool) == binary
    assert ((seen >= 0) & (seen <= 1)).all()


@every_optimizer
def test_a_seed_fixes_the_search(name, binary):
    first, again, other = (proposals(find_optimizer(name, binary)(9, 6, 5, seed=s), total, 30) for s in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()


@every_optimizer
def test_starts_from_the_given_candidates(name, binary):
    start = np.array([[1, 0, 1]], dtype=bool if binary else float)
    assert find_optimizer(name, binary)(3, 6, 5, start=start).ask()[0] == pytest.approx(start[0].astype(float))


@pytest.mark.parametrize(("name", "binary"), [pair for pair in EVERY if pair[0] != "tpe"])
@given(population=st.integers(2, 9), dimensions=st.integers(1, 5), failing=st.sampled_from([0, 0.5, 1]))
def test_survives_small_swarms_and_failed_candidates(name, binary, population, dimensions, failing):
    rng = np.random.default_rng(0)

    def flaky(candidates):
        return np.where(rng.random(len(candidates)) < failing, np.nan, total(candidates))

    seen = proposals(find_optimizer(name, binary)(dimensions, population, 4), flaky, 40)
    assert ((seen >= 0) & (seen <= 1)).all()


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(InputError, match="mayfly, genetic, pso, random; got 'ifoa'"):
        find_optimizer("ifoa", True)


def test_a_class_must_suit_the_job():
    swarm = find_optimizer("pso", False)
    assert find_optimizer(swarm, False) is swarm
    with pytest.raises(InputError, match="bit masks"):
        find_optimizer(swarm, True)
