"""The arguments and options that commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from redledger import warehouse
from redledger.spec.files.outputs import checked_output
from redledger.warehouse.location import checked

DEFAULT_STORE = warehouse.DEFAULT_STORE


class EngineName(StrEnum):
    PREFECT = "prefect"
    DIRECT = "direct"


def output_option(content: str, help: str) -> Any:
    """An option that names a file to write. A misleading name is refused before the command starts its work."""
    return typer.Option(metavar="FILE", help=help, callback=lambda path: path and checked_output(path, content))


StoreOption = Annotated[
    str,
    typer.Option(
        "--store",
        metavar="DIR",
        help="The evidence store: a folder, or s3://BUCKET/PREFIX.",
        callback=lambda store: checked(store),
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON, for scripts.")]
EngineOption = Annotated[
    EngineName | None,
    typer.Option(case_sensitive=False, help="By default prefect if it has a server, else direct.", show_default=False),
]
JunitOption = Annotated[Path | None, output_option("XML", "Also write JUnit XML here.")]
MarkdownOption = Annotated[Path | None, output_option("Markdown", "Also write a Markdown summary here.")]
SarifOption = Annotated[Path | None, output_option("SARIF", "Also write SARIF here, for code scanning.")]
OscalOption = Annotated[Path | None, output_option("JSON", "Also write OSCAL assessment results here, as JSON.")]
EvaluationArgument = Annotated[Path, typer.Argument(metavar="FILE", help="The evaluation file.", show_default=False)]
RunArgument = Annotated[str, typer.Argument(metavar="RUN", help="A run's id, a unique prefix of it, or `latest`.")]
