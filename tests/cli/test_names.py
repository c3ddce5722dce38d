"""The names in a run's names.csv, as people save it."""

import csv
import json
import shutil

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
    assert list(desk.read(run / "clusters.csv")[0]) == ["name", "text", "cluster", "name_2", "review"]
    for column, against in (("name", "labels"), ("name_2", "topics")):
        trained = desk.fit("train", run / "clusters.csv", "--label", column, "--out", tmp_path / column, "--json")
        assert trained.summary["scored_against"] == against
    desk.fit("cluster", run / "clusters.csv", "-k", 3, "--out", tmp_path / "again")
    mirrors = json.loads((tmp_path / "again/summary.json").read_bytes())["mirrors"]
    assert [mirror["column"] for mirror in mirrors] == ["name"]
