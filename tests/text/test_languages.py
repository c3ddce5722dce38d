import random

import pytest

from swarmtext import SwarmClassifier, SwarmClusterer
from swarmtext.text.documents import Texts
from swarmtext.text.fitting import fit_text
from swarmtext.text.settings import TextSettings
from swarmtext.text.words import Analyzer

QUICK = {"population": 4, "iterations": 2, "backend": "cpu", "random_state": 0}
GERMAN = ["Bitte, der {} ist nicht mit {} und {} auf {}", "Ich habe kein {} oder {}, aber das {} war bei die {}"]
# Each language's sentences, and the words of two subjects.
LANGUAGES = {
    "German": (GERMAN, "drucker toner papier stau patrone fach", "straße maße gehalt lohn steuer größe"),
    "Hindi": (["{} और {} का {} में {} है"], "बिजली खंभा कटौती बिल मीटर रीडिंग", "पानी पाइप नाली टंकी रिसाव सीवर"),
    "Thai": (["{} {} {} {}"], "ไฟฟ้า มิเตอร์ ค่าไฟ สายไฟ ไฟดับ ปลั๊ก", "น้ำประปา ท่อน้ำ น้ำรั่ว ก๊อก ถังน้ำ ปั๊ม"),
    "Japanese": (["{}の{}は{}と{}です。"], "時間 電話 問題 資料 連絡 計画", "プリンター トナー 設定 機械 動作 故障"),
    "traditional Chinese": (["{}的{}和{}，{}"], "電話 網絡 訊號 設備 軟件 電腦", "銀行 貸款 賬戶 費用 現金 轉賬"),
}


def corpus(forms, *subjects):
    rng = random.Random(0)
    labels = [row % 2 for row in range(80)]
    return [rng.choice(forms).format(*rng.sample(subjects[label].split(), 4)) for label in labels], labels


@pytest.mark.parametrize("language", LANGUAGES)
def test_keywords_and_explanations_are_whole_content_words_as_written(language):
    _, *subjects = LANGUAGES[language]
    texts, labels = corpus(*LANGUAGES[language])
    topics = SwarmClusterer(2, **QUICK).fit(texts)
    assert len(set(zip(topics.labels_, labels, strict=True))) == 2
    assert {frozenset(words[:6]) for words in topics.model_.keywords} == {frozenset(s.split()) for s in subjects}
    explained = SwarmClassifier(**QUICK).fit(texts, labels).route(texts, explain=True).words
    assert all(
        words and all(word in text.lower() for word in words) for words, text in zip(explained, texts, strict=True)
    )


def function_words(texts):
    return set(fit_text(Texts(texts), TextSettings())[0].analyzer.function_words)


def test_english_keeps_the_words_that_another_language_lists():
    english = [f"The die of press {n} is worn, and the war room has been told" for n in range(20)]
    assert function_words(english) == set()
    german = corpus(*LANGUAGES["German"])[0]
    assert {"der", "und", "nicht", "die", "war"} <= function_words(german)
    assert function_words(german) - function_words(german + english) == {"die", "war"}


def test_the_users_stop_words_keep_their_marks_too():
    assert Analyzer(stop_words=["बिजली"]).tokens("बिजली बिल ❤️") == ["बिल"]
