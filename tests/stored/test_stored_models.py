"""Models stored by earlier releases must open and answer as they did. Never regenerate these files."""

from pathlib import Path

import pytest

from swarmtext import load

FOLDER = Path(__file__).parent
TEXTS = ["Acme bills me twice", "水管又漏水了", "a pipe leaks"]


def test_a_router_of_format_1():
    router = load(FOLDER / "router-format-1.npz")
    assert router.predict(TEXTS).tolist() == ["billing", "repairs", "repairs"]
    assert router.predict_proba(TEXTS)[:, 0] == pytest.approx([0.9922, 0.0079, 0.004], abs=1e-3)


def test_topics_of_format_1():
    assert load(FOLDER / "topics-format-1.npz").predict(TEXTS).tolist() == [0, 0, 1]
