"""The arguments and options that several commands share. The library checks their values."""

from pathlib import Path
from typing import Annotated, Any

import typer


def option(flag: str, value: str, description: str, **settings: Any) -> Any:
    return typer.Option(flag, metavar=value, help=description, **settings)


_INPUT_KINDS = (
    "CSV, TSV, xlsx, xls, JSON Lines, Parquet, ARFF, text, fastText lines, mail (eml, mbox), a folder, a zip, "
    "or - for standard input."
)
Input = Annotated[Path, typer.Argument(metavar="INPUT", help=_INPUT_KINDS)]
Inputs = Annotated[list[Path], typer.Argument(metavar="INPUT", help=_INPUT_KINDS)]
Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A run's folder, or its model.npz.")]

Text = Annotated[list[str] | None, option("--text", "COLUMN", "The column with the text. Repeat it to join several.")]
Label = Annotated[
    list[str] | None, option("--label", "COLUMN", "The column with the classes. Repeat it for levels, broadest first.")
]
LabelMap = Annotated[Path | None, option("--label-map", "FILE", "A table of old and new names, to merge or rename.")]
Sheet = Annotated[str | None, option("--sheet", "NAME", "The sheet of a workbook.")]
Encoding = Annotated[str | None, option("--encoding", "NAME", "The input's encoding, such as gbk. Usually detected.")]
DateFormat = Annotated[str | None, option("--date-format", "FORMAT", "How the dates are written, such as %d/%m/%Y.")]

Dictionary = Annotated[Path | None, option("--dictionary", "FILE", "Chinese words to keep whole, one a line.")]
StopWords = Annotated[Path | None, option("--stop-words", "FILE", "Words to ignore, one a line.")]
Clean = Annotated[bool, typer.Option("--clean/--no-clean", help="--no-clean keeps markup and boilerplate.")]
Encoder = Annotated[
    str | None, option("--encoder", "NAME", "A sentence encoder's name or folder, used beside the words.")
]

K = Annotated[
    int | None,
    option(
        "-k", "N", "The number of topics. Chosen from the data if not given. With --from, the largest number allowed."
    ),
]
Backend = Annotated[str, option("--backend", "auto|cpu|gpu", "auto uses a working GPU, and otherwise the CPU.")]
Seed = Annotated[int, option("--seed", "N", "Seeds every random choice.", min=0, max=2**32 - 1)]
Preset = Annotated[str, option("--preset", "default|paper", "paper runs the paper's own pipeline and settings.")]
Population = Annotated[int | None, option("--population", "N", "The size of the swarm.")]
Iterations = Annotated[int | None, option("--iterations", "N", "The most generations to run.")]
TimeLimit = Annotated[float | None, option("--time-limit", "SECONDS", "Ends the search then, with the best so far.")]
Scheduler = Annotated[
    str | None, option("--scheduler", "ADDRESS", "Shares the work among this Dask scheduler's workers.")
]

Port = Annotated[int, option("--port", "N", "The port to listen on.", min=0, max=65535)]
Out = Annotated[Path, option("--out", "DIR", "The folder for the results.")]
Force = Annotated[bool, typer.Option("--force", help="Replaces earlier results.")]
Resume = Annotated[bool, typer.Option("--resume", help="Carries on from where the same command was interrupted.")]
Json = Annotated[bool, typer.Option("--json", help="Prints the summary as JSON, alone on standard output.")]
