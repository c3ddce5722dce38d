import csv
import io
import json
import random
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass

import pytest

from swarmtext.cli import main

WORDS = {
    "billing": "invoice charged twice refund payment overcharged statement fee balance debit",
    "delivery": "parcel courier late tracking package driver address lost depot shipping",
    "network": "signal wifi router outage broadband connection slow dropped modem speed",
}
FILLER = "today again yesterday morning week help customer angry service problem order waiting phone email"
QUICK = ("--population", 4, "--iterations", 2, "--backend", "cpu")


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def summary(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def rows(self):
        assert self.status == 0, self.err
        return list(csv.DictReader(io.StringIO(self.out)))

    def refusal(self):
        """The one message of a refused call."""
        assert (self.status, self.out) == (2, ""), self.err
        assert self.err.count("Error: ") == 1 and "Traceback" not in self.err
        return self.err.partition("Error: ")[2]


class Desk:
    """The command line in this process, and small files to give it."""

    def run(self, *arguments):
        out, err = io.StringIO(), io.StringIO()
        with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Result(stop.value.code, out.getvalue(), err.getvalue())

    def fit(self, *arguments):
        return self.run(arguments[0], *QUICK, *arguments[1:])

    def complaints(self, count, seed=0, labels=tuple(WORDS)):
        draw = random.Random(seed)
        for number in range(count):
            label = labels[number % len(labels)]
            words = draw.sample(WORDS[label].split(), 5) + draw.sample(FILLER.split(), 3)
            draw.shuffle(words)
            yield " ".join(words), label

    def write(self, path, header, rows, encoding="utf-8"):
        with path.open("w", newline="", encoding=encoding) as file:
            csv.writer(file).writerows([header, *rows])
        return path

    def read(self, path):
        with path.open(newline="", encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))


@pytest.fixture(scope="session")
def desk():
    return Desk()


@pytest.fixture(scope="session")
def tickets(desk, tmp_path_factory):
    rows = [(f"{number:03d}", text, label) for number, (text, label) in enumerate(desk.complaints(90))]
    rows += [("090", "", "billing"), ("091", "parcel lost at the depot", "")]
    return desk.write(tmp_path_factory.mktemp("input") / "tickets.csv", ("Id", "Body", "Team"), rows)


@pytest.fixture(scope="session")
def router(desk, tickets, tmp_path_factory):
    folder = tmp_path_factory.mktemp("router")
    result = desk.fit("train", tickets, "--text", "Body", "--label", "Team", "--out", folder)
    assert result.status == 0, result.err
    (folder / "printed.txt").write_text(result.out)
    return folder


@pytest.fixture(scope="session")
def topics(desk, tickets, tmp_path_factory):
    folder = tmp_path_factory.mktemp("topics")
    result = desk.fit("cluster", tickets, "--text", "Body", "-k", 3, "--out", folder)
    assert result.status == 0, result.err
    (folder / "printed.txt").write_text(result.out)
    return folder
