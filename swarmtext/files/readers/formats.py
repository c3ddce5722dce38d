"""Chooses the reader for an input: by its first bytes, then by its extension, then by how its text begins."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path

from swarmtext.backends.memory_budget import check_reading
from swarmtext.errors import InputError
from swarmtext.files import limits
from swarmtext.files.options import ReadOptions
from swarmtext.files.readers.delimited import Layout, find_layout, read_delimited
from swarmtext.files.readers.fasttext import LABEL, is_fasttext, read_fasttext
from swarmtext.files.readers.folders import TABLE_SUFFIXES, Member, folder_members, read_members, zip_entries
from swarmtext.files.readers.input_file import InputFile, check_encoding, open_input, reading
from swarmtext.files.readers.mail import MAIL_SUFFIXES, is_mail, read_mail
from swarmtext.files.readers.records import read_json_lines, read_plain_text
from swarmtext.files.readers.workbook_size import XLS_GROWTH, XLS_MAGIC, check_workbook_size
from swarmtext.files.table import Table, is_blank
from swarmtext.messages import translatable

ZIP_MAGIC, PARQUET_MAGIC = (b"PK\x03\x04", b"PK\x05\x06"), b"PAR1\x15"
WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')


@contextmanager
def open_table(path: str | Path, options: ReadOptions) -> Iterator[Table]:
    check_encoding(options.encoding)
    if str(path) != "-" and Path(path).is_dir():
        with reading(str(path)):
            members = folder_members(Path(path))
            if not options.streamed:
                limits.check_limit(str(path), sum(member.size for member in members), limits.MAX_BYTES, "bytes")
            yield read_members(str(path), members, options.encoding)
    else:
        with open_input(path, options.encoding) as source:
            if not options.streamed:
                limits.check_limit(source.name, source.size, limits.MAX_BYTES, "bytes")
            yield _read_source(source, options)


def is_workbook(source: InputFile) -> bool:
    """Also refuses a zip that unpacks to too much, and a workbook that the memory cannot hold."""
    if source.magic.startswith(XLS_MAGIC):
        check_reading(source.name, XLS_GROWTH * source.size)
        return True
    if not source.magic.startswith(ZIP_MAGIC):
        return False
    with zipfile.ZipFile(source.binary()) as archive:
        limits.check_unpacked(source.name, sum(entry.file_size for entry in archive.infolist()), source.size)
        if WORKBOOK_PARTS.isdisjoint(archive.namelist()):
            if "[Content_Types].xml" in archive.namelist():
                raise InputError(f"{source.name} is an Office document, but not a workbook. Save it as plain text.")
            return False
        check_workbook_size(source, archive)
    return True


def _read_source(source: InputFile, options: ReadOptions, may_unzip: bool = True) -> Table:
    if is_workbook(source):
        from swarmtext.files.readers.workbook import read_workbook

        return read_workbook(source, options)
    if source.magic.startswith(ZIP_MAGIC) and may_unzip:
        return _read_zip(source, options)
    if source.magic.startswith(PARQUET_MAGIC) or source.suffix == ".parquet":
        from swarmtext.files.readers.parquet import read_parquet

        return read_parquet(source, options.typed)
    if source.suffix not in TABLE_SUFFIXES and is_mail(source.binary(), source.suffix):
        return read_mail(source)
    if source.suffix in MAIL_SUFFIXES and source.size:
        raise InputError(
            f"{source.name} does not start as mail does, with headers or an mbox's 'From ' line. Export it again from "
            "the mail program or, if it is plain text, name it .txt."
        )
    table = _read_text(source, options)
    table.share_read = lambda rows: source.share_read()
    if options.encoding is None and not source.encoding.startswith(("ascii", "utf")):  # a few words can mislead
        table.notes.append(
            translatable(
                "{file} was read as {encoding}. If its text looks wrong, give --encoding.",
                file=source.name,
                encoding=source.encoding,
            )
        )
    return table


def _read_zip(source: InputFile, options: ReadOptions) -> Table:
    archive = zipfile.ZipFile(source.binary())
    entries = zip_entries(source.name, archive)
    members = [Member(parts, entry.file_size, partial(archive.open, entry)) for parts, entry in entries.items()]
    if len(members) == 1 and members[0].suffix in (*TABLE_SUFFIXES, ".json"):
        packed = archive.open(entries[members[0].parts])
        return _read_source(source.unpacked(packed, members[0].parts[-1]), options, may_unzip=False)
    return read_members(source.name, members, options.encoding)


def _read_text(source: InputFile, options: ReadOptions) -> Table:
    opening = list(islice((line for line in source.lines() if not is_blank(line)), 200))
    if not opening:
        raise InputError(f"{source.name} is empty.")
    declaration = next((line for line in opening if not line.lstrip().startswith("%")), "")
    if source.suffix == ".arff" or declaration.lower().split()[:1] == ["@relation"]:
        from swarmtext.files.readers.arff import read_arff

        return read_arff(source, options.label_names)
    if source.suffix in (".jsonl", ".ndjson", ".json") or JSON_START.match("".join(opening[:3])):
        return read_json_lines(source, not options.streamed, options.typed)
    if source.suffix in (".xls", ".xlsx") and opening[0].lstrip().startswith("<"):
        raise InputError(f"{source.name} is a web page or XML under a workbook's name. Save it from Excel as xlsx.")
    layout = find_layout(source, options.wanted)
    is_table = source.suffix in TABLE_SUFFIXES or _looks_like_table(source, layout, opening)
    if is_fasttext(opening) and (not is_table or LABEL.search(opening[0])):  # a table's header holds no label
        return read_fasttext(source)
    if is_table:
        return read_delimited(source, layout, options.wanted)
    return read_plain_text(source)


def _looks_like_table(source: InputFile, layout: Layout, opening: list[str]) -> bool:
    """Sentences have commas too, but not the same number on every line with no space after them."""
    if layout.names_found:
        return not layout.under_a_title or layout.names_found > 1 or layout.even_share == 1
    if source.suffix == ".txt" and layout.dialect["delimiter"] != "\t":  # tabs are Excel's "Unicode Text"
        return False
    spaced = layout.dialect.get("skipinitialspace") or any(cell.startswith(" ") for cell in layout.header)
    return layout.even_share == 1 and len(opening) > 1 and not spaced
