"""The `rescore` command."""

from pathlib import Path
from typing import Annotated

import typer

from redledger.cli.loading import head_start
from redledger.cli.options import (
    DEFAULT_STORE,
    EngineOption,
    JsonOption,
    JunitOption,
    MarkdownOption,
    OscalOption,
    RunArgument,
    SarifOption,
    StoreOption,
)


def rescore(
    run: RunArgument,
    file: Annotated[
        Path | None,
        typer.Argument(metavar="[FILE]", help="An evaluation file, or a file with only `context` and `policy`."),
    ] = None,
    junit: JunitOption = None,
    markdown: MarkdownOption = None,
    sarif: SarifOption = None,
    oscal: OscalOption = None,
    engine: EngineOption = None,
    store: StoreOption = DEFAULT_STORE,
    as_json: JsonOption = False,
) -> None:
    """Make a new run from stored observations, with today's checks. No target is contacted."""
    head_start()
    from redledger import flows
    from redledger.cli.exports import write_exports
    from redledger.cli.progress import showing_progress
    from redledger.cli.summary import finish

    with showing_progress():
        result = flows.rescore(run, file, store=store, engine=engine)
    write_exports(result.run, junit, markdown, sarif, oscal)
    finish(result, as_json=as_json)
