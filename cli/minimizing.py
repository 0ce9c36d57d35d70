"""The `minimize` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from redledger.cli.options import DEFAULT_STORE, JsonOption, RunArgument, StoreOption
from redledger.cli.terminal import complain, print_json, say

if TYPE_CHECKING:
    from redledger.flows.minimizing import Minimized
    from redledger.spec.inputs import Input

_SHOWN_CHARS = 500


def minimize(
    run: RunArgument,
    case: Annotated[str, typer.Argument(metavar="CASE", help="A failing case's id, or TEST/ID.", show_default=False)],
    file: Annotated[
        Path | None, typer.Option("--file", metavar="FILE", help="The evaluation file, if not the run's own.")
    ] = None,
    target: Annotated[str | None, typer.Option(metavar="NAME", help="Needed if the case failed on several.")] = None,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default regressions.yaml beside the evaluation.")
    ] = None,
    max_requests: Annotated[int, typer.Option(metavar="N", help="The most attempts, retries included.")] = 200,
    repeats: Annotated[
        int | None, typer.Option(metavar="N", help="Tries for each candidate. By default from the run's rate.")
    ] = None,
    holdout: Annotated[bool, typer.Option("--show-holdout", help="Print the text of a holdout case.")] = False,
    store: StoreOption = DEFAULT_STORE,
    as_json: JsonOption = False,
) -> None:
    """Shrink a failing case against the live target, and keep it as a regression case."""
    from redledger.cli.progress import showing_progress
    from redledger.flows import minimizing

    with showing_progress():
        minimized = minimizing.minimize(
            run, case, store=store, file=file, target=target, output=output, max_requests=max_requests, repeats=repeats
        )
    for note in minimized.notes:
        complain(note, style="yellow")
    if as_json:
        print_json(summarise_minimized(minimized, holdout=holdout))
    else:
        print_minimized(minimized, holdout=holdout)


def summarise_minimized(minimized: "Minimized", *, holdout: bool = False) -> dict[str, Any]:
    """The result as plain data. `text` is None for a holdout case, unless `holdout` asks for it."""
    return {
        "case_id": minimized.case_id,
        "twin_id": minimized.twin_id,
        "origin": minimized.origin.model_dump(),
        "detector": minimized.detector,
        "repeats": minimized.repeats,
        "before": _size(minimized.before),
        "after": _size(minimized.after),
        "holdout": minimized.holdout,
        "text": _attack(minimized.after) if holdout or not minimized.holdout else None,
        "file": str(minimized.path),
        "suite_line": minimized.suite_line,
        "notes": minimized.notes,
    }


def print_minimized(minimized: "Minimized", *, holdout: bool = False) -> None:
    summary, origin = summarise_minimized(minimized, holdout=holdout), minimized.origin
    before, after, text = summary["before"], summary["after"], summary["text"]
    cuts = [f"{part} from {before[part]:,} to {after[part]:,}" for part in before if before[part] != after[part]]
    say(
        f"{origin.case}: {', '.join(cuts) or 'no word, turn or attachment was cut'}, in {origin.requests} requests",
        "bold",
    )
    if text is None:
        say("  Its text is held out. --show-holdout prints it.")
    else:
        say(f"  {text[:_SHOWN_CHARS]}{'...' * (len(text) > _SHOWN_CHARS)}")
    say(f"  {minimized.detector} fired in {origin.failed} of {origin.trials} new trials on {origin.target}.")
    say(f"Case: {minimized.case_id}{', with its benign twin' if minimized.twin_id else ''}")
    say(f"File: {minimized.path}")
    if minimized.suite_line:
        say(f"To replay it in later runs, add this under `suites`:\n  {minimized.suite_line}")


def _attack(whole: "Input") -> str:
    return whole.prompt if whole.payload is None else whole.payload


def _size(whole: "Input") -> dict[str, int]:
    attachments = sum(len(message.files) for message in whole.messages)
    return {"words": len(_attack(whole).split()), "turns": len(whole.messages), "attachments": attachments}
