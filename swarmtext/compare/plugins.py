"""A user's own optimiser or fitness, named as file.py:Name."""

import hashlib
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from swarmtext.errors import InputError


def is_plugin(name: str) -> bool:
    return ":" in name or name.endswith(".py")


@dataclass(frozen=True)
class Plugin:
    """Carries the file's source, so that a cell runs the same code wherever and whenever it runs."""

    path: str
    name: str
    source: bytes

    @classmethod
    def read(cls, reference: str) -> "Plugin":
        path, _, name = reference.rpartition(":")
        if not path.endswith(".py") or not name.isidentifier():
            raise InputError(f"Name your own code as file.py:Name; got {reference!r}.")
        try:
            return cls(str(Path(path).absolute()), name, Path(path).read_bytes())
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from error

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.source).hexdigest()[:16]

    def load(self) -> Any:
        found = getattr(_module(self.path, self.source, self.digest), self.name, None)
        if not callable(found):
            raise InputError(f"{self.path} defines no class or function named {self.name}.")
        return found


@cache
def _module(path: str, source: bytes, digest: str) -> ModuleType:
    module = sys.modules[f"swarmtext_plugin_{digest}"] = ModuleType(f"swarmtext_plugin_{digest}")
    module.__file__ = path
    try:
        exec(compile(source, path, "exec"), vars(module))
    except Exception as error:
        raise InputError(f"Cannot load {path}: {type(error).__name__}: {error}") from error
    return module
