"""Describes a stored model. One description turns a model into plain data, and checks and rebuilds it on loading.

A part of a schema is a type, a tuple of the allowed strings, or one of the classes below. Sizes have names, and those
with one name must agree. Inside a list, `{}` in a name stands for the item's position.
"""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from scipy import sparse


class ArrayOf:
    """`kind` is a NumPy dtype's: f, i or u."""

    def __init__(self, kind: str, *shape: str, types: Any = np.ndarray) -> None:
        self.kind, self.shape, self.types = kind, shape, types


def sparse_matrix(*shape: str) -> ArrayOf:
    return ArrayOf("f", *shape, types=sparse.csc_matrix)


@dataclass
class ListOf:
    item: Any
    length: str | None = None
    container: type = list


class Struct:
    """A dataclass. The keys are the file's own, and follow its fields in order, so a field may be renamed."""

    def __init__(self, cls: type, kind: str | None = None, /, **parts: Any) -> None:
        self.cls, self.tag, self.parts = cls, {"kind": kind} if kind else {}, parts


class OneOf:
    """Structs, which their `kind` tells apart, or a part and None."""

    def __init__(self, *parts: Any) -> None:
        self.parts = parts


def dump(part: Any, value: Any) -> Any:
    if isinstance(part, OneOf) and value is not None:
        return dump(next(one for one in part.parts if isinstance(value, getattr(one, "cls", object))), value)
    if isinstance(part, Struct):
        values = (getattr(value, field.name) for field in fields(value))
        return part.tag | {key: dump(part.parts[key], own) for key, own in zip(part.parts, values, strict=True)}
    return [dump(part.item, item) for item in value] if isinstance(part, ListOf) else value


def load(part: Any, stored: Any, sizes: dict[str, int], position: int = 0) -> Any:
    """Raises LookupError, TypeError or ValueError if `stored` does not follow the schema. Fills in `sizes`."""
    if isinstance(part, OneOf):
        if stored is None and None in part.parts:
            return None
        kinds = {one.tag["kind"]: one for one in part.parts if getattr(one, "tag", None)}
        return load(kinds[stored["kind"]] if kinds else part.parts[0], stored, sizes, position)
    if isinstance(part, Struct):
        return part.cls(*(load(own, stored[key], sizes, position) for key, own in part.parts.items()))
    if isinstance(part, ListOf):
        require(isinstance(stored, list))
        require(part.length is None or sizes.setdefault(part.length, len(stored)) == len(stored))
        return part.container(load(part.item, item, sizes, at) for at, item in enumerate(stored))
    if isinstance(part, ArrayOf):
        require(isinstance(stored, part.types) and stored.dtype.kind == part.kind)
        for name, size in zip(part.shape, stored.shape, strict=True):
            require(sizes.setdefault(name.format(position), size) == size)
    else:
        require(stored in part if isinstance(part, tuple) else isinstance(stored, part))
    return stored


def require(condition: object) -> None:
    if not condition:
        raise ValueError("The parts of the model do not fit together.")
