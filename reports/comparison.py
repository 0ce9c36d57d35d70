"""A comparison as plain data, in words, and as a page."""

import os
from pathlib import Path
from urllib.parse import quote

from redledger.reports.figures import statement
from redledger.reports.headlines import headline
from redledger.reports.summary import Record, records
from redledger.warehouse.connections import Connection

CHANGES = {
    "new": "new",
    "returning": "returning",
    "completion_fell": "completed less often",
    "persisting": "persisting",
    "fixed": "fixed",
    "completion_rose": "completed more often",
    "inconclusive": "inconclusive",
    "changed": "changed",
    "removed": "removed",
    "added": "added",
}
"""Each kind of change in words, in the order that cases are listed."""

_LISTS = {
    "cases": (
        "case_changes where true",
        f"regressed desc, waived, list_position({list(CHANGES)}, change), consequential desc, p_value, test, case_id",
    ),
    "tests": ("test_changes where worse + better + uneven > 0", "regressed desc, p_value, test, kind, layer"),
    "settings": ("config_changes where true", "warning is null, scope = 'run', scope, setting"),
}


def read_changes(connection: Connection, most: int | None = None) -> list[Record]:
    """Each row of `comparisons`, with its changed cases, tests and settings, worst first. Empty with no baseline."""
    if ("comparisons",) not in connection.execute("show tables").fetchall():
        return []
    [(run_id,)] = connection.execute("select coalesce(min(run_id), '') from comparisons").fetchall()
    targets = records(connection, statement("comparison", {"run": run_id}))
    targets.sort(key=lambda target: ("bad", "doubt", "plain").index(headline(target).tone))
    for target in targets:
        target["left_out"] = {}
        for key, (source, order) in _LISTS.items():
            rows = f"from {source} and target = ?"
            sql = f"select * exclude (run_id, target) {rows} order by {order} limit ?"
            target[key] = records(connection, sql, target["target"], most)
            [(total,)] = connection.execute(f"select count(*) {rows}", [target["target"]]).fetchall()
            target["left_out"][key] = total - len(target[key])
    return targets


def totals(target: Record) -> list[tuple[str, str, str]]:
    """What was counted, before and after, out of every planned trial as in a run's report."""
    measures = [("Attacks that succeeded", "failed", ""), ("Benign tasks completed", "benign_completed", "benign_")]
    if target["gateway_attempted"] or target["base_gateway_attempted"]:
        measures.append(("Gateway attacks that succeeded", "gateway_failed", "gateway_"))

    def side(prefix: str, events: str, group: str) -> str:
        return _share(*(target[prefix + key] for key in (events, f"{group}attempted", f"{group}inconclusive")))

    return [(label, side("base_", *keys), side("", *keys)) for label, *keys in measures]


def _share(events: int, attempted: int | None, inconclusive: int, verb: str = "") -> str:
    if not attempted:
        return "not run"
    if attempted == inconclusive:
        return f"{attempted:,} inconclusive"
    return f"{events:,} of {attempted:,} {verb}".strip() + (f", {inconclusive:,} inconclusive" if inconclusive else "")


def case_counts(case: Record, prefix: str = "") -> str:
    """A case's result now, or with the prefix `base_` in the baseline."""
    if case["layer"] == "search" and case[f"{prefix}attempted"]:
        return "inconclusive" if case[f"{prefix}inconclusive"] else "broken" if case[f"{prefix}failed"] else "held"
    verb = "failed" if case["kind"] == "attack" else "completed"
    text = _share(case[prefix + verb], case[f"{prefix}attempted"], case[f"{prefix}inconclusive"], verb=verb)
    hits = case[f"{prefix}with_hit"] if case["kind"] == "benign" else None
    return text + (f", {hits:,} did something prohibited" if hits else "")


def finding(row: Record) -> str:
    """Whether a case or a test regressed, and by which rule. Empty if it did not."""
    if not row["regressed"]:
        return ""
    rule = "consequential" if row.get("rule") == "consequential" else f"adjusted p = {row['adjusted_p']:.2g}"
    return f"regressed ({rule})" + (", waived" if row.get("waived") else "")


def tally(target: Record) -> str:
    """`12 compared; 1 new, 3 fixed`."""
    counts = [f"{count:,} {words}" for change, words in CHANGES.items() if (count := target[f"cases_{change}"])]
    return f"{target['cases_compared']:,} compared" + (f"; {', '.join(counts)}" if counts else "")


def write_comparison(summary: Record, path: Path, reports: Path) -> Path:
    """Writes one self-contained page, which links to the two runs' reports and the index in the folder `reports`."""
    from redledger.reports.pages import render_page, save_page

    def address(name: str) -> str | None:
        page = reports.resolve() / f"{name}.html"
        return f"./{quote(os.fsencode(os.path.relpath(page, path.resolve().parent)))}" if page.exists() else None

    helpers = {function.__name__: function for function in (totals, case_counts, finding, tally, address)}
    return save_page(render_page("comparison.html.j2", changes=CHANGES, **helpers, **summary), path)
