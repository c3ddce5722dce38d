"""How much input is accepted. docs/input.md states these figures."""

from swarmtext.errors import InputError

MAX_BYTES = 2 * 2**30  # what is read whole, and what any archive unpacks to
MAX_ROWS = 20_000_000
MAX_COLUMNS = 16_384  # Excel's own limit
MAX_DOCUMENT_CHARACTERS = 2**24
MAX_FILES = 2_000_000
MAX_SHEET_CELLS = 100_000_000
# Text packs about 3 to 1, and a repetitive sheet 30 to 1. Small archives may pack as tightly as they like.
MAX_PACKING_RATIO = 200
SMALL_ARCHIVE_BYTES = 2**28


def check_limit(name: str, count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise InputError(f"{name} is past the limit of {limit:,} {unit}.")


def unpacked_limit(packed_bytes: int) -> int:
    return min(MAX_BYTES, max(SMALL_ARCHIVE_BYTES, MAX_PACKING_RATIO * packed_bytes))


def check_unpacked(name: str, unpacked_bytes: int, packed_bytes: int) -> None:
    check_limit(name, unpacked_bytes, unpacked_limit(packed_bytes), "bytes that an archive of its size may unpack to")
