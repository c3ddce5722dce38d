"""A bounded load test of `swarmtext serve`, which it starts on a free loopback port and stops again.

    python benchmarks/service.py runs/desk new.csv

Exits with status 1 if a request fails or an answer differs from that of `swarmtext predict`.
"""

import argparse
import json
import os
import re
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from itertools import chain, cycle, islice, takewhile
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from swarmtext import read_corpus
from swarmtext.files.writers.tables import write_table
from swarmtext.jobs.models import load_model
from swarmtext.serve.limits import MOST_BYTES, MOST_CHARACTERS, normal_length

COMMAND = [sys.executable, "-m", "swarmtext"]
TOKEN = secrets.token_urlsafe()
SHORT_TEXT = 200  # characters
ALONE_REQUESTS = 500
MEMORY_SECONDS = 0.005  # between two readings
LAST_DIGIT = 1.001e-4  # a batch and a single text may round a confidence to either side


class Reply(NamedTuple):
    answer: dict[str, Any] | None  # None after an error
    seconds: float


@contextmanager
def service(model: Path) -> Iterator[tuple[int, psutil.Process]]:
    command, environment = [*COMMAND, "serve", str(model), "--port", "0"], os.environ | {"SWARMTEXT_TOKEN": TOKEN}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        assert process.stderr is not None
        try:
            for line in process.stderr:
                if address := re.match(r"Serving at http://127\.0\.0\.1:(\d+)", line):
                    ThreadPoolExecutor(1).submit(sys.stderr.writelines, process.stderr)  # a full pipe would stall it
                    yield int(address[1]), psutil.Process(process.pid)
                    return
                sys.stderr.write(line)
            sys.exit("The service did not start.")
        finally:
            process.terminate()
            process.wait()


def client(port: int, bodies: Iterable[bytes]) -> list[Reply]:
    """Sends the requests one after another, on one connection."""
    headers, replies = {"Content-Type": "application/json", "Authorization": f"Bearer {TOKEN}"}, []
    with closing(HTTPConnection("127.0.0.1", port, timeout=600)) as connection:
        for question in bodies:
            began = time.perf_counter()
            try:
                connection.request("POST", "/predict", question, headers)
                response = connection.getresponse()
                body = response.read()
                answer = json.loads(body) if response.status == 200 else None
            except (OSError, HTTPException):
                answer = None
                connection.close()
            replies.append(Reply(answer, time.perf_counter() - began))
    return replies


def one_each(texts: Iterable[str]) -> Iterator[bytes]:
    return (json.dumps({"text": text}).encode() for text in texts)


def largest_request(texts: list[str], size: int) -> bytes:
    """As many of the longest allowed text as fit in `size` bytes, with `explain`."""
    text = "".join(islice(chain.from_iterable(cycle(texts)), MOST_CHARACTERS))
    while (excess := normal_length(text) - MOST_CHARACTERS) > 0:
        text = text[:-excess]
    count = (size - 100) // (len(json.dumps(text, ensure_ascii=False).encode()) + 2)
    return json.dumps({"texts": [text] * count, "explain": True}, ensure_ascii=False).encode()


def behind(port: int, process: psutil.Process, request: bytes, short: list[str]) -> tuple[Reply, list[Reply], int]:
    """The request's reply, those to short texts sent meanwhile, and the service's peak memory."""
    with ThreadPoolExecutor(2) as pool:
        long = pool.submit(client, port, [request])
        meanwhile = pool.submit(client, port, one_each(takewhile(lambda _: not long.done(), cycle(short))))
        peak = 0
        while not long.done():
            peak = max(peak, process.memory_info().rss)
            time.sleep(MEMORY_SECONDS)
    return long.result()[0], meanwhile.result(), peak


def command_line_answers(model: Path, texts: list[str]) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        source, out = Path(folder, "texts.jsonl"), Path(folder, "answers.jsonl")
        write_table(source, ["text"], ([text] for text in texts))
        command = [*COMMAND, "predict", model, source, "--text", "text", "--backend", "cpu", "--out", out]
        subprocess.run(list(map(str, command)), check=True, capture_output=True)
        with out.open(encoding="utf-8") as lines:
            return [json.loads(line) for line in lines]


def agree(served: dict[str, Any], written: dict[str, Any]) -> bool:
    same = all(served.get(name) == written.get(name) for name in ("predicted", "cluster", "review"))
    return same and abs(served.get("confidence", 0) - written.get("confidence", 0)) <= LAST_DIGIT


def timings(replies: list[Reply]) -> str:
    percentiles = statistics.quantiles([1000 * reply.seconds for reply in replies], n=100)
    return f"median {percentiles[49]:.2f} ms, 99th percentile {percentiles[98]:.2f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("input", type=Path)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--requests", type=int, default=100, help="for each client")
    parser.add_argument("--largest", type=int, default=MOST_BYTES // 2**20, help="MiB in the largest request")
    options = parser.parse_args()

    corpus = read_corpus([options.input], usual_text=load_model(options.model).text_columns, labels="ignored")
    texts = list(islice(cycle(text for text in corpus.texts if text.strip()), options.clients * options.requests))
    expected = command_line_answers(options.model, texts)
    shares = [texts[start : start + options.requests] for start in range(0, len(texts), options.requests)]
    short = [text[:SHORT_TEXT] for text in texts[:ALONE_REQUESTS]]
    request = largest_request(texts, options.largest * 2**20)
    with service(options.model) as (port, process), ThreadPoolExecutor(options.clients) as pool:
        alone = client(port, one_each(short))
        began = time.perf_counter()
        loaded = list(chain.from_iterable(pool.map(lambda share: client(port, one_each(share)), shares)))
        seconds = time.perf_counter() - began
        before = process.memory_info().rss
        largest, meanwhile, peak = behind(port, process, request, short)

    errors = sum(reply.answer is None for reply in [*alone, *loaded, largest, *meanwhile])
    different = sum(not agree(reply.answer, row) for reply, row in zip(loaded, expected, strict=True) if reply.answer)
    print(f"One text of up to {SHORT_TEXT} characters alone, {len(alone)} times: {timings(alone)}")
    print(f"{options.clients} clients, {len(loaded)} requests: {len(loaded) / seconds:.0f} a second, {timings(loaded)}")
    waits = [1000 * reply.seconds for reply in meanwhile]
    print(f"A request of {len(request) / 2**20:.1f} MiB, of the longest texts, with explain: {largest.seconds:.1f} s")
    print(f"{len(waits)} short texts meanwhile: median {statistics.median(waits):.0f} ms, longest {max(waits):.0f} ms")
    print(f"Peak memory meanwhile: {peak / 2**20:.0f} MiB, from {before / 2**20:.0f} MiB")
    print(f"Errors: {errors}. Answers that differ from the command line's: {different}.")
    sys.exit(1 if errors or different else 0)


if __name__ == "__main__":
    main()
