from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_classification
from sklearn.metrics import f1_score, precision_score

from swarmtext import Watch
from swarmtext.backends import choose_backend
from swarmtext.engine.optimizers.ifoa import PAPER_RADII, ImprovedFruitFly, reflect, search_radii
from swarmtext.routing.confidence import fit_inverse_temperature, fit_thresholds, probabilities
from swarmtext.routing.fitness import Fitness
from swarmtext.routing.folds import assign_folds, connected_groups, near_identical_pairs, stratified_sample
from swarmtext.routing.metrics import class_scores
from swarmtext.routing.problem import TrainingSet
from swarmtext.routing.settings import PRESETS, RouterOptions, router_settings
from swarmtext.routing.space import Space
from swarmtext.routing.tuning import cross_validation, tune
from swarmtext.text.documents import Texts
from swarmtext.text.settings import TextSettings
from swarmtext.text.views import fit_views


@pytest.fixture
def rows(backend):
    points, classes = make_classification(150, 30, n_informative=10, n_classes=3, class_sep=2, random_state=0)
    return TrainingSet.of_matrix(points.astype(np.float32), classes.astype(np.int32), np.arange(150), backend)


def tuning_for(rows, **options):
    return replace(
        router_settings(RouterOptions(**options), PRESETS).tuning, space=Space(typical_distance=rows.typical_distance)
    )


def tuned(rows, watch=None, **options):
    return tune(rows, np.arange(len(rows)), tuning_for(rows, **options), watch or Watch())


def test_the_fruit_fly_radii_follow_equation_4():
    assert search_radii(PAPER_RADII, 0.5, 2.0) == pytest.approx((2 / 17, 18))
    assert reflect(np.array([0.3, 1.0, -1.0, 0.3 + np.pi])) == pytest.approx([0.3, np.pi / 2 - 1, 1 - np.pi / 2, 0.3])


def test_flies_near_the_best_search_close_to_it_and_the_others_widely():
    start = np.repeat([[0.5], [0.55], [0.9], [1.0]], 200, axis=1)
    swarm = ImprovedFruitFly(200, 4, 1, start=start, paper=True)
    swarm.tell(np.array([0.9, 0.8, 0.2, 0.1]))
    assert abs(swarm.angles).max(axis=1) == pytest.approx([2 / 17, 2 / 17, np.pi / 4, np.pi / 4], rel=0.05)


def test_no_trial_is_solved_twice_and_starts_come_from_earlier_generations(rows):
    objective, calls = cross_validation(rows, np.arange(len(rows)), tuning_for(rows), Watch(), "Tuning"), []
    solve = objective.solver.solve
    objective.solver.solve = lambda trials, starts, tolerance: calls.append((trials, starts)) or solve(trials, starts)
    low, high = np.full(4, 0.5), np.full(4, 0.75)
    first = objective(np.array([low, high, low + 1e-4]))
    second = objective(np.array([high, high + 0.05]))
    assert first[0] == first[2] and second[0] == first[1]
    assert [len(trials) for trials, _ in calls] == [2, 1]
    assert calls[0][1] == [None, None]
    assert calls[1][1][0].parameters == calls[0][0][1]


def test_the_search_stops_when_it_levels_off_unless_given_a_length(rows):
    rows.views[0][:, :3] += 100 * (rows.classes[:, None] == np.arange(3))
    assert tuned(rows).stopped == "levelled off"
    assert len(tuned(rows, iterations=9).history) == 9


@pytest.mark.parametrize("views", [1, 2, 3, 4])
def test_each_view_leads_in_one_of_the_guesses(views):
    space = Space(views, profiles=True)
    first, *others, wide = map(space.parameters, space.guesses())
    assert first.view_weights == pytest.approx([1 / views] * views)
    leaders = [np.argmax(each.view_weights) for each in others if each.view_weights != first.view_weights]
    assert leaders == (list(range(views)) if views > 1 else [])
    assert wide.gamma < first.gamma and wide.C * wide.gamma == pytest.approx(first.C * first.gamma)
    assert others[-2].profile_weight < first.profile_weight < others[-1].profile_weight


