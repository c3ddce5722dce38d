"""Bytes to text."""

from swarmtext.errors import InputError

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5", "cp1252")


def detect_encoding(data: bytes) -> str | None:
    """None for bytes that are not text."""
    import chardet

    return chardet.detect(data, include_encodings=ENCODINGS, compat_names=False)["encoding"]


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
