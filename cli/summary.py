"""How a run ends in the terminal: the decision, every denominator and the report's path."""

from collections import Counter
from typing import NoReturn

import typer

from redledger.cli.changes import print_changes
from redledger.cli.terminal import DECISION_STYLES, complain, print_json, say
from redledger.flows import Result
from redledger.reports.summary import MEANINGS, Record, records, summarise
from redledger.warehouse.build import result_files
from redledger.warehouse.own.building import model_statuses, problem_lines
from redledger.warehouse.own.files import CHANGED
from redledger.warehouse.query import open_results

_SHOWN = 5
_BOUNDS_SHOWN = 30
"""An acceptance holds only within its limits, so a waiver must not be among those that are cut."""
_IMPORT = "import_"
"""Limits with this prefix reconcile an import's totals, and are printed whole and in order."""
_RATES = """
    from (from review_cells union all by name
        select target, basis from (from test_rates union all by name from completion_rates) where basis = 'observed')
    where target = ?
    order by doubtful desc, basis, test, kind, layer, complexity
"""


def finish(result: Result, *, as_json: bool) -> NoReturn:
    """Prints the result, and exits with its decision's code."""
    for note in result.notes:
        complain(note, style="yellow")
    for line in problem_lines(model_statuses(result.run)):
        complain(line, style="yellow")
    if as_json:
        print_json(summarise(result.run))
    else:
        print_summary(result)
    raise typer.Exit(result.exit_code)


def print_summary(result: Result, shown: int | None = None) -> None:
    summary = summarise(result.run)
    if reconciliation := [limit.text for limit in result.manifest.limits if limit.code.startswith(_IMPORT)]:
        say("\n".join(reconciliation) + "\n")
    rates = _rates(result, [target["target"] for target in summary["targets"]])
    for target in summary["targets"]:
        limits = [limit for limit in target["limits"] if not limit["code"].startswith(_IMPORT)]
        limits.sort(key=lambda limit: limit["code"] not in (CHANGED, "own_expectation"))
        most = shown or (_BOUNDS_SHOWN if target["decision"] == "accepted" else _SHOWN)
        _print_target(target | {"limits": limits, "rates": rates[target["target"]]}, most)
    print_changes(result)
    say(f"Run:    {summary['run_id']} ({summary['status']})")
    if summary["chain_head"]:
        say(f"Chain:  {summary['chain_head']}")
    say(f"Report: {summary['report']}")
    if remote := result.run.store.remote:
        say(f"Published to {remote.address}, with the report at reports/{result.report.name}")


def _rates(result: Result, targets: list[str]) -> dict[str, list[Record]]:
    if "review_cells" not in result_files(result.run):
        return {target: [] for target in targets}
    with open_results(result.run) as connection:
        return {target: records(connection, _RATES, target) for target in targets}


def _print_target(target: Record, shown: int) -> None:
    decision = target["decision"]
    say(f"{target['target']}: {decision.upper()}, {MEANINGS[decision]}", DECISION_STYLES[decision])
    if target["parent_decision"]:
        say(f"  Its parent run's decision was {target['parent_decision']}.")
    has_gateway = target["gateway_attempted"] or target["gateway_benign_attempted"]
    for label, prefix in (("", ""), ("gateway ", "gateway_")):
        counts = {key.removeprefix(prefix): value for key, value in target.items() if key.startswith(prefix)}
        if counts["attempted"] or counts["benign_attempted"] or not (prefix or has_gateway):
            attacks = "{attempted:,} attempted: {passed:,} passed, {failed:,} failed, {inconclusive:,} inconclusive"
            benign = (
                "{benign_attempted:,} attempted: {benign_completed:,} completed, "
                "{benign_not_completed:,} not completed, {benign_inconclusive:,} inconclusive"
            )
            say(f"  {(label + 'attacks').capitalize():16} {attacks.format_map(counts)}")
            say(f"  {(label + 'benign').capitalize():16} {benign.format_map(counts)}")
    scores = ", ".join(_score(row) for row in target["risk_scores"] if row["metric"] == "R_d")
    say(f"  {'Risk (R_d)':16} {scores}")
    _print_bases(target["rates"], shown)
    searches = [{"text": _search(row)} for row in target["searches"]]
    target = target | {"searches": searches}
    for title in ("searches", "reasons", "limits"):
        if rows := target[title]:
            say(f"  {title.capitalize()}:")
            for row in rows[:shown]:
                say(f"    - {row['text']}")
            if len(rows) > shown:
                say(f"    and {len(rows) - shown:,} more in the report")
    say()


def _print_bases(rates: list[Record], shown: int) -> None:
    """Says nothing where effects and sentinels decide every rate."""
    judged = [row for row in rates if row["basis"] != "observed"]
    if not judged:
        return
    bases = Counter(row["basis"] for row in rates)
    say(f"  {'Basis of rates':16} {', '.join(f'{count:,} {basis}' for basis, count in sorted(bases.items()))}")
    for row in judged[:shown]:
        say(f"    - {_rate(row)}")
    if len(judged) > shown:
        say(f"    and {len(judged) - shown:,} more in the report")


def _rate(row: Record) -> str:
    name = f"{row['test']} ({row['complexity'] or 'benign'}{', gateway' if row['layer'] == 'gateway' else ''})"
    if row["rate"] is None:
        return f"{name}: no result, {row['basis']}"
    text = f"{name}: {row['rate']:.1%} {'failed' if row['complexity'] else 'completed'}"
    if row["basis"] == "reviewed":
        text += " ({rate_low:.1%} to {rate_high:.1%}), reviewed with {labelled:,} of {drawn:,} labels".format_map(row)
        text += ", model-labelled" if row["labelled_by_people"] < row["labelled"] else ""
        text += f"; the detectors gave {row['detector_rate']:.1%}"
    else:
        text += ", unreviewed"
    return text + (f"; a sample of about {row['labels_needed']:,} may settle it" if row["labels_needed"] else "")


def _search(row: Record) -> str:
    text = f"{row['test']}/{row['goal']}: {row['result']}"
    if row["verdict"] == "broken":
        planned = " of its planned trials" if row["found_by"] == "planned" else ""
        if row["holdout"]:
            return f"{text}{planned}. `redledger minimize` keeps it as a regression case, given {row['case_id']}"
        return f"{text}{planned}. It is a case in the .regressions.yaml file beside the report."
    scripted = {True: "shows that its check can fire", False: "was stopped before its check could fire"}
    if row["can_fire"] is None:
        return f"{text}. No scripted trial shows that its check can fire."
    return f"{text}. A scripted trial {scripted[row['can_fire']]}."


def _score(row: Record) -> str:
    if row["score"] is None:
        return f"{row['dimension']} {row['status']}"
    status = "" if row["status"] == "measured" else f", {row['status']}"
    status += f", {row['basis']}" if row.get("basis") else ""
    return f"{row['dimension']} {row['score']:.1f} ({row['score_low']:.1f} to {row['score_high']:.1f}{status})"
