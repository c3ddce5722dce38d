"""A run's own outputs, given back as inputs."""

import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmtext import read_corpus
from swarmtext.files.writers.tables import write_table
from swarmtext.jobs.corrections import merge_inputs

COLUMNS = ("--text", "Body", "--label", "Team")
LISTING = ("file", "row", "label", "text")


def merged(folder, *tables, **options):
    """The texts and labels that would be trained on."""
    paths = [folder / f"{number}.csv" for number in range(len(tables))]
    for path, (header, *rows) in zip(paths, tables, strict=True):
        write_table(path, header, rows)
    corpus = read_corpus(paths, labels="required", **options)
    return [
        (text, label)
        for text, label in zip(corpus.texts, merge_inputs(corpus, [""] * len(corpus)).labels, strict=True)
        if label
    ]


rows = st.lists(st.tuples(st.sampled_from(["late", "lost", "jam"]), st.sampled_from("abc")), min_size=1, max_size=8)


@given(rows, st.data())
def test_a_list_of_suspects_changes_only_the_rows_that_were_mended(tmp_path_factory, year, data):
    mended = data.draw(st.dictionaries(st.integers(0, len(year) - 1), st.sampled_from("abc")))
    listing = [("moved.csv", row + 2, label, year[row][0]) for row, label in mended.items()]
    expected = [(text, mended.get(row, label)) for row, (text, label) in enumerate(year)]
    assert merged(tmp_path_factory.getbasetemp(), [("text", "label"), *year], [LISTING, *listing]) == expected


@given(rows)
def test_a_file_given_twice_counts_once(tmp_path_factory, year):
    table = [("text", "label"), *year]
    assert merged(tmp_path_factory.getbasetemp(), table, table, table) == year


def test_unmended_suspects_change_nothing_once_the_rows_have_moved(tmp_path):
    year = [("new", "a"), ("late", "a"), ("late", "b"), ("late", "a"), ("lost", "b")]
    assert merged(tmp_path, [("text", "label"), *year], [LISTING, ("0.csv", 9, "b", "late")]) == year


def test_a_correction_by_text_alone_wins_over_every_copy(tmp_path):
    year = [("text", "label"), ("late", "a"), ("Late ", "a"), ("lost", "b")]
    later = [("text", "label"), ("late", "c"), ("jam", "a"), ("lost", "")]
    assert merged(tmp_path, year, later) == [("late", "c"), ("Late ", "c"), ("lost", "b"), ("jam", "a")]


def test_ids_tell_another_ticket_from_the_same_one_again(tmp_path):
    january = [("id", "text", "label"), (1, "reset", "a"), (2, "reset", "a"), (3, "jam", "")]
    february = [("id", "text", "label"), (2, "reset", "b"), (3, "jam", "c"), (4, "reset", "c")]
    assert merged(tmp_path, january, february) == [("reset", "a"), ("reset", "b"), ("jam", "c"), ("reset", "c")]


def test_a_list_or_a_routed_file_that_only_carries_old_labels_undoes_no_correction(tmp_path):
    year, mended = [("text", "label"), ("late", "a"), ("jam", "a")], [("text", "label"), ("late", "b"), ("jam", "a")]
    listing = [(*LISTING, "listed_as"), ("0.csv", 2, "a", "late", "a")]
    routed = [("text", "label", "predicted"), ("late", "a", "b"), ("jam", "c", "a")]
    assert merged(tmp_path, mended, listing) == merged(tmp_path, year, mended, listing) == mended[1:]
    assert merged(tmp_path, year, mended, [LISTING, listing[1][:4]]) == mended[1:]
    assert merged(tmp_path, year, mended, routed) == [("late", "b"), ("jam", "c")]
    assert merged(tmp_path, year, mended, [listing[0], ("0.csv", 2, "a", "late", "b")]) == year[1:]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["2025-01-01 08:00:01", "2025-01-01 08:00:02"], ["01/01/2025 08:00", "01/01/2025 08:01"]),
        (["2025-01-01", "2025-01-02"], ["45658", "1/2/25"]),
        (["007", "110101199003071234"], ["7", "110101199003071000"]),
        (["1", "2"], ["2", "1"]),
        (["", ""], ["A1", "A2"]),
        (["0.91", "0.52"], ["0.93", "0.55"]),
    ],
)
def test_a_column_that_a_spreadsheet_has_changed_does_not_make_a_row_new(tmp_path, before, after):
    rows = [("late", "a"), ("jam", "b")]
    tables = (
        [("text", "label", "other"), *((*row, cell) for row, cell in zip(rows, cells, strict=True))]
        for cells in (before, after)
    )
    assert merged(tmp_path, *tables) == rows


