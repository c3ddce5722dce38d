"""The errors that users are meant to see, and the checks of settings."""

import errno
import os
from collections.abc import Collection
from numbers import Integral

_WRONG_PATH = "ENOENT EEXIST EISDIR ENOTDIR EACCES EPERM EROFS ENAMETOOLONG ELOOP EINVAL".split()  # noqa: SIM905


class InputError(ValueError):
    """A mistake in the call or the input. The message names the cause; the command line exits with status 2."""


class WorkersLost(RuntimeError):
    """A Dask cluster failed in the middle of a run. The command line exits with status 1."""


def is_mistake(error: OSError) -> bool:
    """Whether the call is at fault, as with a wrong path, and not the machine, as with a full disk."""
    return errno.errorcode.get(error.errno or 0) in _WRONG_PATH


def file_error(action: str, error: OSError) -> InputError | OSError:
    """`action` is like "Cannot write a.csv"."""
    message = f"{action}: {os.strerror(error.errno) if error.errno else error}."
    return InputError(message) if is_mistake(error) else OSError(error.errno, message)


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}; got {value!r}.")


def check_count(name: str, value: object, least: int) -> None:
    """Accepts None, which stands for the default."""
    if value is not None and (not isinstance(value, Integral) or int(value) < least):
        raise InputError(f"{name} must be a whole number of at least {least}; got {value!r}.")
