"""Where `predict` writes, checked before any work."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from swarmtext.errors import InputError
from swarmtext.files.guard import Guard
from swarmtext.files.writers.tables import WRITERS, check_table_path


def result_paths(
    model: Path, inputs: Sequence[Path], out: Path | None, out_dir: Path | None, force: bool
) -> list[Path | None]:
    """A result for each input. None stands for standard output."""
    if out and out_dir:
        raise InputError("Give --out or --out-dir, not both.")
    if not out_dir and len(inputs) > 1:
        raise InputError(f"There are {len(inputs):,} inputs. Give --out-dir DIR, which gets a result for each.")
    if out and out.is_dir():
        raise InputError(
            f"{out} is a folder. Give --out a file's name, such as {out / 'routed.csv'}, or use --out-dir."
        )
    results: list[Path | None] = [*results_in(out_dir, inputs)] if out_dir else [out]
    guard = Guard([model, *inputs], force, "--out-dir" if out_dir else "--out")
    for result in filter(None, results):
        check_table_path(result)
        guard.check(result)
    return results


def results_in(folder: Path, inputs: Sequence[Path]) -> list[Path]:
    if Path("-") in inputs:
        raise InputError("Standard input has no name to give its result. Use --out in place of --out-dir.")
    results = [folder / name for name in _result_names(inputs)]
    taken: dict[str, Path] = {}
    for path, result in zip(inputs, results, strict=True):
        if (key := os.path.realpath(result).casefold()) in taken:  # some disks ignore case
            raise InputError(
                f"{taken[key]} and {path} would both be written to {result}. Give each one once, or rename."
            )
        taken[key] = path
    return results


def _result_names(inputs: Sequence[Path]) -> list[Path]:
    """Each input's own name, under as many of its folders as tell it from its namesakes."""
    whole = [Path(os.path.normpath(path.absolute())) for path in inputs]
    whole = [path if path.suffix.lower() in WRITERS else Path(f"{path}.csv") for path in whole]
    uses = Counter(path.name.casefold() for path in whole)
    namesakes = [path.parent.parts for path in whole if uses[path.name.casefold()] > 1]
    shared = max(1, len(os.path.commonprefix(namesakes)))  # a drive's name cannot be a folder's
    return [Path(*path.parts[shared:]) if uses[path.name.casefold()] > 1 else Path(path.name) for path in whole]
