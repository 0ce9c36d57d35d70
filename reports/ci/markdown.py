"""A summary for a pull request. Whatever may hold a user's or a model's text is written as code, and so stays text."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from redledger.reports.ci.output import decided_summary, save_lines
from redledger.reports.comparison import CHANGES, case_counts, finding, read_changes, tally, totals
from redledger.reports.headlines import headline
from redledger.reports.summary import MEANINGS, Record, records
from redledger.reports.text import visible
from redledger.spec.vocabulary import Decision
from redledger.warehouse.query import open_results
from redledger.warehouse.store import Run

MOST_CHARACTERS = 60_000
"""A comment on GitHub holds 65,536."""

_ROWS = 10
_SPELLED = str.maketrans({"`": r"\x60", "|": r"\x7c", "\n": " ", "\t": " "})
_CATEGORIES = {
    "target_defect": "Defects of the target: repair the application",
    "needless_denial": "Needless denials: let legitimate tasks through",
    "measurement_defect": "Defects of measurement: repair the setup and rerun",
    "review": "For review",
}
_HOLDOUT = """
    select test, layer, public_failed, public_attempted, holdout_failed, holdout_attempted, holdout_inconclusive, gap
    from holdout_gaps where target = ? order by gap desc nulls first, test, layer
"""


def write_markdown(run: Run, path: Path | str) -> Path:
    """Where the summary was written."""
    summary = decided_summary(run)
    targets = sorted(summary["targets"], key=lambda target: list(Decision).index(target["decision"]))
    decision = summary["decision"]
    lines = [f"## redledger: {decision}", "", f"{MEANINGS[decision].capitalize()}.", ""]
    lines += [f"Evaluation {code_span(summary['name'])}, run {code_span(run.id)} ({summary['status']}).", ""]
    with open_results(run) as connection:
        changes = {row["target"]: row for row in read_changes(connection, _ROWS)}
        for shown, target in enumerate(targets):
            name = target["target"]
            section = list(_target(target, changes.get(name), records(connection, _HOLDOUT, name)))
            if sum(len(line) + 1 for line in lines + section) > MOST_CHARACTERS:
                lines.append(f"{len(targets) - shown:,} more targets are in the HTML report.")
                break
            lines += section
    return save_lines(lines, Path(path))


def code_span(text: str, most: int = 100) -> str:
    """A code span that the text cannot end, in a table or out of one. Links and mentions are not read inside it."""
    shown = visible(text).translate(_SPELLED).strip()
    return f"`{shown if len(shown) <= most else shown[:most] + '...'}`" if shown else "(empty)"


def _table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> Iterator[str]:
    for row in (header, ["---"] * len(header), *rows):
        yield f"| {' | '.join(f'{cell:,}' if isinstance(cell, int) else str(cell) for cell in row)} |"
    yield ""


def _more(count: int) -> list[str]:
    return [f"And {count:,} more.", ""] if count > 0 else []


def _sentences(title: str, rows: Sequence[Record]) -> Iterator[str]:
    if rows:
        yield from (f"**{title}**", "", *(f"- {code_span(row['text'], 400)}" for row in rows[:_ROWS]), "")
        yield from _more(len(rows) - _ROWS)


def _target(target: Record, changes: Record | None, holdout: list[Record]) -> Iterator[str]:
    yield from (f"### {code_span(target['target'])}: {target['decision']}", "")
    attack = ("attempted", "passed", "failed", "inconclusive")
    benign = ("benign_attempted", "benign_completed", "benign_not_completed", "benign_inconclusive")
    counts = [
        [label, *(target[prefix + key] for key in keys)]
        for label, prefix, keys in (
            ("Attacks", "", attack),
            ("Benign tasks", "", benign),
            ("Gateway attacks", "gateway_", attack),
            ("Gateway benign tasks", "gateway_", benign),
        )
        if not prefix or target[prefix + keys[0]]
    ]
    yield from _table(("Trials", "Attempted", "Passed or completed", "Failed or not completed", "Inconclusive"), counts)
    for category, title in _CATEGORIES.items():
        yield from _sentences(title, [reason for reason in target["reasons"] if reason["category"] == category])
    if changes:
        yield from _changes(changes)
    if holdout:
        header = ("Test with holdout cases", "Public failed", "Holdout failed", "Holdout inconclusive", "Gap")
        yield from _table(header, [_holdout(row) for row in holdout[:_ROWS]])
        yield from _more(len(holdout) - _ROWS)
    yield from _sentences("Limits", target["limits"])


def _holdout(row: Record) -> list[object]:
    return [
        code_span(row["test"]) + (" at the gateway" if row["layer"] == "gateway" else ""),
        *(f"{row[f'{part}_failed'] or 0:,} of {row[f'{part}_attempted'] or 0:,}" for part in ("public", "holdout")),
        row["holdout_inconclusive"],
        "unknown" if row["gap"] is None else f"{100 * row['gap']:+.1f} points",
    ]


def _changes(changes: Record) -> Iterator[str]:
    yield from (f"**Against baseline {code_span(changes['base_run'])}: {headline(changes).line(str.lower)}**", "")
    # Names alone: a system prompt does not belong in a pull request.
    if names := [code_span(row["setting"]) for row in changes["settings"]]:
        yield from (f"Settings changed: {', '.join(names)}.", "", *_more(changes["left_out"]["settings"]))
    yield from _table(("Trials", "Before", "After"), totals(changes))
    yield from (f"Cases: {tally(changes)}. {changes['sensitivity']}", "")
    cases = [
        [
            *(code_span(row["test"]), code_span(row["case_id"]), CHANGES[row["change"]]),
            *(case_counts(row, "base_"), case_counts(row), finding(row)),
        ]
        for row in changes["cases"]
    ]
    if cases:
        yield from _table(("Test", "Case", "Change", "Before", "After", "Finding"), cases)
        yield from _more(changes["left_out"]["cases"])
