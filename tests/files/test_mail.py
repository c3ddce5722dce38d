import base64
import gzip
import io
import random
import sys
import tracemalloc
import zipfile
from datetime import date
from email.message import EmailMessage

import pytest

from swarmtext.errors import InputError
from swarmtext.files.corpus import read_corpus, stream_corpus
from swarmtext.files.options import ReadOptions
from swarmtext.files.readers import batches, mail
from swarmtext.jobs.dates import corpus_dates

ENVELOPE = b"From ann@example.com Mon Jan  1 00:00:00 2024\n"
CHINESE = "快递一直没有送到，客服电话也打不通"


def message(body, *headers, subject=b"Help"):
    return b"\n".join([b"From: ann@example.com", b"Subject: " + subject, *headers, b"", body, b""])


def mbox(*messages):
    return b"".join(ENVELOPE + raw + b"\n" for raw in messages)


def composed(subject, body, **options):
    result = EmailMessage()
    result["From"], result["Subject"] = "ann@example.com", subject
    result.set_content(body, **options)
    return result


def with_every_kind_of_part():
    inner = composed("求助", CHINESE, cte="base64")
    inner.add_attachment(b"%PDF", "application", "pdf", filename="发票.pdf")
    outer = composed("Fwd", "See below, café", cte="quoted-printable")
    outer["Date"], outer["To"] = "Fri, 01 Mar 2024 09:30:00 +0800", "Désk <desk@example.com>"
    outer.add_alternative("<p>See below</p>", subtype="html")
    outer.add_attachment("a log", filename="log.txt")
    outer.add_attachment(inner)
    for number, part in enumerate(outer.walk()):
        if part.get_content_maintype() == "multipart":
            part.set_boundary(f"part{number}")
    return outer.as_bytes()


@pytest.fixture
def read(tmp_path):
    def saved_and_read(content, name="a.eml", **options):
        (tmp_path / name).write_bytes(content)
        return read_corpus(tmp_path / name, **options)

    return saved_and_read


def test_forwarded_mail_stays_and_attachments_are_named(read):
    corpus = read(with_every_kind_of_part())
    assert corpus.texts == [f"Fwd\nSee below, café\n求助\n{CHINESE}"]
    assert corpus.column("attachments") == ["log.txt; 发票.pdf"]
    assert "1 message with attachments" in " ".join(corpus.notes)


def test_spaces_after_a_header_change_nothing(read):
    assert read(message(b"bGF0ZQ==", b"Content-Transfer-Encoding: base64 ")).texts == ["Help\nlate"]


@pytest.mark.parametrize(
    ("parameter", "name"),
    [
        (b"filename*=GB2312''%E9%46.pdf", "镕.pdf"),
        (b'filename="=?utf-8?b?5rGC5Yqp?=.pdf"', "求助.pdf"),
        (b"filename*=idna''a.pdf", "a.pdf"),
        (b"filename*0=a; filename*=b", "text/plain"),
    ],
)
def test_names_of_attachments(read, parameter, name):
    corpus = read(message(b"a log", b"Content-Disposition: attachment; " + parameter))
    assert (corpus.texts, corpus.column("attachments")) == (["Help"], [name])


def test_forwarded_mail_in_base64(read):
    inner = base64.encodebytes(with_every_kind_of_part())
    corpus = read(message(inner, b"Content-Type: message/rfc822", b"Content-Transfer-Encoding: base64"))
    assert corpus.texts == [f"Help\nFwd\nSee below, café\n求助\n{CHINESE}"]
    assert corpus.column("attachments") == ["log.txt; 发票.pdf"]


def test_html_is_given_as_it_is_where_there_is_no_plain_text(read):
    blank = composed("Help", " ")
    blank.add_alternative("<p>late</p>", subtype="html")
    for given in (composed("Help", "<p>late</p>", subtype="html"), blank):
        assert read(given.as_bytes()).texts == ["Help\n<p>late</p>"]


def test_a_plain_alternative_that_is_only_a_notice_gives_way(read):
    page = "<html><body><p>My caf&eacute; order\nis late</p><p>and nobody answers the telephone</p></body></html>"
    for plain, expected in (("View this mail in HTML.", page), ("My café order is late", "My café order is late")):
        given = composed("Help", plain)
        given.add_alternative(page, subtype="html")
        assert read(given.as_bytes()).texts == [f"Help\n{expected}"]


