import json
import random
import subprocess
import sys
import textwrap
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmtext import SwarmClassifier, SwarmClusterer, load
from swarmtext.cli import main
from swarmtext.errors import InputError
from swarmtext.text.documents import Texts, as_documents
from swarmtext.text.fitting import fit_text
from swarmtext.text.markup import strip_markup
from swarmtext.text.settings import TextSettings

SUBJECTS = {
    "pay": "bank pension overtime deduction tax salary wage allowance bonus payslip",
    "print": "duplex smudge printer paper toner scanner jam tray spooler cartridge",
    "network": "router vpn firewall proxy signal dropout cable wifi tunnel switch",
}
DISCLAIMER = "This message is confidential & meant solely for the <addressee>. Delete it if it was misdirected."
QUICK = {"population": 4, "iterations": 2, "backend": "cpu", "random_state": 0}


def name(rng):
    return " ".join("".join(rng.choices("bcdfghklmnprstaeiou", k=7)).title() for _ in range(2))


def footer(rng):
    return rng.choice(
        [
            f"\n\nKind regards\n{name(rng)}\n{textwrap.fill(DISCLAIMER, rng.randint(25, 90))}",
            f"\nYour request of {rng.randint(1, 28)}/3/2024 was logged by {name(rng)} and will be answered today.",
            f" Best wishes {name(rng)} Front Office of the Harbour Trust, open on weekdays only",
            f"\n{name(rng)}\n本邮件含有保密信息，仅限收件人阅读，请勿转发。",
        ]
    )


def corpus(count=150, seed=0):
    """Messages, their labels, and the same messages with footers."""
    rng = random.Random(seed)
    labels = rng.choices(list(SUBJECTS), k=count)
    form = "The {} and the {} are wrong, see {} {}."
    bare = [form.format(*rng.sample(SUBJECTS[label].split(), 4)) for label in labels]
    return bare, labels, [text + footer(rng) for text in bare]


def fitted(texts):
    return fit_text(Texts(texts), TextSettings())[0].analyzer


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('<p class="a">caf&eacute; <b>sh</b>ut</p><p>today<o:p>&nbsp;</o:p></p>', "café shut today"),
        ("<html><head><style>p {color: red}</style></head><td>no</td><td>toner<!-- x --></td>", "no toner"),
        (
            "<div>if a < b, ask <ann@example.org> to <enter name></div>",
            "if a < b, ask <ann@example.org> to <enter name>",
        ),
        (
            "The page shows <script> at login<br>and no <title> at all",
            "The page shows <script> at login and no <title> at all",
        ),
        ("Hi,<br>it fails if a<b and then stops", "Hi, it fails if a<b and then stops"),
        ("<STYLE>p {color: red}</style ><p>jam</p>", "jam"),
        ("<error><code>500</code><message>no toner</message><host>alpha</host></error>", "500 no toner alpha"),
        ("&lt;p&gt;it won&amp;#39;t print&lt;/p&gt;", "it won't print"),
        ("see [cid:image001.png@01D0.BB] and https://example.org/a?b=1&c=2.", "see and ."),
        ("see data:image/png;base64,iVBORw0KGgo= here", "see here"),
        ("请看www.example.org/a的说明", "请看 的说明"),
    ],
)
def test_markup_goes(text, expected):
    assert " ".join(strip_markup(text).split()) == expected


@pytest.mark.parametrize(
    "text",
    ["a < b and c > d", "a <b and c> d", "Dear <enter name>", "R&D &notes; a&copy=1", "https://example.org", "<br>"],
)
def test_plain_text_stays_and_none_is_emptied(text):
    assert strip_markup(text) == text


def test_plain_text_does_not_load_the_parser():
    code = "import sys, swarmtext.text.words as w; w.Analyzer().tokens('a < b, <enter name> &amp; www.a.org')"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'selectolax' not in sys.modules"], check=True)


def test_deep_html_is_read_to_its_end():
    assert strip_markup("<div>" * 50_000 + "jam").strip() == "jam"


def test_footers_go_from_new_texts_though_their_names_dates_and_lines_vary():
    bare, _, wrapped = corpus(seed=1)
    assert fitted(corpus()[2]).clean(wrapped) == bare


def test_a_stock_phrase_that_opens_the_message_stays_after_a_banner():
    rng = random.Random(0)
    bare = [f"{'How long does it take ' * (row % 15 == 0)}{name(rng)} {name(rng)} {name(rng)}?" for row in range(150)]
    wrapped = [f"{DISCLAIMER}\n{text}" for text in bare]
    assert fitted(wrapped).clean(wrapped) == bare


def test_messages_alone_have_no_boilerplate():
    assert fitted(corpus()[0]).boilerplate == []


