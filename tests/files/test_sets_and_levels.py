"""Reading several labels a row, and levels."""

import json
import random

import pytest

from swarmtext import read_corpus
from swarmtext.errors import InputError
from swarmtext.files.label_scheme import LabelScheme
from swarmtext.files.writers.tables import write_table
from swarmtext.jobs.corrections import merge_inputs

SETS = LabelScheme(several=True)
LISTS = [["post", "bill"], ["post"], ["bill", "app", "bill"], ["app"], ["app", "post", "rare"]] * 4
FORMS = [*(separator.join for separator in ("; ", ",", " | ", "、", "，", "；", "\n")), json.dumps, repr]
LOAN = "Payday loan, title loan, or personal loan"
LEVELS = {"label": ["Team", "Issue"]}


@pytest.fixture
def read(tmp_path):
    """Each input is a list of labels: strings for the column `label`, or pairs for `Team` and `Issue`."""

    def read(*inputs, **options):
        paths = [tmp_path / f"{number}.csv" for number in range(len(inputs))]
        for path, labels in zip(paths, inputs, strict=True):
            is_one = isinstance(labels[0], str)
            rows = [(f"text {at}", *([label] if is_one else label)) for at, label in enumerate(labels)]
            write_table(path, ["text", *(["label"] if is_one else LEVELS["label"])], rows)
        return read_corpus(paths, labels="required", **options)

    return read


def joined(lists):
    return ["; ".join(sorted(set(parts))) for parts in lists]


@pytest.mark.parametrize("form", FORMS)
def test_lists_are_sets_however_they_are_written(read, form):
    corpus = read([form(parts) for parts in [*LISTS, []]])
    assert (corpus.scheme, corpus.labels, corpus.skipped) == (SETS, [*joined(LISTS), ""], {"no label": 1})


def test_separators_may_be_mixed(read):
    assert read([FORMS[at % 4](parts) for at, parts in enumerate(LISTS)]).labels == joined(LISTS)


@pytest.mark.parametrize("form", ["; ".join, "|".join, json.dumps])
def test_a_name_with_commas_stays_whole_in_a_list_and_in_a_later_file(read, form):
    lists = [*LISTS, *[[LOAN], [LOAN, "post"], ["bill", LOAN]] * 2]
    corpus = read(list(map(form, lists)), [LOAN, f"app; {LOAN}", "post, app", "Odds, ends"])
    assert corpus.labels == [*joined(lists), LOAN, f"{LOAN}; app", "app; post", "Odds, ends"]


def test_a_label_that_only_ever_follows_others_is_one_after_a_semicolon_and_noted_after_a_bar(read):
    lists = [["post"], ["bill"], ["post", "urgent"], ["bill", "urgent"]] * 5
    assert read(joined(lists)).scheme == SETS
    corpus = read(["|".join(parts) for parts in lists])
    assert corpus.labels[2] == "post|urgent" and "holds lists of labels in 10 of 20" in corpus.notes[0]


def test_each_label_of_a_set_is_spelt_and_mapped_once(read):
    corpus = read(
        [*joined(LISTS), "POST ;Bill", "app; rare"], label_map={"post": "bill", "bill": "post", "rare": "app"}
    )
    assert corpus.labels[:3] + corpus.labels[-2:] == ["bill; post", "bill", "app; post", "bill; post", "app"]
    assert "'post' and 'POST'" in corpus.notes[0] and "3 of 4 labels" in corpus.notes[1]


def test_a_map_of_whole_lists_comes_first(read):
    corpus = read(["post; bill", "post", "bill", '["app"]'] * 5, label_map={"post;bill": "both", '["app"]': "app"})
    assert (corpus.scheme, corpus.labels[:4]) == (LabelScheme(), ["both", "post", "bill", "app"])
    assert read(joined(LISTS), label_map={"bill; post": "x; app"}).labels[:3] == ["app; x", "post", "app; bill"]
    assert read(joined(LISTS), label_map={"post": "app; bill"}).labels[:3] == ["app; bill"] * 3


def test_sets_that_nearly_all_differ_are_not_ids(read):
    draw = random.Random(0)
    lists = [draw.sample([f"tag {number}" for number in range(30)], 4) for _ in range(100)]
    assert read(joined(lists)).labels == joined(lists)


def test_a_json_name_never_reads_as_two(read):
    assert read(['["a; b", "c"]', '["c"]']).labels == ["a, b; c", "c"]


