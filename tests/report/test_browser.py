import pytest

from swarmtext.report.page import router_report, topics_report

MARKUP = '</script></svg><!--<img src=x onerror="window.ran=1"><script>window.ran=1</script>\'{{7*7}}&amp;'
TEXTS = ["My PARCEL is late", "话费被重复扣费", "parcel lost (again?)", "ｗｉｆｉ 扣费 twice", "a parcel on the roof"]


@pytest.fixture
def show(page, tmp_path):
    """Opens a report from disk, and checks that it asks for nothing else."""
    path, requests = tmp_path / "report.html", []
    page.on("request", lambda request: requests.append(request.url))

    def open_report(html):
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri())

    yield open_report
    assert requests == [path.as_uri()]


def test_search_finds_documents_on_and_off_the_map(page, show, topics_result):
    show(topics_report(*topics_result(TEXTS, ["parcel", "扣费"], dots=4)))
    assert page.is_hidden("#found")
    searches = {"Parcel": [0, 2, 4], "扣费": [1, 3], "late parcel": [0], "(again?": [2], "wifi": [3], ".*": []}
    for query, rows in searches.items():
        page.fill("#query", query)
        assert sorted(page.locator("#results td").all_inner_texts()) == sorted(TEXTS[row] for row in rows)
        assert page.inner_text("#count") == f"{len(rows)} found"
        assert page.locator("#map circle:not(.faded)").count() == len(set(rows) - {0})
    page.fill("#query", "late parcel")
    assert page.locator("mark").all_inner_texts() == ["PARCEL", "late"]


def test_picking_a_topic_and_pointing_at_a_dot(page, show, topics_result):
    show(topics_report(*topics_result(TEXTS, ["parcel", "扣费"])))
    page.locator("#map circle").first.hover()
    assert page.inner_text("#pointed") == f"Topic 0: {TEXTS[-1]}"
    page.click("[data-topic='1']")
    assert page.locator("#results td").all_inner_texts() == [TEXTS[3], TEXTS[1]]
    page.click("[data-topic='1']")
    assert page.is_hidden("#found")


def assert_nothing_became_markup(page):
    assert page.evaluate("window.ran") is None
    assert page.locator("img").count() == 0
    assert page.is_visible("#settings")


def test_markup_in_topics_stays_text(page, show, topics_result):
    show(topics_report(*topics_result([MARKUP, "plain"], [MARKUP, "plain"])))
    page.fill("#query", "<img")
    page.locator("#map circle").last.hover()
    for place in ("#results td", "#results th", "#pointed", "blockquote", "#notes", "#mirrors", "#months", "header"):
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
