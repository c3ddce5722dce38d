import csv
import datetime
import gzip
import io
import json
import sys
import tracemalloc
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from swarmtext.errors import InputError
from swarmtext.files import limits
from swarmtext.files.corpus import read_corpus, stream_corpus
from swarmtext.files.options import ReadOptions
from swarmtext.files.readers import batches

ENGLISH = ["Charged twice, please refund; thanks", 'The café said "no"\nand I don’t know why']
SIMPLIFIED = ["快递一直没有送到，客服电话也打不通", "账单金额不对，这个月多扣了五十元"]
TRADITIONAL = ["快遞一直沒有送到，客服電話也打不通", "帳單金額不對，這個月多扣了五十元"]


def csv_text(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@pytest.fixture
def save(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def workbook(**sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


def parquet(**columns):
    data = io.BytesIO()
    pq.write_table(pa.table(columns), data)
    return data.getvalue()


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    ("encoding", "texts"),
    [
        ("utf-8", SIMPLIFIED),
        ("utf-8-sig", ENGLISH),
        ("gbk", SIMPLIFIED),
        ("big5", TRADITIONAL),
        ("utf-16", TRADITIONAL),
        ("utf-16-le", ENGLISH),
        ("cp1252", ENGLISH),
    ],
)
def test_csv_as_excel_saves_it(save, encoding, texts, delimiter):
    content = csv_text([("text", "label"), *zip(texts, "ab", strict=True)], delimiter=delimiter)
    corpus = read_corpus(save("a.csv", content.encode(encoding)))
    assert (corpus.texts, corpus.labels) == (texts, ["a", "b"])


@pytest.mark.parametrize("encoding", ["gbk", "utf-8"])
def test_chinese_that_comes_late_in_an_english_file(save, encoding):
    content = "text\n" + "the parcel is late\n" * 20_000 + "\n".join(SIMPLIFIED)
    assert read_corpus(save("a.csv", content.encode(encoding))).texts[-2:] == SIMPLIFIED


@pytest.mark.parametrize(("encoding", "word"), [("big5", "帳單金額"), ("gbk", "账单金额"), ("cp1252", "café’s")])
def test_one_foreign_word_among_english_rows(save, encoding, word):
    texts = ["Where is the card that I ordered last week?", "I was charged twice for one payment"] * 10
    texts.insert(7, word)
    assert read_corpus(save("a.csv", "\n".join(["text", *texts]).encode(encoding))).texts == texts


@pytest.mark.parametrize("separator", [", ", "; ", "| ", "\t "])
def test_a_space_after_the_separator_is_not_part_of_a_cell(save, separator):
    rows = [("id", "text", "label"), ("1", "so late", "post")]
    corpus = read_corpus(save("a.csv", "\n".join(map(separator.join, rows))))
    assert [tuple(corpus.columns), *corpus.rows] == rows


def test_json_keys_match_whatever_their_case_unless_a_record_has_both(save):
    corpus = read_corpus(save("a.jsonl", '{"text": "a", "id": 1, "ID": 2}\n{"Text": "b", "ID": 3}\n'))
    assert (corpus.columns, corpus.rows) == (["text", "id", "ID"], [("a", "1", "2"), ("b", "", "3")])


@pytest.mark.parametrize("content", ["late\ntext\nlost\n", "late\n\nText\n\nlost\n", "late, again\ntext\nlost\n"])
def test_lines_above_a_document_that_says_text_are_never_dropped(save, content):
    with pytest.raises(InputError, match="may be the header or a document"):
        read_corpus(save("a.csv", content))
    assert read_corpus(save("a.csv", content), text="text").texts == ["lost"]
    assert read_corpus(save("a.csv", "text\n" + content)).texts == list(filter(None, content.splitlines()))


def test_encoding_option(save):
    path = save("a.csv", "text\nПосылка\n".encode("koi8-r"))
    assert read_corpus(path, encoding="koi8-r").texts == ["Посылка"]
    with pytest.raises(InputError, match="not valid utf-8"):
        read_corpus(path, encoding="utf-8")
    with pytest.raises(InputError, match="Unknown encoding"):
        read_corpus(path, encoding="hex")


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.csv", "sep=;\ntext;label\na, b;x\n", ["a, b"]),
        ("a.csv", 'id, text\n1, "a, b"\n', ["a, b"]),
        ("a.csv", 'text\nlate, again\n"a, b"\n', ["late, again", "a, b"]),
        ("a.csv", "id,text\r1,a\r2,b\r", ["a", "b"]),
        ("a.csv", "id,text,note\n1,a\n2,b,,,\n", ["a", "b"]),
        ("a.csv", "text,label\n", []),
        ("a.tsv", 'text\tlabel\n"Great" service\tx\n', ['"Great" service']),
        ("a.xls", "text\tlabel\nlate\tx\n", ["late"]),
        ("a.txt", "text\tlabel\nlate\tx\n".encode("utf-16"), ["late"]),
        ("a.txt", 'late, again\r\n\r\n"lost", too\r\n', ["late, again", '"lost", too']),
        ("a.txt", "lost\nno call, text\nlate\n", ["lost", "no call, text", "late"]),
        ("a.txt", "text me\nlate\ntext\nlost\n", ["text me", "late", "text", "lost"]),
        ("a.csv", "Exported,2025-03-01\nid,text\n1,late\n2,lost\n", ["late", "lost"]),
        ("a.csv", "Report\nid,text,2024\n1,late,5\n2,lost,6\n", ["late", "lost"]),
        ("a.csv", "Report\n\ntext\nlate\n", ["late"]),
        ("a.txt", "PAR1234 is late\n", ["PAR1234 is late"]),
        ("a.csv.gz", gzip.compress(b"text,label\nlate,x\n"), ["late"]),
        ("a.zip", zipped({"export/a.csv": "text,label\nlate,x\n", "__MACOSX/._a.csv": "x"}), ["late"]),
        ("a.json", json.dumps([{"text": "a"}, {"text": "b"}], indent=1), ["a", "b"]),
        ("a.jsonl", '{"text": "cut \\ud83d"}\n', ["cut \ufffd"]),
        ("a.arff", "@relation r\n@attribute text string\n@attribute c {x,y}\n@data\n'so, late',y\n", ["so, late"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_layouts(save, name, content, texts):
    assert read_corpus(save(name, content)).texts == texts


@pytest.mark.parametrize(
    "content",
    [
        ",Channel,Body\n0,text,late\n1,call,lost\n",
        "Id,Channel,Body\n1,call,late\n\n2,text,lost\n3,call,slow\n",
        "Name,Channel,Body\nAnn,call,late\n\nBo,text,lost\nCy,text,slow\n",
    ],
)
def test_a_record_that_says_text_is_no_header(save, content):
    with pytest.raises(InputError, match="Body: late"):
        read_corpus(save("a.csv", content))


def test_a_missing_column_describes_the_fullest_sheet(save):
    path = save("a.xlsx", workbook(Cover=[["Read me"]], Tickets=[["Id", "Body"], [1, "late"]]))
    with pytest.raises(InputError, match=r"(?s)sheet 'Tickets'.*--text Body.*--sheet chooses from 'Cover'"):
        read_corpus(path)


def test_titles_blank_rows_and_huge_cells(save):
    long = "word " * 300_000
    content = "Complaints,,\nExported,today,\n\nID, TEXT ,Label\n" + ",,\n" * 30_000 + f"007,{long},x\n008,12.50,y\n"
    corpus = read_corpus(save("a.csv", content))
    assert corpus.texts == [long, "12.50"]
    assert corpus.column("id") == ["007", "008"]
    assert [number for _, number in corpus.origins] == [30_005, 30_006]
    assert "30,000 blank rows" in " ".join(corpus.notes)


def test_unnamed_and_repeated_columns_keep_their_cells(save):
    corpus = read_corpus(save("a.csv", ",text,note,note,,\n0,late,a,b,,\n1,lost,c,d,e,\n"))
    assert corpus.columns == ["column 1", "text", "note", "note (2)", "column 5"]
    assert corpus.rows[1] == ("1", "lost", "c", "d", "e")


def test_workbook(save):
    tickets = [[], [None, "Report"], [None, "Text", "Label", "Day"], [None, 12345, 1, datetime.date(2024, 3, 1)]]
    path = save(
        "a.xlsx", workbook(Cover=[["Read me"]], Tickets=[*tickets, [None, "late", "01"]], Old=[["text"], ["x"]])
    )
    corpus = read_corpus(path, labels="required")
    assert corpus.rows == [("12345", "1", "2024-03-01"), ("late", "01", "")]
    assert [number for _, number in corpus.origins] == [4, 5]
    assert "'Old'" in " ".join(corpus.notes)
    assert read_corpus(path, sheet="old").texts == read_corpus(path, sheet="4").texts == ["x"]
    with pytest.raises(InputError, match="no sheet 'New'.*'Tickets'"):
        read_corpus(path, sheet="New")


def test_old_workbook(tmp_path):
    book = pytest.importorskip("xlwt").Workbook()
    sheet = book.add_sheet("Data")
    for number, row in enumerate([("text", "label"), (SIMPLIFIED[0], 1), (12.5, "01")]):
        for position, cell in enumerate(row):
            sheet.write(number, position, cell)
    book.save(str(tmp_path / "a.xls"))
    assert read_corpus(tmp_path / "a.xls").rows == [(SIMPLIFIED[0], "1"), ("12.5", "01")]


def test_json_lines_keep_numbers_as_typed_and_late_keys(save):
    content = '{"text": "a", "label": 1.0}\n\n{"text": null, "label": 1, "id": 12345678901234567890}\n'
    corpus = read_corpus(save("a.jsonl", content))
    assert corpus.rows == [("a", "1.0", ""), ("", "1", "12345678901234567890")]
    assert [number for _, number in corpus.origins] == [1, 3]


def test_parquet(save):
    day = pa.array([1_709_251_200 * 10**9, None], pa.timestamp("ns"))
    corpus = read_corpus(save("a.parquet", parquet(text=["a", None], label=[float("nan"), 2.0], day=day)))
    assert corpus.rows == [("a", "", "2024-03-01"), ("", "2", "")]


@pytest.mark.parametrize(
    "content",
    [
        b"late, again\nlost, too\n",
        b'id,text\n1,"late, again"\n2,"lost, too"\n',
        b'{"text": "late, again"}\n{"text": "lost, too"}\n',
        gzip.compress(b"text\nlate, again\nlost, too\n"),
        parquet(text=["late, again", "lost, too"]),
        workbook(Data=[["text"], ["late, again"], ["lost, too"]]),
    ],
    ids=["lines", "csv", "jsonl", "gzip", "parquet", "xlsx"],
)
def test_standard_input(monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert read_corpus("-").texts == ["late, again", "lost, too"]


def test_folder_and_zip_agree(save, tmp_path):
    members = {
        "all/账单/1.txt": SIMPLIFIED[1].encode("gbk"),
        "all/post/2024/1.txt": b"late",
        "all/post/empty.txt": b"",
        "all/post/photo.png": b"\x89PNG\r\n\x1a\n" + bytes(50),
        "all/post/.DS_Store": b"x",
    }
    for name, content in members.items():
        save(f"folder/{name}", content)
    for path in (tmp_path / "folder", save("a.zip", zipped(members))):
        corpus = read_corpus(path, usual_text=["Narrative"], labels="required")
        assert (corpus.texts, corpus.labels) == (["late", "", SIMPLIFIED[1]], ["post", "post", "账单"])
        assert corpus.skipped == {"not a text file": 1, "no text": 1}


def test_a_flat_folder_has_no_labels(save):
    folder = save("flat/1.txt", "late").parent
    for path in (folder, save("a.zip", zipped({"flat/1.txt": "late"}))):
        assert read_corpus(path).labels is None
        with pytest.raises(InputError, match="folder per class"):
            read_corpus(path, labels="required")


def test_zip_names_as_chinese_windows_writes_them(save):
    content = zipped({"AAAAAAAA/1.txt": "a", "BBBBBBBB/1.txt": "b"})
    content = content.replace(b"A" * 8, "交通运输".encode("gbk")).replace(b"B" * 8, "环境保护".encode("gbk"))
    assert read_corpus(save("a.zip", content)).labels == ["交通运输", "环境保护"]


ARFF = "% note\n@RELATION r\n@ATTRIBUTE\tcard\tinteger\n@attribute 'late fee' real\n@attribute class {01,1}\n@data\n"


@pytest.mark.parametrize("data", ["2,?,01\n0,1.5,1\n0,0,?\n", "{0 2}\n{1 1.5,2 1}\n{2 ?}\n"])
def test_arff(save, data):
    corpus = read_corpus(save("a.arff", ARFF + data))
    assert (corpus.terms, corpus.labels) == (["card", "late fee"], ["01", "1", ""])
    assert corpus.counts.toarray().tolist() == [[2, 0], [0, 1.5], [0, 0]]
    assert corpus.skipped == {"no text": 1}


def test_several_arff_files_align_their_terms(save):
    paths = [save("a.arff", ARFF + "2,3,01\n"), save("b.arff", ARFF.replace("card", "post") + "4,5,1\n")]
    corpus = read_corpus(paths)
    assert corpus.terms == ["card", "late fee", "post"]
    assert corpus.counts.toarray().tolist() == [[2, 3, 0], [0, 5, 4]]
    with pytest.raises(InputError, match="cannot be mixed"):
        read_corpus([paths[0], save("c.txt", "late")])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", ",,\n\n", "is empty"),
        ("a.csv", 'text,label\n"late,x\nlost,y\n', "line 2 has a quote"),
        ("a.csv", "text,label\nlost,y\nlate, again,x\n", "row 3 has 3 cells"),
        ("a.csv.gz", gzip.compress(b"text\nlate\n")[:-9], "damaged"),
        ("a.xlsx", workbook(Data=[["text"]])[:500], "damaged"),
        ("a.xlsx", workbook(), "is empty"),
        ("a.xls", b"\xd0\xcf\x11\xe0" + bytes(600), "not a workbook"),
        ("a.xls", "<html><table></table></html>", "web page"),
        ("a.docx", zipped({"[Content_Types].xml": "<a/>"}), "not a workbook"),
        ("a.parquet", parquet(text=["a"])[:-20], "damaged"),
        ("a.jsonl", '{"text": "a"}\n{"text": \n', "line 2 is not valid JSON"),
        ("a.jsonl", '"late"\n', "not an object"),
        ("a.png", b"\x89PNG\r\n\x1a\n" + bytes(50), "is not text"),
        ("a.zip", zipped({"a.csv": "text", "b.csv": "text"}), "name the file itself"),
        ("a.arff", ARFF + "1,2,3\n", "not valid ARFF"),
        ("a.arff", ARFF + "1,x,1\n", "not valid ARFF"),
        ("a.arff", ARFF + "1,-2,1\n", "negative"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(save, name, content, message):
    with pytest.raises(InputError, match=message):
        read_corpus(save(name, content))


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="no file or folder .*nothing.csv"):
        read_corpus(tmp_path / "nothing.csv")


@pytest.mark.parametrize(
    ("limit", "name", "content", "message"),
    [
        ("MAX_BYTES", "a.csv", "text\n" + "a\n" * 100, "bytes"),
        ("MAX_ROWS", "a.csv", "text\n" + "a\n" * 101, "rows"),
        ("MAX_ROWS", "a.csv.gz", gzip.compress(b"\n" * 101), "lines"),
        ("MAX_COLUMNS", "a.csv", "text" + ",a" * 100, "columns"),
        ("MAX_DOCUMENT_CHARACTERS", "a.txt", "a" * 101, "characters"),
        ("MAX_DOCUMENT_CHARACTERS", "a.csv", 'id,text\n1,"' + "a\n" * 101 + '"', "characters"),
        ("SMALL_ARCHIVE_BYTES", "a.csv.gz", gzip.compress(b"a" * 10**6), "unpack"),
        ("SMALL_ARCHIVE_BYTES", "a.zip", zipped({"a.txt": "a" * 10**6}), "unpack"),
        ("MAX_SHEET_CELLS", "a.xlsx", workbook(Data=[["text"], *[[]] * 20, {"Z": "stray"}]), "cells"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_limits(save, monkeypatch, limit, name, content, message):
    monkeypatch.setattr(limits, limit, 100)
    with pytest.raises(InputError, match=f"limit of .*{message}"):
        read_corpus(save(name, content))


STREAMED = {
    "a.csv": lambda texts: "text\n" + "\n".join(texts),
    "a.txt": "\n".join,
    "a.jsonl": lambda texts: "\n".join(json.dumps({"text": text}) for text in texts),
    "a.parquet": lambda texts: parquet(text=texts),
}


@pytest.mark.parametrize("name", STREAMED)
def test_streaming_gives_every_record_in_constant_memory(save, monkeypatch, name):
    monkeypatch.setattr(batches, "BATCH_ROWS", 500)
    peaks = []
    for size in (8_000, 32_000):
        texts = [f"{number} the parcel is late" * 5 for number in range(size)]
        path, expected = save(name, STREAMED[name](texts)), iter(texts)
        next(stream_corpus(path, ReadOptions()))  # loads the libraries
        tracemalloc.start()
        assert all(text == next(expected) for batch in stream_corpus(path, ReadOptions()) for text in batch.texts)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert next(expected, None) is None
    assert peaks[1] < 1.5 * peaks[0]


def test_streaming_a_header_alone_gives_its_columns(save):
    [batch] = stream_corpus(save("a.csv", "id,text\n"), ReadOptions())
    assert (batch.columns, batch.rows) == (["id", "text"], [])


@pytest.mark.parametrize(
    ("name", "records", "classes"),
    [("tr12.arff", 313, 8), ("complaints-zh-9k.csv.gz", 9210, 7), ("cfpb.csv", 6623, 13)],
)
def test_public_corpora(corpora, name, records, classes):
    corpus = read_corpus(corpora / name, usual_text=["Consumer complaint narrative"], usual_label="Product")
    assert (len(corpus), len(set(corpus.labels))) == (records, classes)
