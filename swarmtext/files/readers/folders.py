"""A folder or zip of text files and mail, with a folder per class or flat."""

import os
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from swarmtext.errors import InputError
from swarmtext.files import limits
from swarmtext.files.readers.input_file import detect_encoding, undecodable
from swarmtext.files.readers.mail import is_mail, split_messages
from swarmtext.files.readers.message import MAIL_COLUMNS, MessageReader
from swarmtext.files.table import Row, Table
from swarmtext.messages import translatable

TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".jsonl", ".ndjson", ".parquet", ".arff"}
SYSTEM_FILES = {"__macosx", "thumbs.db", "desktop.ini"}
UTF8_NAME_FLAG, ENCRYPTED_FLAG = 0x800, 0x1


class Member(NamedTuple):
    parts: tuple[str, ...]
    size: int
    open: Callable[[], IO[bytes]]

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.parts[-1]).suffix.lower()


def folder_members(folder: Path) -> list[Member]:
    def fail(error: OSError) -> None:
        raise error

    members: list[Member] = []
    visited = {folder.resolve()}
    for parent, folders, files in os.walk(folder, onerror=fail, followlinks=True):
        visited.add(Path(parent).resolve())
        folders[:] = [name for name in folders if _is_shown(name) and Path(parent, name).resolve() not in visited]
        paths = filter(Path.is_file, (Path(parent, name) for name in files if _is_shown(name)))
        members += (
            Member(tuple(map(_file_name, path.relative_to(folder).parts)), path.stat().st_size, partial(_open, path))
            for path in paths
        )
        limits.check_limit(str(folder), len(members), limits.MAX_FILES, "files")
    return members


def zip_entries(name: str, archive: zipfile.ZipFile) -> dict[tuple[str, ...], zipfile.ZipInfo]:
    """The files by their paths. Nothing is unpacked to disk, so a path such as ../x leads nowhere."""
    entries = archive.infolist()
    limits.check_limit(name, len(entries), limits.MAX_FILES, "files")
    if any(entry.flag_bits & ENCRYPTED_FLAG for entry in entries):
        raise InputError(f"{name} is protected by a password. Unpack it, and give the folder.")
    if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
        raise InputError(f"{name} is packed by an unusual method. Unpack it, and give the folder.")
    # Windows writes names in the local encoding, which zipfile takes for cp437.
    local = {entry: entry.filename.encode("cp437") for entry in entries if not entry.flag_bits & UTF8_NAME_FLAG}
    encoding = detect_encoding(BytesIO(b"\n".join(raw for raw in local.values() if not raw.isascii()))) or "cp437"
    found = {}
    for entry in entries:
        path = local[entry].decode(encoding, "replace") if entry in local else entry.filename
        parts = tuple(part for part in path.replace("\\", "/").split("/") if part not in ("", ".", ".."))
        if parts and not path.endswith(("/", "\\")) and all(map(_is_shown, parts)):
            found[parts] = entry
    return found


def read_members(name: str, members: list[Member], encoding: str | None) -> Table:
    """The class is the first folder at which the documents' paths part."""
    documents = sorted(member for member in members if member.suffix not in TABLE_SUFFIXES)
    if not documents:
        hint = f" To read a table, name the file itself, such as {'/'.join(members[0].parts)}." if members else ""
        raise InputError(f"{name} is empty of text files.{hint}")
    has_mail = any(map(_is_mail, documents))
    columns = MAIL_COLUMNS if has_mail else ("text",)
    table = Table(name, ["file", *columns], iter(()), has_header=has_mail)
    if tables := len(members) - len(documents):
        table.skipped[translatable("not a text file")] = tables
    depth = _class_depth([document.parts[:-1] for document in documents])
    labelled = any(len(document.parts) > depth + 1 for document in documents)
    if labelled:
        table.columns.append("label")
    reader = MessageReader(encoding)
    bytes_read, total = 0, sum(document.size + 1 for document in documents)

    def records(document: Member, where: str) -> Iterator[Row]:
        nonlocal bytes_read
        end = bytes_read + document.size + 1
        if has_mail and _is_mail(document):
            with document.open() as file:
                for message in split_messages(where, file):
                    bytes_read += len(message)
                    yield reader.row(message)
        elif (text := _read_text(document, where, encoding)) is not None:
            bytes_read = end
            yield (*[""] * (len(columns) - 1), text)
        else:
            table.skipped[translatable("not a text file")] += 1
        bytes_read = end

    def rows() -> Iterator[Row]:
        for document in documents:
            path = "/".join(document.parts)
            label = document.parts[depth] if len(document.parts) > depth + 1 else ""
            for cells in records(document, f"{path} in {name}"):
                yield (path, *cells, label) if labelled else (path, *cells)
        table.notes += reader.notes(name)

    table.rows = rows()
    table.share_read = lambda rows: bytes_read / total
    return table


def _is_mail(document: Member) -> bool:
    with document.open() as file:
        return is_mail(file, document.suffix)


def _read_text(document: Member, where: str, encoding: str | None) -> str | None:
    """None for a file that is not text."""
    limits.check_limit(where, document.size, limits.MAX_DOCUMENT_CHARACTERS, "bytes a document")
    with document.open() as file:
        data = file.read(document.size)  # with a size, zipfile never inflates more than the entry declares
    encoding = encoding or detect_encoding(BytesIO(data))
    if encoding is None:
        return None
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        raise undecodable(where, encoding) from error


def _class_depth(folders: list[tuple[str, ...]]) -> int:
    """Steps past folders that only wrap the others. A file beside them, such as a README, does not count."""
    depth = 0
    while len({parts[depth] for parts in folders if len(parts) > depth}) == 1:
        depth += 1
    return depth


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _is_shown(name: str) -> bool:
    return not name.startswith((".", "~$")) and name.lower() not in SYSTEM_FILES


def _file_name(name: str) -> str:
    """A name that the file system could not decode would break every output."""
    return os.fsencode(name).decode("utf-8", "backslashreplace")
