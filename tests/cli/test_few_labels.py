"""From no labels to a router: `suggest`, `train` on what comes back, and `evaluate --against`."""

import openpyxl
import pytest

from swarmtext.files.writers.tables import write_table

BODY = ("--text", "Body")


@pytest.fixture(scope="module")
def truth(desk):
    return dict(desk.complaints(300))


@pytest.fixture
def year(desk, truth, tmp_path):
    rows = [(f"{number:04d}", text) for number, text in enumerate([*truth, *list(truth)[:40], ""])]
    return desk.write(tmp_path / "year.csv", ("Id", "Body"), rows)


def filled(desk, path, truth, column="label", most=None):
    rows = desk.read(path)
    answers = [row | {column: truth[row["Body"]]} for row in rows[:most]] + rows[most or len(rows) :]
    return desk.write(path, rows[0], map(dict.values, answers))


def test_two_rounds_and_a_router(desk, year, truth, tmp_path):
    first, second, before = tmp_path / "1.csv", tmp_path / "2.csv", year.read_bytes()
    printed = desk.run("suggest", year, *BODY, "-n", 50, "--out", first).out
    assert f"swarmtext train {year} {first} --text Body --out" in printed
    assert list(desk.read(first)[0]) == ["Id", "Body", "label", "suggested"]
    filled(desk, first, truth, most=48)
    summary = desk.run("suggest", year, first, *BODY, "-n", 20, "--out", second, "--json").summary
    assert (summary["labelled"], summary["suggested"]) == (48, 20) and summary["estimate"]["accuracy"] > 0.9
    assert all(row["suggested"] == truth[row["Body"]] and not row["label"] for row in desk.read(second))
    assert len({row["Body"] for path in (first, second) for row in desk.read(path)}) == 70

    summary = desk.fit(
        "train", year, first, filled(desk, second, truth), *BODY, "--out", tmp_path / "run", "--json"
    ).summary
    assert (summary["documents"], summary["unlabelled"], summary["skipped"]) == (68, 272, {"no text": 1})
    assert summary["scored_against"] == "labels" and year.read_bytes() == before
    alone = desk.fit("train", first, *BODY, "--out", tmp_path / "alone", "--json").summary
    assert any("Give the file that they came from" in note for note in alone["notes"])


def test_labels_typed_into_the_original_count_the_same(desk, year, truth, tmp_path):
    desk.run("suggest", year, *BODY, "--label", "Team", "--out", tmp_path / "1.csv")
    answers = {row["Id"]: row["Team"] for row in desk.read(filled(desk, tmp_path / "1.csv", truth, "Team"))}
    rows = [(*row.values(), answers.get(row["Id"], "")) for row in desk.read(year)]
    typed = desk.write(tmp_path / "typed.csv", ("Id", "Body", "Team"), rows)
    results = [
        desk.fit("train", *inputs, *BODY, "--label", "Team", "--out", tmp_path / "run", "--force", "--json").summary
        for inputs in ([typed], [year, tmp_path / "1.csv"])
    ]
    assert results[0]["scores"] == results[1]["scores"] and results[0]["documents"] == 50


def test_workbooks_go_round_with_their_types(desk, truth, tmp_path):
    year, first = tmp_path / "year.xlsx", tmp_path / "1.xlsx"
    write_table(year, ("Amount", "Body"), enumerate(truth))
    assert desk.run("suggest", year, *BODY, "--out", first).status == 0
    book = openpyxl.load_workbook(first)
    for amount, body, label, _ in list(book.active.rows)[1:]:
        assert amount.value == list(truth).index(body.value)
        label.value = truth[body.value]
    book.save(first)
    assert desk.fit("train", year, first, *BODY, "--out", tmp_path / "run", "--json").summary["documents"] == 50


def test_suggest_replaces_neither_an_input_nor_an_earlier_round(desk, year, tmp_path):
    assert "would replace the input" in desk.run("suggest", year, *BODY, "--out", year, "--force").refusal()
    summary = desk.run("suggest", year, *BODY, "-n", 999, "--out", tmp_path / "1.csv", "--json").summary
    assert summary["suggested"] <= 300 and "different texts are left" in summary["notes"][-1]
    assert "already exists" in desk.run("suggest", year, *BODY, "--out", tmp_path / "1.csv").refusal()


