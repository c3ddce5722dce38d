"""`swarmtext label` in a real browser."""

import csv
import json
import random
import subprocess
import sys
from contextlib import contextmanager

import httpx
import openpyxl
import pytest
from playwright.sync_api import expect

WORDS = {
    "billing": "invoice charged twice refund payment overcharged statement fee balance debit",
    "=delivery": "parcel courier late tracking package driver address lost depot shipping",
    "<img src=x>": "signal wifi router outage broadband connection slow dropped modem speed",
}
DRAW = random.Random(0)
TRUTH = {f"<b>{' '.join(DRAW.sample(WORDS[label].split(), 5))}</b>": label for label in [*WORDS] * 50}


def write(path, labels):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("text", "label"), *((text, labels.get(text, "")) for text in TRUTH)])


def saved(folder):
    with (folder / "out.csv").open(newline="", encoding="utf-8-sig") as file:
        return [(row["text"], row["label"].lstrip("'")) for row in csv.DictReader(file)]


def swarmtext(folder, *words):
    command = [sys.executable, "-m", "swarmtext", *words, "--backend", "cpu"]
    return subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


@contextmanager
def labelling(folder, page):
    """It ends with a kill, which leaves no time to save anything."""
    with swarmtext(folder, "label", "in.csv", "--out", "out.csv", "--port", "0") as process:
        try:
            page.goto(address := process.stdout.readline().split()[2])
            ready(page)
            yield address
        finally:
            process.kill()


def ready(page):
    expect(page.locator("#desk")).to_have_attribute("aria-busy", "false")
    return page.text_content("#text")


def press(page, key):
    page.keyboard.press(key)
    return ready(page)


def answer(page, label):
    if label in (shown := page.locator("#choices span").all_text_contents()):
        return press(page, str(shown.index(label) + 1))
    page.keyboard.press("a")
    page.keyboard.type(label)
    return press(page, "Enter")


def test_from_no_labels_through_a_restart_to_a_router(tmp_path, page):
    write(tmp_path / "in.csv", {})
    before, given = (tmp_path / "in.csv").read_bytes(), []
    with labelling(tmp_path, page):
        skipped = ready(page)
        text = press(page, "s")
        for _ in range(32):
            given.append((text, TRUTH[text]))
            text = answer(page, TRUTH[text])
            assert saved(tmp_path) == [(skipped, ""), *given]
        assert press(page, "u") == given.pop()[0] and saved(tmp_path)[1:] == given
        expect(page.locator("#accuracy")).to_have_text("100%")
        assert page.locator("img, b").count() == 0
    with labelling(tmp_path, page):
        assert page.text_content("#labelled") == "31" and (text := ready(page)) not in dict(saved(tmp_path))
        assert page.locator("#choices span").first.text_content() == TRUTH[text]
        answer(page, f" {TRUTH[text].upper()}")
    assert (
        saved(tmp_path) == [(skipped, ""), *given, (text, TRUTH[text])] and (tmp_path / "in.csv").read_bytes() == before
    )
    output = swarmtext(tmp_path, "train", "in.csv", "out.csv", "--out", "run", "--iterations", "1").communicate()[0]
    assert json.loads((tmp_path / "run/summary.json").read_text())["documents"] == 32, output


def test_wrong_labels_are_mended_or_kept_and_not_asked_about_again(tmp_path, page):
    texts = list(TRUTH)
    write(tmp_path / "in.csv", dict(list(TRUTH.items())[:140]) | dict.fromkeys(texts[1:3], "billing"))
    with labelling(tmp_path, page):
        mended = press(page, "c")
        assert "looks wrong: billing" in page.text_content("#doubt")
        kept = answer(page, TRUTH[mended])
        assert {mended, kept} == set(texts[1:3]) and answer(page, "billing") in texts[140:]
    assert saved(tmp_path) == [(mended, TRUTH[mended]), (kept, "billing")]
    with labelling(tmp_path, page):
        expect(page.locator("#check")).to_be_disabled()


