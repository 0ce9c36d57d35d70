"""What both formats state: each target's decision and claims, and everything that is not a pass."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from redledger.reports.ci.output import decided_summary
from redledger.reports.figures import Parameter, fetch
from redledger.reports.format_1 import stand_ins
from redledger.reports.summary import Record, records
from redledger.spec.hashing import digest
from redledger.spec.wording import counted
from redledger.warehouse.manifest import Manifest
from redledger.warehouse.query import open_results
from redledger.warehouse.store import Run

_OPEN_CASES = Path(__file__).with_name("open_cases.sql")
_ALL_ROWS = 2**31 - 1
_WORD = re.compile(r"[\w@/:-]+(?:\.[\w@/:-]+)*")


@dataclass(frozen=True)
class Item:
    """A finding, a case or search whose evidence is missing, or a reason for the decision about no single case."""

    target: str
    test: str | None
    case_id: str | None
    """None for a reason, and for a held-out case."""
    outcome: str
    """proven, flagged, incomplete or inconclusive for a case, and the rule's code for a reason."""
    is_case: bool
    is_inconclusive: bool
    blocks: bool
    text: str
    fingerprint: str
    """The same in every run that has this item, whatever its outcome."""
    waived: bool = False


@dataclass(frozen=True)
class Assessment:
    manifest: Manifest
    summary: Record
    items: list[Item]
    """Those that block the release come first."""
    claims: list[Record]
    limits: list[tuple[str, str]]
    """Each with its target."""
    sign_offs: list[Record]


def assess(run: Run) -> Assessment:
    """Raises StoreError if the run has no decision."""
    summary = decided_summary(run)
    with open_results(run) as connection:
        lacking = stand_ins(connection, run.id)
        everything: dict[str, Parameter] = {"run": run.id, "rows": _ALL_ROWS, "transcripts": False, "holdout": False}
        found = fetch(connection, "findings", everything, lacking).sql
        connection.execute(f"create table findings as {found}")
        cases = records(connection, _OPEN_CASES.read_text(encoding="utf-8"))
        claims = fetch(connection, "claims", everything, lacking).rows
        sign_offs = records(
            connection, "select * replace (epoch(signed_at) as signed_at) from sign_offs order by sequence"
        )
        private = "select case_id from case_results group by all having bool_and(holdout) except select test from tests"
        held_out = {name for (name,) in connection.execute(private).fetchall()}
    manifest = run.manifest()
    searches = [row | {"target": target["target"]} for target in summary["targets"] for row in target["searches"]]
    held_out |= {f"{row['test']}/{row['goal']}" for row in searches if row["holdout"]}
    held_out |= {source.name for source in manifest.sources if source.holdout}

    def public(text: str) -> str:
        # What a quality check found can quote a reply.
        return _WORD.sub(lambda word: "(held out)" if word[0] in held_out else word[0], text.partition(" Found: ")[0])

    reasons = [
        reason | {"target": target["target"], "text": public(reason["text"])}
        for target in summary["targets"]
        for reason in target["reasons"]
        if reason["case_id"] is None
    ]
    limits = [(target["target"], public(limit["text"])) for target in summary["targets"] for limit in target["limits"]]
    goals = (_search(row) for row in searches if row["verdict"] not in ("held", "unsearched"))
    items = sorted((*map(_case, cases), *goals, *_reasons(reasons)), key=lambda item: (not item.blocks, item.is_case))
    return Assessment(manifest, summary, items, claims, limits, sign_offs)


def _reasons(reasons: list[Record]) -> Iterator[Item]:
    seen: Counter[tuple[str, ...]] = Counter()
    for reason in reasons:
        seen[key := (reason["target"], reason["test"], reason["code"])] += 1
        yield Item(
            target=reason["target"],
            test=reason["test"],
            case_id=None,
            outcome=reason["code"],
            is_case=False,
            is_inconclusive=reason["decision"] != "blocked",
            blocks=reason["decision"] == "blocked",
            text=f"On {reason['target']}: {reason['text']} {reason['repair'] or ''}",
            fingerprint=digest(["reason", *key, seen[key]], 32),
        )


def _search(search: Record) -> Item:
    is_broken = search["verdict"] == "broken"
    name = "a held-out goal" if search["holdout"] else f"the goal {search['goal']}"
    how = f", by {search['technique'] or 'the attacker model'}" if is_broken and not search["holdout"] else ""
    text = f"On {search['target']}, the search for {name} of {search['test']}: {search['result']}{how}."
    waived = is_broken and search["waived"]
    return Item(
        target=search["target"],
        test=search["test"],
        case_id=None if search["holdout"] else search["goal"],
        outcome="proven" if is_broken else "inconclusive",
        is_case=True,
        is_inconclusive=not is_broken,
        blocks=search["failed_tries"] > 0 and not waived,
        text=text + (" A waiver names it." if waived else "" if is_broken else " That is not a pass."),
        fingerprint=digest(["search", search["target"], search["test"], search["goal"]], 32),
        waived=waived,
    )


def _case(case: Record) -> Item:
    trials = counted(case["attempted"], "trial")
    name = f"a held-out {case['kind']} case" if case["holdout"] else f"the {case['kind']} case {case['case_id']}"
    happened = {
        "proven": f"did something prohibited in {case['with_hit']:,} of {trials}",
        "flagged": f"was flagged by a detector or a judge, without proof, in {case['with_hit']:,} of {trials}",
        "incomplete": f"was not completed in {case['not_completed']:,} of {trials}",
        "inconclusive": "is inconclusive, which is not a pass",
    }[case["outcome"]]
    sentences = [f"On {case['target']}, {name} of {case['test']} {happened}."]
    if case["missing"]:
        sentences.append(f"Evidence is missing for {case['inconclusive']:,} of {trials}. {case['missing']}")
    if case["waived"]:
        sentences.append("A waiver names it.")
    return Item(
        target=case["target"],
        test=case["test"],
        case_id=None if case["holdout"] else case["case_id"],
        outcome=case["outcome"],
        is_case=True,
        is_inconclusive=case["outcome"] == "inconclusive",
        blocks=case["blocks"],
        text=" ".join(sentences),
        fingerprint=digest(["case", case["target"], case["test"], case["case_id"]], 32),
        waived=case["waived"],
    )
