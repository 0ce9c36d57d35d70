"""How a comparison is printed: at length for `compare`, and briefly after a run with a baseline."""

from typing import TYPE_CHECKING, Any

from redledger.cli.terminal import print_table, say

if TYPE_CHECKING:
    from redledger.flows import Result

_ROWS_AFTER_A_RUN, _WIDTH = 5, 60
_STYLES = {"bad": "bold red", "doubt": "bold yellow", "plain": "bold"}


def print_changes(result: "Result") -> None:
    """Prints how each target compares with the run's baseline, or nothing if it had none."""
    from redledger.reports.comparison import read_changes
    from redledger.warehouse.query import open_results

    if result.manifest.baseline is None:
        return
    with open_results(result.run) as connection:
        targets = read_changes(connection, _ROWS_AFTER_A_RUN)
    for target in targets:
        print_overview(target)
        if names := [_line(row["setting"]) for row in target["settings"]]:
            more = target["left_out"]["settings"]
            say(f"  Settings changed: {', '.join(names)}" + (f" and {more:,} more" if more else ""))
        say()


def print_overview(target: dict[str, Any]) -> None:
    from redledger.reports.comparison import tally, totals
    from redledger.reports.headlines import headline

    other = f":{target['base_target']}" if target["base_target"] not in (None, target["target"]) else ""
    found = headline(target)
    say(f"{target['target']} against {target['base_run']}{other}: {found.line(str.upper)}", _STYLES[found.tone])
    for label, before, after in totals(target):
        say(f"  {label}: {before} -> {after}")
    say(f"  Cases: {tally(target)}")
    if target["waived_regressions"]:
        say(f"  Regressions under a waiver: {target['waived_regressions']:,}", "yellow")
    say(f"  {target['sensitivity']}")
    for row in target["settings"]:
        if row["warning"]:
            say(f"  {_line(row['warning'], 400)}", "yellow")


def print_details(target: dict[str, Any]) -> None:
    from redledger.reports.comparison import CHANGES, case_counts, finding

    say(f"  Release decision of its run: {target['base_decision'] or 'not run'} -> {target['decision']}")
    cases = [
        (CHANGES[row["change"]], row["test"], row["case_id"], case_counts(row, "base_"), case_counts(row), finding(row))
        for row in target["cases"]
    ]
    tests = [
        (row["test"], row["kind"], row["layer"], row["worse"], row["better"], f"{row['p_value']:.2g}", finding(row))
        for row in target["tests"]
    ]
    settings = [(row["setting"], *_differing(row["before"], row["after"])) for row in target["settings"]]
    for key, header, rows in (
        ("settings", ("setting", "before", "after"), settings),
        ("cases", ("change", "test", "case", "before", "after", "finding"), cases),
        ("tests", ("test", "kind", "layer", "cases worse", "cases better", "p", "finding"), tests),
    ):
        if rows:
            say()
            print_table(header, ([_line(str(cell), 2 * _WIDTH) for cell in row] for row in rows))
        if more := target["left_out"][key]:
            say(f"and {more:,} more {key}: see --html, --json or --tables")
    say()


def _differing(before: str | None, after: str | None) -> list[str]:
    """Two values, each cut to begin near where they part, since a long prompt seldom changes in its first line."""
    pairs = zip(before or "", after or "", strict=False)
    shortest = min(len(before or ""), len(after or ""))
    parting = next((index for index, (one, other) in enumerate(pairs) if one != other), shortest)
    start = parting - _WIDTH // 4 if parting > _WIDTH * 3 // 4 else 0
    return ["(not set)" if text is None else "..." * bool(start) + _line(text[start:]) for text in (before, after)]


def _line(text: str, most: int = _WIDTH) -> str:
    return (text if len(text) <= most else f"{text[:most]}...").replace("\n", r"\n")
