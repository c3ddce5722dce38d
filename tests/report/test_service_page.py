"""The service's page shares the report's base, and its browser."""

import os
import subprocess
import sys

import httpx

from swarmtext import SwarmClassifier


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
            page.click("button")
            assert "token is missing" in page.inner_text("#facts tr")
            page.fill("#token", "sesame")
            page.click("button")
            assert "<img src=x>" in page.inner_text("#facts tr:has-text('Class')")
            assert page.locator("img").count() == 0
            page.fill("#text", "late " * 20_001)
            page.click("button")
            refusal = page.inner_text("#facts tr:has-text('Error') td:last-child")
            assert refusal == "The text has 100,005 characters, and the limit is 100,000."
        finally:
            process.terminate()
        assert process.stdout.read() == b""
    assert process.returncode == 0 or os.name == "nt"
