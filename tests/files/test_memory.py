import gzip
import json
import random
import tracemalloc
import zipfile

import pyarrow.parquet as pq
import pytest

from swarmtext.errors import InputError
from swarmtext.files.corpus import read_corpus, stream_corpus
from swarmtext.files.options import ReadOptions
from swarmtext.files.readers import batches
from swarmtext.files.writers import parquet
from swarmtext.files.writers.tables import write_table

COLUMNS = ["text", "label"]


def make_rows(count):
    draw = random.Random(0)
    words = ["".join(draw.choices("快递账单客服电话延误退款", k=4)) for _ in range(200)]
    return [("".join(draw.choices(words, k=draw.randint(10, 60))), f"team{number % 3}") for number in range(count)]


def write_zip(path, rows):
    with zipfile.ZipFile(path, "w") as archive:
        for number in range(0, len(rows), 20):
            archive.writestr(f"{number}.txt", "".join(text for text, _ in rows[number : number + 20]))


def write_gzip(path, rows):
    path.write_bytes(gzip.compress("\n".join(map(",".join, [COLUMNS, *rows])).encode(), 1))


def write_json(path, rows):
    records = [dict(zip(COLUMNS, row, strict=True)) for row in rows]
    path.write_text(json.dumps(records, indent=0, ensure_ascii=False), encoding="utf-8")


def write_arff(path, rows):
    header = "@relation r\n" + "".join(f"@attribute t{term} real\n" for term in range(60)) + "@data\n"
    path.write_text(header + ("1," * 59 + "1\n") * len(rows))


WRITERS = {"a.zip": write_zip, "a.csv.gz": write_gzip, "a.json": write_json, "a.arff": write_arff}


def saved(folder, name, rows):
    WRITERS.get(name, lambda path, rows: write_table(path, COLUMNS, rows))(folder / name, rows)
    return folder / name


def set_free_memory(monkeypatch, free):
    monkeypatch.setattr("swarmtext.backends.cpu.memory.free_host_memory", lambda: int(free))


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet", "a.xlsx", *WRITERS])
def test_an_input_is_refused_only_where_it_would_not_fit(tmp_path, monkeypatch, name):
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", 10_000)
    path = saved(tmp_path, name, make_rows(3000))
    expected = len(read_corpus(path))  # also loads the libraries
    tracemalloc.start()
    corpus = read_corpus(path)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    set_free_memory(monkeypatch, 0.8 * held / 0.5)
    with pytest.raises(InputError, match=f"{name} is too large for the free memory"):
        read_corpus(path)
    set_free_memory(monkeypatch, 5 * held / 0.5)
    assert len(read_corpus(path)) == len(corpus) == expected


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_the_refusal_does_not_wait_for_the_end_and_streaming_still_works(tmp_path, monkeypatch, name):
    monkeypatch.setattr(batches, "BATCH_ROWS", 100)
    path = saved(tmp_path, name, make_rows(3000))
    set_free_memory(monkeypatch, 2**20)
    assert sum(map(len, stream_corpus(path, ReadOptions()))) == 3000
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join([*lines[:1000], b'"never" reached\n', *lines[1000:]]))
    with pytest.raises(InputError, match="too large for the free memory"):
        read_corpus(path)


def test_long_texts_are_written_to_parquet_a_few_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "GROUP_CHARACTERS", 1000)
    rows = make_rows(100)
    path = saved(tmp_path, "a.parquet", rows)
    assert read_corpus(path).rows == rows
    assert pq.read_metadata(path).num_row_groups > 10
