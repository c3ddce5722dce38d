import pytest

from swarmtext.files.corpus import read_corpus


@pytest.mark.parametrize(
    ("encoding", "texts"),
    [
        ("cp949", ["정류장 배차 노선 환승", "환승 버스 기사 노선"]),
        ("cp932", ["請求書の金額が違います", "プリンターが動きません"]),
        ("gb18030", ["快递没有送到", "账单金额不对"]),
        ("big5", ["快遞沒有送到", "帳單金額不對"]),
        ("cp1252", ["Gebühr für die Überweisung", "It’s late"]),
    ],
)
@pytest.mark.parametrize("copies", [1, 100])
def test_code_pages_whose_bytes_overlap_are_told_apart(tmp_path, encoding, texts, copies):
    (tmp_path / "a.csv").write_bytes("\n".join(["text", *texts * copies]).encode(encoding))
    corpus = read_corpus(tmp_path / "a.csv")
    assert corpus.texts == texts * copies
    assert f"was read as {encoding}" in " ".join(corpus.notes)
