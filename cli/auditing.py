"""The commands that check and keep a store."""

import sys
from collections import Counter
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from redledger.cli.options import DEFAULT_STORE, JsonOption, RunArgument, StoreOption
from redledger.cli.terminal import complain, print_json, say
from redledger.spec.errors import InputError
from redledger.spec.wording import counted

if TYPE_CHECKING:
    from redledger.warehouse.integrity.findings import Finding, Verification
    from redledger.warehouse.integrity.pruning import Pruning

_DOES_NOT_HOLD = 1
_MOST_LINES = 10


def verify(
    run: Annotated[
        str | None, typer.Argument(metavar="[RUN]", help="A run, a bundle or a report. By default, the whole store.")
    ] = None,
    head: Annotated[str | None, typer.Option(metavar="HASH", help="A head that a run printed, kept elsewhere.")] = None,
    public_key: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Require this key's signature. Repeat it for several.")
    ] = None,
    store: StoreOption = DEFAULT_STORE,
    as_json: JsonOption = False,
) -> None:
    """Check that no evidence, report or sign-off has changed. Exits with 1 if one has, and 3 if that cannot be told."""
    from redledger.flows import auditing

    found = auditing.verify(run, store=store, head=head, public_keys=public_key or ())
    if as_json:
        print_json({"holds": found.holds, "exit_code": found.exit_code, **asdict(found)})
    else:
        _print_verification(found, has_head=head is not None, has_key=bool(public_key))
    raise typer.Exit(found.exit_code)


def _print_verification(found: "Verification", *, has_head: bool, has_key: bool) -> None:
    _print_findings("Problem", found.problems, "red")
    _print_findings("Note", found.notes, "yellow")
    for run_id in found.unsealed:
        say(f"Unsealed: {run_id} has not finished, so nothing of it was checked.", "yellow")
    if found.head:
        say(f"Chain head: {found.head}")
    for signer in found.signers:
        say(f"Signed by: {signer}" + ("" if has_key else " (give --public-key to check whose key that is)"))
    if not found.holds:
        say(f"Not verified: {counted(len(found.problems), 'problem')}.", "bold red")
    elif found.unreproduced:
        say(
            f"Not fully verified: the tables of {counted(len(found.unreproduced), 'run')} could not be reproduced, "
            "though the files match their seal."
            + (f" Nothing was found wrong in {counted(len(found.verified), 'other run')}." if found.verified else ""),
            "bold yellow",
        )
        say("Verify with the release that sealed it, or rescore it and compare.")
    elif found.unchecked_reports:
        evidence = f" The evidence of {counted(len(found.verified), 'run')} holds." if found.verified else ""
        say(
            f"Not verified: {counted(len(found.unchecked_reports), 'report')} could not be checked.{evidence}",
            "bold yellow",
        )
    elif found.reports and not found.verified:
        say("Verified the report.", "bold green")
    elif not found.verified:
        say("There is no sealed run to verify.", "bold yellow")
    else:
        verdict = f"Verified {counted(len(found.verified), 'run')}"
        if found.reports:
            verdict += f" and {counted(len(found.reports), 'report')}"
        if found.after_head:
            verdict += f", but the head does not vouch for {len(found.after_head):,} sealed, pruned or signed off since"
        if unstamped := sum(note.code == "report_not_sealed" for note in found.notes):
            verdict += f". Not checked: {counted(unstamped, 'report')} of the first release"
        if found.unsealed:
            verdict += f". Not checked: {counted(len(found.unsealed), 'unfinished run')}"
        say(f"{verdict}.", "bold yellow" if found.after_head or found.unsealed else "bold green")
    if found.holds and found.head and not has_head:
        missed = "the removal of the newest runs or sign-offs" if has_key else "a chain that was rewritten or cut short"
        say(f"Without --head, this cannot show {missed}.")


