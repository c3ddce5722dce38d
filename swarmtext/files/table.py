"""What every reader gives: named columns, and rows of strings."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from swarmtext.files.names import INVISIBLE

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

Row = Sequence[str]


@dataclass
class Table:
    name: str
    columns: list[str]
    rows: Iterator[Row]  # as wide as the columns; blank ones may be among them
    first_row: int = 1  # the number that a spreadsheet or an editor shows beside the first of them
    has_header: bool = True  # otherwise the columns are `text` and perhaps `label`, whatever names were asked for
    notes: list[str] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    counts: "csr_matrix | None" = None
    terms: list[str] | None = None
    class_column: str | None = None  # where the format itself says which column holds the labels
    joins_labels: bool = False  # the format itself gives a row several, which the reader joins as a set
    share_read: Callable[[int], float] = lambda rows: 1.0  # of the input, once so many of `rows` have been taken
    delimiter: str | None = None  # of a CSV file of several columns
    may_lack_header: bool = False  # the lone column's name, with lines above it, could be one of the documents


def is_blank(text: str) -> bool:
    text = text.strip()
    return not text or (text[0] in INVISIBLE and not "".join(text.split()).strip(INVISIBLE))
