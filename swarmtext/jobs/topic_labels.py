"""Labels that are a `cluster` run's topics, and not a person's judgement."""

import json
import re
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

from swarmtext.errors import InputError
from swarmtext.files.corpus import Corpus
from swarmtext.files.labels import label_key
from swarmtext.files.lists import read_topic_list
from swarmtext.files.names import name_key, shorten
from swarmtext.jobs.request import Source
from swarmtext.text.words import fold

_TOPIC_COLUMN = re.compile(r"cluster(_\d+)?")
_ROWS_A_TOPIC, _FEWEST_ROWS, _OPENING = 300, 5, 2000
_FAR_COMMONER, _CHANCE_HITS = 3, 3  # a catch-all topic's own words can be somewhat commoner in another

Topics = dict[str, dict[str, str]]


def topic_numbers(corpus: Corpus, source: Source) -> list[str]:
    """For each record, the number of the topic that is its label, or "". Refuses a names.csv of another run."""
    listed = read_topic_list(source.label_map) if source.label_map else {}
    numbers: list[str] = []
    for path, given in zip(source.paths, corpus.inputs, strict=True):
        rows, column = slice(len(numbers), len(numbers) + len(given.row_numbers)), given.label_column or ""
        # A topic's column may have been renamed, but then a list of topics still gives it away.
        if _TOPIC_COLUMN.fullmatch(name_key(column)) or (column and not numbers and _describes_topics(listed)):
            own = [key if key.isdecimal() else "" for key in map(label_key, corpus.column(column)[rows])]
            if any(own) and _describes_topics(listed) and (reason := _mismatch(listed, path, corpus.texts[rows], own)):
                raise InputError(
                    f"{source.label_map} is from another run than {given.name}: {reason}. Each run numbers its topics "
                    "afresh, so fill in the names.csv that was written with these topics."
                )
            numbers += own
        else:
            numbers += [""] * len(given.row_numbers)
    return numbers


def _describes_topics(listed: Topics) -> bool:
    return any("size" in topic or "keywords" in topic for topic in listed.values())


def _mismatch(listed: Topics, path: Path, texts: list[str], numbers: list[str]) -> str | None:
    """A clusters.csv that still agrees with the run beside it is checked against that, and any other by its texts."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        clusters = (
            json.loads(path.with_name("summary.json").read_bytes())["clusters"] if path.name == "clusters.csv" else []
        )
        if Counter(filter(None, numbers)) == {str(topic["cluster"]): topic["size"] for topic in clusters}:
            return _against_run(listed, clusters)
    return _against_texts(listed, texts, numbers)


def _against_run(listed: Topics, clusters: list[dict]) -> str | None:
    actual = {str(topic["cluster"]): topic for topic in clusters}
    for number, topic in listed.items():
        if number.isdecimal() and number not in actual:
            return f"there is no topic {number}"
        if number in actual:
            size, words = label_key(topic.get("size", "")).replace(",", ""), topic.get("keywords", "").split()
            if size.isdecimal() and int(size) != actual[number]["size"]:
                return f"topic {number} has {actual[number]['size']:,} documents, not {int(size):,}"
            if 2 * len(set(words).intersection(actual[number]["keywords"])) < len(words):
                return f"topic {number} is about '{shorten(' '.join(actual[number]['keywords']))}'"
    return None


def _against_texts(listed: Topics, texts: list[str], numbers: list[str]) -> str | None:
    """A topic's keywords must not be far commoner under another number. That holds for new rows too."""
    samples: dict[str, list[str]] = defaultdict(list)
    for text, number in zip(texts, numbers, strict=True):
        if number and text and len(samples[number]) < _ROWS_A_TOPIC:
            samples[number].append(fold(text[:_OPENING]))
    joined = {number: " ".join(sample) for number, sample in samples.items() if len(sample) >= _FEWEST_ROWS}
    for number, topic in listed.items():
        if number in joined and (words := topic.get("keywords", "").split()):
            hits = {other: sum(map(text.count, words)) for other, text in joined.items()}
            own_rate = (hits[number] + _CHANCE_HITS) / len(joined[number])
            other = max(joined, key=lambda other: (hits[other] - _CHANCE_HITS) / len(joined[other]))
            if (hits[other] - _CHANCE_HITS) / len(joined[other]) > _FAR_COMMONER * own_rate:
                return f"the keywords of its topic {number} describe the rows numbered {other}"
    return None
