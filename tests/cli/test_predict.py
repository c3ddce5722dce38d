import json
import subprocess
import sys

import pytest

from swarmtext.files.readers import batches
from swarmtext.routing.model import Router


@pytest.fixture
def today(desk, tmp_path):
    rows = [("007", "my parcel is lost", "mine"), ("008", "", ""), (), ("009", "invoice charged twice", "")]
    return desk.write(tmp_path / "today.csv", ("Id", " body ", "predicted"), rows)


def test_rows_keep_their_order_and_columns(desk, router, today):
    result = desk.run("predict", router / "model.npz", today)
    assert [(row["Id"], row["predicted"], row["predicted_2"]) for row in result.rows] == [
        ("007", "mine", "delivery"),
        ("008", "", ""),
        ("009", "", "billing"),
    ]
    assert result.rows[1]["confidence"] == "" and result.rows[1]["review"]
    assert "on the CPU" in result.err


def test_top_and_explain(desk, router, today):
    first, blank, _ = desk.run("predict", router, today, "--top", 9, "--explain").rows
    assert {first["top2"], first["top3"]} == {"billing", "network"} and "top4" not in first
    assert float(first["confidence"]) >= float(first["top2_confidence"]) >= float(first["top3_confidence"])
    assert "parcel" in first["words"] and blank["top2"] == blank["words"] == ""


def test_json_is_alone_on_standard_output(desk, router, today, tmp_path):
    summary = desk.run("predict", router, today, "--json", "--out", tmp_path / "routed.jsonl").summary
    assert (summary["records"], summary["documents"], summary["skipped"]) == (3, 2, {"no text": 1})
    assert json.loads((tmp_path / "routed.jsonl").read_text().splitlines()[0])["predicted_2"] == "delivery"
    assert desk.run("predict", router, today, "--json").summary["counts"] == summary["counts"]


@pytest.mark.parametrize(
    ("model", "added"), [("router", "predicted,confidence,review"), ("topics", "cluster,name,review")]
)
def test_a_day_with_only_a_header_gives_an_empty_result(desk, request, tmp_path, model, added):
    result = desk.run("predict", request.getfixturevalue(model), desk.write(tmp_path / "quiet.csv", ("Id", "Body"), []))
    assert (result.status, result.out.strip()) == (0, f"Id,Body,{added}")


def test_a_file_is_routed_in_batches_and_its_drift_is_reported(desk, router, tmp_path, monkeypatch):
    sizes, route = [], Router.route
    monkeypatch.setattr(batches, "BATCH_ROWS", 25)
    monkeypatch.setattr(Router, "route", lambda self, texts, *how: sizes.append(len(texts)) or route(self, texts, *how))
    path = desk.write(tmp_path / "outage.csv", ("Body", "Team"), desk.complaints(60, seed=1, labels=["network"]))
    result = desk.run("predict", router, path)
    assert sizes == [25, 25, 10] and [row["predicted"] for row in result.rows] == ["network"] * 60
    assert "network is 100% here against 33%" in result.err
    usual = desk.write(tmp_path / "usual.csv", ("Body", "Team"), desk.complaints(60, seed=1))
    assert desk.run("predict", router, usual, "--json").summary["drift"] == []
    foreign = desk.write(tmp_path / "foreign.csv", ("Body",), [(f"小区噪音{number}",) for number in range(40)])
    assert "review rate is far" in desk.run("predict", router, foreign).err


def test_nothing_is_replaced_without_force(desk, router, today, tmp_path):
    before = today.read_bytes()
    (tmp_path / "old.csv").write_text("kept")
    assert "--force" in desk.run("predict", router, today, "--out", tmp_path / "old.csv").refusal()
    assert (today.read_bytes(), (tmp_path / "old.csv").read_text()) == (before, "kept")
    assert "Wrote 3 rows" in desk.run("predict", router, today, "--out", tmp_path / "old.csv", "--force").out
    assert len(desk.read(tmp_path / "old.csv")) == 3


def test_mistakes(desk, router, today, tmp_path):
    assert "Body" in desk.run("predict", router, desk.write(tmp_path / "a.csv", "xy", [("late", "lost")])).refusal()
    assert "nowhere" in desk.run("predict", tmp_path / "nowhere", today).refusal()
    assert "today.csv" in desk.run("predict", today, today).refusal()
    assert ".xlsx" in desk.run("predict", router, today, "--out", tmp_path / "a.doc").refusal()
    assert "quantum" in desk.run("predict", router, today, "--backend", "quantum").refusal()


def test_one_row_from_standard_input_loads_no_heavy_library(router):
    command = [sys.executable, "-X", "importtime", "-m", "swarmtext", "predict", router, "-"]
    result = subprocess.run(command, input="my parcel is lost\n", capture_output=True, text=True, check=True)
    assert "my parcel is lost,delivery," in result.stdout
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"sklearn", "numba", "cupy", "cuml", "pandas", "dask", "swarmtext.backends.gpu.probe"}


def test_evaluate_headlines_the_rows_that_the_model_has_not_seen(desk, router, tickets, tmp_path):
    old = [(row["Body"], row["Team"]) for row in desk.read(tickets)[:30]]
    new = [(text, label.upper()) for text, label in desk.complaints(9, seed=1)]
    path = desk.write(tmp_path / "week.csv", ("Body", "Team"), [*old, *new, ("wifi outage again", "legal")])
    summary = desk.run("evaluate", router, path, "--json").summary
    assert (summary["documents"], summary["trained_on"], summary["scores"]["accuracy"]) == (10, 30, 0.9)
    assert summary["scores_with_trained_rows"]["accuracy"] == 39 / 40
    printed = desk.run("evaluate", router, path).out
    assert "On new rows: accuracy 90.0%" in printed and "Left out 30 rows" in printed and "'legal'" in printed
    assert "say nothing about new documents" in desk.run("evaluate", router, tickets).out


def test_precision_sets_the_threshold_or_names_one_within_reach(desk, router, topics, today):
    assert desk.run("predict", router, today, "--precision", 0.9, "--json").summary["precision"] == 0.9
    assert "highest within reach is 96%" in desk.run("predict", router, today, "--precision", 0.999).refusal()
    assert "between 0 and 1" in desk.run("predict", router, today, "--precision", 95).refusal()
    assert "needs a router" in desk.run("predict", topics, today, "--precision", 0.9).refusal()


def test_a_file_with_a_new_subject_says_how_much_is_off_topic(desk, tmp_path):
    known = desk.write(tmp_path / "known.csv", ("text", "label"), desk.complaints(400, labels=("billing", "delivery")))
    assert desk.fit("train", known, "--out", tmp_path / "run").status == 0
    usual, mixed = (
        desk.run(
            "predict", tmp_path / "run", desk.write(tmp_path / "new.csv", ("text", "label"), rows), "--json"
        ).summary
        for rows in (desk.complaints(300, 1, ("billing", "delivery")), desk.complaints(300, 1))
    )
    odd = next(iter(desk.complaints(1, labels=("network",))))
    resent = desk.write(
        tmp_path / "resent.csv", ("text", "label"), [*desk.complaints(300, 1, ("billing", "delivery")), *[odd] * 100]
    )
    assert desk.run("predict", tmp_path / "run", resent, "--json").summary["off_topic_share"] < 0.1
    assert usual["off_topic_share"] < 0.1 and usual["drift"] == []
    assert mixed["off_topic_share"] == pytest.approx(1 / 3, abs=0.1) and "of no class" in mixed["drift"][0]
