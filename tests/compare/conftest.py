import csv
import io
import json
import random
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

from swarmtext.cli import main

TOPICS = {
    "=billing": "invoice charge refund payment statement fee balance debit",
    "<b>delivery</b>": "parcel courier tracking package driver address depot shipping",
    "网络|net": "signal wifi router outage broadband connection modem speed",
}


class Bench:
    """Small corpora, and `swarmtext compare` in this process."""

    example = Path(__file__).parents[2] / "examples" / "own_optimizer.py"

    def corpus(self, path, rows=45, seed=0, noise=False):
        draw, records = random.Random(seed), []
        for row in range(rows):
            label = list(TOPICS)[row % 3]
            topic = draw.choice(list(TOPICS)) if noise else label
            words = draw.sample(TOPICS[topic].split(), 4) + [f"word{draw.randrange(60)}x" for _ in range(4)]
            records.append((" ".join(words), label))
        return self.write(path, records)

    def write(self, path, records):
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("text", "label"), *records])
        return path

    def read(self, path):
        with path.open(newline="", encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))

    def call(self, job, *arguments):
        usual = ("--seeds", 1, "--population", 6, "--evaluations", 20, "--backend", "cpu")
        out, err = io.StringIO(), io.StringIO()
        with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as stop:
            main(["compare", job, *map(str, (*usual, *arguments))])
        return stop.value.code, out.getvalue(), err.getvalue()

    def run(self, *arguments):
        status, out, err = self.call(*arguments, "--json")
        assert status == 0, err
        return json.loads(out)

    def refusal(self, *arguments):
        status, out, err = self.call(*arguments)
        assert (status, out) == (2, ""), err
        return err


@pytest.fixture(scope="session")
def bench():
    return Bench()


@pytest.fixture
def corpus(bench, tmp_path):
    return bench.corpus(tmp_path / "tickets.csv")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"
