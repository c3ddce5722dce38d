import json

import pytest

from swarmtext.engine.optimizers.particle_swarm import ParticleSwarm
from swarmtext.jobs import train
from swarmtext.routing.recipe import fit_router

COLUMNS = ("--text", "Body", "--label", "Team")


def test_a_run_folder(desk, router):
    names = {"model.npz", "summary.json", "history.csv", "report.html", "suspects.csv", "conflicts.csv", "printed.txt"}
    assert {path.name for path in router.iterdir()} == names | {".swarmtext.json"}
    summary = json.loads((router / "summary.json").read_text(encoding="utf-8"))
    assert (summary["documents"], summary["backend"], summary["seed"]) == (90, "cpu", 0)
    assert summary["skipped"] == {"no text": 1, "no label": 1}
    assert summary["trials"] > 0 and summary["seconds"] > 0 and summary["parameters"]["C"] > 0
    assert min(summary["scores"]["accuracy"], summary["scores"]["macro_f1"]) > 0.9
    assert desk.read(router / "history.csv")[0]["iteration"] == "1"
    printed = (router / "printed.txt").read_text()
    assert "on the CPU" in printed and "billing" in printed and "no text: 1" in printed


def test_suspects_and_conflicts_give_the_rows_as_a_spreadsheet_numbers_them(desk, tmp_path):
    rows = list(desk.complaints(90))
    rows[10] = (rows[10][0], "billing")
    lines = [(), ("text", "label"), ("", "billing"), (), *rows, (rows[0][0], "network")]
    path = desk.write(tmp_path / "year.csv", ("Complaints in 2025",), lines)
    summary = desk.fit("train", path, "--out", tmp_path / "run", "--json").summary
    suspects = {row["row"]: row for row in desk.read(tmp_path / "run/suspects.csv")}
    assert [suspects["16"][name] for name in ("text", "label", "suggested")] == [*rows[10], "delivery"]
    conflicts = [(row["row"], row["label"]) for row in desk.read(tmp_path / "run/conflicts.csv")]
    assert conflicts == [("6", "billing"), ("96", "network")]
    assert summary == json.loads((tmp_path / "run/summary.json").read_text(encoding="utf-8"))
    assert not any(text in json.dumps(summary) for text, _ in rows)


def test_a_later_file_corrects_an_earlier_one(desk, tickets, tmp_path):
    first, second = desk.read(tickets)[:2]
    fixes = desk.write(
        tmp_path / "fixes.csv", ("Team", "Body"), [("network", first["Body"]), ("delivery", second["Body"])]
    )
    summary = desk.fit("train", tickets, fixes, *COLUMNS, "--out", tmp_path / "run", "--json").summary
    assert (summary["documents"], summary["skipped"]["relabelled in a later file"], summary["conflicts"]) == (90, 1, 0)


def test_a_label_map_that_matches_nothing_is_refused(desk, tickets, tmp_path):
    names = desk.write(tmp_path / "names.csv", ("cluster", "name"), [("0", "Money")])
    result = desk.fit("train", tickets, *COLUMNS, "--label-map", names, "--out", tmp_path / "run")
    assert "matches no label" in result.refusal()


def test_the_latest_period_is_scored_by_a_router_that_never_saw_it(desk, tmp_path):
    old = [(*row, f"2024-01-{1 + number % 28:02d}") for number, row in enumerate(desk.complaints(80))]
    new = [(text, "new team", "2024-06-01") for text, _ in desk.complaints(20, seed=1, labels=["billing"])]
    path = desk.write(tmp_path / "dated.csv", ("text", "label", "When"), [*new, *old])
    result = desk.fit("train", path, "--date", "When", "--precision", 0.8, "--out", tmp_path / "run")
    summary = json.loads((tmp_path / "run/summary.json").read_text(encoding="utf-8"))
    latest = summary["latest_period"]
    assert (summary["documents"], latest["since"], latest["documents"], latest["accuracy"]) == (
        100,
        "2024-06-01",
        20,
        0,
    )
    assert "since 2024-06-01" in result.out and "Precision 80%" in result.out


def test_options_reach_the_recipe(desk, tmp_path, monkeypatch):
    calls = []
    monkeypatch.setattr(train, "fit_router", lambda *given: calls.append(given) or fit_router(*given))
    rows = [(*row, "" if number < 2 else f"case {number // 2}") for number, row in enumerate(desk.complaints(60))]
    path = desk.write(tmp_path / "a.csv", ("text", "label", "Case"), rows)
    (tmp_path / "words.txt").write_text("蓝鲸鲸\n", encoding="utf-8")
    (tmp_path / "stop.txt").write_text("angry\n")
    lists = ("--dictionary", tmp_path / "words.txt", "--stop-words", tmp_path / "stop.txt")
    options = ("--metric", "accuracy", "--solver", "library", "--optimizer", "pso", "--seed", 7, "--group", "Case")
    assert desk.fit("train", path, *lists, *options, "--out", tmp_path / "run").status == 0
    ((_, _, grouped, settings, _),) = calls
    tuning, swarm, analyzer = settings.tuning, settings.tuning.swarm, settings.text.analyzer
    assert (tuning.metric, tuning.solver, tuning.final_solver) == ("accuracy", "library", "library")
    assert (swarm.optimizer, swarm.seed, swarm.population) == (ParticleSwarm, 7, 4)
    assert (analyzer.dictionary, analyzer.stop_words) == (["蓝鲸鲸"], ["angry"])
    assert grouped[1, :6].tolist() == [0, 1, 2, 2, 4, 4]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", (), "empty"),
        ("text,label\n", (), "No row"),
        ("text,label\nlate parcel,a\nlost parcel,a\nwet parcel,a\n", (), "class"),
        ("text,label\nlate,a\nlost,b\n", ("--text", "Body"), "Body"),
        ("text,label\nlate,a\nlost,b\n", ("--group", "Case"), "Case"),
        ("text,label\nlate,a\nlost,b\n", ("--metric", "luck"), "luck"),
        ("text,label\nlate,a\nlost,b\n", ("--precision", 95), "95"),
        ("text,label\nlate,a\nlost,b\n", ("--time-limit", 0), "--time-limit"),
        ("text,label,day\nlate,a,01/02/2024\nlost,b,03/02/2024\n", ("--date", "day"), "--date-format"),
    ],
)
def test_a_mistake_gives_one_message_and_leaves_nothing(desk, tmp_path, content, options, cause):
    (tmp_path / "a.csv").write_text(content)
    assert cause in desk.fit("train", tmp_path / "a.csv", *options, "--out", tmp_path / "run").refusal()
    assert not (tmp_path / "run").exists()


def test_evaluate_applies_the_label_map_of_training(desk, tmp_path):
    old, new = (desk.write(tmp_path / f"{seed}.csv", ("text", "label"), desk.complaints(60, seed)) for seed in (1, 2))
    names = desk.write(tmp_path / "names.csv", ("old", "new"), [("billing", "Office"), ("delivery", "Office")])
    assert desk.fit("train", old, "--label-map", names, "--out", tmp_path / "run").status == 0
    scores = desk.run("evaluate", tmp_path / "run", new, "--json").summary["scores"]
    assert (scores["confusion"]["labels"], scores["accuracy"]) == (["Office", "network"], 1)
