"""Reports that the commands wrote: round trips of names and corrections, paper, phones and the dark theme."""

import csv
import json
import random
import re
import subprocess
import sys
from datetime import date, timedelta

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

WORDS = {
    "Billing and overdue payments": "invoice charged twice refund payment overcharged statement fee balance debit",
    "Delivery": "parcel courier late tracking package driver address lost depot shipping",
    "=Network": "signal wifi router outage broadband connection slow dropped modem speed",
}
INCIDENT = "burst water main flooding Harbour Street cellar"
QUICK = "--population", "4", "--iterations", "2", "--backend", "cpu"
PAGES = ["topics", "router", "comparison"]
A4 = 703  # pixels between the margins


def swarmtext(folder, *words):
    command = [sys.executable, "-m", "swarmtext", *map(str, words), "--json"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Thirty months, in whose last five the network fails. Two labels are wrong."""
    folder, draw, rows = tmp_path_factory.mktemp("runs"), random.Random(0), []
    for number in range(450):
        label = list(WORDS)[2 if number >= 380 and number % 3 else number % 2]
        text = (
            f'<p>{" ".join(draw.sample(WORDS[label].split(), 6))}</p>\r\n"é"' if number % 70 else f"{INCIDENT} {number}"
        )
        rows.append(
            [text, "Delivery" if number in (10, 20) else label, date(2023, 1, 1) + timedelta(2 * number), "Ms Private"]
        )
    with (folder / "year.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("text", "label", "Received", "Customer"), *rows])
    dated = "year.csv", "--date", "Received"
    swarmtext(folder, "cluster", *dated, "-k", 4, "--out", "topics")
    swarmtext(folder, "train", *dated, *QUICK, "--precision", 0.9, "--out", "router")
    swarmtext(folder, "compare", "cluster", "year.csv", *QUICK, "--seeds", 2, "--out", "comparison")
    return folder


def summary_of(runs, name):
    return json.loads((runs / name / "summary.json").read_text("utf-8"))


def visit(page, runs, name):
    page.goto((runs / name / "report.html").as_uri())


def saved(page, button, path):
    with page.expect_download() as saving:
        page.click(button)
    saving.value.save_as(path)
    return path


def test_what_matters_comes_first_and_each_number_is_that_of_its_list(page, runs):
    visit(page, runs, "topics")
    summary = summary_of(runs, "topics")
    order = page.locator("main > section").evaluate_all("parts => parts.map(part => part.id)")
    assert order[:2] == ["changes", "incidents"] and order[-1] == "method"
    assert re.search(
        r"(signal|wifi|router|outage|broadband|connection|slow|dropped|modem|speed).*\snew", page.inner_text("#changes")
    )
    assert "NMI" not in page.inner_text("main").partition("How the topics were found")[0]
    page.click("#incidents article p a")
    assert page.inner_text("#count") == f"{summary['incidents'][0]['size']} found"
    for cell in page.locator("#months tbody tr:first-child a").all()[-4:]:
        cell.click()
        assert page.inner_text("#count") == f"{cell.get_attribute('title').split()[0]} found"
    assert all("Private" not in (runs / name / "report.html").read_text("utf-8") for name in PAGES)


def test_names_and_merges_go_from_the_page_to_predict(page, runs, tmp_path):
    visit(page, runs, "topics")
    page.fill("#names [data-topic='0']", name := '=Money, "owed" 欠款')
    page.check("#names [value='0']")
    page.check("#names [value='2']")
    page.click("#merge")
    page.reload()
    assert "Merged with 0" in page.inner_text("#names") and name in page.inner_text("#sizes")
    (tmp_path / "model.npz").write_bytes((runs / "topics/model.npz").read_bytes())
    (tmp_path / "summary.json").write_bytes((runs / "topics/summary.json").read_bytes())
    saved(page, "#save-names", tmp_path / "names.csv")
    assert swarmtext(runs, "predict", tmp_path, "year.csv")["names"] == {"0": name, "1": "1", "2": name, "3": "3"}


def test_corrections_go_from_the_page_to_train(page, runs, tmp_path):
    visit(page, runs, "router")
    first, second = (page.locator("#doubted li", has_text=f"Row {row} ") for row in (12, 22))
    first.get_by_text("Accept").click()
    second.get_by_placeholder("Another class").fill("Legal")
    page.reload()
    expect(page.locator("#corrected")).to_have_text("Corrected: 2")
    mended = saved(page, "#save-corrections", tmp_path / "corrections.csv")
    summary = swarmtext(runs, "train", "year.csv", mended, *QUICK, "--out", tmp_path / "run")
    before, after = (
        {row["label"]: row["rows"] for row in each["scores"]["classes"]}
        for each in (summary_of(runs, "router"), summary)
    )
    assert (summary["documents"], after["Legal"], after["Delivery"]) == (450, 1, before["Delivery"] - 2)


def test_the_share_at_a_precision_is_what_train_promises(page, runs, tmp_path):
    target = swarmtext(runs, "train", "year.csv", *QUICK, "--precision", 0.95, "--out", tmp_path)["precision_target"]
    visit(page, runs, "router")
    assert page.inner_text("#coverage tr:has(td:text-is('95%'))").split()[1] == f"{target['coverage']:.1%}"


def test_a_comparison_starts_with_its_conclusion(page, runs):
    visit(page, runs, "comparison")
    summary = summary_of(runs, "comparison")
    scores = {row["method"]: row["mean"] for row in summary["means"] if row["measure"] == "f_measure"}
    (best,) = summary["best"]
    assert best["mean"] == max(scores.values()) and {test["method"] for test in best["tests"]} == scores.keys() - {
        best["method"]
    }
    assert f"{best['method']} is best" in page.inner_text("main > section")
    assert min(row["low"] for row in summary["means"] if row["measure"] not in ("ari", "fitness")) >= 0


@pytest.mark.parametrize("name", PAGES)
def test_on_paper_nothing_is_cut_and_no_text_is_given_away(page, runs, name, tmp_path):
    def printed():
        page.pdf(path=tmp_path / "a.pdf", format="A4")
        return " ".join(" ".join(sheet.extract_text() for sheet in PdfReader(tmp_path / "a.pdf").pages).split())

    visit(page, runs, name)
    assert "é" not in printed()
    if name != "comparison":
        page.check("#examples")
        assert "é" in printed()
    page.emulate_media(media="print")
    page.set_viewport_size({"width": A4, "height": 1000})
    is_cut = "part.getBoundingClientRect().right > innerWidth + 1 || part.scrollWidth > part.clientWidth + 2"
    cut = f"parts => parts.filter(part => {is_cut})"
    assert page.locator("td, tbody th, .scroll, #sizes").evaluate_all(f"{cut}.map(part => part.outerHTML)") == []


@pytest.mark.parametrize("page", ["en", "zh-CN"], indirect=True)
@pytest.mark.parametrize("name", PAGES)
def test_on_a_phone_in_the_dark(page, runs, name):
    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(color_scheme="dark")
    visit(page, runs, name)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    size = "parseFloat(getComputedStyle(text).fontSize) * text.ownerSVGElement.getScreenCTM().a"
    sizes = f"texts => texts.map(text => [{size}, getComputedStyle(text).fill])"
    texts = page.locator("svg text:visible").evaluate_all(sizes)
    assert min(size for size, _ in texts) >= 9
    assert all(int(re.findall(r"\d+", fill)[1]) > 150 for _, fill in texts)
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(17, 22, 28)"
    if name == "topics":
        for part in ("#months tbody th", "#months thead th:last-child"):
            assert 0 <= page.locator(part).first.bounding_box()["x"] < 380


@pytest.mark.parametrize("name", PAGES)
def test_every_chart_can_be_saved(page, runs, name, tmp_path):
    visit(page, runs, name)
    count = page.locator(".chart > button").count()
    assert count == page.locator("svg, #sizes, .heat").count() >= 2
    for place in range(count) if name == "topics" else [-1]:
        picture = saved(page, f".chart > button >> nth={place}", tmp_path / "a.png").read_bytes()
        assert picture.startswith(b"\x89PNG") and len(picture) > 10_000
