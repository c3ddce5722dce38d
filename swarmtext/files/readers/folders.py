"""A folder or zip of text files, a document each, with a folder per class or flat."""

import os
import zipfile
from collections.abc import Callable, Iterator
from io import BytesIO
from itertools import accumulate
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from swarmtext.errors import InputError
from swarmtext.files import limits
from swarmtext.files.readers.input_file import detect_encoding, undecodable
from swarmtext.files.table import Row, Table

TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".jsonl", ".ndjson", ".parquet", ".arff"}
SYSTEM_FILES = {"__macosx", "thumbs.db", "desktop.ini"}
UTF8_NAME_FLAG, ENCRYPTED_FLAG = 0x800, 0x1


class Member(NamedTuple):
    parts: tuple[str, ...]
    size: int
    read: Callable[[], bytes]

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
            Member(tuple(map(_file_name, path.relative_to(folder).parts)), path.stat().st_size, path.read_bytes)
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
    table = Table(name, ["file", "text"], iter(()), has_header=False)
    documents = sorted(member for member in members if member.suffix not in TABLE_SUFFIXES)
    if not documents:
        hint = f" To read a table, name the file itself, such as {'/'.join(members[0].parts)}." if members else ""
        raise InputError(f"{name} is empty of text files.{hint}")
    if tables := len(members) - len(documents):
        table.skipped["not a text file"] = tables
    depth = _class_depth([document.parts[:-1] for document in documents])
    labelled = any(len(document.parts) > depth + 1 for document in documents)
    if labelled:
        table.columns.append("label")

    def rows() -> Iterator[Row]:
        for document in documents:
            path = "/".join(document.parts)
            limits.check_limit(f"{path} in {name}", document.size, limits.MAX_DOCUMENT_CHARACTERS, "bytes a document")
            data = document.read()
            document_encoding = encoding or detect_encoding(BytesIO(data))
            if document_encoding is None:
                table.skipped["not a text file"] += 1
                continue
            try:
                text = data.decode(document_encoding).removeprefix("\ufeff")
            except UnicodeError as error:
                raise undecodable(f"{path} in {name}", document_encoding) from error
            label = document.parts[depth] if len(document.parts) > depth + 1 else ""
            yield (path, text, label) if labelled else (path, text)

    table.rows = rows()
    sizes = list(accumulate((document.size + 1 for document in documents), initial=0))
    table.share_read = lambda rows: sizes[rows + table.skipped["not a text file"] - tables] / sizes[-1]
    return table


def _class_depth(folders: list[tuple[str, ...]]) -> int:
    """Steps past folders that only wrap the others. A file beside them, such as a README, does not count."""
    depth = 0
    while len({parts[depth] for parts in folders if len(parts) > depth}) == 1:
        depth += 1
    return depth


def _is_shown(name: str) -> bool:
    return not name.startswith((".", "~$")) and name.lower() not in SYSTEM_FILES


def _file_name(name: str) -> str:
    """A name that the file system could not decode would break every output."""
    return os.fsencode(name).decode("utf-8", "backslashreplace")