def test_an_alert_stays_whole_and_a_footer_alone_stays_too():
    rng = random.Random(0)
    alerts = [
        f"The nightly backup of {name(rng)} missed its heartbeat at {at}:00, please check it." for at in range(40)
    ]
    analyzer = fitted([*corpus()[2], *alerts])
    assert analyzer.clean([*alerts, DISCLAIMER]) == [*alerts, DISCLAIMER]
    assert analyzer.clean([f"{alerts[0]}\n{DISCLAIMER}"]) == alerts[:1]


def test_an_alert_is_not_given_up_for_the_name_below_it():
    rng, alert = random.Random(0), "The nightly backup missed its heartbeat again, so please check the tape drive."
    texts = [*corpus()[2], *(f"{alert}\n{name(rng)}" for _ in range(30))]
    assert all(alert in text for text in fitted(texts).clean(texts[-30:]))


def test_a_passage_of_related_texts_stays():
    bare, labels, _ = corpus()
    texts = [
        f"{text}\nThis was reported by the monitor of the {of} desk." if of == "pay" else text
        for text, of in zip(bare, labels, strict=True)
    ]
    assert fitted(texts).clean(texts) == texts


def test_a_quoted_complaint_and_the_answers_on_a_form_stay():
    bare, rng = [text.removeprefix("The ") for text in corpus()[0]], random.Random(0)
    names = [name(rng) for _ in bare]
    form = "Which product is this about: {}\nThe message that you got follows below.\n> {}"
    texts = list(map(form.format, names, bare))
    assert fitted(texts).clean(texts) == list(map("{}\n{}".format, names, bare))


ANALYZER = fitted(corpus()[2])


@given(
    st.lists(
        st.lists(st.text(max_size=6) | st.sampled_from([DISCLAIMER, "\n", "Kind regards", "<p>", "1"])).map("".join)
    )
)
def test_a_text_is_cleaned_alike_in_any_batch_and_never_emptied(texts):
    cleaned = ANALYZER.clean(texts)
    assert cleaned == [ANALYZER.clean([text])[0] for text in texts]
    assert [bool(text.strip()) for text in cleaned] == [bool(text.strip()) for text in texts]


def test_an_encoder_reads_the_cleaned_text():
    bare, _, wrapped = corpus()
    seen = []

    class Model:
        def transform(self, documents, backend):
            seen.extend(documents.tokens.texts)
            return np.ones((len(documents), 1), np.float32)

    with patch("swarmtext.text.settings.Encoder", lambda source: Model()):
        SwarmClusterer(3, encoder="any", **QUICK).fit(wrapped)
    assert set(seen) == set(bare)


def run(*arguments):
    with pytest.raises(SystemExit, match="0"):
        main([*map(str, arguments), "--population", "4", "--iterations", "2"])


@pytest.mark.parametrize("job", [["cluster", "-k", "3"], ["train"]], ids=lambda job: job[0])
def test_a_run_shows_its_boilerplate_in_the_report_alone(job, tmp_path):
    bare, labels, wrapped = corpus()
    wrapped = [f'<div dir="ltr">{text}</div>' if row % 2 else text for row, text in enumerate(wrapped)]
    pd.DataFrame({"text": wrapped, "label": labels}).to_csv(source := tmp_path / "mail.csv", index=False)
    run(*job, source, "--out", out := tmp_path / "run")
    summary, page = (out / "summary.json").read_text("utf-8"), (out / "report.html").read_text("utf-8")
    assert json.loads(summary)["cleaning"] == {
        "sampled": 150,
        "with_markup": 75,
        "with_boilerplate": 150,
        "passages": 4,
    }
    assert "confidential &amp; meant solely for the &lt;addressee&gt;" in page.partition('id="cleaning"')[2]
    with np.load(out / "model.npz") as stored:
        assert not any(b"confidential" in stored[part].tobytes() for part in stored)
    assert "confidential" not in summary
    model = load(out / "model.npz")
    assert model.predict(wrapped).tolist() == model.predict(bare).tolist()
    assert len(set(zip(model.predict(wrapped), labels, strict=True))) == 3
    if job[0] == "cluster":
        assert pd.read_csv(out / "clusters.csv")["text"].tolist() == wrapped

    run(*job, source, "--out", out, "--force", "--no-clean")
    assert json.loads((out / "summary.json").read_text("utf-8"))["cleaning"] is None
    model = load(out / "model.npz")
    assert model.clean is False and model.model_.analyzer.clean(wrapped) == wrapped


def test_columns_are_joined_as_the_commands_join_them():
    table = pd.DataFrame({"subject": ["jam", None, " "], "body": ["tray 2", "no toner", 404]})
    assert as_documents(table).texts == as_documents(table.to_numpy()).texts == ["jam\ntray 2", "no toner", "404"]
    with pytest.raises(InputError, match="SwarmSVC"):
        as_documents(np.ones((3, 2)))
    bare, labels, _ = corpus(60)
    table = pd.DataFrame([text.split(", ") for text in bare])
    assert SwarmClassifier(**QUICK).fit(table, labels).score(table, labels) == 1
