"""Files are written whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from swarmtext.errors import InputError, file_error


@contextmanager
def atomic_path(path: str | Path) -> Iterator[Path]:
    """Gives a path to write to, which takes the place of `path` only if the block ends without an error."""
    target = Path(os.path.realpath(path))  # a link keeps pointing at the result
    partial = target.with_name(f".partial-{secrets.token_hex(6)}{target.suffix}")
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot write {path}: it is a folder or a device, not a file.")
        target.parent.mkdir(parents=True, exist_ok=True)
        partial.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, partial)  # a private file stays private
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        partial.replace(target)
    except OSError as error:
        raise file_error(f"Cannot write {path}", error) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as partial:
        partial.write_text(text, encoding="utf-8")
