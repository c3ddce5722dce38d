"""Bytes to text."""

import re
from typing import IO

from swarmtext.errors import InputError

ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5", "cp1252")
ASCII_STRETCH = re.compile(rb"[\x00-\x7f]{8,}")
OPENING_BYTES, SAMPLE_BYTES, BLOCK_BYTES = 20, 1024, 2048


def detect_encoding(file: IO[bytes]) -> str | None:
    """None for bytes that are not text."""
    import chardet

    found = chardet.detect(_sample(file), include_encodings=ENCODINGS, max_bytes=SAMPLE_BYTES, compat_names=False)
    return found["encoding"]


def _sample(file: IO[bytes]) -> bytes:
    """chardet judges by how its input starts, and English sways it to cp1252, so stretches of ASCII are cut short."""
    sample = file.read(OPENING_BYTES)
    while len(sample) < SAMPLE_BYTES and (block := file.read(BLOCK_BYTES)):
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
