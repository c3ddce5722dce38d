"""What `predict` reads comes out as it went in."""

import datetime
import json
import re
import zipfile
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlwt
from hypothesis import given
from hypothesis import strategies as st

from swarmtext.files.corpus import read_corpus, stream_corpus
from swarmtext.files.options import ReadOptions
from swarmtext.files.writers import parquet
from swarmtext.files.writers import workbook as workbook_output
from swarmtext.files.writers.tables import holds_types, write_table

# A cell's value, its number format, and its text.
CELLS = {
    "postcode": (501, "00000", "00501"),
    "phone": (1234567, r'"T"000\-00000', "T012-34567"),
    "spaced": (7, "000_ ", "007"),
    "id": (110101199003070000, "0", "110101199003070000"),
    "share": (0.15, "0%", "0.15"),
    "amount": (1234.5, "#,##0.00", "1234.5"),
    "count": (7, "General", "7"),
    "vip": (True, "General", "true"),
    "day": (datetime.datetime(2025, 3, 1), "dd/mm/yyyy", "2025-03-01"),
    "at": (datetime.datetime(2025, 3, 1, 9, 30), "yyyy-mm-dd hh:mm", "2025-03-01 09:30:00"),
    "time": (datetime.time(9, 30), "h:mm", "09:30:00"),
    "waited": (datetime.timedelta(hours=36), "[h]:mm", "1 day, 12:00:00"),
    "lookup": ("#N/A", "General", "#N/A"),
    "code": ("007", "General", "007"),
    "text": ("vpn dropout", "General", "vpn dropout"),
}


def passed_on(source, name):
    out = source.with_name(name)
    batches = list(stream_corpus(source, ReadOptions(labels="ignored", typed=holds_types(out))))
    write_table(out, batches[0].columns, (row for batch in batches for row in batch.rows))
    return out


def saved(path, columns, corner=(1, 1), link=None):
    book = openpyxl.Workbook()
    for column, (name, (value, number_format, *_)) in enumerate(columns.items(), corner[1]):
        book.active.cell(corner[0], column, name)
        cell = book.active.cell(corner[0] + 2, column, value)
        cell.number_format = number_format
        if name == "link":
            cell.hyperlink = link
    book.save(path)
    return path


def last_row(path):
    return list(openpyxl.load_workbook(path).active.iter_rows())[-1]


@pytest.mark.parametrize("corner", [(1, 1), (3, 28)])
def test_a_workbook_keeps_its_values_formats_and_errors(tmp_path, corner):
    cells = last_row(passed_on(saved(tmp_path / "a.xlsx", CELLS, corner), "b.xlsx"))
    assert [(cell.value, cell.number_format) for cell in cells] == [cell[:2] for cell in CELLS.values()]
    assert "".join(cell.data_type for cell in cells) == "nnnnnnnbddddess"


def test_a_workbooks_texts_keep_their_zeros_and_digits(tmp_path):
    path, texts = saved(tmp_path / "a.xlsx", CELLS), [tuple(cell[2] for cell in CELLS.values())]
    assert read_corpus(path).rows == read_corpus(passed_on(path, "b.csv")).rows == texts


def test_a_workbooks_values_reach_json_and_parquet(tmp_path):
    path = saved(tmp_path / "a.xlsx", CELLS)
    values = {name: value for name, (value, *_) in CELLS.items()} | {
        "postcode": "00501",
        "phone": "T012-34567",
        "spaced": "007",
    }
    assert pq.read_table(passed_on(path, "b.parquet")).to_pylist() == [values | {"day": datetime.date(2025, 3, 1)}]
    times = {name: CELLS[name][2] for name in ("day", "at", "time", "waited")}
    assert json.loads(passed_on(path, "b.jsonl").read_text()) == values | times


def test_an_old_workbook_keeps_its_formats(tmp_path):
    book = xlwt.Workbook()
    sheet, names = book.add_sheet("Data"), ["postcode", "share", "day", "text"]
    for column, name in enumerate(names, 1):
        sheet.write(1, column, name)
        sheet.write(2, column, CELLS[name][0], xlwt.easyxf(num_format_str=CELLS[name][1]))
    book.save(tmp_path / "a.xls")
    assert read_corpus(tmp_path / "a.xls").rows == [tuple(CELLS[name][2] for name in names)]
    cells = last_row(passed_on(tmp_path / "a.xls", "b.xlsx"))
    assert [(cell.value, cell.number_format) for cell in cells] == [CELLS[name][:2] for name in names]


def test_a_sheet_with_prefixes_control_codes_and_no_cell_addresses(tmp_path):
    with zipfile.ZipFile(saved(tmp_path / "a.xlsx", CELLS)) as plain, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as odd:
        for name in plain.namelist():
            xml = plain.read(name).decode()
            if name.endswith("sheet1.xml"):
                xml = re.sub(r"<(/?)(?=\w)", r"<\1x:", re.sub(r' r="[A-Z]+\d+"', "", xml)).replace("xmlns=", "xmlns:x=")
            odd.writestr(name, xml.replace("vpn dropout", "vpn\x0b&#2;dropout") if "sheet1" in name else xml)
    assert read_corpus(tmp_path / "b.xlsx").column("postcode") == ["00501"]