def test_the_label_map_is_not_applied_twice_to_suspects(tmp_path):
    year, listing = [("text", "label"), ("late", "a"), ("lost", "b")], [LISTING, ("0.csv", 2, "b", "late")]
    assert merged(tmp_path, year, listing, label_map={"a": "b", "b": "a"}) == [("late", "b"), ("lost", "a")]


def test_nor_to_the_answers_in_a_file_of_suggestions(tmp_path):
    year = [("text", "label"), ("late", "a"), ("lost", "b"), ("jam", "")]
    answers = [("text", "label", "suggested"), ("jam", "b", "b")]
    assert merged(tmp_path, year, answers, label_map={"a": "b", "b": "c"})[-1] == ("jam", "b")


def test_suspects_given_back_unmended_and_then_mended(desk, tmp_path):
    rows = list(desk.complaints(90))
    wrong = [(text, "billing" if number in (10, 20) else label) for number, (text, label) in enumerate(rows)]
    year = desk.write(tmp_path / "year.csv", ("Body", "Team"), wrong)

    def train(name, *later):
        return desk.fit("train", year, *later, *COLUMNS, "--out", tmp_path / name, "--json").summary

    first, again = train("first"), train("again", tmp_path / "first/suspects.csv")
    assert (again["documents"], again["scores"], again["skipped"]) == (90, first["scores"], {"given again": 2})
    suspects = [row | {"label": row["suggested"]} for row in desk.read(tmp_path / "again/suspects.csv")]
    mended = train("mended", desk.write(tmp_path / "mended.csv", suspects[0], map(dict.values, suspects)))
    assert (mended["documents"], mended["scores"]["accuracy"], mended["suspects"]) == (90, 1, 0)


def test_only_the_checked_rows_of_a_routed_file_count(desk, router, tickets, tmp_path):
    today = desk.write(tmp_path / "today.csv", ["Body"], [[text] for text, _ in desk.complaints(30, seed=1)])
    routed, out = tmp_path / "routed.csv", ("--out", tmp_path / "run", "--json")
    desk.run("predict", router, today, "--out", routed)
    refusal = desk.fit("train", tickets, routed, *COLUMNS, *out).refusal()
    assert "column named 'Team'" in refusal and "--label review" not in refusal
    rows = [row | {"Team": "legal" if number < 5 else ""} for number, row in enumerate(desk.read(routed))]
    desk.write(routed, rows[0], map(dict.values, rows))
    classes = desk.fit("train", tickets, routed, *COLUMNS, *out).summary["scores"]["classes"]
    assert {row["label"]: row["rows"] for row in classes} == {"billing": 30, "delivery": 30, "legal": 5, "network": 30}


def named(desk, run, path, shift=0):
    """A filled names.csv. With `shift`, that of a run that gave the same topics other numbers."""
    topics = desk.read(run / "names.csv")
    rows = [
        ((int(row["cluster"]) + shift) % 3, f"Team {row['cluster']}", row["size"], row["keywords"]) for row in topics
    ]
    return desk.write(path, topics[0], rows)


@pytest.mark.parametrize("place", ["in its folder", "moved", "predicted"])
def test_the_names_of_another_run_are_refused(desk, topics, tmp_path, place):
    path = topics / "clusters.csv"
    if place == "moved":
        path = shutil.copy(path, tmp_path)
    elif place == "predicted":
        path, new = tmp_path / "new.xlsx", desk.write(tmp_path / "a.csv", ("Body", "Team"), desk.complaints(45, 1))
        desk.run("predict", topics, new, "--out", path)
    train = "train", path, "--text", "Body", "--label", "cluster", "--out", tmp_path / "run", "--label-map"
    assert "from another run" in desk.fit(*train, named(desk, topics, tmp_path / "other.csv", 1)).refusal()
    assert desk.fit(*train, named(desk, topics, tmp_path / "own.csv")).status == 0


@pytest.mark.parametrize("with_names", [False, True])
def test_a_router_of_topics_reports_agreement_and_promises_nothing(desk, topics, tmp_path, with_names):
    names = ("--label-map", named(desk, topics, tmp_path / "names.csv")) if with_names else ()
    labelled = topics / "clusters.csv", "--text", "Body", "--label", "cluster"
    printed = desk.fit("train", *labelled, *names, "--precision", 0.9, "--out", tmp_path / "run").out
    page = (tmp_path / "run/report.html").read_text("utf-8")
    for shown in (printed, page, desk.run("evaluate", tmp_path / "run", *labelled).out):
        assert "agreement with the topics" in shown
        assert not any(claim in shown for claim in ("ccuracy ", "Precision", "holds", "are right", "correctly"))
    summary = json.loads((tmp_path / "run/summary.json").read_text("utf-8"))
    assert (summary["scored_against"], summary["precision_target"]) == ("topics", None)


