"""Routers of several labels a row and of levels, from training to evaluation."""

import json
import random

import pytest
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

TEAMS = ("billing", "delivery", "network")
ISSUES = {"new": "first fresh begin opening", "again": "repeat recurring twice still"}
LEVELS = ("--label", "Team", "--label", "Issue")


def listed(desk, count, seed):
    """Texts about one subject or two, and their teams."""
    draw = random.Random(seed)
    for _ in range(count):
        teams = draw.sample(TEAMS, draw.choice((1, 2)))
        yield " ".join(text for text, _ in desk.complaints(len(teams), draw.random(), teams)), teams


def levelled(desk, count, seed):
    draw = random.Random(seed)
    for text, team in desk.complaints(count, seed):
        issue = draw.choice(list(ISSUES))
        yield " ".join([text, *draw.sample(ISSUES[issue].split(), 3)]), team, issue


def train(desk, folder, header, rows, *options):
    dated = [(*row, f"2025-{1 + number % 10:02d}-01") for number, row in enumerate(rows)]
    path = desk.write(folder / "year.csv", (*header, "When"), dated)
    result = desk.fit("train", path, *options, "--date", "When", "--precision", 0.8, "--out", folder / "run")
    assert result.status == 0, result.err
    (folder / "printed.txt").write_text(result.out)
    return folder


@pytest.fixture(scope="module")
def sets(desk, tmp_path_factory):
    rows = [(text, ", ".join(teams)) for text, teams in listed(desk, 150, 0)]
    rows[0] = (next(desk.complaints(1, 5))[0], "network, delivery")  # it is about billing
    return train(desk, tmp_path_factory.mktemp("sets"), ("text", "label"), rows)


@pytest.fixture(scope="module")
def paths(desk, tmp_path_factory):
    rows = list(levelled(desk, 150, 0))
    rows[0] = (rows[0][0], "network", rows[0][2])  # likewise
    return train(desk, tmp_path_factory.mktemp("paths"), ("text", "Team", "Issue"), rows, *LEVELS)


def results(folder):
    summary, page, printed = (
        (folder / name).read_text("utf-8") for name in ("run/summary.json", "run/report.html", "printed.txt")
    )
    return json.loads(summary), page, printed


def test_the_results_of_sets_give_micro_f1_and_no_confusion_matrix(sets):
    summary, page, printed = results(sets)
    assert summary["labels"] == "several labels"
    assert [row["label"] for row in summary["scores"]["classes"]] == list(TEAMS)
    for scores in (summary["scores"], summary["latest_period"]):
        assert scores["micro_f1"] > 0.9 and f"micro-F1 {scores['micro_f1']:.1%}" in printed
        assert f"{scores['micro_f1']:.1%}" in page
    assert "Micro-F1" in page and "onfusion matrix" not in page


def test_the_results_of_levels_give_each_level_s_accuracy(paths):
    summary, page, printed = results(paths)
    assert (summary["labels"], summary["label_column"]) == ("levels", "Team > Issue")
    for scores in (summary["scores"], summary["latest_period"]):
        team, issue = scores["levels"]
        assert team["accuracy"] >= issue["accuracy"] == scores["accuracy"] > 0.9
        assert f"down to Team {team['accuracy']:.1%}" in printed
    assert "6 paths through 2 levels" in printed and "correct down to Team" in page and "Confusion matrix" in page


@pytest.mark.parametrize(("name", "options"), [("sets", ()), ("paths", LEVELS)])
def test_mended_suspects_can_be_given_back(desk, request, tmp_path, name, options):
    folder = request.getfixturevalue(name)
    suspect = desk.read(folder / "run/suspects.csv")[0]
    assert suspect["row"] == "2" and suspect["suggested"].startswith("billing")
    mended = desk.write(tmp_path / "mended.csv", suspect, [(suspect | {"label": suspect["suggested"]}).values()])
    summary = desk.fit("train", folder / "year.csv", mended, *options, "--out", tmp_path / "run", "--json").summary
    assert (summary["documents"], summary["skipped"]) == (150, {"relabelled in a later file": 1})
    assert "2" not in [row["row"] for row in desk.read(tmp_path / "run/suspects.csv")]


