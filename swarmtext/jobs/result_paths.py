"""Where `predict` writes, checked before any work."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from swarmtext.errors import InputError
from swarmtext.files.output import WRITERS, check_table_path
from swarmtext.jobs.run_folder import check_writable, is_among


def check_result_file(out: Path, inputs: Sequence[Path], force: bool) -> None:
    if out.is_dir():
        raise InputError(
            f"{out} is a folder. Give --out a file's name, such as {out / 'routed.csv'}, or use --out-dir."
        )
    check_table_path(out)
    check_writable(out.parent)
    if out.exists() and not force:
        what = "is the input" if is_among(out, inputs) else "already exists"
        raise InputError(f"{out} {what}. Choose another --out, or add --force to replace it.")


def results_in(folder: Path, inputs: Sequence[Path], force: bool) -> list[Path]:
    """A result for each input. None replaces an input or lies inside one, even with `force`."""
    if Path("-") in inputs:
        raise InputError("Standard input has no name to give its result. Use --out in place of --out-dir.")
    check_writable(folder)
    results = [folder / name for name in _result_names(inputs)]
    identities = {_identity(path): path for path in inputs if path.exists()}
    taken: dict[str, Path] = {}
    for path, result in zip(inputs, results, strict=True):
        target = Path(os.path.realpath(result))
        if (key := str(target).casefold()) in taken:  # some disks ignore case
            raise InputError(
                f"{taken[key]} and {path} would both be written to {result}. Give each one once, or rename."
            )
        taken[key] = path
        for place in filter(Path.exists, (target, *target.parents)):
            if covered := identities.get(_identity(place)):
                harm = "replace" if place == target else "become part of"
                raise InputError(f"The result {result} would {harm} the input {covered}. Choose another --out-dir.")
    if not force and (earlier := next(filter(Path.exists, results), None)):
        raise InputError(f"{earlier} already exists. Choose another --out-dir, or add --force to replace results.")
    return results


def _result_names(inputs: Sequence[Path]) -> list[Path]:
    """Each input's own name, under as many of its folders as tell it from its namesakes."""
    whole = [Path(os.path.normpath(path.absolute())) for path in inputs]
    whole = [path if path.suffix.lower() in WRITERS else Path(f"{path}.csv") for path in whole]
    uses = Counter(path.name.casefold() for path in whole)
    namesakes = [path.parent.parts for path in whole if uses[path.name.casefold()] > 1]
    shared = max(1, len(os.path.commonprefix(namesakes)))  # a drive's name cannot be a folder's
    return [Path(*path.parts[shared:]) if uses[path.name.casefold()] > 1 else Path(path.name) for path in whole]


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
