"""The arguments and options that commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from redledger import warehouse

DEFAULT_STORE = Path(warehouse.DEFAULT_STORE)


class EngineName(StrEnum):
    PREFECT = "prefect"
    DIRECT = "direct"


StoreOption = Annotated[Path, typer.Option("--store", metavar="DIR", help="The evidence store.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON, for scripts.")]
EngineOption = Annotated[
    EngineName | None,
    typer.Option(case_sensitive=False, help="By default prefect if it has a server, else direct.", show_default=False),
]
JunitOption = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write JUnit XML here.")]
MarkdownOption = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a Markdown summary here.")]
EvaluationArgument = Annotated[Path, typer.Argument(metavar="FILE", help="The evaluation file.", show_default=False)]
RunArgument = Annotated[str, typer.Argument(metavar="RUN", help="A run's id, a unique prefix of it, or `latest`.")]
