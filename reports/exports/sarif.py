"""SARIF 2.1.0, in the subset that GitHub code scanning reads: a rule for each claim, and a result for each item."""

import json
import re
from importlib import metadata
from pathlib import Path
from urllib.parse import quote

from redledger.reports.ci.output import save_lines
from redledger.reports.exports.assessment import Assessment, Item, assess
from redledger.reports.exports.locations import Locations
from redledger.reports.summary import Record
from redledger.reports.text import visible
from redledger.warehouse.store import Run

MOST_RESULTS = 25_000
"""GitHub refuses a run with more."""
_MOST_CHARACTERS = 1000
_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def write_sarif(run: Run, path: Path | str) -> Path:
    """Where the log was written. An inconclusive case is a warning, so its earlier alert is not closed as fixed."""
    assessment = assess(run)
    log = {"$schema": _SCHEMA, "version": "2.1.0", "runs": [_run(assessment)]}
    return save_lines([json.dumps(log, indent=1)], Path(path))


def _message(text: str) -> Record:
    """Brackets would make a link, and braces a placeholder."""
    text = visible(text.strip())
    text = text if len(text) <= _MOST_CHARACTERS else text[: _MOST_CHARACTERS - 3] + "..."
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\\\[\]]", r"\\\g<0>", text))}


def _rule_id(item: Item) -> str:
    return f"claim/{quote(item.test or '', safe='')}" if item.is_case else f"decision/{item.outcome}"


def _rule(item: Item, claims: dict[str, Record]) -> Record:
    if item.is_case:
        claim = claims[item.test or ""]
        title = claim["claim"] or f"The test {item.test} holds."
        full = f"Cases of the test {item.test} try to disprove this claim: {title}"
        extra = {"security-severity": "9.0" if claim["consequential"] else "5.0"}
    else:
        title = f"Release policy: {item.outcome.replace('_', ' ')}"
        full, extra = "A rule of the release policy stands between a target and acceptance.", {}
    return {
        "id": _rule_id(item),
        "shortDescription": {"text": _message(title[:450])["text"]},
        "fullDescription": {"text": _message(full[:500])["text"]},
        "help": {"text": "The run's report has the evidence and the repair. `redledger report RUN` writes it."},
        "properties": {"tags": ["security"] if item.is_case else ["release"], **extra},
    }


def _result(item: Item, locations: Locations) -> Record:
    file, line = locations.of(item.test, item.case_id)
    region = {"startLine": line, "startColumn": 1, "endLine": line, "endColumn": 2}
    is_waived = item.waived and not item.blocks
    result = {
        "ruleId": _rule_id(item),
        "level": "error" if item.blocks else "note" if is_waived else "warning",
        "message": _message(item.text),
        "locations": [
            {"physicalLocation": {"artifactLocation": {"uri": quote(file, errors="replace")}, "region": region}}
        ],
        "partialFingerprints": {"primaryLocationLineHash": f"{item.fingerprint}:1", "redledger/v1": item.fingerprint},
        "properties": {
            "target": item.target,
            "test": item.test,
            "case_id": item.case_id,
            "outcome": item.outcome,
            "inconclusive": item.is_inconclusive,
        },
    }
    return result | {"suppressions": [{"kind": "external", "status": "accepted"}]} if is_waived else result


def _run(assessment: Assessment) -> Record:
    summary, items = assessment.summary, assessment.items[:MOST_RESULTS]
    claims, locations = {claim["test"]: claim for claim in assessment.claims}, Locations(assessment.manifest)
    rules = {_rule_id(item): item for item in items}
    notes = [f"On {target}: {text}" for target, text in assessment.limits]
    if left_out := len(assessment.items) - len(items):
        notes.insert(0, f"The {left_out:,} least severe results are left out, since code scanning takes no more.")
    driver = {"name": "redledger", "version": metadata.version("redledger")}
    return {
        "tool": {"driver": driver | {"rules": [_rule(rules[name], claims) for name in sorted(rules)]}},
        "automationDetails": {
            "id": f"redledger/{quote(summary['name'], safe='', errors='replace')}/{summary['run_id']}"
        },
        "invocations": [
            {
                "executionSuccessful": summary["status"] == "finished",
                "toolExecutionNotifications": [{"level": "warning", "message": _message(note)} for note in notes],
            }
        ],
        "results": [_result(item, locations) for item in items],
        "properties": {key: summary[key] for key in ("run_id", "decision", "chain_head")}
        | {"decisions": {target["target"]: target["decision"] for target in summary["targets"]}},
    }
