"""Named arrays in an npz file. Nothing is ever pickled."""

import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError

import numpy as np

from swarmtext.files.atomic import atomic_path

Arrays = dict[str, np.ndarray]
# What zipfile and NumPy raise on damage. A damaged header can ask for any amount of memory.
DAMAGE = (OSError, ValueError, EOFError, RuntimeError, MemoryError, zipfile.BadZipFile, zlib.error, TokenError)


def write_arrays(path: str | Path, arrays: Mapping[str, np.ndarray]) -> None:
    """Uncompressed, so that loading costs little more than reading."""
    with atomic_path(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def read_arrays(path: str | Path) -> Arrays:
    """Raises one of DAMAGE unless every array is whole and matches its checksum."""
    arrays = {}
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > 100 * Path(path).stat().st_size + 2**24:
            raise ValueError("it unpacks to far more than arrays do")
        for entry in archive.infolist():
            with archive.open(entry) as member:
                arrays[entry.filename.removesuffix(".npy")] = np.lib.format.read_array(member, allow_pickle=False)
                if member.read(1):  # zipfile checks the sum only at a member's end
                    raise ValueError(f"{entry.filename} is longer than its header says")
    return arrays