def test_slow_and_out_of_order_replies_never_put_a_label_on_another_text(tmp_path, page):
    write(tmp_path / "in.csv", dict(list(TRUTH.items())[:60]))
    held = []

    def hold(route):
        response = route.fetch()
        held.append((route, response.json() | {"retraining": True}))  # so that the page keeps asking

    def wait_for(count):
        while len(held) < count:
            page.wait_for_timeout(20)

    def release(at):
        route, reply = held.pop(at)
        route.fulfill(json=reply)

    with labelling(tmp_path, page):
        page.route("**/{act,state}", hold)
        first = ready(page)
        for key in "1213u":
            page.keyboard.press(key)
        wait_for(1)
        assert page.text_content("#text") == first and saved(tmp_path) == [(first, TRUTH[first])]
        release(0)
        second = ready(page)
        wait_for(1)  # the page's question about its progress, which is overtaken
        page.keyboard.press("1")
        wait_for(2)
        release(1)
        third = ready(page)
        release(0)
        wait_for(1)
        assert page.text_content("#text") == third not in (first, second) and page.text_content("#labelled") == "62"

        # A reply is lost after its answer was saved. The same key again must not answer the unseen text.
        page.keyboard.press("1")
        wait_for(2)
        held.pop()[0].abort()
        assert ready(page) == third and "may not be saved" in page.text_content("#error")
        page.unroute("**/{act,state}")
        assert press(page, "1") != third and "earlier text" in page.text_content("#error")
        assert saved(tmp_path) == [(text, TRUTH[text]) for text in (first, second, third)]


def test_only_its_own_page_may_answer_and_no_edit_is_overwritten(tmp_path, page):
    write(tmp_path / "in.csv", dict(list(TRUTH.items())[:6]))
    with labelling(tmp_path, page) as address, httpx.Client(base_url=address, trust_env=False) as client:
        assert address.startswith("http://127.0.0.1:")
        assert client.post("/act", json={"turn": 1, "action": "skip"}).status_code == 401
        assert client.post("/state").status_code == 401
        assert client.get("/", headers={"Host": "other.example"}).status_code == 400
        assert client.get("/").headers["X-Frame-Options"] == "DENY" and not (tmp_path / "out.csv").exists()
        text = press(page, "1")
        page.click("text=简体中文")
        assert (page.text_content("h1"), ready(page)) == ("标注文本", text)
        (tmp_path / "out.csv").write_text(edited := "text,label\nmine,billing\n")
        assert press(page, "1") == text and "已被其他程序修改" in page.text_content("#error")
    assert (tmp_path / "out.csv").read_text() == edited


@pytest.mark.parametrize(("out", "reason"), [("in.csv", "replace the input"), ("other.csv", "neither label nor")])
def test_it_takes_over_no_other_file(tmp_path, out, reason):
    for name in ("in.csv", "other.csv"):
        write(tmp_path / name, TRUTH)
    assert reason in swarmtext(tmp_path, "label", "in.csv", "--out", out, "--port", "0").communicate(timeout=60)[0]


def test_it_asks_about_the_rows_that_suggest_left_to_fill_in(tmp_path, page):
    write(tmp_path / "in.csv", {})
    swarmtext(tmp_path, "suggest", "in.csv", "-n", "5", "--out", "out.csv").communicate()
    texts = [text for text, _ in saved(tmp_path)]
    with labelling(tmp_path, page):
        assert [ready(page), press(page, "s"), answer(page, "billing")] == texts[:3]
    with labelling(tmp_path, page):
        assert ready(page) == texts[2]
    assert saved(tmp_path) == [(text, "billing" * (text == texts[1])) for text in texts]


def test_it_drops_no_sheet_of_a_workbook(tmp_path):
    write(tmp_path / "in.csv", {})
    book = openpyxl.Workbook()
    for row in [("text", "label", "suggested"), (next(iter(TRUTH)), "billing")]:
        book.active.append(row)
    book.create_sheet("Notes").append(["mine"])
    book.save(tmp_path / "out.xlsx")
    process = swarmtext(tmp_path, "label", "in.csv", "--out", "out.xlsx", "--port", "0")
    assert "lose its other sheets" in process.communicate(timeout=60)[0]
