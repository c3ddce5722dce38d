"""Copies of a text stay in one fold, whoever signed them."""

import random

import numpy as np
import pytest

from swarmtext import SwarmClassifier
from swarmtext.routing.folds import connected_groups
from swarmtext.text.documents import Texts
from swarmtext.text.fitting import fit_text
from swarmtext.text.settings import TEXT_PRESETS
from swarmtext.text.signatures import signed_copies

STYLES = [
    "{text}\nRegards, {name}",
    "{text}\r\n\r\n{name} | Accounts | Sent from my phone, please excuse any typing errors",
    "{text}. Thanks, {name}",
    "{text} -- {name}",
    "Hi {name}\n{text}",
    "received from: {name}@example.org\r\n\r\n{text}",
    "Dear {name},\n{text}\n\nThanks,\n{name}",
]


def word(draw):
    return "".join(draw.choices("bcdfghklmnprstvaeiou", k=7))


def groups(texts):
    return connected_groups(len(texts), signed_copies(texts)).tolist()


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("copies", [2, 30])
def test_signed_copies_are_linked_and_one_persons_texts_are_not(style, copies):
    draw = random.Random(0)
    names, messages = [word(draw).title() for _ in range(copies)], [f"{word(draw)} is {word(draw)}" for _ in range(4)]
    texts = [style.format(text=text, name=name) for text in messages for name in names]
    assert groups([*texts, messages[0]]) == [*np.repeat(range(4), copies), 0]


def test_chinese_signatures():
    texts = [
        "小区电梯坏了三天\n张三",
        "小区电梯坏了三天。李四 13800000000",
        "小區電梯壞了三天 王五",
        "路灯不亮没有人管\n张三",
    ]
    assert groups(texts) == [0, 0, 0, 1]


@pytest.mark.parametrize(
    "heading",
    ["Billing enquiry form", "Hello,", "Hi", "Raised through the portal. Please describe your problem below:"],
)
def test_texts_that_only_share_a_heading_are_not_copies(heading):
    draw = random.Random(0)
    texts = [f"{heading}\n{' '.join(word(draw) for _ in range(4))}" for _ in range(30)]
    assert groups(texts) == list(range(30))


def test_signed_copies_with_random_labels_do_not_look_learnable():
    draw = random.Random(0)
    rows = [(f"{word(draw)} {word(draw)} {word(draw)}", draw.choice("ab")) for _ in range(60)] * 4
    texts = [f"{text}\nRegards, {word(draw)} {word(draw)}" for text, _ in rows]
    router = SwarmClassifier(precision=0.9, population=4, iterations=1, backend="cpu")
    summary = router.fit(texts, [label for _, label in rows]).summary_
    assert summary["scores"]["accuracy"] < 0.7 and not summary["precision_target"]["reached"]


def test_a_message_under_many_signatures_is_not_taken_for_boilerplate():
    rng, syllables = np.random.default_rng(0), [first + vowel for first in "bdklmnrstv" for vowel in "aeiou"]

    def words(count):
        return " ".join("".join(rng.choice(syllables, 3)) for _ in range(count))

    messages = [words(12) for _ in range(60)]
    texts = [f"{message} -- {words(2).title()}, extension {rng.integers(10**6)}" for message in messages * 6]
    cleaned = fit_text(Texts(texts), TEXT_PRESETS["default"])[0].analyzer.clean(texts)
    assert all(message in text for message, text in zip(messages * 6, cleaned, strict=True))
