"""Weka's ARFF, dense or sparse: term counts, or else a table with a string attribute."""

import re
from array import array
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import dropwhile
from typing import Any

import arff
import numpy as np
from scipy.sparse import csr_matrix

from swarmtext.backends.memory_budget import ReadingForecast, bytes_held
from swarmtext.errors import InputError
from swarmtext.files.cells import cell_text
from swarmtext.files.names import find_name, shorten
from swarmtext.files.readers.input_file import InputFile
from swarmtext.files.table import Table

KEYWORD = re.compile(r"\s*(@\w+)\s+")
COUNT_BYTES = 16  # a value and its position, as read and again without the nominal attributes


def read_arff(source: InputFile, label_names: Sequence[str]) -> Table:
    """The class is the nominal attribute with one of `label_names`, or else the last nominal attribute."""
    sparse = _is_sparse(source)
    decoder = arff.ArffDecoder()
    try:
        # liac-arff wants a space after a keyword, where Weka also takes a tab.
        lines = (KEYWORD.sub(r"\1 ", line, count=1) if KEYWORD.match(line) else line for line in source.lines())
        content = decoder.decode(lines, return_type=arff.LOD_GEN if sparse else arff.DENSE_GEN)
        records = content["data"] if sparse else (dict(enumerate(values)) for values in content["data"])
        names, kinds = zip(*content["attributes"], strict=True)
        # A sparse row leaves out a nominal attribute that has its first value.
        omitted = [kind[0] if isinstance(kind, list) else "" if kind == "STRING" else 0 for kind in kinds]
        read = _texts if "STRING" in kinds else partial(_term_counts, label_names=label_names)
        return read(source, names, omitted, records)
    except InputError:
        raise
    except arff.ArffException as error:
        problem = re.sub(r",? (at|in) line -?\d+", "", str(error))
        raise InputError(f"{source.name} is not valid ARFF. {_where(error)}{shorten(problem, 120)}") from error
    except (ValueError, TypeError, OverflowError) as error:
        raise InputError(f"{source.name} is not valid ARFF: {shorten(str(error), 120)}") from error


def _where(error: arff.ArffException) -> str:
    return f"Line {error.line:,}: " if error.line > 0 else "In its data: "


def _is_sparse(source: InputFile) -> bool:
    lines = (line.strip() for line in source.lines())
    data = dropwhile(lambda line: not line.lower().startswith("@data"), lines)
    return next((line.startswith("{") for line in data if line and line[0] not in "@%"), False)


def _texts(source: InputFile, names: Sequence[str], omitted: list[Any], records: Iterable[dict[int, Any]]) -> Table:
    forecast, rows = ReadingForecast(source.name, source.share_read), []
    for record in records:
        rows.append(tuple(cell_text(record.get(*absent)) for absent in enumerate(omitted)))
        forecast.add(bytes_held(rows[-1:]))
    return Table(source.name, list(names), iter(rows))


def _term_counts(
    source: InputFile,
    names: Sequence[str],
    omitted: list[Any],
    records: Iterable[dict[int, Any]],
    label_names: Sequence[str],
) -> Table:
    name, forecast = source.name, ReadingForecast(source.name, source.share_read)
    nominal = [position for position, value in enumerate(omitted) if isinstance(value, str)]
    numeric = [position for position, value in enumerate(omitted) if not isinstance(value, str)]
    if not numeric:
        raise InputError(f"{name} has neither term counts nor a string attribute.")
    named = (find_name([names[position] for position in nominal], wanted) for wanted in (*label_names, "class"))
    label_position = next((position for position in named if position is not None), len(nominal) - 1)
    values, positions, ends, rows = array("f"), array("i"), array("q", [0]), []
    for number, record in enumerate(records, 1):
        rows.append((str(number), *(cell_text(record.pop(position, omitted[position])) for position in nominal)))
        present = {position: count for position, count in record.items() if count}
        positions.extend(present)
        values.extend(present.values())
        ends.append(len(values))
        forecast.add(COUNT_BYTES * len(present) + bytes_held(rows[-1:]))
    counts = csr_matrix((np.asarray(values), np.asarray(positions), np.asarray(ends)), shape=(len(rows), len(names)))
    if not (np.isfinite(counts.data) & (counts.data > 0)).all():
        raise InputError(f"{name} has negative or endless values, so it does not hold term counts.")
    counts = counts[:, numeric]
    counts.sort_indices()
    columns = ["row", *(names[position] for position in nominal)]
    table = Table(name, columns, iter(rows), counts=counts, terms=[names[position] for position in numeric])
    table.class_column = columns[1 + label_position] if nominal else None
    return table
