"""What `cluster` writes about its incidents: incidents.csv, and their column in clusters.csv."""

from collections.abc import Mapping, Sequence
from typing import Any

from swarmtext.files.corpus import Corpus
from swarmtext.files.result_folder import ResultTable
from swarmtext.topics.incidents import Incident, incident_ranks

_FIGURES = "incident", "size", "people", "first_date", "last_date", "tightness"
_MOST_ROWS, _LONGEST_TEXT = 1000, 30_000  # a spreadsheet's cell holds 32,767 characters


def incident_cells(incidents: Sequence[Incident], count: int) -> list[int | None]:
    return [rank or None for rank in incident_ranks(incidents, count).tolist()]


def incidents_table(incidents: Sequence[Incident], corpus: Corpus) -> ResultTable:
    """Rows are numbered as a spreadsheet numbers those of the input."""
    numbers = [number for given in corpus.inputs for number in given.row_numbers]

    def record(incident: Incident) -> list[Any]:
        figures: Mapping[str, Any] = incident
        rows = [str(numbers[row]) for row in incident["rows"][:_MOST_ROWS]] + ["..."] * (incident["size"] > _MOST_ROWS)
        text = corpus.texts[incident["typical"]][:_LONGEST_TEXT] if corpus.counts is None else None
        return [*(figures[name] for name in _FIGURES), " / ".join(incident["keywords"]), text, " ".join(rows)]

    return (*_FIGURES, "keywords", "text", "rows"), map(record, incidents)
