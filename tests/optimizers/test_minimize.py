import time

import numpy as np
import pytest
from scipy.stats import ortho_group

from swarmtext import InputError, minimize


@pytest.mark.parametrize("optimizer", ["mayfly", "ifoa"])
def test_a_turned_and_stretched_bowl_is_solved_within_its_bounds(optimizer, backend):
    turn = backend.to_device(ortho_group.rvs(8, random_state=0) * np.geomspace(1, 30, 8))

    def bowl(points):
        assert bool(((points >= 90) & (points <= 110)).all())
        return (((points - 103) @ turn) ** 2).sum(axis=1) + 7

    found = minimize(bowl, [(90, 110)] * 8, optimizer=optimizer, backend=backend.name)
    assert found.x == pytest.approx(np.full(8, 103), abs=0.01) and found.fun == pytest.approx(7, abs=1e-4)
    assert (found.history[-1].best, found.history[-1].evaluations) == (found.fun, 10_000)


@pytest.mark.parametrize("optimizer", ["mayfly", "ifoa"])
def test_an_optimum_on_a_bound_and_a_fixed_dimension(optimizer):
    found = minimize(lambda points: points.sum(axis=1), [(-1, 2), (5, 5), (0, 1e-3)], optimizer=optimizer)
    assert found.x == pytest.approx([-1, 5, 0], abs=1e-5)


def test_on_many_bits_the_mayfly_matches_its_rivals_in_half_the_evaluations():
    def walls(masks):
        return (masks != np.roll(masks, 1, axis=1)).sum(axis=1)

    rivals = [minimize(walls, bits=1000, optimizer=name, evaluations=6000).fun for name in ("genetic", "pso")]
    found = minimize(walls, bits=1000, evaluations=3000)
    assert found.x.dtype == bool and walls(found.x[None])[0] == found.fun < min(rivals)


def test_an_objective_may_fail_or_overwrite_its_input():
    def rude(masks):
        values, masks[:] = np.where(masks[:, 0], np.nan, -masks.sum(axis=1)), False
        return values

    assert minimize(rude, bits=30, evaluations=2000).x.tolist() == [False] + [True] * 29
    with pytest.raises(InputError, match="every candidate"):
        minimize(lambda masks: np.full(len(masks), np.nan), bits=3, evaluations=200)


def test_progress_and_a_time_limit():
    seen = []

    def slow(points):
        time.sleep(0.01)
        return points[:, 0]

    found = minimize(slow, [(0, 1)], evaluations=10**9, time_limit=0.05, progress=lambda *steps: seen.append(steps))
    assert found.stopped == "time limit" and seen[0] == (found.history[0].evaluations, 10**9)
    assert seen == [(row.evaluations, 10**9) for row in found.history]


@pytest.mark.parametrize("optimizer", ["mayfly", "ifoa"])
@pytest.mark.parametrize("seed", range(3))
def test_a_small_region_is_found_when_all_else_fails(optimizer, seed, backend):
    def bowl(points):
        return backend.xp.where(abs(points - 3).max(axis=1) < 0.4, ((points - 3) ** 2).sum(axis=1), np.nan)

    found = minimize(bowl, [(-5, 5)] * 2, optimizer=optimizer, evaluations=3000, seed=seed, backend=backend.name)
    assert found.x == pytest.approx([3, 3], abs=1e-3)


@pytest.mark.parametrize("option", [{"evaluations": None}, {"time_limit": "3"}, {"progress": True}])
def test_an_option_of_the_wrong_kind_is_named(option):
    with pytest.raises(InputError, match=next(iter(option))):
        minimize(lambda points: points[:, 0], [(0, 1)], **option)


def test_an_objective_of_one_candidate_is_told_what_is_expected():
    with pytest.raises(InputError, match="one candidate a row"):
        minimize(lambda point: (point**2).sum(), [(0, 1)] * 3)


@pytest.mark.parametrize(
    "problem",
    [
        {},
        {"bits": 3, "bounds": [(0, 1)]},
        {"bits": 0},
        {"bounds": (0, 1)},
        {"bounds": [(1, 0)]},
        {"bounds": [(0, None)]},
        {"bounds": [(-1e308, 1e308)]},
    ],
)
def test_a_misshapen_problem_is_refused(problem):
    with pytest.raises(InputError, match="bounds|bits"):
        minimize(lambda points: points[:, 0], **problem)
