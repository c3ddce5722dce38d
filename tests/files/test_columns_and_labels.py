import csv
import subprocess
import sys

import pytest

from swarmtext import read_corpus
from swarmtext.errors import InputError
from swarmtext.files.lists import read_label_map, read_word_list


@pytest.fixture
def table(tmp_path):
    def write(*rows, name="a.csv"):
        with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
        return tmp_path / name

    return write


@pytest.fixture
def labelled(table):
    return lambda labels: table(("text", "label"), *(("late", label) for label in labels))


def test_text_columns_join_and_are_found_loosely(table):
    path = table(("Subject ", "ＢＯＤＹ"), ("late", "again"), (" ", "lost"))
    corpus = read_corpus(path, text=["subject", "body"])
    assert corpus.texts == ["late\nagain", "lost"]
    assert corpus.text_columns == corpus.columns == ["Subject ", "ＢＯＤＹ"]


def test_unclear_columns_are_listed_with_the_option_to_add(table):
    path = table(["Report"], ("No", "What happened", "Team"), ("1", "It is late", "post"), ("2", "It is lost", "post"))
    with pytest.raises(InputError, match=r"(?s)Team: post.*--text 'What happened'"):
        read_corpus(path)
    with pytest.raises(InputError, match=r"(?s)no column 'label'.*--label"):
        read_corpus(path, text=["what happened"], labels="required")


def test_a_value_that_is_a_column_name_is_no_header(table):
    with pytest.raises(InputError, match="no column 'text'"):
        read_corpus(table(("body", "channel"), ("late", "mail"), ("lost", "text"), ("cold", "mail")))


def test_remembered_columns_give_way_but_asked_ones_do_not(table):
    assert read_corpus(table(("text", "body"), ("a", "b")), usual_text=["Body"]).texts == ["b"]
    path = table(("text", "label"), ("a", "x"))
    assert read_corpus(path, usual_text=["Body"], usual_label="Team").labels == ["x"]
    with pytest.raises(InputError, match="no column 'Body'"):
        read_corpus(path, text=["Body"])
    with pytest.raises(InputError, match="both the text and the label"):
        read_corpus(path, label="text")


def test_every_skipped_row_is_counted(table):
    header = ("text", "label")
    corpus = read_corpus(table(header, ("a", "x"), ("\u3000", "x"), ("b", " "), (" ", ""), header), labels="required")
    assert (corpus.texts, corpus.labels) == (["a", "", "b"], ["x", "x", ""])
    assert corpus.skipped == {"no text": 1, "no label": 1, "repeats the header": 1}


def test_labels_stay_as_typed(labelled):
    labels = ["01", "1", "1.1", "1.10", "2.0", "NA", "None", "null", "1,5"]
    assert read_corpus(labelled(labels), labels="required").labels == labels


def test_spaces_and_case_make_no_new_class(labelled):
    path = labelled(["late  fee", "Late fee", "Late fee", " LATE FEE\u200b"])
    corpus = read_corpus(path)
    assert corpus.labels == ["Late fee"] * 4
    assert "were merged" in corpus.notes[0]
    assert read_corpus(path, classes=["late Fee"]).labels == ["late Fee"] * 4


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["A12,B7", "C3"] * 10, "lists"),
        (["post; bill", *["post", "bill"] * 10] * 3, "lists"),
        (["1,5", "1", "5"] * 10, "lists"),
        (["Loans, or savings, post", "post, Loans, or savings", "post", "bill", "bill, post"] * 10, "lists"),
        ([f"T-{number}" for number in range(20)], "ids"),
    ],
)
def test_doubtful_lists_and_ids_are_not_classes(labelled, labels, message):
    path = labelled(labels)
    with pytest.raises(InputError, match=f"holds {message}"):
        read_corpus(path, labels="required")
    corpus = read_corpus(path)
    assert corpus.labels is None and message in corpus.notes[0]


def test_names_with_commas_are_not_lists(labelled):
    labels = ["Loans, cards, or savings", "Loans", "Bill|Late", "Post|Late", "Post|Lost"] * 10
    corpus = read_corpus(labelled(labels), labels="required")
    assert (corpus.labels, corpus.notes) == (labels, [])


