"""Lists, search and users' text, in a real browser."""

import csv

import pytest
from playwright.sync_api import expect

from swarmtext.report import documents
from swarmtext.report.charts import bar_chart
from swarmtext.report.comparison import Figure, html_report
from swarmtext.report.router_page import router_report
from swarmtext.report.topics_page import topics_report

MARKUP = '</script></svg><!--<img src=x onerror="window.ran=1"><script>window.ran=1</script>\'{{7*7}}&amp;'
TEXTS = [
    "My PARCEL is\n late",
    "電梯被重复扣费",
    "=parcel lost (again?)",
    "ｗｉｆｉ 电梯 can’t translate",
    "late parcel, can't",
]


def listed(page, count):
    expect(page.locator("#results .whole")).to_have_count(count)
    return page.locator("#results .whole").all_text_contents()


def test_search_reads_texts_as_the_commands_do(page, show, topics_result):
    show(topics_report(*topics_result(TEXTS, ["parcel", "扣费"], dots=4)))
    assert page.is_hidden("#found")
    searches = {
        "Parcel": [0, 2, 4],
        "电梯": [1, 3],
        "電梯 扣费": [1],
        "late": [0, 4],
        "is late": [0],
        "late parcel": [4],
    }
    searches |= {"late + parcel": [0, 4], '"parcel is" my': [0], "can't": [3, 4], "(again?": [2], "wifi": [3], ".*": []}
    searches |= {"电梯+扣费": [1], "电梯＋ 扣费": [1], "late+parcel": [0, 4]}
    for query, rows in searches.items():
        page.fill("#query", query)
        assert listed(page, len(rows)) == [TEXTS[row] for row in rows]
        assert page.inner_text("#count") == f"{len(rows)} found"
        assert page.locator("#map circle:not(.faded)").count() == len(set(rows) - {0})
    for query, marks in {"parcel is late": ["PARCEL is\n late"], "电梯 cant": ["电梯", "can’t"]}.items():
        page.fill("#query", query)
        assert page.locator("mark").all_text_contents() == marks


def test_hits_are_shown_by_topic_and_back_and_reload_keep_the_view(page, show, topics_result):
    show(topics_report(*topics_result(TEXTS, ["parcel", "扣费"])))
    page.locator("#query").press_sequentially("cant")
    assert page.locator("#hits a").all_inner_texts() == ["1 扣费 1", "0 parcel 1"]
    page.click("#hits a:has-text('parcel')")
    page.reload()
    assert (listed(page, 1), page.input_value("#query")) == ([TEXTS[4]], "cant")
    page.go_back()
    assert listed(page, 2) == TEXTS[3:]
    page.go_back()
    expect(page.locator("#found")).to_be_hidden()


def test_a_topic_lists_all_its_documents_whole_and_downloads_them(page, show, topics_result):
    texts = [f"{TEXTS[row % 5]} {'and more ' * 60}{row}" for row in range(2200)]
    show(topics_report(*topics_result(texts, ["parcel", "扣费"])))
    page.locator("#map circle").first.hover(force=True)
    assert page.is_visible("#pointed")
    page.click("#topics article >> text=1,100 documents")
    listed(page, 1000)
    page.click("#results button")
    assert listed(page, 1100) == texts[::2]
    assert page.inner_text("#results li:nth-child(2) div") == "Row 4 · 2025-01-03 · 0 parcel"
    with page.expect_download() as saving:
        page.click("#download")
    with saving.value.path().open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["text"] for row in rows] == ["'" * text.startswith("=") + text for text in texts[::2]]


def test_past_its_size_the_count_says_what_it_covers(page, show, topics_result, monkeypatch):
    monkeypatch.setattr(documents, "MOST_DOCUMENTS", 30)
    show(topics_report(*topics_result(["late parcel"] * 100, ["a", "b"], dots=10)))
    page.fill("#query", "parcel")
    assert page.inner_text("#count") == "30 found in this page's sample of 30 documents, out of 100"


def test_a_cell_of_the_matrix_opens_its_documents(page, show, router_result):
    show(router_report(*router_result(["a & b", "物流", "c"])))
    page.click(".matrix a:has(title:text('物流 → a & b'))")
    assert listed(page, 9) == ["text of 物流"] * 9
    page.click(".figures a")
    assert page.inner_text("#count") == "11 found"


@pytest.mark.parametrize("page", ["zh-CN"], indirect=True)
def test_it_opens_in_the_browsers_language_and_the_switch_keeps_the_view(page, show, topics_result):
    show(topics_report(*topics_result(TEXTS, ["parcel", "扣费"])))
    page.fill("#query", "parcel")
    assert (page.inner_text("h1"), page.inner_text("#count")) == ("这些文档在说什么", "找到 3 篇")
    assert "迭代次数" in page.text_content("#convergence svg")
    page.click("text=English")
    assert (page.inner_text("#count"), page.get_attribute("html", "lang")) == ("3 found", "en")
    page.reload()
    assert page.inner_text("h1") == "What the documents are about"


def assert_nothing_became_markup(page):
    assert page.evaluate("window.ran") is None
    assert page.locator("img").count() == 0
    assert page.is_visible("#settings")


