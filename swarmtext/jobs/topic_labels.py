"""Labels that are a `cluster` run's topics, and not a person's judgement."""

import re

from swarmtext.errors import InputError
from swarmtext.files.corpus import Corpus
from swarmtext.files.labels import label_key
from swarmtext.files.lists import read_topic_list
from swarmtext.files.names import name_key
from swarmtext.jobs.request import Source
from swarmtext.jobs.topic_names import mismatch

_TOPIC_COLUMN = re.compile(r"cluster(_\d+)?")


def topic_numbers(corpus: Corpus, source: Source) -> list[str]:
    """For each record, the number of the topic that is its label, or "". Refuses a names.csv of another run."""
    listed = read_topic_list(source.label_map) if source.label_map else {}
    numbers: list[str] = []
    for path, given in zip(source.paths, corpus.inputs, strict=True):
        first, column = len(numbers), given.label_column or ""
        numbers += [""] * len(given.row_numbers)
        # The first input's column may have been renamed, but then a list of topics still gives it away.
        if not (_TOPIC_COLUMN.fullmatch(name_key(column)) or (column and listed and not first)):
            continue
        keys = enumerate(map(label_key, corpus.column(column)[first : len(numbers)]), first)
        topics = {row: key for row, key in keys if key.isdecimal()}
        numbers[first:] = (topics.get(row, "") for row in range(first, len(numbers)))
        if (
            source.label_map
            and listed
            and topics
            and (reason := mismatch(listed, source.label_map, path, corpus, topics))
        ):
            raise InputError(
                f"{source.label_map} is from another run than {given.name}: {reason}. Each run numbers its topics "
                "afresh, so fill in the names.csv that was written with these topics, and leave it in its folder."
            )
    return numbers