def test_a_file_may_lack_labels_but_not_hide_them(desk, year, tickets, router, tmp_path):
    out = "--out", tmp_path / "run", "--json"
    assert "no column 'label'" in desk.fit("train", year, *BODY, *out).refusal()
    misnamed = desk.write(tmp_path / "more.csv", ("Body", "Group"), desk.complaints(9, seed=5))
    assert "--label Group" in desk.fit("train", tickets, misnamed, *BODY, "--label", "Team", *out).refusal()
    listing = desk.write(tmp_path / "mended.csv", ("text", "label"), desk.complaints(9))
    assert "no column 'Teem'" in desk.fit("train", tickets, listing, *BODY, "--label", "Teem", *out).refusal()
    summary = desk.fit("train", tickets, year, *BODY, "--label", "Team", *out).summary
    assert summary["documents"] == 90 and summary["unlabelled"] > 200


def test_peoples_labels_outrank_topics_but_mere_corrections_join_them(desk, year, truth, tmp_path):
    desk.fit("cluster", year, *BODY, "-k", 2, "--out", tmp_path / "topics")
    names = desk.write(tmp_path / "names.csv", ("old", "new"), [(0, "billing"), (1, "network")])
    clusters, topics = tmp_path / "topics/clusters.csv", (*BODY, "--label", "cluster", "--label-map", names)

    def train(*inputs):
        return desk.fit("train", *inputs, *topics, "--out", tmp_path / "run", "--force", "--json").summary

    rows = desk.read(clusters)[:-1]
    names = {max(set(own := [truth[r["Body"]] for r in rows if r["cluster"] == n]), key=own.count): n for n in "01"}
    desk.write(topics[-1], ("old", "new"), [(number, name) for name, number in names.items()])
    desk.run("suggest", clusters, *topics, "--out", tmp_path / "1.csv")
    assert {row["suggested"] for row in desk.read(tmp_path / "1.csv")} == set(names)
    summary = train(clusters, filled(desk, tmp_path / "1.csv", truth))
    assert (summary["scored_against"], summary["documents"], len(summary["scores"]["classes"])) == ("labels", 50, 3)
    new = desk.write(tmp_path / "new.csv", ("Body", "label"), desk.complaints(60, seed=9))
    assert desk.run("evaluate", tmp_path / "run", new, "--json").summary["scores"]["accuracy"] > 0.95

    beside = [(*row.values(), truth[row["Body"]] * (at < 50)) for at, row in enumerate(rows)]
    assert train(desk.write(tmp_path / "beside.csv", [*rows[0], "label"], beside))["documents"] == 50
    swapped = dict(zip(names, reversed(names), strict=True))
    mistakes = [(text, swapped.get(label, label)) for text, label in list(truth.items())[:60]]
    summary = train(clusters, desk.write(tmp_path / "mistakes.csv", ("text", "label"), mistakes))
    assert (summary["scored_against"], summary["documents"]) == ("topics", 340)


def test_two_routers_are_compared_on_rows_that_neither_has_seen(desk, router, topics, tickets, tmp_path):
    seen, fresh = list(desk.complaints(60, seed=3)), list(desk.complaints(90, seed=4))
    muddled = [(text, "billing" if label == "network" else label) for text, label in seen]
    desk.fit(
        "train",
        desk.write(tmp_path / "a.csv", ("Body", "Team"), muddled),
        *BODY,
        "--label",
        "Team",
        "--out",
        tmp_path / "a",
    )
    week = desk.write(tmp_path / "week.csv", ("Body", "Team"), [*seen, *desk.complaints(20), *fresh])
    summary = desk.run("evaluate", router, week, "--against", tmp_path / "a", "--json").summary
    against = summary["against"]
    assert (summary["documents"], against["documents"], against["accuracy_gain"]) == (90, 90, pytest.approx(1 / 3))
    assert 0.2 < against["interval"][0] < 1 / 3 < against["interval"][1] < 0.45
    assert f"Switch to {router}" in desk.run("evaluate", router, week, "--against", tmp_path / "a").out
    assert f"Keep {router}" in desk.run("evaluate", tmp_path / "a", week, "--against", router).out
    assert "no reason to switch" in desk.run("evaluate", router, week, "--against", router).out
    assert "two routers" in desk.run("evaluate", router, week, "--against", topics).refusal()
    assert "every one" in desk.run("evaluate", tmp_path / "a", tmp_path / "a.csv", "--against", router).refusal()


