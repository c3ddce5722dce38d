from datetime import date, timedelta

import numpy as np
import pytest
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

from swarmtext import InputError, SwarmClusterer
from swarmtext.backends import choose_backend, memory_budget
from swarmtext.text.documents import Texts
from swarmtext.text.words import Analyzer
from swarmtext.topics import incidents, model, sample
from swarmtext.topics.linkage import average_linkage

WORDS = [f"{a}{b}{c}{d}o" for a in "bdfgkmt" for b in "aeiu" for c in "lmnprtvz" for d in "bdkp"]
LEAK = "gas leak smell basement elm street evacuated hissing"
LIFT = "lift stuck tower floor trapped alarm doors engineer"
NOISE = "丽景 小区 搅拌站 粉尘 夜间 噪音 扰民 水泥"
START = date(2025, 1, 1)


def background(count=300, seed=0):
    rng = np.random.default_rng(seed)
    return [" ".join(rng.choice(WORDS, 10)) for _ in range(count)]


def reports(subject, count, seed=0):
    rng = np.random.default_rng(seed)
    return [
        " ".join(rng.permutation([*rng.permutation(subject.split())[:6], *rng.choice(WORDS, 2)])) for _ in range(count)
    ]


def fit(texts, **reporters):
    return SwarmClusterer(2, population=4, iterations=1, backend="cpu").fit(texts, **reporters)


def found(texts, **reporters):
    return [incident["rows"] for incident in fit(texts, **reporters).incidents_]


@pytest.mark.parametrize("seed", range(3))
def test_planted_groups_are_found_by_size_and_nothing_else_is(seed):
    texts = reports(LEAK, 6, seed) + reports(NOISE, 12, seed) + reports(LIFT, 3, seed) + [""] + background(seed=seed)
    fitted = fit(texts)
    assert fitted.incident_ranks_.tolist() == [2] * 6 + [1] * 12 + [0] * 304
    for incident, subject in zip(fitted.incidents_, (NOISE, LEAK), strict=True):
        assert incident["size"] == incident["people"] == len(incident["rows"]) and 0.4 < incident["tightness"] < 1
        assert incident["typical"] in incident["rows"] and incident["keywords"][0].split()[0] in subject
    assert fitted.summary_["incidents"] == fit(texts).incidents_


@pytest.mark.parametrize("length", [2, 5, 60])
def test_words_that_fall_at_random_make_no_incident(length):
    rng, shares = np.random.default_rng(length), 1 / np.arange(1, len(WORDS) + 1)
    assert found([" ".join(words) for words in rng.choice(WORDS, (1500, length), p=shares / shares.sum())]) == []


def test_copies_are_reports_but_a_lone_word_is_no_incident():
    (incident,) = fit([LEAK] * 4 + ["no comment"] * 30 + ["???"] * 9 + ["XXXX XX XXXXXX"] * 9 + background()).incidents_
    assert (incident["rows"], incident["people"], incident["tightness"]) == ([0, 1, 2, 3], 4, 1)


def test_a_large_incident_stays_whole():
    (rows,) = found(reports(LEAK, 400) + background(1500))
    assert len(rows) > 350 and max(rows) < 400


def test_one_person_is_no_crowd_and_a_blank_author_is_a_person():
    texts = reports(LEAK, 12) + reports(LIFT, 5) + background()
    authors = ["Ann", " ann"] * 6 + ["", None, float("nan"), "Bo", "Bo"] + ["Cy"] * 300
    assert [(each["size"], each["people"]) for each in fit(texts, groups=authors).incidents_] == [(5, 4), (12, 1)]


def test_keywords_name_no_author():
    texts = [f"{text} Zebulon Quax" for text in reports(LEAK, 6)] + [f"{text} 王小明" for text in reports(NOISE, 6)]
    listed = fit(texts + background(), groups=["Zebulon Quax"] * 6 + ["王小明"] * 6 + [""] * 300).incidents_
    assert len(listed) == 2 and all(each["keywords"] for each in listed)
    assert not any(name in str(listed) for name in ("zebulon", "quax", "小明"))


@pytest.mark.parametrize("swap", [False, True])
@pytest.mark.parametrize(
    ("better", "worse"), [([290] * 8, [10] * 8), ([150] * 8, range(20, 300, 35))], ids=["recent", "sudden"]
)
def test_dates_rank_incidents(better, worse, swap):
    subjects = [LEAK, LIFT][:: -1 if swap else 1]
    days = [START + timedelta(day) for day in (*worse, *better, *range(298))] + [None, date(1900, 1, 1)]
    first, second = fit(reports(subjects[0], 8) + reports(subjects[1], 8) + background(), dates=days).incidents_
    assert first["rows"][0] == 8 and (second["first_date"], second["last_date"]) == (str(days[0]), str(days[7]))


def test_dates_come_in_any_usual_type_and_mistakes_are_named():
    texts, days = reports(LEAK, 5) + background(95), np.datetime64("2025-01-01T10:00", "ns") + np.zeros(100, "m8[D]")
    days[0] = np.datetime64("NaT")
    for given in (days, days.astype("M8[s]").tolist(), ["", *map(str, days[1:])]):
        assert fit(texts, dates=given).incidents_[0]["first_date"] == "2025-01-01"
    assert fit(texts, dates=[None] * 100).incidents_[0]["last_date"] is None
    with pytest.raises(InputError, match="100 rows but 2 groups"):
        fit(texts, groups=["a", "b"])
    with pytest.raises(InputError, match="01/02/2025"):
        fit(texts, dates=["01/02/2025"] * 100)


