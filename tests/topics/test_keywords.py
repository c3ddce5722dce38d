import numpy as np
import pytest

from swarmtext.text.documents import Texts
from swarmtext.text.weighting import TfIdf
from swarmtext.text.words import Analyzer
from swarmtext.topics.keywords import keywords

OTHERS = ["the parcel never came", "my parcel is lost", "快递没有送到", "快递丢了"]


def keywords_of(texts, counted=False, **analyzer):
    """The texts are the second of three groups. The other two are empty."""
    documents = Texts([*texts, *OTHERS]).analyzed(Analyzer(**analyzer))
    counts, _ = documents.term_counts()
    weights = TfIdf().weigh(counts.matrix, np.ones(len(counts.terms), np.float32))
    labels = np.repeat([1, -1], [len(texts), len(OTHERS)])
    before, found, after = keywords(counts if counted else documents, weights, counts.terms, labels, 3)
    assert before == after == []
    return found


def framed(middle):
    return [
        f"{start} {middle} {end}" for start, end in zip(["ab", "cd", "ef", "gh"], ["ij", "kl", "mn", "op"], strict=True)
    ]


@pytest.mark.parametrize(
    "phrase",
    ["late fee", "proof of address", "top-up", "error 404", "große straße", "澜悦湾小区", "瀾悅灣小區", "a市地铁"],
)
def test_a_phrase_is_listed_once_and_as_written(phrase):
    assert keywords_of(framed(phrase.title())) == [phrase]


@pytest.mark.parametrize(
    "middle", ["late, fee", "late\nfee", "late. The fee", "late and then the fee", "late 55512 fee"]
)
def test_words_that_nobody_wrote_together_stay_apart(middle):
    assert sorted(keywords_of(framed(middle))) == ["fee", "late"]


def test_no_phrase_spans_two_texts_or_a_removed_word():
    assert sorted(keywords_of([f"fee {word} late" for word in ("ab", "cd", "ef", "gh")])) == ["fee", "late"]
    assert sorted(keywords_of(framed("late acme fee"), stop_words=["acme"])) == ["fee", "late"]
    assert sorted(keywords_of(framed("小区物业噪音"), stop_words=["物业"])) == ["噪音", "小区"]


def test_a_word_may_be_in_two_phrases_and_takes_its_usual_form():
    assert sorted(keywords_of(framed("late fees") + framed("annual fee") + ["late fee"])[:2]) == [
        "annual fee",
        "late fees",
    ]


def test_a_lone_character_is_the_last_resort():
    assert keywords_of(framed("水，噪音")) == ["噪音"]
    assert keywords_of(framed("水")) == ["水"]


def test_one_text_and_term_counts_have_keywords_and_stop_words_have_none():
    assert keywords_of(["broken printer"]) == ["broken", "printer"]
    assert keywords_of(framed("late fee"), counted=True) == ["fee", "late"]
    assert keywords_of(["it is", "so it is"]) == []
