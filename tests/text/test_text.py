import re
import sys
from collections import Counter
from unittest.mock import patch

import numpy as np
import pytest
import rjieba
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from swarmtext.backends import choose_backend
from swarmtext.backends.base import squared_lengths
from swarmtext.backends.cpu.products import sparse_products
from swarmtext.errors import InputError
from swarmtext.text.documents import Texts
from swarmtext.text.encoder import Encoder
from swarmtext.text.ngrams import character_ngrams
from swarmtext.text.settings import TEXT_PRESETS, TextSettings
from swarmtext.text.views import NGRAMS, fit_views
from swarmtext.text.words import HAN, SEGMENTERS, Analyzer, fold

CPU = choose_backend("cpu")


def test_mixed_text_is_split_and_folded():
    assert Analyzer().tokens("我的ＩＰｈｏｎｅ12壞了, can’t pay café") == [
        "我",
        "的",
        "iphone12",
        "坏",
        "了",
        "cant",
        "pay",
        "café",
    ]


def test_the_fast_segmenter_gives_jiebas_words():
    text = "小区的路灯已经坏了一个月，物业公司一直没有派人来维修"
    assert Analyzer().tokens(text) == Analyzer(segmenter="jieba").tokens(text)


@pytest.mark.parametrize("segmenter", SEGMENTERS)
def test_a_dictionary_keeps_words_whole_for_its_own_analyzer(segmenter):
    assert "5g畅享套餐" in Analyzer(["5G暢享套餐"], segmenter=segmenter).tokens("我的5G畅享套餐太贵")
    assert "5g畅享套餐" not in Analyzer(segmenter=segmenter).tokens("我的5G畅享套餐太贵")


def test_stop_words_go_as_words_and_phrases_and_can_be_spared():
    analyzer = Analyzer(stop_words=["Bank of Atlantis", "card", "星河银行", "-not"])
    assert analyzer.tokens("BANK OF ATLANTIS bank card cardboard 星河银行扣款") == ["bank", "cardboard", "扣款"]
    assert Texts(["the bills are not fired 12"]).analyzed(analyzer).term_counts()[0].terms == ["bill", "fire", "not"]


@given(st.lists(st.text(st.characters(codec=None) | st.sampled_from("a 網'")), min_size=1, max_size=5))
def test_any_text_gives_the_same_row_in_training_and_alone(texts):
    vectorizer, views, _ = fit_views(Texts(["bill", *texts]), TextSettings(), CPU)
    for alone, rows in zip(vectorizer.transform(Texts(texts[-1:]), CPU), views, strict=True):
        assert np.allclose(alone.toarray(), rows[-1].toarray(), atol=1e-6)


@given(st.lists(st.text("abc 水电费", max_size=14), min_size=1, max_size=6), st.data())
def test_texts_keep_their_words_when_some_are_taken(texts, data):
    rows = data.draw(st.lists(st.integers(0, len(texts) - 1), min_size=1))
    early, late = Texts(texts).analyzed(Analyzer()).take(rows), Texts(texts).take(rows).analyzed(Analyzer())
    assert list(early.spellings()) == list(late.spellings()) and early.tokens.normalized == late.tokens.normalized


@given(st.lists(st.text("ab 水电", max_size=14).map(fold), min_size=1, max_size=4))
def test_character_ngrams_match_their_definition(texts):
    def ngrams(text):
        pieces = [
            f" {word} "[at : at + n] for word in text.split() for n in range(1, 6) for at in range(len(word) + 3 - n)
        ]
        return Counter(piece for piece in pieces if len(piece) in ((1, 2) if HAN.search(piece) else (2, 3, 4, 5)))

    expected, matrix = [ngrams(text) for text in texts], character_ngrams(texts).matrix
    products = [[sum(left[piece] * right[piece] for piece in left) for right in expected] for left in expected]
    assert (matrix @ matrix.T).toarray().tolist() == products


def test_weights_match_scikit_learn_and_unknown_words_shorten_a_row():
    texts = ["leak leak pipe", "pipe bill", "bill tax tax tax"]
    vectorizer, (rows, *_), _ = fit_views(Texts(texts), TextSettings(), CPU)
    expected = TfidfVectorizer(sublinear_tf=True).fit_transform(texts)
    assert np.allclose((rows @ rows.T).toarray(), (expected @ expected.T).toarray())
    assert squared_lengths(vectorizer.transform(Texts(["leak zebra"]), CPU)[0]) == pytest.approx([0.5])


def test_products_agree_with_scipy(backend):
    left, right = (sparse.random(n, 80, 0.08, "csr", np.float32, random_state=n) for n in (300, 90))
    expected = (left @ right.T).toarray()
    assert np.allclose(backend.to_host(backend.products(left, right.tocsc())), expected, atol=1e-6)
    assert np.allclose(sparse_products(left, right.T.tocsr()), expected, atol=1e-6)


@given(st.lists(st.text("ab1é |+.&水电费話の\n，…ｃ", max_size=20), max_size=6), st.sampled_from([3, 1000]))
def test_texts_cut_together_give_the_words_of_each_run_cut_alone(texts, block):
    with patch("swarmtext.text.words._CHARACTERS_A_BLOCK", block):
        tokens = Analyzer().tokenize(texts)
    for row, text in enumerate(texts):
        runs = re.findall(r"[^\W_]+", fold(text))
        expected = [word for run in runs for word in (rjieba.cut(run) if HAN.search(run) else [run])]
        assert [tokens.words[word] for word in tokens.ids[tokens.offsets[row] : tokens.offsets[row + 1]]] == expected


@given(st.lists(st.text("abc 水电费", max_size=14), min_size=1, max_size=6))
def test_counting_in_blocks_changes_nothing(texts):
    documents = Texts(texts).analyzed(Analyzer())
    for count in NGRAMS.values():
        whole = count(documents)
        with patch("swarmtext.text.ngrams._UNITS_A_BLOCK", 4):
            in_blocks = count(documents)
        assert np.array_equal(in_blocks.keys, whole.keys)
        assert np.array_equal(in_blocks.matrix.toarray(), whole.matrix.toarray())


def test_an_unknown_backend_is_refused():
    with pytest.raises(InputError, match="auto, cpu, gpu"):
        choose_backend("tpu")


def test_a_missing_encoder_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(InputError, match='extra "encoder"'):
        Encoder("any-name").encode(["text"])


def test_the_paper_preset_stems_with_porter():
    stems = {name: Texts(["generously"]).analyzed(each.analyzer).tokens.stems for name, each in TEXT_PRESETS.items()}
    assert (stems["default"], stems["paper"]) == (["generous"], ["gener"])
