"""Spares a command the garbage collector's passes over libraries, whose objects all live to the end."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading() -> Iterator[None]:
    """For a command's imports. Once the libraries are loaded there is nothing to gain, and garbage to freeze."""
    if "numpy" in sys.modules or not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