def test_the_other_router_is_not_blamed_for_a_renamed_class(desk, router, tickets, tmp_path):
    renamed = desk.write(tmp_path / "map.csv", ("old", "new"), [("billing", "finance")])
    desk.fit("train", tickets, *BODY, "--label", "Team", "--label-map", renamed, "--out", tmp_path / "new")
    week = desk.write(tmp_path / "week.csv", ("Body", "Team"), desk.complaints(60, seed=4))
    against = desk.run("evaluate", tmp_path / "new", week, "--against", router, "--json").summary["against"]
    assert (against["accuracy"], against["accuracy_gain"]) == (1, 0)


def test_a_routed_file_is_a_start_too(desk, router, year, truth, tmp_path):
    routed, first, out = tmp_path / "routed.csv", tmp_path / "1.csv", ("--out", tmp_path / "run", "--json")
    desk.run("predict", router, year, "--out", routed)
    desk.run("suggest", routed, *BODY, "--out", first)
    assert desk.fit("train", routed, filled(desk, first, truth), *BODY, *out).summary["documents"] == 50
    assert "is a routed file" in desk.fit("train", routed, *BODY, *out, "--force").refusal()


@pytest.mark.parametrize("label", [(), ("--label", "Teem")])
def test_a_round_whose_labels_would_be_missed_is_refused(desk, year, truth, tmp_path, label):
    first = tmp_path / "1.csv"
    desk.run("suggest", year, *BODY, "--label", "Team", "--out", first)
    result = desk.run("suggest", year, filled(desk, first, truth, "Team"), *BODY, *label, "--out", tmp_path / "2.csv")
    assert "--label Team" in result.refusal()


def test_first_labels_that_all_differ_are_not_taken_for_ids(desk, year, truth, tmp_path):
    first, again = tmp_path / "1.csv", ("--out", tmp_path / "2.csv", "--force", "--json")
    desk.run("suggest", year, *BODY, "-n", 12, "--out", first)
    filled(desk, first, {text: f"GRP_{number}" for number, text in enumerate(truth)})
    assert desk.run("suggest", year, first, *BODY, *again).summary["labelled"] == 12
    ids = desk.write(tmp_path / "ids.csv", ("label", "Body"), enumerate(truth))
    assert "holds ids" in desk.run("suggest", ids, *BODY, *again).refusal()


def test_a_topic_in_a_later_file_never_replaces_a_persons_label(desk, year, truth, tmp_path):
    desk.fit("cluster", year, *BODY, "-k", 2, "--out", tmp_path / "topics")
    clusters, first, blank = tmp_path / "topics/clusters.csv", tmp_path / "1.csv", tmp_path / "blank.csv"
    options = *BODY, "--label", "cluster", "--force", "--json", "--out"
    for path in (first, blank):
        desk.run("suggest", clusters, *options, path)
    filled(desk, first, truth)
    for inputs in ([clusters, first, blank], [first, clusters], [clusters, first, clusters]):
        assert desk.run("suggest", *inputs, *options, tmp_path / "2.csv").summary["labelled"] == 50
    assert desk.fit("train", clusters, first, *options, tmp_path / "run").summary["skipped"] == {"no text": 1}


def test_a_round_from_inputs_of_several_layouts_reads_back_whole(desk, year, tmp_path):
    more = desk.write(tmp_path / "more.csv", ["text"], ([text] for text, _ in desk.complaints(300, seed=7)))
    listed = desk.write(tmp_path / "suspects.csv", ("file", "row", "label", "text"), [("a", 2, "billing", "a fee")])
    first, inputs = tmp_path / "1.csv", (year, more, listed)
    desk.run("suggest", *inputs, *BODY, "--out", first)
    rows = desk.read(first)
    assert list(rows[0]) == ["Id", "Body", "text", "label", "suggested"] and any(row["text"] for row in rows)
    filled(desk, first, {row["Body"]: "billing" for row in rows})
    assert desk.run("suggest", *inputs, first, *BODY, "--out", tmp_path / "2.csv", "--json").summary["labelled"] == 51


def test_a_file_with_every_label_gives_no_empty_round(desk, truth, tmp_path):
    done = desk.write(tmp_path / "done.csv", ("text", "label"), truth.items())
    assert "nothing to suggest" in desk.run("suggest", done, "--out", tmp_path / "1.csv").refusal()


def test_topics_cannot_say_which_router_is_better(desk, router, topics):
    result = desk.run("evaluate", router, topics / "clusters.csv", "--label", "cluster", "--against", router)
    assert "These labels are topics" in result.refusal()
