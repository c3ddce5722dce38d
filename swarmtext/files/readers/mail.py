"""Recognises mail, and reads an .eml file or an mbox as a table with a row for each message.

`mailbox.mbox` does not split the mbox. It opens a path for writing, holds an index of every message, and cuts a message
in two at any sentence that starts with "From ".
"""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import partial
from io import StringIO, TextIOWrapper
from typing import IO

from swarmtext.backends.memory_budget import check_reading
from swarmtext.files import limits
from swarmtext.files.readers.input_file import InputFile
from swarmtext.files.readers.message import MAIL_COLUMNS, MessageReader
from swarmtext.files.table import Row, Table

MAIL_SUFFIXES = {".eml", ".mbox", ".mbx"}
MAX_MESSAGE_BYTES = 2**27  # more than a document may have, since attachments count
PARSER_GROWTH = 10  # the parser holds a message several times over, once as a string for each line
OPENING_BYTES = 2**16  # relays put many headers before the sender's own

_BOM = BOM_UTF8.decode("ascii", "surrogateescape")
_ENVELOPE = re.compile(r"From .* \w{3} +\w{3} +\d\d? +\d\d?:\d\d(:\d\d)?( +[-+\w]+){1,2}[ \t]*(\n|$)")
_HEADERS = re.compile(r"(?:[\w.-]+:.*\n?(?:[ \t].*\n?)*)+", re.ASCII)
_USUAL_HEADER = re.compile(r"^(from|to|subject|date|message-id|received|mime-version):", re.IGNORECASE | re.MULTILINE)
_ESCAPED_FROM = re.compile(r"^>(?=>*From )", re.MULTILINE)


def is_mail(file: IO[bytes], suffix: str) -> bool:
    """Under mail's own extensions any header will do. A .txt file may be a pasted message, which is text already."""
    opening = file.read(OPENING_BYTES).decode("ascii", "surrogateescape").removeprefix(_BOM).lstrip()
    if opening.startswith("From "):
        return _starts_message(StringIO(opening, newline=None).read())
    if suffix in MAIL_SUFFIXES:
        return _HEADERS.match(opening) is not None
    return suffix != ".txt" and _has_usual_headers(StringIO(opening, newline=None).read())


def read_mail(source: InputFile) -> Table:
    table = Table(source.name, list(MAIL_COLUMNS), iter(()), share_read=lambda rows: source.share_read())

    def rows() -> Iterator[Row]:
        reader = MessageReader(source.given_encoding)
        yield from map(reader.row, split_messages(source.name, source.binary()))
        table.notes += reader.notes(source.name)

    table.rows = rows()
    return table


def split_messages(name: str, file: IO[bytes]) -> Iterator[str]:
    """One message at a time, with bytes past ASCII as surrogates, which is how `email` takes them."""
    held, is_mbox = StringIO(), False
    for piece in _pieces(name, file):
        if not held.tell():
            piece = piece.lstrip()
            is_mbox = piece.startswith("From ")
        elif is_mbox and _starts_message(piece):
            yield held.getvalue()
            held = StringIO()
        held.write(_ESCAPED_FROM.sub("", piece) if is_mbox else piece)
        _check_size(name, held.tell())
    yield held.getvalue()


def _pieces(name: str, file: IO[bytes]) -> Iterator[str]:
    """The file, cut before each line that may start a message."""
    piece = StringIO()
    with TextIOWrapper(file, "ascii", "surrogateescape") as text:
        for line in iter(partial(text.readline, MAX_MESSAGE_BYTES + 1), ""):
            line = line.removeprefix(_BOM)  # on any line, since files get joined end to end
            if line.startswith("From "):
                yield piece.getvalue()
                piece = StringIO()
            piece.write(line)
            if piece.tell() > MAX_MESSAGE_BYTES:
                _check_size(name, piece.tell())
    yield piece.getvalue()


def _check_size(name: str, size: int) -> None:
    limits.check_limit(name, size, MAX_MESSAGE_BYTES, "bytes a message")
    if size > limits.MAX_DOCUMENT_CHARACTERS:
        check_reading(name, PARSER_GROWTH * size)


def _starts_message(piece: str) -> bool:
    """Tells an mbox's "From " line from a sentence, by its time stamp or by the headers under it."""
    return _ENVELOPE.match(piece) is not None or _has_usual_headers(piece[:OPENING_BYTES].partition("\n")[2])


def _has_usual_headers(text: str) -> bool:
    """Whether it starts with headers, two of them mail's own, that end in a blank line as a message's do."""
    headers = _HEADERS.match(text)
    if headers is None or text[headers.end() : headers.end() + 1] not in ("", "\n"):
        return False
    return len({name.lower() for name in _USUAL_HEADER.findall(headers[0])}) > 1
