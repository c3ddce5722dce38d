"""Each search must decide its model. Both problems are ones that the search's start gets wrong."""

import numpy as np
import pytest
from sklearn.metrics import normalized_mutual_info_score as nmi

from swarmtext import Optimizer, SwarmClassifier, SwarmClusterer, load
from swarmtext.topics import merging


class StaysAtItsStart(Optimizer):
    def prepare(self):
        pass

    def ask(self):
        return self.start

    def tell(self, scores):
        pass


class StaysAtItsMasks(StaysAtItsStart):
    binary = True


def parity(count, seed):
    """The class depends on two words together, which the first guess's wide kernel and class profiles miss."""
    rng, colours, things = (
        np.random.default_rng(seed),
        ["red", "blue", "green", "pink"],
        ["door", "lamp", "sofa", "desk"],
    )
    first, last, *fillers = *rng.integers(4, size=(2, count)), *rng.integers(12, size=(3, count))
    texts = [f"{colours[a]} w{b} w{c} w{d} {things[e]}" for a, e, b, c, d in zip(first, last, *fillers, strict=True)]
    return texts, (first + last) % 2


def test_the_best_trial_becomes_the_stored_router(tmp_path):
    training, new = parity(200, seed=0), parity(500, seed=1)
    assert SwarmClassifier(optimizer=StaysAtItsStart, backend="cpu").fit(*training).score(*new) < 0.8
    router = SwarmClassifier(backend="cpu").fit(*training)
    router.save(tmp_path / "model.npz")
    assert load(tmp_path).score(*new) > 0.9
    assert router.summary_["scores"]["accuracy"] > 0.85, "the searches that check it must reach their models too"
    finalists = sorted(router.trials_, key=lambda trial: -trial.score)[:3]
    assert any(np.array_equal(trial.parameters.gammas, router.model_.svm.gammas) for trial in finalists)


@pytest.mark.parametrize(("optimizer", "least", "most"), [(StaysAtItsMasks, 0, 0.92), ("mayfly", 0.97, 1)])
def test_the_best_cuts_decide_the_stored_topics(monkeypatch, tmp_path, optimizer, least, most):
    """With this much noise, the starting cuts fall anywhere."""
    monkeypatch.setattr(merging, "START_NOISE", 1000)
    topics, scores = np.arange(600) % 10, []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        texts = [" ".join([*(f"t{t}w{w}" for w in rng.integers(10, size=5)), f"m{rng.integers(99)}"]) for t in topics]
        SwarmClusterer(10, optimizer=optimizer, backend="cpu", random_state=seed).fit(texts).save(
            tmp_path / "model.npz"
        )
        scores.append(nmi(topics, load(tmp_path).predict(texts)))
    assert least <= np.mean(scores) <= most + 1e-9
