"""Exit statuses and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

CHECK_FAILED = 1
BAD_INPUT = 2

SettingsFile = Annotated[
    Path | None,
    typer.Option(
        help="A definition, for how it reads the files, its favourable class and cut-off."
    ),
]
