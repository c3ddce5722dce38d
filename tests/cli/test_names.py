"""The names in a run's names.csv, as people save it."""

import csv
import json
import re
import shutil
from dataclasses import replace
from itertools import combinations

import pytest

from swarmtext import load


@pytest.fixture
def run(topics, tmp_path):
    return shutil.copytree(topics, tmp_path / "run")


def name_topics(desk, run, names):
    rows = [row | {"name": names.get(row["cluster"], row["name"])} for row in desk.read(run / "names.csv")]
    desk.write(run / "names.csv", rows[0], map(dict.values, rows))
    return rows


@pytest.mark.parametrize(
    ("encoding", "delimiter", "columns"),
    [
        ("utf-8-sig", ",", ["cluster", "name", "size", "keywords"]),
        ("gbk", ";", ["cluster", "name", "size", "keywords"]),
        ("utf-16", "\t", ["cluster", "name"]),
        ("utf-8", ",", ["owner", "cluster", "keywords", "name"]),
    ],
)
def test_predict_names_and_merges_topics(desk, tickets, run, encoding, delimiter, columns):
    rows = name_topics(desk, run, {"0": "账单, 退款 ", "2": "账单,退款"})
    with (run / "names.csv").open("w", newline="", encoding=encoding) as file:
        sorted_by_hand = ([row.get(name, "Ann") for name in columns] for row in reversed(rows))
        csv.writer(file, delimiter=delimiter).writerows([columns, *sorted_by_hand, [""] * len(columns)])
    names = {row["cluster"]: row["name"] for row in desk.run("predict", run, tickets).rows}
    assert names == {"0": "账单,退款", "1": "1", "2": "账单,退款", "": ""}
    assert load(run / "model.npz").model_.names == [names[number] for number in "012"]


def test_names_stay_text_and_travel_with_a_saved_model(desk, tickets, run, tmp_path):
    name_topics(desk, run, dict.fromkeys("012", "=1+1 \x1b[2J"))
    load(run).save(tmp_path / "topics.npz")
    printed = desk.run("predict", tmp_path / "topics.npz", tickets, "--out", tmp_path / "a.csv").out
    assert desk.read(tmp_path / "a.csv")[0]["name"] == "'=1+1 \x1b[2J"
    assert "\x1b" not in printed and "100.0%" in printed


@pytest.mark.parametrize("change", [{"cluster": "7"}, {"size": "999"}, {"keywords": "other words here"}])
def test_the_names_of_another_run_are_refused(desk, tickets, run, change):
    rows = name_topics(desk, run, {"0": "Money"})
    desk.write(run / "names.csv", rows[0], map(dict.values, [rows[0] | change, *rows[1:]]))
    assert "from another run" in desk.run("predict", run, tickets).refusal()


def test_a_name_column_is_a_topic_only_beside_its_cluster(desk, tmp_path):
    rows = [(label, text) for text, label in desk.complaints(60)]
    path, run = desk.write(tmp_path / "a.csv", ("name", "text"), rows), tmp_path / "run"
    desk.fit("cluster", path, "-k", 3, "--out", run)
    assert list(desk.read(run / "clusters.csv")[0]) == ["name", "text", "cluster", "name_2", "review", "incident"]
    for column, against in (("name", "labels"), ("name_2", "topics")):
        trained = desk.fit("train", run / "clusters.csv", "--label", column, "--out", tmp_path / column, "--json")
        assert trained.summary["scored_against"] == against
    desk.fit("cluster", run / "clusters.csv", "-k", 3, "--out", tmp_path / "again")
    mirrors = json.loads((tmp_path / "again/summary.json").read_bytes())["mirrors"]
    assert [mirror["column"] for mirror in mirrors] == ["name"]


@pytest.fixture
def february(desk, tmp_path):
    leaks = ["pipe", "leak", "ceiling", "flood", "plumber", "damp", "water", "burst"]
    texts = [*(text for text, _ in desk.complaints(45, seed=1)), *map(" ".join, list(combinations(leaks, 5))[::2])]
    return desk.write(tmp_path / "february.csv", ["Body"], zip(texts))


def test_from_carries_names_and_merges_and_says_what_is_new(desk, run, february, tmp_path):
    name_topics(desk, run, {"0": "<b>Money</b>", "2": "<b>Money</b>"})
    out = tmp_path / "next"
    printed = desk.run("cluster", february, "--from", run, "--out", out).out
    assert "Kept 3 topics and added 1" in printed and re.search(r"0\+2 +<b>Money</b> +\d+", printed)
    assert [row["name"] for row in desk.read(out / "names.csv")] == ["<b>Money</b>", "", "<b>Money</b>", ""]
    rows = desk.read(out / "clusters.csv")
    for row in rows:
        del row["incident"]  # which a model does not give
    assert rows == desk.run("predict", out, february).rows and {row["cluster"] for row in rows[45:]} == {"3"}
    page = (out / "report.html").read_text("utf-8")
    assert '<b>0+2</b> <span data-name="0">&lt;b&gt;Money' in page and "<b>Money" not in page and "What changed" in page
    train = "train", out / "clusters.csv", "--text", "Body", "--label", "cluster", "--label-map", out / "names.csv"
    assert len(desk.fit(*train, "--out", tmp_path / "router", "--json").summary["scores"]["classes"]) == 3
    assert "holds a router" in desk.run("cluster", february, "--from", tmp_path / "router", "--out", out).refusal()


def test_no_rerun_loses_a_typed_name(desk, tickets, run, february, tmp_path):
    def cluster(out, *options):
        return desk.fit("cluster", february, "--text", "Body", "--out", out, "--force", *options)

    other = tmp_path / "other"
    for name in ("Money", "Bills"):  # a copy follows its source
        name_topics(desk, run, {"0": name})
        assert cluster(other, "--from", run).status == 0
    name_topics(desk, other, {"3": "Leaks"})
    assert "holds your topic names" in cluster(other, "--from", run).refusal()
    assert cluster(other, "--from", other).status == 0
    assert "holds your topic names" in cluster(other, "--from", run).refusal()
    assert "holds your topic names" in cluster(other).refusal()
    assert desk.fit("train", tickets, "--text", "Body", "--label", "Team", "--out", other, "--force").status == 0
    assert [row["name"] for row in desk.read(other / "names.csv")] == ["Bills", "", "", "Leaks"]
    rows = [row | {"owner": "Ann"} for row in desk.read(run / "names.csv")]
    desk.write(run / "names.csv", rows[0], map(dict.values, rows))
    assert "edited" in cluster(run, "--from", run).refusal()


def test_a_run_without_a_baseline_knows_its_rows_by_clusters_csv(desk, tickets, run, tmp_path):
    replace(load(run).model_, baseline=None).save(run / "model.npz")  # as one of 0.2.0 opens
    summary = desk.run("cluster", tickets, "--from", run, "--out", tmp_path / "next", "--json").summary
    assert (summary["new_documents"], summary["changes"]) == (0, [])
