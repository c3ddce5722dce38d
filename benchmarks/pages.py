"""How fast the pages answer, in Chromium, for `speed.py`. Needs the `test` extra."""

import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from corpora import load
from figures import Figure, Measure, seconds, swarmtext

from swarmtext.files.writers.tables import write_table

PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
SEARCH = f"""async (query) => {{
  const began = performance.now(), field = document.getElementById("query");
  field.value = query;
  field.dispatchEvent(new Event("input", {{ bubbles: true }}));
  await {PAINTED};
  return (performance.now() - began) / 1000;
}}"""
CHINESE, ENGLISH = ["的", "赔偿", "質量 不错", "没有这句话"], ["e", "card", "my new card", "top + fee"]
LABELLED = 200, 2000


@contextmanager
def opened():
    from playwright.sync_api import sync_playwright

    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        yield Path(folder), playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()


def reports():
    """The slowest of four searches, from the key to the painted list. The first comes as soon as the page is open."""
    queries, rng = load("banking77-train")[0], np.random.default_rng(0)
    inputs = {
        "50,000 Chinese reviews": (load("shopping-zh", 50_000)[0], CHINESE),
        "50,000 pairs of English queries": (list(map(" ".join, rng.choice(queries, (50_000, 2)))), ENGLISH),
        "complaints-zh-9k": (load("complaints-zh-9k")[0], CHINESE),
    }
    with opened() as (folder, page):
        for name, (texts, searches) in inputs.items():
            write_table(folder / "data.csv", ["text"], ([text] for text in texts))
            swarmtext("cluster", folder / "data.csv", "--out", folder / "run", "--force")
            page.goto("about:blank")
            opening = seconds(page.goto, (folder / "run/report.html").as_uri()) + seconds(page.evaluate, PAINTED)
            yield Figure(f"Open the report of {name}", Measure(opening, 0), most_seconds=2)
            slowest = max(page.evaluate(SEARCH, query) for query in searches)
            yield Figure("Search it", Measure(slowest, 0), most_seconds=0.2)


def labelling():
    """On 10,000 rows. The keys come with no pause, so each meets a round of retraining."""
    with opened() as (folder, page):
        for name in ("banking77-train", "complaints-zh-9k"):
            texts, labels = load(name, 10_000)
            for count in LABELLED:
                known = np.random.default_rng(0).permutation(len(texts)) < count
                write_table(
                    folder / "data.csv", ["text", "label"], zip(texts, np.where(known, labels, ""), strict=True)
                )
                title = f"{name} with {count:,} labels"
                suggesting = swarmtext("suggest", folder / "data.csv", "--out", folder / "next.csv", "--force")
                yield Figure(f"`suggest` on {title}", suggesting)
                slowest, round_ = _answering(folder, page, f"{name} {count}.csv")
                yield Figure("The next text, slowest of 40", Measure(slowest, 0), most_seconds=0.2)
                yield Figure("A round of retraining, slowest of 25", Measure(round_, 0), most_seconds=2)


def _answering(folder, page, out):
    def press(key):
        page.keyboard.press(key)
        page.wait_for_selector("#desk[aria-busy=false]")

    def retrained():
        press("1")
        while page.evaluate("send('state')")["retraining"]:
            time.sleep(0.01)

    command = [sys.executable, "-m", "swarmtext", "label", "data.csv", "--out", out, "--port", "0"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as process:
        try:
            page.goto(process.stderr.readline().split()[2])
            page.wait_for_selector("#desk[aria-busy=false]")
            rounds = [seconds(retrained) for _ in range(25)]
            return max(seconds(press, "1") for _ in range(40)), max(rounds)
        finally:
            process.terminate()
