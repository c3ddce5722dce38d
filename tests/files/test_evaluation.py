from types import SimpleNamespace

import numpy as np
import pytest

from swarmtext.engine.watch import Watch
from swarmtext.errors import InputError
from swarmtext.files.label_scheme import LabelScheme
from swarmtext.files.options import ReadOptions
from swarmtext.files.readers import batches
from swarmtext.files.writers.tables import write_table
from swarmtext.jobs.evaluate import run_evaluate
from swarmtext.routing.metrics import class_scores
from swarmtext.routing.model import Router


class EchoRouter(Router):
    """Answers with a text's first word, and has it reviewed if the text ends in a question mark."""

    kind, takes_counts, classes, settings = "router", False, ["Billing", "Post"], {}
    label_map, text_columns, label_column = {"mail": "Post"}, ["text"], "label"
    scheme = LabelScheme()

    def __init__(self):
        vars(self)["batch_sizes"] = []

    def route(self, documents, backend):
        texts = documents.texts
        self.batch_sizes.append(len(texts))
        reviews = ["unsure" if text.endswith("?") else "" for text in texts]
        return SimpleNamespace(predicted=[text.split()[0] for text in texts], review=reviews)

    def seen(self, documents):
        return np.array(["old" in text for text in documents.texts])


@pytest.fixture
def router(monkeypatch):
    router = EchoRouter()
    monkeypatch.setattr("swarmtext.jobs.evaluate.load_model", lambda path: router)
    return router


def evaluate(tmp_path, rows):
    write_table(tmp_path / "a.csv", ["text", "label"], rows)
    return run_evaluate(tmp_path, tmp_path / "a.csv", ReadOptions(), "cpu", Watch()) | {"seconds": 0}


def test_batches_give_the_scores_of_the_whole_file(tmp_path, monkeypatch, router):
    rows = [("Post a", "post "), ("Post b?", "Mail"), ("Billing c", "Post"), ("Billing d", "Billing")] * 5
    rows += [("Post old", "Post"), ("Post e", " "), ("", "Post"), ("Post f", "fraud"), *[("Post g", "Fraud")] * 2]
    whole = evaluate(tmp_path, rows)
    monkeypatch.setattr(batches, "BATCH_ROWS", 3)
    assert evaluate(tmp_path, rows) == whole
    assert max(router.batch_sizes[1:]) == 3
    labels, answers = ["Post"] * 15 + ["Billing"] * 5 + ["Fraud"] * 3, ["Post"] * 10 + ["Billing"] * 10 + ["Post"] * 3
    assert whole["scores"] == class_scores(labels, answers)
    assert (whole["trained_on"], whole["skipped"]) == (1, {"no text": 1, "no label": 1})
    assert whole["routed"] == {"coverage": 18 / 23, "precision": 10 / 18}


def test_a_column_of_ids_is_refused_before_any_row_is_scored(tmp_path, router):
    with pytest.raises(InputError, match="ids or free text"):
        evaluate(tmp_path, [("Post a", f"id{number}") for number in range(2000)])
    assert not router.batch_sizes