def test_markup_in_topics_stays_text(page, show, topics_result):
    show(topics_report(*topics_result([MARKUP, "plain"], [MARKUP, "plain"])))
    page.fill("#query", "<img")
    page.locator("#map circle").last.hover()
    for place in (
        "#results .whole",
        "#hits",
        "#pointed",
        "blockquote",
        "#notes",
        "#mirrors",
        "#months",
        "#names",
        "header",
    ):
        assert MARKUP in page.inner_text(place)
    assert_nothing_became_markup(page)


def test_markup_in_a_router_stays_text(page, show, router_result):
    show(router_report(*router_result([MARKUP, "plain"])))
    for place in ("#classes", "#confusion table", "#suspects", "#notes", "#settings"):
        assert MARKUP in page.inner_text(place)
    assert_nothing_became_markup(page)


def test_a_matrix_of_77_classes_stays_legible(page, show, router_result):
    show(router_report(*router_result([f"card_payment_not_recognised_{i}" for i in range(77)])))
    names = page.locator(".matrix text[text-anchor=end]")
    rows = names.evaluate_all("names => names.map(name => name.getBoundingClientRect().toJSON())")
    assert len(rows) == 77
    assert all(below["top"] - above["top"] >= 10 for above, below in zip(rows, rows[1:], strict=False))
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_edits_belong_to_one_report(page, show, topics_result, router_result):
    for _ in range(2):
        show(topics_report(*topics_result(TEXTS, ["parcel", "扣费"])))
        assert page.input_value("#names [data-topic='0']") == ""
        page.fill("#names [data-topic='0']", "Parcels")
        show(router_report(*router_result(["a", "b"])))
        assert page.inner_text("#corrected") == "Corrected: 0"
        page.click("#doubted button")


def test_two_tabs_of_a_report_lose_no_edit(browser, topics_result, router_result, tmp_path):
    with browser.new_context(locale="en") as context:
        first, second = context.new_page(), context.new_page()

        def open_twice(html):
            (path := tmp_path / "report.html").write_text(html, encoding="utf-8")
            first.goto(path.as_uri())
            second.goto(path.as_uri())

        open_twice(topics_report(*topics_result(TEXTS, ["parcel", "扣费"])))
        first.fill("#names [data-topic='0']", "Parcels")
        expect(second.locator("#names [data-topic='0']")).to_have_value("Parcels")
        open_twice(router_report(*router_result(["a", "b"])))
        first.click("#doubted li:first-child button")
        expect(second.locator("#corrected")).to_have_text("Corrected: 1")
        second.click("#doubted li:last-child button")
        expect(first.locator("#corrected")).to_have_text("Corrected: 2")


def test_a_second_round_of_corrections_has_another_name(page, show, router_result):
    summary, *rest = router_result(["a", "b"])
    show(router_report(summary | {"inputs": ["a.csv", "Corrections.csv"]}, *rest))
    page.click("#doubted button")
    with page.expect_download() as saving:
        page.click("text=Save corrections-2.csv")
    assert saving.value.suggested_filename == "corrections-2.csv"


def test_merged_topics_are_those_of_the_commands_and_keep_their_numbers(page, show, topics_result):
    summary, *rest = topics_result(TEXTS, ["parcel", "扣费", "lost"])
    summary["clusters"][0]["name"] = summary["clusters"][2]["name"] = "Late post"
    show(topics_report(summary, *rest))
    page.click("#sizes a")
    with page.expect_download() as saving:
        page.click("#download")
    with saving.value.path().open(encoding="utf-8-sig", newline="") as file:
        assert [row["topic"] for row in csv.DictReader(file)] == ["0", "2", "0"]
    page.fill("#names [data-topic='1']", "late  Post")
    assert "Merged with 0, 2" in page.inner_text("#names")
    page.fill("#names [data-topic='0']", "Parcels")
    assert "Parcels" in page.inner_text(".figures")


def test_a_periods_list_names_both_its_ends(page, show, topics_result):
    show(topics_report(*topics_result(TEXTS, ["parcel", "扣费"])))
    page.locator("#months a").last.click()
    assert "2025-02-01 to 2025-02-28" in page.inner_text("#filters")


def test_a_latest_period_with_nothing_routed_has_no_precision(page, show, router_result):
    summary, *rest = router_result(["a", "b"])
    summary["latest_period"]["routed"] = {"coverage": 0.0, "precision": None}
    show(router_report(summary, *rest))
    assert "not confident enough" in page.inner_text("#coverage .short")


def test_a_comparisons_wide_charts_are_whole_and_its_names_unbroken(page, show):
    methods = {f"method {number}": [0.5] * 9 for number in range(7)}
    figures = [Figure("", "", bar_chart(list("abcdefghi"), methods))] * 2
    entry = {"corpus": "a", "protocol": "nested", "label": "劳动和社会保障", "rows": 9, "precision": 1, "recall": 1}
    summary = dict.fromkeys(("compared", "preset", "population", "seeds", "backend", "evaluations"), 1)
    summary |= {"best": [], "means": [], "tests": [], "notes": [], "classes": [entry | {"method": m} for m in methods]}
    show(html_report(summary, lambda: figures))
    assert page.locator(".chart .scroll").first.evaluate("part => part.scrollWidth <= part.clientWidth")
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.locator("tbody th").bounding_box()["width"] > 7 * 14


def test_without_texts_no_number_looks_like_a_link(page, show, topics_result):
    show(topics_report(*topics_result([""] * 4, ["a", "b"])))
    assert page.locator(".figures a").first.evaluate("link => getComputedStyle(link).textDecorationLine") == "none"