@pytest.mark.parametrize("link", ["https://example.org/t?id=1&x=2", "mailto:desk@example.org", "tel:100", "notes.pdf"])
@pytest.mark.parametrize("value", ["open", 17])
def test_a_link_stays_on_its_cell(tmp_path, link, value):
    path = saved(tmp_path / "a.xlsx", {"link": (value, "General"), "text": CELLS["text"]}, (2, 2), link)
    cell, text = last_row(passed_on(path, "b.xlsx"))
    assert (cell.value, cell.hyperlink.target, text.hyperlink) == (value, link, None)


def test_a_link_that_excel_cannot_hold_is_spelt_out(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook_output, "EXCEL_LINKS", 0)
    path = saved(tmp_path / "a.xlsx", {"link": ("open", "General"), "text": CELLS["text"]}, link="https://example.org")
    assert last_row(passed_on(path, "b.xlsx"))[0].value == "open (https://example.org)"


def test_formulas_without_a_result_are_kept_as_text_or_as_links(tmp_path):
    columns = {"open": ('=HYPERLINK("https://example.org/1","Ticket 1")', "General"), "text": ("=late", "General")}
    link, text = last_row(passed_on(saved(tmp_path / "a.xlsx", columns), "b.xlsx"))
    assert (link.value, link.hyperlink.target) == ("Ticket 1", "https://example.org/1")
    assert (text.value, text.data_type) == ("=late", "s")


def test_an_error_is_no_text_and_no_label(tmp_path):
    corpus = read_corpus(saved(tmp_path / "a.xlsx", {"text": CELLS["lookup"], "label": CELLS["lookup"]}))
    assert (corpus.rows, corpus.texts, corpus.labels) == ([("#N/A", "#N/A")], [""], [""])


def test_json_comes_out_to_the_letter(tmp_path):
    lines = [
        '{"text": "a", "id": 12345678901234567890123, "price": 1.10, "vip": true, "owner": null}\n',
        '{"text": "b", "id": "007", "price": 1e99999999999999999999, "owner": "", "tags": [0.5, {"a": "中"}]}\n',
    ]
    (tmp_path / "a.jsonl").write_text("".join(lines), encoding="utf-8")
    assert passed_on(tmp_path / "a.jsonl", "b.jsonl").read_text(encoding="utf-8") == "".join(lines)


scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=5)
values = st.recursive(scalars, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner))


@given(st.lists(st.dictionaries(st.sampled_from("abc"), values), min_size=1, max_size=4))
def test_any_json_value_comes_back(tmp_path_factory, records):
    path, records = tmp_path_factory.getbasetemp() / "any.jsonl", [{"text": "late", **record} for record in records]
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    with passed_on(path, "again.jsonl").open(encoding="utf-8") as file:
        assert [json.dumps(json.loads(line), sort_keys=True) for line in file] == [
            json.dumps(record, sort_keys=True) for record in records
        ]


def test_numbers_reach_excel_whole_or_as_text(tmp_path):
    (tmp_path / "a.jsonl").write_text(
        '{"text": "a", "a": 0.30000000000000004, "b": 123456789012, "c": 1234567890123456789}'
    )
    _, *cells = last_row(passed_on(tmp_path / "a.jsonl", "b.xlsx"))
    assert [cell.value for cell in cells] == [0.1 + 0.2, 123456789012, "1234567890123456789"]
    assert cells[1].number_format == "0"


def test_a_late_value_of_another_kind_changes_a_parquet_columns_type(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "GROUP_ROWS", 1)
    records = [
        {"text": "a", "id": 1, "n": None, "x": 1, "y": 2**60},
        {"text": "b", "id": "x", "n": 2, "x": 0.5, "y": 0.5},
    ]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert pq.read_table(passed_on(tmp_path / "a.jsonl", "b.parquet")).to_pydict() == {
        "text": ["a", "b"],
        "id": ["1", "x"],
        "n": [None, 2],
        "x": [1.0, 0.5],
        "y": [str(2**60), "0.5"],
    }


YEAR_10000 = 253_402_300_800 * 10**6


@pytest.fixture
def arrow_file(tmp_path):
    columns = {
        "text": pa.array(["a", None, "b", "c"], pa.large_string()),
        "small": pa.array([1, None, None, -3], pa.int8()),
        "price": pa.array([Decimal("1.10"), None, None, Decimal("0.00")], pa.decimal128(9, 2)),
        "fine": pa.array([1, None, 2, 3], pa.timestamp("ns", "Asia/Shanghai")),
        "never": pa.array([YEAR_10000, None, 0, 2**63 - 1], pa.timestamp("us")),
        "team": pa.array(["x", None, "y", "x"]).dictionary_encode(),
        "days": pa.array([[YEAR_10000], None, [], [0]], pa.list_(pa.timestamp("us"))),
        "who": pa.array([{"a": b"\xff"}, None, {"a": None}, None]),
    }
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    return tmp_path / "a.parquet"


def test_parquet_keeps_every_type(arrow_file, monkeypatch):
    monkeypatch.setattr("swarmtext.files.readers.parquet.BATCH_ROWS", 3)
    before, after = pq.read_table(arrow_file).take([0, 2, 3]), pq.read_table(passed_on(arrow_file, "b.parquet"))
    assert after.schema == before.schema and after.drop_columns("team").equals(before.drop_columns("team"))
    assert after["team"].to_pylist() == ["x", "y", "x"]


@pytest.mark.parametrize("name", ["b.csv", "b.xlsx", "b.jsonl"])
def test_a_date_past_the_year_9999_is_spelt_out(arrow_file, name):
    assert read_corpus(passed_on(arrow_file, name)).column("never")[:2] == ["10000-01-01 00:00:00.000000", "1970-01-01"]