def test_rows_outside_the_sample_are_searched_and_split_once(monkeypatch):
    texts = reports(LEAK, 5) + background(400) + reports(LIFT, 7)
    expected, tokenize, split = found(texts), Analyzer.tokenize, []
    monkeypatch.setattr(sample, "MOST_SAMPLED", 50)
    monkeypatch.setattr(model, "_SIZE_AT_ONCE", 10_000)
    # Without markup to strip, it is the look for the texts' languages.
    monkeypatch.setattr(
        Analyzer, "tokenize", lambda self, some: split.extend(some * self.strips_markup) or tokenize(self, some)
    )
    assert found(texts) == expected and len(expected) == 2
    assert [split.count(text) for text in texts[5:405]] == [1] * 400


def test_term_counts_give_the_same_incidents():
    texts = reports(LEAK, 6) + reports(LIFT, 9) + background()
    assert found(Texts(texts).analyzed(Analyzer()).term_counts()[0]) == found(texts)


def test_later_incidents_have_keywords_too(monkeypatch):
    monkeypatch.setattr(incidents, "PHRASED", 1)
    assert set(fit(reports(LEAK, 6) + reports(LIFT, 9) + background()).incidents_[1]["keywords"][:5]) < set(
        LEAK.split()
    )


def test_short_memory_costs_the_incidents_and_not_the_topics(monkeypatch):
    monkeypatch.setattr(memory_budget, "_LINKED_ENTRY", 2**50)
    summary = fit(reports(LEAK, 6) + background()).summary_
    assert summary["incidents"] == [] and incidents.NO_MEMORY in summary["notes"]


@pytest.mark.parametrize("seed", range(3))
def test_linkage_agrees_with_the_exact_tree(seed):
    rng = np.random.default_rng(seed)
    centres = rng.random((40, 2000)) < 0.01
    rows = centres[rng.integers(40, size=500)] * (rng.random((500, 2000)) < 0.6) + (rng.random((500, 2000)) < 0.005)
    rows = normalize(rows * rng.uniform(1, 2, rows.shape)).astype(np.float32)
    exact = fcluster(linkage(rows, "average", "cosine"), 0.85, "distance")
    assert adjusted_rand_score(exact, average_linkage(sparse.csr_matrix(rows), 0.15, choose_backend("cpu"))) > 0.97


def test_a_small_input_can_hold_an_incident():
    assert found(reports(LEAK, 6) + background(20)) == [list(range(6))]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(25))
def test_incidents_are_consistent_on_any_small_input(seed):
    rng = np.random.default_rng(seed)
    pool = [LEAK, LIFT, "", "???", "gas", *reports(NOISE, rng.integers(8), seed), *background(rng.integers(30), seed)]
    texts = [LEAK, LEAK, LIFT, LIFT, *rng.choice(pool, rng.integers(60)).tolist()]
    days = [START + timedelta(day) if day else None for day in rng.integers(3, size=len(texts)).tolist()]
    fitted = fit(texts, groups=rng.choice(["", "a", "b"], len(texts)), dates=days)
    for rank, incident in enumerate(fitted.incidents_, 1):
        assert incident["rows"] == np.flatnonzero(fitted.incident_ranks_ == rank).tolist()
        assert incident["size"] >= max(4, incident["people"]) and 0 < incident["tightness"] <= 1
    assert len(set(zip(texts, fitted.incident_ranks_, strict=True))) == len(set(texts))  # copies stay together


def test_a_run_that_adds_a_topic_finds_incidents_in_every_batch(planted, monkeypatch):
    earlier, texts = SwarmClusterer(4).fit(planted[0]), [*planted[0], "", *reports(LEAK, 40) * 2]
    monkeypatch.setattr(model, "_SIZE_AT_ONCE", 3000)
    continued = SwarmClusterer().fit(texts, earlier=earlier)
    assert continued.summary_["k"] > 4 and continued.incidents_[0]["rows"] == list(range(161, 241))


def test_ways_of_writing_a_non_answer_are_no_incident():
    non_answers = ["no comment", "no further comments", "all good", "good service", "没意见", "没有意见"] * 12
    assert found(reports(LEAK, 6) + non_answers + background()) == [list(range(6))]


def test_two_words_are_a_report_among_texts_as_short():
    subjects = [" ".join(text.split()[:3]) for text in background()]
    assert found(["printer broken"] * 12 + subjects) == [list(range(12))]


def test_topics_name_no_author_but_keep_a_word_that_is_also_a_surname(planted):
    texts = [*(f"{text} Zebulon Quax" for text in planted[0][:25]), *planted[0][25:]]
    authors = ["Zebulon Quax"] * 25 + [f"Ms {text.split()[0]}" for text in texts[25:]]
    plain, named = (SwarmClusterer(4).fit(texts, groups=groups).model_.keywords for groups in (None, authors))
    assert "zebulon" in str(plain)
    assert named == [[word for word in words if "zebulon" not in word] for words in plain]


def test_an_added_topic_names_no_author(planted):
    texts = [*(f"{text} Zebulon" for text in reports(LEAK, 30)), *(f"{text} again" for text in planted[0])]
    earlier = SwarmClusterer(4).fit(planted[0])
    later = SwarmClusterer().fit(texts, earlier=earlier, groups=["Zebulon"] * 30 + [""] * 160)
    assert later.summary_["k"] == 5 and "zebulon" not in str(later.summary_)
