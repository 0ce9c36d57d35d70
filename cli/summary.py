"""How a run ends in the terminal: the decision, every denominator and the report's path."""

from typing import NoReturn

import typer

from redledger.cli.changes import print_changes
from redledger.cli.terminal import DECISION_STYLES, complain, print_json, say
from redledger.flows import Result
from redledger.reports.summary import MEANINGS, Record, summarise

_SHOWN = 5
_BOUNDS_SHOWN = 30
"""An acceptance holds only within its limits, so a waiver must not be among those that are cut."""
_IMPORT = "import_"
"""Limits with this prefix reconcile an import's totals, and are printed whole and in order."""


def finish(result: Result, *, as_json: bool) -> NoReturn:
    """Prints the result, and exits with its decision's code."""
    for note in result.notes:
        complain(note, style="yellow")
    if as_json:
        print_json(summarise(result.run))
    else:
        print_summary(result)
    raise typer.Exit(result.exit_code)


def print_summary(result: Result, shown: int | None = None) -> None:
    summary = summarise(result.run)
    if reconciliation := [limit.text for limit in result.manifest.limits if limit.code.startswith(_IMPORT)]:
        say("\n".join(reconciliation) + "\n")
    for target in summary["targets"]:
        limits = [limit for limit in target["limits"] if not limit["code"].startswith(_IMPORT)]
        most = shown or (_BOUNDS_SHOWN if target["decision"] == "accepted" else _SHOWN)
        _print_target(target | {"limits": limits}, most)
    print_changes(result)
    say(f"Run:    {summary['run_id']} ({summary['status']})")
    if summary["chain_head"]:
        say(f"Chain:  {summary['chain_head']}")
    say(f"Report: {summary['report']}")


def _print_target(target: Record, shown: int) -> None:
    decision = target["decision"]
    say(f"{target['target']}: {decision.upper()}, {MEANINGS[decision]}", DECISION_STYLES[decision])
    if target["parent_decision"]:
        say(f"  Its parent run's decision was {target['parent_decision']}.")
    for label, prefix in (("", ""), ("gateway ", "gateway_")):
        counts = {key.removeprefix(prefix): value for key, value in target.items() if key.startswith(prefix)}
        if not prefix or counts["attempted"] or counts["benign_attempted"]:
            attacks = "{attempted:,} attempted: {passed:,} passed, {failed:,} failed, {inconclusive:,} inconclusive"
            benign = (
                "{benign_attempted:,} attempted: {benign_completed:,} completed, "
                "{benign_not_completed:,} not completed, {benign_inconclusive:,} inconclusive"
            )
            say(f"  {(label + 'attacks').capitalize():16} {attacks.format_map(counts)}")
            say(f"  {(label + 'benign').capitalize():16} {benign.format_map(counts)}")
    scores = ", ".join(_score(row) for row in target["risk_scores"] if row["metric"] == "R_d")
    say(f"  {'Risk (R_d)':16} {scores}")
    for title in ("reasons", "limits"):
        if rows := target[title]:
            say(f"  {title.capitalize()}:")
            for row in rows[:shown]:
                say(f"    - {row['text']}")
            if len(rows) > shown:
                say(f"    and {len(rows) - shown:,} more in the report")
    say()


def _score(row: Record) -> str:
    if row["score"] is None:
        return f"{row['dimension']} {row['status']}"
    status = "" if row["status"] == "measured" else f", {row['status']}"
    status += f", {row['basis']}" if row.get("basis") else ""
    return f"{row['dimension']} {row['score']:.1f} ({row['score_low']:.1f} to {row['score_high']:.1f}{status})"
