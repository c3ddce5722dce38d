"""fastText's training format: a document a line, in which each word that starts with __label__ is a label."""

import re
from collections.abc import Sequence

from swarmtext.files.readers.input_file import InputFile
from swarmtext.files.table import Row, Table

LABEL = re.compile(r"(?<!\S)__label__(\S*)\s*")


def is_fasttext(opening: Sequence[str]) -> bool:
    """A sentence that mentions a label does not make it so, though many lines may still wait for theirs."""
    labelled = [line.lstrip() for line in opening if LABEL.search(line)]
    return 2 * len(labelled) >= len(opening) or any(map(LABEL.match, labelled))


def read_fasttext(source: InputFile) -> Table:
    return Table(source.name, ["text", "label"], map(_row, source.lines()), has_header=False, joins_labels=True)


def _row(line: str) -> Row:
    labels = dict.fromkeys(filter(None, LABEL.findall(line)))
    return LABEL.sub("", line).strip(), "; ".join(labels)