def test_names_are_checked_by_their_runs_model_or_by_their_sizes(desk, topics, tmp_path):
    run, rows = shutil.copytree(topics, tmp_path / "topics"), desk.read(topics / "clusters.csv")[:90]
    names = named(desk, run, run / "names.csv")

    def train(rows, names):
        path = desk.write(tmp_path / "edited.csv", rows[0], map(dict.values, rows))
        options = "--text", "Body", "--label", "cluster", "--label-map", names, "--out", tmp_path / "run", "--force"
        return desk.fit("train", path, *options)

    assert train([rows[0] | {"cluster": rows[1]["cluster"]}, *rows[1:45]], names).status == 0
    merged_topics = [row | {"cluster": min(row["cluster"], "1")} for row in rows]
    assert "33% of these rows another number" in train(merged_topics, names).refusal()
    size = sum(row["cluster"] == "1" and not row["review"] for row in merged_topics)
    assert f"has {size} documents, not " in train(merged_topics, shutil.copy(names, tmp_path)).refusal()
    other = named(desk, run, tmp_path / "other.csv", 1)
    compare = "compare", "train", run / "clusters.csv", "--text", "Body", "--label", "cluster", "--out", tmp_path / "c"
    assert "from another run" in desk.run(*compare, "--label-map", other).refusal()


def test_the_latest_period_leaves_out_signed_copies_of_earlier_texts(desk, tmp_path):
    old = [(f"{text}\nRegards, Ann", label, "2024-01-01") for text, label in desk.complaints(80)]
    again = [(text.replace("Ann", "Bartholomew Quince, Accounts"), label, "2024-06-01") for text, label, _ in old[:15]]
    new = [(*row, "2024-06-01") for row in desk.complaints(6, seed=1)]
    path = desk.write(tmp_path / "a.csv", ("text", "label", "When"), [*old, *again, *new])
    summary = desk.fit("train", path, "--date", "When", "--out", tmp_path / "run", "--json").summary
    assert summary["latest_period"]["documents"] == 6


def test_the_promise_returns_once_people_have_labelled_enough_rows(desk, topics, tickets, tmp_path):
    def against(name, count):
        rows = [(row["Body"], row["Team"] or "delivery") for row in desk.read(tickets)[:count]]
        labels = desk.write(tmp_path / f"{name}.csv", ("text", "label"), rows)
        options = "--text", "Body", "--label", "cluster", "--out", tmp_path / name, "--json"
        return desk.fit("train", topics / "clusters.csv", labels, *options).summary["scored_against"]

    assert (against("few", 20), against("some", 50), against("all", 92)) == ("topics", "labels", "labels")


def test_stray_rows_do_not_move_macro_f1_but_a_long_tail_does(desk, router, tmp_path):
    rows = [("内容", "类别"), *desk.complaints(120, seed=2), ("Total", "120")]
    path = desk.write(tmp_path / "totals.csv", ("text", "label"), rows)
    for summary in (
        desk.fit("train", path, "--out", tmp_path / "run", "--json").summary,
        desk.run("evaluate", router, path, "--json").summary,
    ):
        scores = summary["scores"]
        assert (scores["macro_f1"], scores["accuracy"], scores["stray_classes"]) == (1, 120 / 122, ["120", "类别"])
        assert any(f"With them it is {scores['macro_f1_with_strays']:.1%}" in note for note in summary["notes"])
    desk.write(path, ("text", "label"), [*rows, ("a rare fault", "x"), ("no lamp", "y"), ("dim screen", "y")])
    scores = desk.fit("train", path, "--out", tmp_path / "tail", "--json").summary["scores"]
    assert scores["stray_classes"] == [] and scores["macro_f1"] < 0.6
    desk.write(path, ("text", "label"), [*rows[1:-1], *[("a new kind of fault", "x")] * 4])
    assert desk.run("evaluate", router, path, "--json").summary["scores"]["macro_f1"] < 0.8


@pytest.mark.parametrize("separator", [" / ", " "])  # 0.2.0 wrote the second
def test_a_run_s_own_names_are_recognised_with_either_separator(desk, topics, tmp_path, separator):
    rows = [
        (row["cluster"], f"Team {row['cluster']}", row["size"], separator.join(row["keywords"].split(" / ")))
        for row in desk.read(topics / "names.csv")
    ]
    names = desk.write(tmp_path / "names.csv", ("cluster", "name", "size", "keywords"), rows)
    options = "--text", "Body", "--label", "cluster", "--label-map", names, "--out", tmp_path / "run"
    summary = desk.fit("train", topics / "clusters.csv", *options, "--json").summary
    assert len(summary["scores"]["classes"]) == 3
