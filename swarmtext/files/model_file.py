"""The model file: a nested state kept as one JSON document and the arrays that it points to."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from swarmtext.errors import InputError
from swarmtext.files.arrays import DAMAGE, read_arrays, write_arrays
from swarmtext.files.migrations import from_format_1

FORMAT_VERSION = 2
MODEL_NAME = "model.npz"
ARRAY_MARK, SPARSE_MARK = "$array", "$csc"


def write_model(path: str | Path, state: dict[str, Any]) -> None:
    """`state` nests dicts with string keys, lists, JSON values, arrays and CSC matrices. Tuples come back as lists."""
    arrays: dict[str, np.ndarray] = {}

    def set_aside(value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, sparse.csc_matrix):
            return {SPARSE_MARK: [value.data, value.indices, value.indptr, value.shape]}
        if not isinstance(value, np.ndarray):
            raise TypeError(f"A model cannot hold a {type(value).__name__}.")
        name = f"array{len(arrays)}"
        arrays[name] = value
        return {ARRAY_MARK: [name]}  # in a list, so that no mapping of users' words to words or numbers looks like it

    document = {"format": "swarmtext", "format_version": FORMAT_VERSION, "state": state}
    text = json.dumps(document, default=set_aside, ensure_ascii=False, separators=(",", ":"))
    write_arrays(path, {"json": np.frombuffer(text.encode("utf-8", "surrogatepass"), np.uint8), **arrays})


def model_path(path: str | Path) -> Path:
    """The model file, given itself or the folder of a run."""
    return Path(path) / MODEL_NAME if Path(path).is_dir() else Path(path)


def read_model(path: str | Path) -> dict[str, Any]:
    """The state, in the current format."""
    path = model_path(path)
    if not path.is_file():
        raise InputError(f"There is no model at {path}. Give the --out folder of a train or cluster run.")
    try:
        arrays = read_arrays(path)

        def put_back(value: dict[str, Any]) -> object:
            if isinstance(value.get(SPARSE_MARK), list):
                *parts, shape = value[SPARSE_MARK]
                matrix = sparse.csc_matrix(tuple(parts), tuple(shape))
                matrix.check_format()  # compiled code trusts the indices
                return matrix
            return arrays[value[ARRAY_MARK][0]] if isinstance(value.get(ARRAY_MARK), list) else value

        document = json.loads(arrays["json"].tobytes(), object_hook=put_back)
        version = document["format_version"]
        if version <= FORMAT_VERSION:
            return from_format_1(document["state"]) if version == 1 else dict(document["state"])
    except PermissionError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (*DAMAGE, LookupError, TypeError) as error:
        raise InputError(f"{path} is damaged, or is not a swarmtext model. Copy it again, or train anew.") from error
    raise InputError(
        f"{path} has the newer format {version}, and this swarmtext reads format {FORMAT_VERSION}. Upgrade swarmtext."
    )
