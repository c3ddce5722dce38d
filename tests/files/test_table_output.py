import csv
import json
import re

import numpy as np
import openpyxl
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from swarmtext import read_corpus
from swarmtext.errors import InputError
from swarmtext.files.atomic import atomic_path
from swarmtext.files.escaping import escape_formula, unescape_formula
from swarmtext.files.names import added_columns
from swarmtext.files.writers import parquet
from swarmtext.files.writers import workbook as workbook_output
from swarmtext.files.writers.tables import write_table

AWKWARD = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "'=1", "＝1", "{=1}", "<r><t>a</t></r>", "_x000D_", "007"]
cells = st.text(st.sampled_from("=+-@'\",;|\t\r\n 01aé中😀<>&_"), max_size=8)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".jsonl", ".parquet"])
@given(texts=st.lists(cells, max_size=6))
@example(texts=AWKWARD)
def test_output_reads_back_the_same(tmp_path_factory, suffix, texts):
    path = tmp_path_factory.getbasetemp() / f"again{suffix}"
    rows = [(f"0{number}", text, "-x") for number, text in enumerate(["first", *texts])]
    write_table(path, ["id", "text", "label"], iter(rows))
    corpus = read_corpus(path)
    assert (corpus.rows, corpus.labels) == (rows, ["-x"] * len(rows))


@given(cells)
def test_protection_is_complete_and_reversible(cell):
    assert unescape_formula(escape_formula(cell)) == cell
    assert not escape_formula(cell).lstrip().startswith(tuple("=+-@")) or re.fullmatch(r"[+-][\d,]+|-+", cell)


def test_csv_for_excel(tmp_path, capsys):
    table = ["=name", "score"], [("=1+1", np.float64(0.5)), ("-5", None), ("中", float("nan"))]
    write_table(tmp_path / "a.csv", *table)
    write_table(None, *table)
    printed = capsys.readouterr().out
    assert (tmp_path / "a.csv").read_bytes() == printed.encode("utf-8-sig")
    assert list(csv.reader(printed.splitlines())) == [["'=name", "score"], ["'=1+1", "0.5"], ["-5", ""], ["中", ""]]


def test_workbook_cells_are_plain_strings(tmp_path):
    texts = [text for text in AWKWARD if "_x" not in text] + ["https://example.com"]
    write_table(tmp_path / "a.xlsx", ["text", "score"], [(text, 0.5) for text in texts])
    rows = list(openpyxl.load_workbook(tmp_path / "a.xlsx").active.iter_rows(min_row=2))
    found = [(text.value, text.data_type, text.hyperlink, score.value) for text, score in rows]
    assert found == [(text, "s", None, 0.5) for text in texts]


def test_nothing_is_cut_to_fit_a_workbook(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="Record 1 has 32,768 characters in 'text'"):
        write_table(tmp_path / "a.xlsx", ["text"], [["a" * 32_768]])
    monkeypatch.setattr(workbook_output, "EXCEL_ROWS", 3)
    with pytest.raises(InputError, match="holds 3 rows"):
        write_table(tmp_path / "a.xlsx", ["text"], [["a"]] * 3)
    assert not list(tmp_path.iterdir())


def test_numbers_stay_numbers(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "GROUP_ROWS", 2)
    columns, rows = ["id", "cluster", "score"], [("01", None, 0.5), ("02", np.int64(3), None), ("03", None, 1)]
    expected = [dict(zip(columns, row, strict=True)) for row in rows]
    write_table(tmp_path / "a.parquet", columns, rows)
    write_table(tmp_path / "a.jsonl", columns, rows)
    assert pq.read_table(tmp_path / "a.parquet").to_pylist() == expected
    assert list(map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines())) == expected


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_an_empty_result_keeps_its_header(tmp_path, suffix):
    write_table(tmp_path / f"a{suffix}", ["text", "predicted"], [])
    corpus = read_corpus(tmp_path / f"a{suffix}")
    assert (corpus.columns, corpus.rows) == (["text", "predicted"], [])


def test_an_unknown_extension(tmp_path):
    with pytest.raises(InputError, match=r"\.xlsx"):
        write_table(tmp_path / "a.xls", ["text"], [])


def test_added_columns_leave_the_inputs_alone():
    assert added_columns(["Predicted ", "predicted_2"], ["predicted", "review"]) == ["predicted_3", "review"]


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    def rows():
        yield ["new"]
        raise KeyboardInterrupt

    path = tmp_path / "a.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_table(path, ["text"], rows())
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_replacing_a_file_keeps_its_permissions_and_links(tmp_path):
    path, link = tmp_path / "a.csv", tmp_path / "link.csv"
    path.touch(0o600)
    link.symlink_to(path)
    with atomic_path(link) as partial:
        partial.write_text("new")
    assert link.is_symlink() and path.read_text() == "new" and path.stat().st_mode & 0o777 == 0o600
    for unwritable in (tmp_path, path / "b.csv"):
        with pytest.raises(InputError, match="Cannot write"), atomic_path(unwritable):
            pass
