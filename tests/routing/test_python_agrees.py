"""The estimators do what their settings say, and what the command does."""

import numpy as np
import pytest
from sklearn.base import clone

from swarmtext import InputError, SwarmClassifier, SwarmClusterer, SwarmSVC, backends, load, read_corpus
from swarmtext.backends import choose_backend
from swarmtext.engine.optimizers.genetic import Genetic
from swarmtext.engine.optimizers.random_search import RandomMasks, RandomPoints
from swarmtext.sample import SAMPLE

CORPUS = read_corpus(SAMPLE)
TEXTS, LABELS = CORPUS.texts[:60], CORPUS.labels[:60]
QUICK = {"population": 4, "iterations": 1, "backend": "cpu"}


class OwnPoints(RandomPoints):
    pass


class OwnMasks(RandomMasks):
    pass


@pytest.fixture(scope="module", params=[(SwarmClassifier, OwnPoints), (SwarmClusterer, OwnMasks)])
def fitted(request):
    kind, optimizer = request.param
    return kind(optimizer=optimizer, random_state=np.random.RandomState(1), **QUICK).fit(TEXTS, LABELS)


@pytest.fixture
def loaded(fitted, tmp_path):
    fitted.save(tmp_path / "model.npz")
    return load(tmp_path)


def test_a_text_of_invisible_characters_is_blank(fitted):
    answer = getattr(fitted, "route", None) or fitted.assign
    assert answer(["\u200b", " \ufeff\u2060\n", ""]).review == ["no text"] * 3


def test_an_invisible_label_is_no_class():
    router = SwarmClassifier(**QUICK).fit([*TEXTS, "late"], [*LABELS, "\u200b"])
    assert set(router.classes_) == set(LABELS)


def test_the_backend_can_be_changed_after_fit_or_load(fitted, loaded, monkeypatch):
    asked = []
    monkeypatch.setattr(backends, "choose_backend", lambda name: asked.append(name) or choose_backend("cpu"))
    monkeypatch.setattr(backends, "GPU_WORTHWHILE_ROWS", 2)
    for rows in (2, 3):
        loaded.predict(TEXTS[:rows])
    monkeypatch.setattr(fitted, "backend", "gpu")
    fitted.predict(TEXTS[:1])
    assert asked == ["cpu", "auto", "gpu"]
    monkeypatch.undo()
    with pytest.raises(InputError, match="quantum"):
        loaded.set_params(backend="quantum").predict(TEXTS)


def test_a_loaded_model_names_the_optimizer_and_the_seed_that_made_it(fitted, loaded):
    name = f"{__name__}.{fitted.optimizer.__name__}"
    assert loaded.optimizer == fitted.summary_["settings"]["optimizer"] == name
    with pytest.raises(InputError, match="Pass its class"):
        clone(loaded).fit(TEXTS, LABELS)
    again = clone(loaded).set_params(optimizer=fitted.optimizer, backend="cpu").fit(TEXTS, LABELS)
    assert [row.mean for row in again.history_] == [row.mean for row in fitted.history_]


def test_one_of_our_optimizers_given_as_a_class_is_stored_by_its_name():
    assert SwarmClusterer(3, optimizer=Genetic, **QUICK).fit(TEXTS).model_.settings["optimizer"] == "genetic"


@pytest.mark.parametrize("pair", [[1, "a"], ["1", 1], [True, 2], [np.int64(1), np.str_("a")]])
def test_labels_of_mixed_types_are_refused(pair):
    for estimator, data in ((SwarmClassifier(**QUICK), TEXTS), (SwarmSVC(**QUICK), np.eye(60))):
        with pytest.raises(InputError, match="The labels mix"):
            estimator.fit(data, pair * 30)
