import openpyxl
import pytest

from swarmtext import read_corpus
from swarmtext.errors import InputError


@pytest.fixture
def save(tmp_path):
    def write(content, name="a.csv", encoding="utf-8"):
        (tmp_path / name).write_text(content, encoding, newline="")
        return tmp_path / name

    return write


@pytest.fixture
def workbook(tmp_path):
    def write(name="a.xlsx", merged=(), **sheets):
        book = openpyxl.Workbook()
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
        book.save(tmp_path / name)
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("content", "row"),
    [
        ('id,text\n1,"my payslip is wrong\n2,vpn dropout\n3,paper jam\n4,a screen of 27"\n5,no bonus\n', 2),
        ('id;text\r\n9;jam\r\n8;"late\r\n7;a screen of 27"\r\n', 3),
        ('text,label\nno bonus,pay\nno toner,print\n"late pay,pay\njam,print\nscreen 27",print\n', 4),
        ('ref,text,team\nINC0071,"late,pay\nINC0420,jam,print"\nINC0009,slow,net\n', 2),
        ('id,text\n10,jam\n20,"vpn down\n30,late, again\n40,screen 24"\n50,toner\n', 3),
        ('id,text,note\nINC-a1f3,jam,a\nINC-9bc2,"vpn down,b\nINC-77de,late\nINC-e0e1,screen 24",c\n', 3),
        ('id, text\n1, "vpn down\n2, screen 24"\n', 2),
        ('text,day\n"late,2025-03-01\n\nscreen 27",2025-03-02\n', 2),
    ],
)
def test_a_cell_that_has_swallowed_records_is_named(save, content, row):
    with pytest.raises(InputError, match=f"row {row} has a stray quote"):
        read_corpus(save(content))


@pytest.mark.parametrize(
    "content",
    [
        'id,text\n1,jam\n2,"Hello\nthanks, Ann"\n',
        'id,text\n1,jam\n2,"Steps:\n1,open it\n2,click"\n',
        'id,text\n1,jam\n2,"Amounts\n120,50 charged\n300,00 refunded"\n',
        'label,text\n0,bad\n1,"Good points\n1,fast\n2,cheap"\n',
        'text,label\njam,\n"Hello,\nthe printer,\nthanks",\n',
        'id,text\n100234,jam\n100235,"refund order\n558812,it came broken"\n',
        'day,text\n2025-01-02,jam\n2025-01-03,"vpn dropped\n2025-01-02, again at noon"\n',
        'text\njam\n"1,late\n2,lost"\n',
    ],
)
def test_texts_of_several_lines_still_load(save, content):
    assert len(read_corpus(save(content))) == 2


def test_numbers_in_a_text_that_happen_to_fit_one_column_are_no_records(save):
    rows = "".join(f"jam,{number % 30},open\n" for number in range(60))
    assert len(read_corpus(save(f'text,author,status\n{rows}"items 10,20,25\nthen 5,10,20\nplease",7,open\n'))) == 61
    assert len(read_corpus(save('id,floor,text\n1,40,jam\n2,40,"Hi\nwe paid 2,40,991"\n'))) == 2


@pytest.mark.parametrize(
    "content",
    [
        "ref,channel,Body\nA1,email,late\nA2,phone,jam\n\nA3,text,no bonus\nA4,email,no toner\n",
        "ref,channel,Body\n\nA3,text,no bonus\nA4,email,late\n",
        "name,channel,Body\nAnn,email,late\n\nBo,text,no bonus\nCy,phone,no toner\n",
        "channel,Body\nemail,late\n\ntext,no bonus\n",
    ],
)
def test_a_record_under_a_blank_row_is_no_header(save, content):
    with pytest.raises(InputError, match="no column 'text'"):
        read_corpus(save(content))


@pytest.mark.parametrize(
    ("content", "text"),
    [("Exported,today\n\nname,text\nAnn,late\n", ()), ("Exported,today\nBy,Bo\n\nname,Body\nAnn,late\n", "Body")],
)
def test_a_title_as_wide_as_the_table(save, content, text):
    assert read_corpus(save(content), text=text).texts == ["late"]


def test_notes_quote_no_title_and_no_free_text(save):
    rows = "".join(f"late,Card 11{number} was stolen\n" for number in range(20))
    notes = read_corpus(save(f"Card 1111 was stolen\ntext,label\n{rows}")).notes
    assert len(notes) == 2 and "stolen" not in " ".join(notes)


def test_two_sheets_that_fit_need_a_choice(workbook):
    path = workbook(Jan=[["text", "label"], ["late", "post"]], Feb=[["text"], ["lost"]], Mar=[["text"]])
    with pytest.raises(InputError, match="2 sheets .* 'Jan', 'Feb'.*--sheet Jan"):
        read_corpus(path)
    assert read_corpus(path, labels="required").texts == ["late"]
    assert read_corpus(path, sheet="Feb").texts == ["lost"]


def test_sheet_and_encoding_do_not_spoil_a_later_file(workbook, save):
    year = workbook(Old=[["text", "label"], ["a", "x"]], New=[["text", "label"], ["b", "x"]])
    mended = openpyxl.Workbook()
    mended.active.append(["text", "label"])
    mended.active.append(["c", "y"])
    mended.save(year.with_name("b.xlsx"))
    paths = [year, year.with_name("b.xlsx"), save("text,label\n快递,y\n", encoding="utf-8-sig")]
    assert read_corpus(paths, sheet="New", encoding="gbk", labels="required").texts == ["b", "c", "快递"]


def test_a_merged_cell_holds_for_all_its_rows(workbook):
    rows = [["Report"], ["text", "label"], [], ["a", "post"], ["b"], ["c"], ["d"], ["tall", "bill"], [], ["e", "post"]]
    merged = ["B1:C1", "B2:B3", "C2:C3", "C4:C6", "B8:B9", "C8:C9"]
    corpus = read_corpus(workbook(merged=merged, Data=[[None, *row] for row in rows]))
    assert corpus.rows == [("a", "post"), ("b", "post"), ("c", "post"), ("d", ""), ("tall", "bill"), ("e", "post")]


def test_a_whole_number_and_its_float_are_one_class(save):
    path = save("text,label\n" + "".join(f"a,{label}\n" for label in "1 1.0 1.0 2 2 2.00 01 1.1 1.10".split()))  # noqa: SIM905
    assert read_corpus(path).labels == ["1.0", "1.0", "1.0", "2", "2", "2", "01", "1.1", "1.10"]
    assert read_corpus(path, classes=["1"], label_map={"2.0": "b"}).labels[:6] == ["1"] * 3 + ["b"] * 3


@pytest.mark.parametrize("label", [None, "predicted", "review", "Team"])
def test_a_routers_answers_are_no_labels(save, label):
    path = save("text,predicted,confidence,review\nlate,post,0.9,\nlost,post,0.4,low confidence\n")
    with pytest.raises(InputError, match=f"routed file.*column named '{'Team' if label == 'Team' else 'label'}'"):
        read_corpus(path, label=label, labels="required")


def test_predicted_is_no_label_once_the_other_answers_are_deleted(save):
    with pytest.raises(InputError, match="routed file"):
        read_corpus(save("text,predicted\nlate,post\n"), label="predicted")