@pytest.mark.parametrize(
    ("declared", "real", "text"),
    [
        ("gb2312", "gb18030", "朱镕基的𠮷祥物"),
        ("x-gbk", "gb18030", "朱镕基"),
        ("big5", "cp950", "恒春的帳單 €5"),
        ("ks_c_5601-1987", "cp949", "똠방각하"),
        ("Shift_JIS", "cp932", "①番の請求書"),
        ("iso-8859-1", "cp1252", "It’s €5"),
        ("koi8-r", "koi8-r", "Посылка"),
        *((name, real, CHINESE) for name in ("", "us-ascii", "unknown-8bit", "hex") for real in ("gbk", "utf-8")),
    ],
)
def test_charsets_as_mail_declares_them(read, declared, real, text):
    data, charset = text.encode(real), declared.encode()
    word = b"=?%s?B?%s?=" % (charset or b"unknown", base64.b64encode(data))
    for subject in (data, word):
        corpus = read(message(data, b'Content-Type: text/plain; charset="%s"' % charset, subject=subject))
        assert (corpus.texts, corpus.notes) == ([f"{text}\n{text}"], [])


def test_the_encoding_option_holds_where_no_charset_is_declared(read):
    content = mbox(message("Посылка".encode("koi8-r")), composed("Help", CHINESE).as_bytes())
    assert read(content, "a.mbox", encoding="koi8-r").texts == ["Help\nПосылка", f"Help\n{CHINESE}"]


@pytest.mark.parametrize(
    ("subject", "expected"),
    [
        (b"=?utf-8?q?caf=C3?=\n =?UTF-8?Q?=A9_shut?=", "café shut"),
        (b"Re: =?iso-8859-1*fr?q?caf=E9?= in C:\\users\n again", "Re: café in C:\\users again"),
        ("快递 =?utf-8?b?5rGC5Yqp?=".encode(), "快递 求助"),
        (b"=?utf-8?b?5?=", "=?utf-8?b?5?="),
    ],
)
def test_encoded_subjects(read, subject, expected):
    assert read(message(b"late", subject=subject)).column("subject") == [expected]


def test_lines_that_were_broken_inside_words_are_joined(read):
    content = message("快 \n递 is  \nlate".encode(), b"Content-Type: text/plain; format=flowed; delsp=yes")
    assert read(content).texts == ["Help\n快递 is late"]


def test_columns_to_date_group_and_label_by(read):
    first = message(b"late", b"Date: Fri, 1 Mar 2024 23:30:00 -0800", b"Message-ID: <1@x>", b"To: Post <post@x.org>")
    reply = message(b"still", b"Message-ID: <3@x>", b"References: <1@x>\n <2@x>", b"To: pay@x.org")
    reply = reply.replace(b"ann@example.com", b'"Lee, Ann" <Ann@Example.com>')
    corpus = read(mbox(first, reply), "a.mbox", label="To")
    assert corpus_dates(corpus, "date", None) == [date(2024, 3, 1), None]
    assert corpus.column("from") == ["ann@example.com"] * 2
    assert (corpus.column("thread"), corpus.column("message_id")) == (["1@x", "1@x"], ["1@x", "3@x"])
    assert corpus.labels == ["post@x.org", "pay@x.org"]
    assert read(first, text="subject").texts == ["Help"]
    assert read(first, usual_text=["Subject", "Description"]).texts == ["Help\nlate"]


SENTENCES = b">From here\n>>From there\n\nFrom 9:00 to 10:00 it was down\nNote: twice\n\nFrom me"


@pytest.mark.parametrize(
    "change",
    [
        lambda content: content,
        gzip.compress,
        lambda content: content.replace(b"\n", b"\r\n"),
        lambda content: content.replace(b"\n", b"\r"),
        lambda content: b"\xef\xbb\xbf\n" + content,
        lambda content: content.replace(ENVELOPE, b"From 17@xxx Mon Jan 01 00:00:00 +0000 2024\n"),
        lambda content: content.replace(ENVELOPE, b"From -\n"),
    ],
    ids=["plain", "gzip", "crlf", "cr", "bom", "gmail", "no date"],
)
def test_an_mbox_is_cut_at_messages_and_not_at_sentences(read, monkeypatch, change):
    content = change(mbox(message(SENTENCES), message(b"lost")))
    expected = ["Help\n" + SENTENCES.decode().replace(">From", "From"), "Help\nlost"]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    for corpus in (read(content, "a.mbox"), read(content, "a.txt"), read_corpus("-")):
        assert corpus.texts == expected
        assert [number for _, number in corpus.origins] == [1, 2]


def test_an_eml_file_is_one_message_whatever_it_quotes(read):
    body = b">From here\n\n" + mbox(message(b"lost"))
    assert read(message(body)).texts == ["Help\n" + body.decode().strip()]


@pytest.mark.parametrize("name", ["a.txt", "a"])
@pytest.mark.parametrize(
    "content",
    [
        "From Monday on it was late\nlost",
        "From Ann at 10:30 on Mon Jan 1 2024\nSubject: late",
        "From the desk\nTo: all\nSubject: late\nlost",
        "Subject: late\nSubject: lost",
    ],
)
def test_text_that_only_starts_like_mail(read, name, content):
    assert read(content.encode(), name).texts == content.splitlines()