def test_a_routed_file_of_paths_can_be_given_back(desk, paths, tmp_path):
    today = desk.write(tmp_path / "today.csv", ["text"], [row[:1] for row in levelled(desk, 10, 1)])
    routed = tmp_path / "routed.csv"
    desk.run("predict", paths / "run", today, "--out", routed)
    again = "train", paths / "year.csv", routed, *LEVELS, "--out", tmp_path / "run", "--json"
    assert "columns named 'Team' and 'Issue'" in desk.fit(*again).refusal()
    rows = [row | {"Team": "legal" * (at < 5), "Issue": "NEW" * (at < 5)} for at, row in enumerate(desk.read(routed))]
    desk.write(routed, rows[0], map(dict.values, rows))
    sizes = {row["label"]: row["rows"] for row in desk.fit(*again).summary["scores"]["classes"]}
    assert (sizes["legal > new"], sum(sizes.values())) == (5, 155)


def test_evaluate_scores_sets_as_scikit_learn_does(desk, sets, tmp_path):
    rows = list(listed(desk, 40, 1))
    rows[:3] = [(text, ["legal", *teams]) for text, teams in rows[:3]]
    cells = [*((text, json.dumps(teams)) for text, teams in rows), ("no team at all", "[]")]
    path = desk.write(tmp_path / "new.csv", ("text", "label"), cells)
    summary = desk.run("evaluate", sets / "run", path, "--json").summary
    given = [row["predicted"].split("; ") for row in desk.run("predict", sets / "run", path).rows[:40]]
    truth, given = map(MultiLabelBinarizer().fit([[*TEAMS, "legal"]]).transform, ([row[1] for row in rows], given))
    assert summary["scores"]["micro_f1"] == pytest.approx(f1_score(truth, given, average="micro"))
    assert summary["scores"]["accuracy"] == (truth == given).all(axis=1).mean()
    assert summary["skipped"] == {"no label": 1} and "wrong: 3, such as 'legal'." in summary["notes"][0]


def test_evaluate_follows_the_router_s_scheme(desk, sets, router, tmp_path):
    single = desk.write(tmp_path / "single.csv", ("text", "label"), desk.complaints(12, 3))
    assert desk.run("evaluate", sets / "run", single, "--json").summary["scores"]["micro_f1"] > 0.9
    assert "Only a router trained on lists" in desk.run("evaluate", router, sets / "year.csv").refusal()
    assert "no levels" in desk.run("evaluate", router, single, *LEVELS).refusal()


def test_evaluate_takes_the_levels_or_whole_paths(desk, paths, tmp_path):
    rows = list(levelled(desk, 30, 1))
    rows[:6] = [(text, team, "new" if issue == "again" else "again") for text, team, issue in rows[:6]]
    path = desk.write(
        tmp_path / "a.csv", ("text", "Team", "Issue", "Path"), [(*row, " > ".join(row[1:])) for row in rows]
    )
    for options in ((), LEVELS, ("--label", "Path")):
        scores = desk.run("evaluate", paths / "run", path, *options, "--json").summary["scores"]
        assert scores["levels"] == [{"name": "Team", "accuracy": 1}, {"name": "Issue", "accuracy": 0.8}]
    for column in ("Team", "Issue"):
        assert "each level" in desk.run("evaluate", paths / "run", path, "--label", column).refusal()


def test_topics_are_scored_against_paths_but_not_against_sets(desk, sets, paths, tmp_path):
    out = "-k", 3, "--out", tmp_path / "run", "--force", "--json"
    assert "holds lists" in desk.fit("cluster", sets / "year.csv", "--label", "label", *out).refusal()
    summary = desk.fit("cluster", sets / "year.csv", *out).summary
    assert "scores" not in summary and "holds lists" in summary["notes"][0]
    summary = desk.fit("cluster", paths / "year.csv", *LEVELS, *out).summary
    assert (summary["label_column"], summary["mirrors"]) == ("Team > Issue", [])
    again = desk.run("evaluate", tmp_path / "run", paths / "year.csv", "--json").summary
    assert again["scores"]["nmi"] == pytest.approx(summary["scores"]["nmi"])
    assert "holds lists" in desk.run("compare", "train", sets / "year.csv", "--out", tmp_path / "c").refusal()
