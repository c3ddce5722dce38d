"""Made-up results of both jobs, and a browser."""

import shutil

import numpy as np
import pytest

from swarmtext.engine.search import Generation
from swarmtext.report.router_page import LabelledRows
from swarmtext.report.topics_page import ClusteredRows

BROWSER_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("No chromium on PATH.")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=BROWSER_FLAGS)


@pytest.fixture
def page(browser, request):
    """Fails the test on any script error or breach of the page's policy. Its parameter is the browser's language."""
    page, faults = browser.new_page(locale=getattr(request, "param", "en-GB")), []
    page.set_default_timeout(20_000)
    page.on("pageerror", faults.append)
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    yield page
    page.close()
    assert not faults


@pytest.fixture
def show(page, tmp_path):
    """Opens a report from disk, and checks that it asks for nothing else."""
    path, requests = tmp_path / "report.html", set()
    page.on("request", lambda request: requests.add(request.url.partition("#")[0]))

    def open_report(html):
        path.write_text(html, encoding="utf-8")
        page.goto("about:blank")
        page.goto(path.as_uri())

    yield open_report
    assert requests == {path.as_uri()}


def common_summary(documents, word):
    return {
        "documents": documents,
        "backend": "cpu",
        "ran_on": {"search": "cpu"},
        "seed": 7,
        "stopped": "time limit",
        "notes": [f"A note on {word}"],
        "settings": {"optimizer": word, "population": 20, "encoder": None, "preset": "default"},
        "inputs": [f"{word}.csv"],
        "skipped": {"no text": 3},
        "text_columns": [word],
    }


def history():
    return [Generation(i, 20 * i, 1 - 0.5 / i, 0.9 - 0.6 / i, 0.1 * i) for i in range(1, 13)]


@pytest.fixture
def router_result():
    """Makes the arguments of router_report for the given labels."""

    def make(labels, suspects=2):
        counts = 40 * np.eye(len(labels), dtype=int) + np.eye(len(labels), k=1, dtype=int)
        counts[1, 0] = 9
        entry = {"precision": 0.81, "recall": 0.72, "f1": 0.76, "too_small": False}
        entry |= {"precision_interval": [0.66, 0.91], "recall_interval": [0.57, 0.84]}
        summary = common_summary(int(counts.sum()), labels[0]) | {
            "parameters": {"C": 8.0, "view_weights": {"words": 0.25}},
            "scores": {
                "accuracy": 0.873,
                "accuracy_interval": [0.851, 0.894],
                "macro_f1": 0.764,
                "classes": [entry | {"label": a, "rows": int(n)} for a, n in zip(labels, counts.sum(1), strict=True)],
                "confusion": {"labels": labels, "counts": counts.tolist()},
            },
            "coverage_curve": [{"confidence": c, "coverage": 1 - c, "precision": 0.87 + c / 8} for c in (0, 0.5, 0.9)],
            "promises": [{"precision": p, "threshold": p - 0.2, "coverage": 1.262 - p} for p in (0.8, 0.9, 0.95)],
            "precision_target": {"target": 0.95, "reached": True, "threshold": 0.71, "coverage": 0.312}
            | {"precision": 0.963, "classes": [{"label": labels[0], "routed": 17, "precision": 0.882}]},
            "latest_period": {"since": "2025-11", "documents": 50, "accuracy": 0.802, "macro_f1": 0.7}
            | {"routed": {"coverage": 0.4, "precision": 0.913}},
        }
        pairs = [(labels[i], labels[j]) for i, j in np.argwhere(counts).tolist() for _ in range(counts[i, j])]
        given, predicted = zip(*pairs, strict=True)
        texts, numbers = [f"text of {label}" for label in given], range(2, len(pairs) + 2)
        rows = LabelledRows(texts, ["a.csv"] * len(pairs), numbers, None, given, predicted, [0.9] * len(pairs))
        return summary, history(), rows, [at for at, (label, answer) in enumerate(pairs) if label != answer][:suspects]

    return make


@pytest.fixture
def topics_result():
    """Makes the arguments of topics_report: text number i is in topic i modulo the number of keywords."""

    def make(texts, keywords, dots=3000):
        k, clusters = len(keywords), np.arange(len(texts)) % len(keywords)
        sizes = np.bincount(clusters).tolist()
        summary = common_summary(len(texts), keywords[0]) | {
            "k": k,
            "terms_total": 900,
            "terms_kept": 120,
            "k_evidence": [{"k": other, "score": 1 - abs(other - k) / 10} for other in range(2, k + 3)],
            "k_evidence_measure": "agreement between runs",
            "clusters": [
                {"cluster": i, "name": str(i), "size": sizes[i], "keywords": [word], "typical": [i]}
                | {"stability": 0.93 - 0.5 * (i == 1)}
                for i, word in enumerate(keywords)
            ],
            "mirrors": [{"column": keywords[0], "nmi": 0.61}],
            "by_period": {"unit": "month", "periods": ["2025-01", "2025-02"]}
            | {"counts": [list(range(11, 11 + k)), [0] * k]},
        }
        rows = np.arange(len(texts))[::-1][:dots]
        xy = np.random.default_rng(0).normal(size=(len(rows), 2)) + clusters[rows, None]
        dates = [f"2025-01-{1 + row % 31:02}" for row in range(len(texts))]
        return (
            summary,
            history(),
            ClusteredRows(texts, range(2, len(texts) + 2), dates, clusters, clusters >= 0),
            (rows, xy),
        )

    return make
