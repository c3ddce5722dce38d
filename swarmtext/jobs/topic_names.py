"""A run's names.csv: the names that a person gives its topics, and whether a list belongs to a run at all."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from swarmtext.errors import InputError
from swarmtext.files.guard import NAMES_NAME, SUMMARY_NAME
from swarmtext.files.labels import label_key
from swarmtext.files.lists import read_topic_list, read_topic_names
from swarmtext.files.model_file import MODEL_NAME, model_path
from swarmtext.files.names import shorten
from swarmtext.text.words import fold
from swarmtext.topics.model import Topics

if TYPE_CHECKING:  # predict need not wait for the folder lock to load
    from swarmtext.files.result_folder import ResultTable

NAMES_COLUMNS = "cluster", "name", "size", "keywords"

Listed = dict[str, dict[str, str]]  # a list's cells for each topic, by its number
Run = dict[str, dict[str, Any]]  # a summary's entry for each topic, by its number


def names_table(topics: Topics, clusters: Sequence[Mapping[str, Any]]) -> "ResultTable":
    """A label map to fill in. Only a name can put a comma in a cell, so it survives being saved with semicolons."""
    return NAMES_COLUMNS, [
        (topic["cluster"], name, topic["size"], " / ".join(topic["keywords"]))
        for topic, name in zip(clusters, topics.given_names, strict=True)
    ]


def with_listed_names(topics: Topics, path: str | Path) -> Topics:
    """The topics from `path`, named by the names.csv of their run. A model on its own keeps the names that it holds."""
    model = model_path(path)
    names = model.with_name(NAMES_NAME)
    if model.name != MODEL_NAME or not names.is_file():
        return topics
    given, summary = read_topic_names(names), run_in(model.parent)
    run = {str(at): summary.get(str(at), {}) | {"keywords": words} for at, words in enumerate(topics.keywords)}
    if reason := mismatch_with_run(dict.fromkeys(given, dict[str, str]()) | read_topic_list(names), run):
        raise InputError(
            f"{names} is from another run than {model}: {reason}. Put back the {NAMES_NAME} that was written with "
            "these topics, or move this one away. To keep names from run to run, use cluster --from."
        )
    return replace(topics, given_names=[given.get(number, "") for number in run])


def summary_in(folder: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((folder / SUMMARY_NAME).read_bytes()))
    return {}


def run_in(folder: Path) -> Run:
    with suppress(LookupError, TypeError):
        return {str(topic["cluster"]): topic for topic in summary_in(folder)["clusters"]}
    return {}


def listed_sizes(listed: Listed) -> dict[str, int]:
    """A spreadsheet may have grouped the digits."""
    sizes = {number: label_key(topic.get("size", "")).replace(",", "") for number, topic in listed.items()}
    return {number: int(size) for number, size in sizes.items() if size.isdecimal()}


def listed_words(topic: dict[str, str]) -> list[str]:
    """Word by word, since 0.2.0 put only spaces between keywords. An encoding that lacks a script leaves "?"."""
    return [word for word in fold(topic.get("keywords", "")).replace(" / ", " ").split() if "?" not in word]


def mismatch_with_run(listed: Listed, run: Run) -> str | None:
    sizes = listed_sizes(listed)
    for number, topic in listed.items():
        if number not in run:
            return f"there is no topic {number}"
        if number in sizes and sizes[number] != run[number].get("size", sizes[number]):
            return f"topic {number} has {run[number]['size']:,} documents, not {sizes[number]:,}"
        words, keywords = set(listed_words(topic)), run[number]["keywords"]
        if 2 * len(words.intersection(fold(" ".join(keywords)).split())) < len(words):
            return f"topic {number} is about '{shorten(', '.join(keywords))}'"
    return None