def _print_findings(label: str, findings: "list[Finding]", style: str) -> None:
    seen: Counter[tuple[str | None, str]] = Counter()
    for finding in findings:
        seen[finding.run_id, finding.code] += 1
        if seen[finding.run_id, finding.code] <= _MOST_LINES:
            say(f"{label}: {f'{finding.run_id}: ' if finding.run_id else ''}{finding.text}", style)
            for row in finding.rows[:_MOST_LINES]:
                say(f"    {row}")
            if len(finding.rows) > _MOST_LINES:
                say(f"    and {len(finding.rows) - _MOST_LINES:,} more")
    if hidden := sum(max(count - _MOST_LINES, 0) for count in seen.values()):
        say(f"--json lists {hidden:,} more like these.", style)


def rebuild(
    finish: Annotated[
        str | None, typer.Option(metavar="RUN", help="First add this run, whose sealing was cut short, to the chain.")
    ] = None,
    store: StoreOption = DEFAULT_STORE,
    as_json: JsonOption = False,
) -> None:
    """Make the warehouse anew from the runs. Exits with 1 if it had to leave a damaged run out."""
    from redledger.flows import auditing

    rebuilt = auditing.rebuild(store=store, finish=finish)
    if as_json:
        print_json(asdict(rebuilt))
    else:
        for reason in rebuilt.refused:
            say(f"Left out: {reason}", "red")
        for line in rebuilt.set_aside:
            say(f"Set aside: {line}", "yellow")
        say(f"The warehouse holds {counted(len(rebuilt.runs), 'run')}.")
        if finish:
            say(f"Chain head: {rebuilt.head}")
    raise typer.Exit(_DOES_NOT_HOLD if rebuilt.refused else 0)


def prune(
    before: Annotated[
        datetime,
        typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="Prune runs that finished before this day, in UTC."),
    ],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    store: StoreOption = DEFAULT_STORE,
    as_json: JsonOption = False,
) -> None:
    """Delete the prompts, replies and other raw text of older runs. Outcomes and counts stay."""
    from redledger.flows import auditing

    pruned = auditing.prune(before.replace(tzinfo=UTC).date(), store=store, confirm=lambda plan: yes or _ask(plan))
    plan = pruned.plan
    if as_json:
        print_json({**asdict(plan), "confirmed": pruned.confirmed, "head": pruned.head})
    elif not pruned.confirmed:
        say("Nothing was deleted.")
    else:
        for reason in plan.refused:
            say(f"Damaged: {reason}", "red")
        for run_id in plan.unsealed:
            say(
                f"{run_id} has not finished, so it keeps its text. Resume it, or delete its folder and rebuild.",
                "yellow",
            )
        for run_id, sources in plan.still_held.items():
            say(f"{run_id} was made from {', '.join(sources)}, and still holds text from there.", "yellow")
        for line in plan.set_aside:
            say(f"Set aside, with any text that it holds: {line}", "yellow")
        for folder in plan.leftovers:
            say(f"{folder} is not a whole run, and may hold text. Delete it if no command is at work.", "yellow")
        if plan.runs:
            say(f"Deleted the raw text of {counted(len(plan.runs), 'run')}.\nChain head: {pruned.head}")
        else:
            say("No run was pruned.")
    raise typer.Exit(0 if pruned.confirmed and not plan.refused else _DOES_NOT_HOLD)


def _ask(plan: "Pruning") -> bool:
    complain("\n".join(plan.runs), style="")
    question = f"Delete the raw text of {counted(len(plan.runs), 'run')} for good? [y/N]"
    complain(question, style="bold")
    answer = sys.stdin.readline()
    if not answer:
        raise InputError("nothing was deleted, since nobody answered", fix="Add --yes to prune without asking.")
    return answer.strip().lower() in ("y", "yes")


def export(
    output: Annotated[Path, typer.Option(metavar="FILE", help="The zip file to write.", show_default=False)],
    run: RunArgument = "latest",
    store: StoreOption = DEFAULT_STORE,
    as_json: JsonOption = False,
) -> None:
    """Write one run as a bundle that `verify FILE` checks on any machine."""
    from redledger.flows import auditing

    exported = auditing.export(run, output, store=store)
    if as_json:
        print_json(asdict(exported))
        return
    say(f"Exported {exported.run_id} to {exported.bundle}\nChain head: {exported.head}")
    if exported.holdout_cases:
        say(f"It includes {counted(exported.holdout_cases, 'held-out case')}.", "yellow")