def test_a_resumed_search_ends_where_an_unbroken_one_does(rows):
    stored = {}
    whole = tuned(rows, iterations=5, watch=Watch(checkpoints=stored))
    resumed = tuned(rows, iterations=5, watch=Watch(checkpoints=dict(list(stored.items())[:2])))
    assert (resumed.parameters, resumed.score) == (whole.parameters, whole.score)


def test_small_classes_do_not_steer_the_fitness(backend):
    classes = np.repeat([0, 1, 2], [10, 10, 2])
    rows = TrainingSet.of_matrix(np.eye(22), classes, np.arange(22), backend)
    fitness = Fitness("macro_f1", rows, slice(None), soft=True)
    values = np.eye(3, dtype=np.float32)[np.stack([classes, classes % 2])]
    right, wrong = backend.to_host(fitness(backend.to_device(values)))
    assert right == wrong > 0.99


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=40))
def test_scores_match_scikit_learn(pairs):
    true, predicted = np.array(pairs).T
    scores = class_scores(true, predicted)
    assert scores["macro_f1"] == pytest.approx(f1_score(true, predicted, average="macro"))
    assert scores["macro_precision"] == pytest.approx(
        precision_score(true, predicted, average="macro", zero_division=0)
    )
    assert all(
        c["recall_interval"][0] - 1e-9 <= c["recall"] <= c["recall_interval"][1] + 1e-9 for c in scores["classes"]
    )


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 20)), min_size=1, max_size=80), st.integers(0, 9))
def test_folds_keep_groups_whole_and_classes_even(pairs, seed):
    classes, groups = np.array(pairs).T
    fold = assign_folds(classes, groups, 5, seed)
    assert all(len(set(fold[groups == group])) == 1 for group in groups)
    fold = assign_folds(classes, np.arange(len(classes)), 5, seed)
    assert all(np.ptp(np.bincount(fold[classes == label], minlength=5)) <= 1 for label in classes)


def test_a_sample_keeps_the_class_mix():
    classes = np.repeat([0, 1], [900, 100])
    assert np.bincount(classes[stratified_sample(classes, 200, 0)]).tolist() == [180, 20]


def test_near_identical_texts_are_grouped():
    letter = "I was charged twice for the same order last week and nobody at the branch will return my calls or letters"
    texts = [letter, "The parcel never arrived", letter.upper(), letter + " ok", "水管漏水三天了没有人来修", ""]
    vectorizer, views, _ = fit_views(Texts(texts), TextSettings(), choose_backend("cpu"))
    assert connected_groups(6, near_identical_pairs(views[vectorizer.finest])).tolist() == [0, 1, 0, 0, 2, 3]


def test_calibration_recovers_the_true_temperature():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(8000, 4))
    classes = (probabilities(values, 3).cumsum(axis=1) > rng.random((8000, 1))).argmax(axis=1)
    assert fit_inverse_temperature(values, classes) == pytest.approx(3, rel=0.1)


def precision_threshold(confidence, right, copies, target):
    return fit_thresholds(confidence, right, copies, np.ones(len(right), bool)).reaching(target)[0]


def test_a_precision_threshold_needs_evidence_and_holds_on_new_rows():
    assert precision_threshold(np.linspace(0.5, 1, 20), np.ones(20, bool), np.arange(20), 0.95) is None
    rng, precisions = np.random.default_rng(0), []
    for _ in range(50):
        confidence = rng.uniform(0.5, 1, 2000)
        precisions.append(
            (precision_threshold(confidence, rng.random(2000) < confidence, np.arange(2000), 0.9) + 1) / 2
        )
    assert np.mean(np.array(precisions) >= 0.9) >= 0.9
    assert np.mean(precisions) < 0.93
