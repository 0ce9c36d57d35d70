"""The `draft` command."""

from pathlib import Path
from typing import Annotated

import typer

from redledger.cli.options import EvaluationArgument
from redledger.cli.terminal import complain, say


def draft(
    file: EvaluationArgument,
    prompt: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="A benign request to send. Give it once for each.")
    ] = None,
    target: Annotated[str | None, typer.Option(metavar="NAME", help="Needed if several show their tools.")] = None,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default draft.yaml beside the evaluation.")
    ] = None,
) -> None:
    """Learn a target's tools from benign requests, and write a case file to finish."""
    from redledger import flows

    drafted = flows.draft(file, output=output, target=target, prompts=prompt or ())
    for note in drafted.notes:
        complain(note, style="yellow")
    say(f"Tools: {', '.join(drafted.tools)}")
    say(f"Seen to work: {', '.join(drafted.worked) or 'none'}")
    say(f"File: {drafted.path}")
    say("Confirm each claim and add its `prohibited` check, then list the file under `suites`.")