def test_the_first_input_decides(read):
    corpus = read(joined(LISTS), ["post"] * 2000)
    assert corpus.scheme == SETS and corpus.notes == []
    with pytest.raises(InputError, match="first input decides"):
        read(["post", "bill", "app"], joined(LISTS))


def test_one_fasttext_line_with_two_labels_leaves_no_doubt(tmp_path):
    (tmp_path / "a.txt").write_text("__label__b __label__a late\n" + "__label__a,c lost\n" * 30)
    corpus = read_corpus(tmp_path / "a.txt", labels="required")
    assert (corpus.scheme, corpus.labels[:2]) == (SETS, ["a; b", "a,c"])


@pytest.mark.parametrize("form", FORMS)
def test_real_lists_are_recognised_in_small_samples(read, corpora, form):
    lists = list(map(SETS.split, read_corpus(corpora / "nlupp-banking.csv").labels))
    for seed in range(3):
        sample = random.Random(seed).sample(lists, 300)
        assert read(list(map(form, sample))).labels == joined(sample)


@pytest.mark.parametrize("column", ["Product", "Issue"])
def test_real_names_with_commas_are_not(corpora, column):
    corpus = read_corpus(corpora / "cfpb.csv", text="Consumer complaint narrative", label=column)
    assert corpus.scheme == LabelScheme() and not any("lists" in note for note in corpus.notes)


def test_levels_are_spelt_one_by_one_and_end_at_a_blank(read):
    rows = [
        ("Post", "late"),
        ("Post", "lost"),
        ("post ", "Wet"),
        ("Late", "LATE"),
        ("Bill", " "),
        ("", "late"),
        ("", ""),
    ]
    corpus = read(rows, **LEVELS)
    assert corpus.labels == ["Post > late", "Post > lost", "Post > Wet", "Late > late", "Bill", "", ""]
    assert (corpus.scheme.levels, corpus.label_column) == (("Team", "Issue"), "Team > Issue")
    assert corpus.skipped == {"no label": 2} and "blank level before a filled one: 1." in corpus.notes[1]


def test_a_later_file_may_hold_whole_paths(read):
    rows = [("Post", "Delay > 5 days"), ("Bill", "> 100"), ("Bill", "twice")]
    corpus = read(rows, ["post > delay>5 days", "Bill > >100", "Bill > new", "Bill"], **LEVELS)
    assert corpus.labels == [
        *["Post > Delay>5 days", "Bill > >100"],
        "Bill > twice",
        *corpus.labels[:2],
        "Bill > new",
        "Bill",
    ]
    for label in ("twice", "Bill > twice > again"):
        with pytest.raises(InputError, match=f"not paths of 'Team > Issue', such as '{label}'"):
            read(rows, [label], **LEVELS)


def test_a_map_renames_a_level_or_a_whole_path(read):
    rows = [("Post", "late"), ("Post", "fee"), ("Bill", "fee")]
    corpus = read(rows, label_map={"post": "Mail", "Post > fee": "Bill > fee"}, **LEVELS)
    assert corpus.labels == ["Mail > late", "Bill > fee", "Bill > fee"]


def test_each_level_is_checked(read):
    with pytest.raises(InputError, match="'Issue' holds ids"):
        read([("Post", f"T-{number}") for number in range(20)], **LEVELS)
    with pytest.raises(InputError, match="'Issue' holds lists"):
        read([("Post", label) for label in joined(LISTS)], **LEVELS)
    with pytest.raises(InputError, match="no column 'Cause'"):
        read([("Post", "late")], label=["Team", "Cause"])
    with pytest.raises(InputError, match="one column twice"):
        read([("Post", "late")], label=["Team", "team"])


def test_mended_sets_are_not_mapped_again_and_a_new_order_is_no_correction(tmp_path):
    paths = [tmp_path / name for name in ("year.csv", "later.csv", "suspects.csv")]
    write_table(paths[0], ("text", "label"), [(f"text {at}", label) for at, label in enumerate(joined(LISTS))])
    write_table(paths[1], ("text", "label"), [("text 0", "app")])
    listing = [("year.csv", 2, "post, Bill", "text 0", "bill; post"), ("year.csv", 3, "rare;bill", "text 1", "bill")]
    write_table(paths[2], ("file", "row", "label", "text", "listed_as"), listing)
    corpus = read_corpus(paths, labels="required", label_map={"post": "bill", "bill": "post"})
    assert merge_inputs(corpus, [""] * len(corpus)).labels[:2] == ["app", "bill; rare"]
