"""Models stored by earlier releases must open and answer as they did. Never regenerate these files.

A release's folder holds models that it made from the bundled sample, and its answers to 0.2.0's new.csv or new.arff.
new.csv has markup, a signature and other scripts, so that a change to how texts are prepared shows here.
"""

import json
from pathlib import Path

import pytest

from swarmtext import load
from swarmtext.cli import main

FOLDER = Path(__file__).parent
TEXTS = ["Acme bills me twice", "水管又漏水了", "a pipe leaks"]
RELEASED = sorted(FOLDER.glob("*/*.npz"))


def test_a_router_of_0_1_0():
    router = load(FOLDER / "router-format-1.npz")
    assert router.predict(TEXTS).tolist() == ["billing", "repairs", "repairs"]
    assert router.predict_proba(TEXTS)[:, 0] == pytest.approx([0.9922, 0.0079, 0.004], abs=1e-3)


def test_topics_of_0_1_0():
    assert load(FOLDER / "topics-format-1.npz").predict(TEXTS).tolist() == [0, 0, 1]


def records(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize("stored", RELEASED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_released_model_gives_its_answers(stored, saved_again, tmp_path):
    model, out = stored, tmp_path / "answers.jsonl"
    if saved_again:
        load(stored).save(model := tmp_path / "model.npz")
    new = FOLDER / "0.2.0" / ("new.arff" if "counts" in stored.stem else "new.csv")
    top = "3" if "router" in stored.stem else "1"
    with pytest.raises(SystemExit, match="0"):
        main(["predict", str(model), str(new), "--explain", "--top", top, "--out", str(out)])
    for answer, expected in zip(records(out), records(stored.with_suffix(".jsonl")), strict=True):
        assert {name: answer[name] for name in expected} == pytest.approx(expected, abs=2e-4)