def test_folder_and_zip_hold_messages_mailboxes_and_texts(tmp_path):
    members = {
        "post/1.eml": message(b"late"),
        "post/2": message(b"lost"),
        "post/3.txt": b"From: me\nTo: you",
        "账单/all.mbox": mbox(message(b"twice"), with_every_kind_of_part()),
        "账单/photo.png": b"\x89PNG\r\n\x1a\n" + bytes(50),
    }
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
        archive.extractall(tmp_path / "folder")
    for name in ("a.zip", "folder"):
        corpus = read_corpus(tmp_path / name, labels="required")
        assert corpus.texts[:4] == ["Help\nlate", "Help\nlost", "From: me\nTo: you", "Help\ntwice"]
        assert corpus.labels == ["post"] * 3 + ["账单"] * 2
        assert corpus.column("file")[3:] == ["账单/all.mbox"] * 2
        assert corpus.skipped == {"not a text file": 1}
        assert "1 message with attachments" in " ".join(corpus.notes)


@pytest.mark.parametrize(
    ("content", "text", "note"),
    [
        (message(b"late", b"Content-Type: multipart/mixed; boundary=b"), "late", "damage"),
        (message(b"--b\n\nlate", b"Content-Type: multipart/mixed; boundary=b"), "late", "damage"),
        (message(b"bGF0ZQ", b"Content-Transfer-Encoding: base64"), "late", "damage"),
        (message(b"late", b"Content-Transfer-Encoding: 8bit").replace(b"\n\n", b"\n"), "late", "damage"),
        (message(b"l\xffte", b"Content-Type: text/plain; charset=utf-8"), "l\ufffdte", "bytes that do not fit"),
    ],
    ids=["no boundary", "cut short", "base64", "no blank line", "wrong charset"],
)
def test_damaged_mail_is_read_and_counted(read, content, text, note):
    corpus = read(mbox(content, message(b"lost")), "a.mbox")
    assert corpus.texts == [f"Help\n{text}", "Help\nlost"]
    assert f"1 message with {note}" in " ".join(corpus.notes)


def test_no_damage_costs_a_message_or_gives_text_that_cannot_be_written(read):
    draw, whole, damaged = random.Random(0), with_every_kind_of_part(), []
    for _ in range(300):
        raw = bytearray(whole)
        for _ in range(draw.randint(1, 12)):
            at = draw.randrange(len(raw))
            raw[at : at + draw.randint(0, 3)] = bytes([draw.choice(b"\xff\xe5\0\n\"'<>()=?*%;:@ 9")])
        damaged.append(bytes(raw[: draw.choice([len(raw), draw.randint(30, len(raw))])]) + b"\n")
    corpus = read(mbox(*damaged), "a.mbox")
    assert len(corpus) == len(damaged)
    assert "".join(map("".join, corpus.rows)).encode()


@pytest.mark.parametrize(
    ("content", "problem"),
    [(b"", "is empty"), (b"late\nlost\n", "does not start as mail"), (bytes(100), "does not start as mail")],
)
def test_what_is_only_named_as_mail_is_refused(read, content, problem):
    with pytest.raises(InputError, match=problem):
        read(content, "a.mbox")


@pytest.mark.parametrize("body", [b"a" * 300, b"a\n" * 150, b"From me\n" * 40], ids=["line", "lines", "pieces"])
def test_the_limit_is_on_a_message_and_not_on_the_mailbox(read, monkeypatch, body):
    monkeypatch.setattr(mail, "MAX_MESSAGE_BYTES", 200)
    assert len(read(mbox(*[message(b"late")] * 10), "a.mbox")) == 10
    with pytest.raises(InputError, match="limit of 200 bytes a message"):
        read(mbox(message(body)), "a.mbox")


@pytest.mark.parametrize("given", ["folder/a.mbox", "folder"])
def test_a_mailbox_too_large_to_hold_streams_in_constant_memory(tmp_path, monkeypatch, given):
    monkeypatch.setattr(batches, "BATCH_ROWS", 50)
    (tmp_path / "folder").mkdir()
    raw, peaks = message(b"the parcel is late " * 100, b"Content-Type: text/plain; charset=utf-8"), []
    for size in (200, 800):
        (tmp_path / "folder/a.mbox").write_bytes(mbox(*[raw] * size))
        next(stream_corpus(tmp_path / given, ReadOptions()))  # loads the libraries
        tracemalloc.start()
        assert sum(map(len, stream_corpus(tmp_path / given, ReadOptions()))) == size
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]
    monkeypatch.setattr("swarmtext.backends.cpu.memory.free_host_memory", lambda: 2**21)
    with pytest.raises(InputError, match="too large for the free memory"):
        read_corpus(tmp_path / given)
    monkeypatch.setattr("swarmtext.backends.cpu.memory.free_host_memory", lambda: 2**23)
    assert len(read_corpus(tmp_path / given)) == size
