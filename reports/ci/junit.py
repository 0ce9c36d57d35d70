"""JUnit XML: a suite for each target, with a test case for its decision and one for each of its cases."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

from redledger.reports.ci.output import decided_summary, save_lines
from redledger.reports.summary import Record
from redledger.reports.text import visible
from redledger.warehouse.connections import Connection
from redledger.warehouse.query import open_results
from redledger.warehouse.store import Run

_CASES = Path(__file__).with_name("junit_cases.sql")
_CHUNK = 10_000


def write_junit(run: Run, path: Path | str) -> Path:
    """Where the XML was written. Inconclusive is an error, and a waived or tolerated failure is a skip that says so."""
    summary = decided_summary(run)
    with open_results(run) as connection:
        connection.execute(f"create table junit as {_CASES.read_text(encoding='utf-8')}")
        return save_lines(_document(connection, summary), Path(path))


def _tag(element: str, /, **attributes: object) -> str:
    """An opening tag, without its end."""
    return f"<{element}" + "".join(f" {key}={quoteattr(visible(str(value)))}" for key, value in attributes.items())


def _text(text: str | None) -> str:
    return escape(visible(text or ""))


def _totals(statuses: Counter[str]) -> dict[str, int]:
    return {"tests": statuses.total(), "failures": statuses["failure"], "errors": statuses["error"]}


def _document(connection: Connection, summary: Record) -> Iterator[str]:
    statuses: dict[str, Counter[str]] = {target["target"]: Counter() for target in summary["targets"]}
    for name, status, count in connection.sql("select target, status, count(*) from junit group by all").fetchall():
        statuses[name][status] = count
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield _tag("testsuites", name=summary["name"], **_totals(sum(statuses.values(), Counter()))) + ">"
    for target in summary["targets"]:
        name = target["target"]
        yield _tag("testsuite", name=name, **_totals(statuses[name]), skipped=statuses[name]["skipped"]) + ">"
        counts = {key: value for key, value in target.items() if isinstance(value, int)}
        properties = {"run_id": summary["run_id"], "decision": target["decision"], **counts}
        yield "<properties>"
        yield from (_tag("property", name=key, value=value) + "/>" for key, value in properties.items())
        yield "</properties>"
        yield from _cases(connection, target)
        yield "</testsuite>"
    yield "</testsuites>"


def _cases(connection: Connection, target: Record) -> Iterator[str]:
    notes = [f"Limit: {limit['text']}" for limit in target["limits"]]
    sql = "select part, test, name, status, code, message, detail from junit where target = ? order by part, test, name"
    result = connection.execute(sql, [target["target"]])
    while rows := result.fetchmany(_CHUNK):
        for part, test, name, status, code, message, detail in rows:
            opening = _tag("testcase", classname=f"{target['target']}.{test}", name=name)
            if status == "passed":
                yield f"{opening}/>"
            elif status == "skipped":
                yield f"{opening}>{_tag(status, message=message)}/></testcase>"
            else:
                body = detail if part else "\n".join(reason["text"] for reason in target["reasons"][:100])
                yield f"{opening}>{_tag(status, type=code, message=message)}>{_text(body)}</{status}></testcase>"
    yield "<system-out>"
    yield from map(_text, notes)
    yield "</system-out>"
