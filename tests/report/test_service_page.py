"""The service's page shares the report's base, and its browser."""

import os
import subprocess
import sys

import httpx
from playwright.sync_api import expect

from swarmtext import SwarmClassifier
from swarmtext.report.rendering import render


def test_the_page_tries_a_text_and_the_log_holds_none_of_it(tmp_path, page):
    texts = [f"{words} {number}" for words in ("late parcel delivery", "wrong bill charge") for number in range(12)]
    classifier = SwarmClassifier(population=3, iterations=1, backend="cpu")
    classifier.fit(texts, ["<img src=x>"] * 12 + ["billing"] * 12).save(tmp_path / "model.npz")
    command = [sys.executable, "-m", "swarmtext", "serve", tmp_path, "--port", "0"]
    environment = os.environ | {"SWARMTEXT_TOKEN": "sesame"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment) as process:
        try:
            address = process.stdout.readline().decode().split()[2]
            assert address.startswith("http://127.0.0.1:")
            httpx.get(f"{address}/predict", params={"text": "private"}, trust_env=False)
            page.goto(address)
            page.fill("#text", "my parcel is late")
            page.click("#predict")
            expect(page.locator("#error")).to_contain_text("token is missing")
            page.fill("#token", "sesame")
            page.click("#predict")
            assert "<img src=x>" in page.inner_text("#facts tr:has-text('Class')")
            assert page.locator("img").count() == 0
            page.fill("#text", "late " * 20_001)
            page.click("#predict")
            expect(page.locator("#error")).to_have_text("The text is too long. The limit is 100,000 characters.")
        finally:
            process.terminate()
        assert process.stdout.read() == b""
    assert process.returncode == 0 or os.name == "nt"


def test_a_slow_answer_never_stands_under_another_text(page):
    html, held = render("try.html", "swarmtext.serve", {"longest": 9}, kind="router", needs_token=False), []
    page.route("http://localhost/", lambda route: route.fulfill(body=html, content_type="text/html"))
    page.route("http://localhost/predict", lambda route: held.append(route))
    page.goto("http://localhost/")

    def ask(text):
        page.fill("#text", text)
        with page.expect_request("**/predict"):
            page.click("#predict")
        expect(page.locator("#busy")).to_be_visible()

    ask("first")
    ask("second")
    held[1].fulfill(json={"predicted": "for the second", "review": "low confidence in Issue"})
    held[0].fulfill(json={"predicted": "for the first", "review": ""})
    expect(page.locator("#review.notice")).to_contain_text("low confidence in Issue")
    assert "for the second" in page.inner_text("#facts") and page.is_hidden("#busy")
    page.click("text=简体中文")
    assert "“Issue”一级的置信度低" in page.inner_text("#review") and page.input_value("#text") == "second"
    ask("third")
    assert page.is_hidden("#answer") and page.is_hidden("#review")
    held[2].fulfill(status=502, body="<html>Bad gateway</html>")
    expect(page.locator("#error")).to_contain_text("状态码 502")
