import json
import re

from markupsafe import Markup

from swarmtext.report.router_page import router_report
from swarmtext.report.topics_page import topics_report


def section(page, name):
    html = re.search(f'<section id="{name}".*?</section>', page, re.DOTALL)[0]
    return Markup(html.replace("<", " <")).striptags()


def documents(page):
    return json.loads(re.search('id="data">(.*?)</script>', page)[1])["columns"]["text"]


def test_router_report_has_every_section(router_result):
    page = router_report(*router_result(["billing", "物流", "Billing"]))
    assert all(figure in page for figure in ("87.3%", "85.1% and 89.4%", "76.4%", "80.2%", "since 2025-11"))
    assert "billing 41 81.0% 66% to 91% 72.0% 57% to 84% 76.0% 17 88.2%" in section(page, "classes")
    assert "0.710 or more, the router takes 31.2% of the work and gets 96.3%" in section(page, "coverage")
    assert "物流 → billing: 9 (18%)" in section(page, "confusion")
    assert "90% 36.2% 0.700 95% 31.2% 0.710" in section(page, "coverage")
    assert "with a precision of 91.3%. That misses the target" in section(page, "coverage")
    assert "Found: 2." in section(page, "suspects")
    assert "Rows left out (no text): 3." in section(page, "notes")
    assert "time limit" in section(page, "convergence")
    assert "words: 0.25" in section(page, "settings")


def test_an_unreachable_precision_is_not_promised(router_result):
    summary, history, rows, _ = router_result(["a", "b"])
    summary["precision_target"] |= {"reached": False, "threshold": None, "coverage": 0, "precision": None}
    summary["precision_target"]["advice"] = "The highest within reach is 80%."
    page = router_report(summary, history, rows, [])
    assert "within reach is 80%" in page
    assert "95.0% cannot be promised" in section(page, "coverage")
    assert "can be routed automatically<div" not in page and "Precision of those" not in page


def test_router_report_of_a_bare_summary(router_result):
    summary, _, rows, _ = router_result(["a", "b"])
    for name in ("inputs", "skipped", "text_columns", "latest_period"):
        del summary[name]
    page = router_report(summary | {"precision_target": None, "notes": []}, [], rows, [])
    assert "--precision" in section(page, "coverage") and 'id="notes"' not in page


def test_router_report_is_bounded_and_says_what_it_leaves_out(router_result):
    summary, history, rows, _ = router_result([f"class {i}" for i in range(1000)])
    page = router_report(summary, history, rows, range(20_000))
    assert len(re.sub('id="data">.*', "", page).encode()) < 700_000
    assert "300 largest" in page and "80 classes with the most mistakes" in page and "the first 5,000" in page


def test_topics_report_has_every_section(topics_result):
    page = topics_report(*topics_result(["late parcel", "重复扣费", "lost parcel"], ["parcel", "扣费"]))
    topics = section(page, "topics")
    assert "2 documents (66.7%) · stability 93% parcel late parcel" in topics
    assert "stability 43% may split or merge 扣费 重复扣费" in topics
    assert "sign of good topics" in section(page, "method") and 'from "parcel"' not in page
    assert "Chosen: 2" in section(page, "evidence")
    assert "parcel 48 1 扣费 52 Documents 23 0" in section(page, "months")
    assert "Best so far" in section(page, "convergence") and "population 20" in section(page, "settings")
    assert documents(page) == ["late parcel", "重复扣费", "lost parcel"]


def test_topics_of_term_counts_have_no_search(topics_result):
    summary, *rest = topics_result([""] * 4, ["a", "b"])
    page = topics_report(summary | {"k_evidence": None, "by_period": None}, *rest)
    assert "<circle" in page and 'id="query"' not in page and "<blockquote" not in page


def test_a_million_long_documents_give_a_bounded_page_of_whole_ones(topics_result):
    page = topics_report(*topics_result(["投诉" * 5000] * 1_000_000, [f"word {i}" for i in range(40)]))
    assert len(page) < 13_000_000 and documents(page) == ["投诉" * 5000] * 1200
    assert "room for 1,200 of the 1,000,000 documents" in page


def test_half_an_emoji_does_not_make_the_page_unwritable(topics_result):
    assert b"cut off ?" in topics_report(*topics_result(["cut off \ud83d", "b"], ["a", "b"])).encode()
