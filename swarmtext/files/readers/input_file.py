"""An input's bytes and text, readable more than once: a file, a pipe, or the content of a gzip or zip file."""

import gzip
import os
import re
import sys
import tempfile
import zipfile
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from errno import ENOSPC
from functools import cached_property, partial
from pathlib import Path
from typing import IO

from swarmtext.errors import InputError, file_error
from swarmtext.files import limits

BLOCK_BYTES = 2**22
UNICODE_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
# Korean and Japanese bytes are mostly valid GB18030 too, so without their own candidates they would pass as Chinese.
ENCODINGS = (*UNICODE_ENCODINGS, "gb18030", "big5", "cp949", "cp932", "cp1252")
ASCII_STRETCH = re.compile(rb"[\x00-\x7f]{8,}")
OPENING_BYTES, SAMPLE_BYTES, SCAN_BYTES = 20, 1024, 2048


class InputFile:
    """Readers share one position in the file, so finish with one before starting the next."""

    def __init__(self, name: str, suffix: str, file: IO[bytes], encoding: str | None, cleanup: ExitStack) -> None:
        self.name, self.suffix, self.given_encoding = name, suffix.lower(), encoding
        self._descriptor, self._cleanup = file.fileno(), cleanup
        self.size = os.fstat(self._descriptor).st_size
        self.magic = self.binary().read(8)

    def binary(self) -> IO[bytes]:
        os.lseek(self._descriptor, 0, os.SEEK_SET)
        return self._cleanup.enter_context(os.fdopen(self._descriptor, "rb", closefd=False))

    def share_read(self) -> float:
        return os.lseek(self._descriptor, 0, os.SEEK_CUR) / max(self.size, 1)

    @cached_property
    def encoding(self) -> str:
        # --encoding holds for all inputs, and one of them may be swarmtext's own UTF-8, which has the mark.
        given = None if self.magic.startswith(BOM_UTF8) else self.given_encoding
        encoding = given or detect_encoding(self.binary())
        if encoding is None:
            raise InputError(f"{self.name} is not text, a workbook, Parquet or a zip. If it is text, give --encoding.")
        return encoding

    def lines(self) -> Iterator[str]:
        """The lines with their ends, and without a byte order mark."""
        encoding, limit = self.encoding, limits.MAX_DOCUMENT_CHARACTERS
        os.lseek(self._descriptor, 0, os.SEEK_SET)
        with os.fdopen(self._descriptor, encoding=encoding, newline="", closefd=False) as file:
            try:
                for line in iter(partial(file.readline, limit + 1), ""):
                    if len(line) > limit:
                        limits.check_limit(self.name, len(line), limit, "characters on one line")
                    yield line.removeprefix("\ufeff")  # on any line, since files get joined end to end
            except UnicodeError as error:
                raise undecodable(self.name, encoding) from error

    def unpacked(self, packed: IO[bytes] | gzip.GzipFile, inner_name: str) -> "InputFile":
        copy = self._cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        lines = 0
        with packed:
            while block := packed.read(BLOCK_BYTES):
                limits.check_unpacked(self.name, copy.tell() + len(block), self.size)
                lines += block.count(b"\n")
                limits.check_limit(self.name, lines, limits.MAX_ROWS, "lines that an archive may unpack to")
                copy.write(block)
        copy.flush()
        return InputFile(self.name, Path(inner_name).suffix, copy, self.given_encoding, self._cleanup)


@contextmanager
def open_input(path: str | Path, encoding: str | None) -> Iterator[InputFile]:
    """`-` is standard input. Inside the block, a missing or damaged file gives an InputError."""
    name = "Standard input" if str(path) == "-" else str(path)
    with reading(name), ExitStack() as cleanup:
        file: IO[bytes] = sys.stdin.buffer if str(path) == "-" else cleanup.enter_context(Path(path).open("rb"))
        if str(path) == "-" or not Path(path).is_file():
            pipe, file = file, cleanup.enter_context(tempfile.TemporaryFile())
            while block := pipe.read(BLOCK_BYTES):
                limits.check_limit(name, file.tell() + len(block), limits.MAX_BYTES, "bytes through a pipe")
                file.write(block)
            file.flush()
        source = InputFile(name, Path(path).suffix, file, encoding, cleanup)
        if source.magic.startswith(b"\x1f\x8b"):
            inner_name = Path(path).stem if source.suffix in (".gz", ".gzip") else str(path)
            source = source.unpacked(gzip.GzipFile(fileobj=source.binary(), mode="rb"), inner_name)
        yield source


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise InputError(f"There is no file or folder {error.filename or name}.") from error
    except (
        gzip.BadGzipFile,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        NotImplementedError,
        UnicodeError,
        RecursionError,
    ) as error:
        raise InputError(f"{name} is damaged or incomplete: {error}.") from error
    except OSError as error:
        action = f"copy {name} to the temporary folder" if error.errno == ENOSPC else f"read {error.filename or name}"
        raise file_error(f"Cannot {action}", error) from error


def detect_encoding(file: IO[bytes]) -> str | None:
    """None for bytes that are not text."""
    import chardet

    found = chardet.detect(_sample(file), include_encodings=ENCODINGS, max_bytes=SAMPLE_BYTES, compat_names=False)
    return found["encoding"]


def _sample(file: IO[bytes]) -> bytes:
    """chardet judges by how its input starts, and English sways it to cp1252, so stretches of ASCII are cut short."""
    sample = file.read(OPENING_BYTES)
    while len(sample) < SAMPLE_BYTES and (block := file.read(SCAN_BYTES)):
        if block.isascii() and sample[-1:].isascii():
            continue
        # An even number of bytes goes, which keeps UTF-16 in step.
        sample += ASCII_STRETCH.sub(lambda stretch: stretch[0][:2] + stretch[0][-2 - len(stretch[0]) % 2 :], block)
    return sample


def check_encoding(encoding: str | None) -> None:
    try:
        if encoding is not None:
            "a".encode(encoding)
    except (LookupError, ValueError) as error:
        raise InputError(f"Unknown encoding {encoding!r}. Try utf-8, utf-16, gb18030, big5 or cp1252.") from error


def undecodable(name: str, encoding: str) -> InputError:
    return InputError(
        f"{name} is not valid {encoding} text throughout. Name its encoding with --encoding, or save it as UTF-8."
    )
