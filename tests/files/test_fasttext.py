import pytest

from swarmtext.files.corpus import read_corpus, stream_corpus
from swarmtext.files.options import ReadOptions


def rows_of(tmp_path, name, content):
    (tmp_path / name).write_text(content, encoding="utf-8")
    return [tuple(row) for batch in stream_corpus(tmp_path / name, ReadOptions()) for row in batch.rows]


@pytest.mark.parametrize("name", ["a.txt", "a.train"])
def test_labels_stand_anywhere_and_may_be_several_or_none(tmp_path, name):
    content = (
        "not sorted yet\n__label__pay twice, again\n快递没到\t__label__快递\r\n\n"
        "__label__pay late __label__post and lost __label__pay\n__label__post\nmy__label__x stays\n"
    )
    assert rows_of(tmp_path, name, content) == [
        ("not sorted yet", ""),
        ("twice, again", "pay"),
        ("快递没到", "快递"),
        ("late and lost", "pay; post"),
        ("", "post"),
        ("my__label__x stays", ""),
    ]


@pytest.mark.parametrize("name", ["a.txt", "a.tsv", "a.csv"])
def test_a_first_line_with_a_label_is_no_header(tmp_path, name):
    assert rows_of(tmp_path, name, "__label__a\tlate\n__label__b\tlost\n") == [("late", "a"), ("lost", "b")]


def test_tables_and_sentences_that_hold_the_prefix_stay_as_they_are(tmp_path):
    assert rows_of(tmp_path, "a.txt", "label\ttext\n__label__a\tlate\n") == [("__label__a", "late")]
    lines = ["late", "why is __label__a printed", "lost"]
    assert rows_of(tmp_path, "a.txt", "\n".join(lines)) == [(line,) for line in lines]


def test_it_has_labels_to_train_on(tmp_path):
    (tmp_path / "a.txt").write_text("__label__pay twice\n__label__post late\nlost\n")
    corpus = read_corpus(tmp_path / "a.txt", labels="required")
    assert (corpus.labels, corpus.skipped) == (["pay", "post", ""], {"no label": 1})