def test_label_map_merges_and_renames(table, labelled):
    label_map = table(("cluster", "name", "size"), (0, "Post", 5), (1, "post", 3), (2, "", 1), name="names.csv")
    corpus = read_corpus(labelled(["0", "1", "2"]), label_map=label_map)
    assert [label.casefold() for label in corpus.labels] == ["post", "post", "2"] and len(set(corpus.labels)) == 2
    assert "2 of 3" in corpus.notes[0]
    swapped = read_corpus(
        labelled(["a", "B", "A1,B2"]), label_map={"A": "b", "b": "a", "A1,B2": "a"}, labels="required"
    )
    assert swapped.labels == ["b", "a", "a"]


def test_label_map_files(table, tmp_path):
    assert read_label_map(table(("old", "legacy"), ("a, b", "c"))) == {"old": "legacy", "a, b": "c"}
    assert read_label_map(table(("Teams", "2024"), ("New", "Old"), ("b", "a"))) == {"a": "b"}
    (tmp_path / "map.json").write_text('{"0": "post", "1": 7}')
    assert read_label_map(tmp_path / "map.json") == {"0": "post", "1": "7"}
    for rows, message in [
        ([("a", "b"), ("A", "c")], "two names"),
        ([("a", "b"), ("c", "d", "e")], "more cells"),
        ([("a",)], "renames nothing"),
    ]:
        with pytest.raises(InputError, match=message):
            read_label_map(table(*rows))


@pytest.mark.parametrize(
    "content",
    [
        "cluster;name;size;keywords\n0;Cards, loans;3;a, b, c, d\n1;;2;a, b, c, d, e\n",
        "Alt;Neu\n0;Cards, loans\n",
        '0;"Cards, loans"\n',
        "0\tCards, loans\n",
        'old, new\n0, "Cards, loans"\n',
    ],
)
def test_a_label_map_is_not_split_inside_its_cells(tmp_path, content):
    (tmp_path / "map.csv").write_text(content)
    assert read_label_map(tmp_path / "map.csv")["0"] == "Cards, loans"


def test_a_label_map_that_splits_two_ways_is_refused(tmp_path):
    (tmp_path / "map.csv").write_text("A12,B7;Billing\n")
    with pytest.raises(InputError, match="old,new or old;new"):
        read_label_map(tmp_path / "map.csv")


def test_corrections_may_have_the_plain_column_names(table):
    year = table(("Subject", "Body", "Team"), ("late", "again", "Post"))
    mended = table(("label", "text"), ("Billing", "late\nagain"), name="suspects.csv")
    named = {"text": ["Subject", "Body"], "label": "Team", "labels": "required"}
    corpus = read_corpus([year, mended], **named)
    assert (corpus.texts, corpus.labels) == (["late\nagain"] * 2, ["Post", "Billing"])
    assert (corpus.text_columns, corpus.label_column) == (["Subject", "Body"], "Team")
    with pytest.raises(InputError, match="no column 'Subject'"):
        read_corpus([year, table(("Note", "Team"), ("late", "Post"), name="other.csv")], **named)


def test_several_files_match_their_columns_by_name(table):
    first = table(("id", "text", "label"), (1, "a", "Post"), (2, "b", "Post"))
    second = table(("LABEL", "Text", "note"), ("post", "c", "fixed"), name="b.csv")
    corpus = read_corpus([first, second], labels="required")
    assert corpus.columns == ["id", "text", "label", "note"]
    assert corpus.rows[2] == ("", "c", "post", "fixed")
    assert (corpus.labels, corpus.origins[2]) == (["Post"] * 3, (str(second), 2))


def test_word_list(tmp_path):
    (tmp_path / "words.txt").write_bytes("# 品牌名称\r\n顺丰快递\r\n\r\n late fee \r\n顺丰快递\r\n".encode("gbk"))
    assert read_word_list(tmp_path / "words.txt") == ["顺丰快递", "late fee"]


def test_reading_csv_imports_nothing_heavy(labelled):
    script = (
        "import sys; import swarmtext.files.writers.tables, swarmtext.files.corpus as corpus;"
        "corpus.read_corpus(sys.argv[1]);"
        "assert not {'scipy', 'pandas', 'pyarrow', 'sklearn', 'python_calamine', 'xlsxwriter'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, labelled(["x"])], check=True)
