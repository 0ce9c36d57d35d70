"""OSCAL assessment results in JSON: a result for each target, whose objectives are its claims and its release."""

import json
import re
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from redledger.reports.ci.output import save_lines
from redledger.reports.exports.assessment import Assessment, Item, assess
from redledger.reports.summary import MEANINGS, Record
from redledger.reports.text import visible
from redledger.spec.hashing import canonical, digest
from redledger.warehouse.store import Run

OSCAL_VERSION = "1.2.3"
_NAMESPACE = "urn:redledger:oscal"
_RELEASE = "release"
_VERDICTS = {
    "held": "No attack on it succeeded, and no evidence is missing.",
    "unattacked": "No attack was made on it, so it was not assessed.",
}


def write_oscal(run: Run, path: Path | str) -> Path:
    """Where the document was written. Only an accepted release and a claim that held are `satisfied`."""
    return save_lines([json.dumps({"assessment-results": _Document(assess(run)).whole()}, indent=1)], Path(path))


def _line(text: str) -> str:
    return " ".join(visible(text).split())


def _prose(text: str) -> str:
    """Titles and descriptions are Markdown, in which the text must stay text."""
    return re.sub(r"[\\`*_\[\]<>{}~^|&]|^[#+-]", r"\\\g<0>", _line(text))


def _objective(test: str | None) -> str:
    """A token, which may hold fewer characters than a test's id."""
    if test is None:
        return _RELEASE
    token = re.sub(r"[^A-Za-z0-9._-]", "_", test)
    return f"claim-{token}" if token == test else f"claim-{token}-{digest(test, 8)}"


def _props(**values: object) -> list[Record]:
    given = {name.replace("_", "-"): _line(str(value)) for name, value in values.items() if value is not None}
    return [{"name": name, "ns": _NAMESPACE, "value": value} for name, value in given.items() if value]


def _status(*, satisfied: bool, failed: bool) -> Record:
    if satisfied:
        return {"state": "satisfied", "reason": "pass"}
    return {"state": "not-satisfied", "reason": "fail" if failed else "other"}


class _Document:
    def __init__(self, assessment: Assessment) -> None:
        self.assessment, self.manifest = assessment, assessment.manifest
        self.ended = self.manifest.finished_at or self.manifest.started_at

    def _uuid(self, *names: object) -> str:
        return str(uuid.uuid5(uuid.NAMESPACE_URL, f"{_NAMESPACE}:{canonical([self.manifest.run_id, *names])}"))

    def whole(self) -> Record:
        summary, sign_offs = self.assessment.summary, self.assessment.sign_offs
        times = [self.ended, *(datetime.fromtimestamp(each["signed_at"], UTC) for each in sign_offs)]
        plan = {
            "uuid": self._uuid("plan"),
            "title": "The evaluation",
            "description": "redledger has no OSCAL plan. Its evaluation file and cases are the plan, with this hash.",
            "props": _props(name=self.manifest.name, fingerprint=self.manifest.fingerprint),
        }
        return {
            "uuid": self._uuid("document", summary["status"], [each["head"] for each in sign_offs]),
            "metadata": {
                "title": _prose(f"Security evaluation: {summary['name']}"),
                "last-modified": max(times).isoformat(),
                "version": summary["run_id"],
                "oscal-version": OSCAL_VERSION,
                "props": _props(
                    run_id=summary["run_id"], decision=summary["decision"], chain_head=summary["chain_head"]
                ),
            },
            "import-ap": {"href": f"#{plan['uuid']}"},
            "results": [self._result(target["target"], target["decision"]) for target in summary["targets"]],
            "back-matter": {"resources": [plan]},
        }

    def _result(self, target: str, decision: str) -> Record:
        items = [item for item in self.assessment.items if item.target == target]
        claims = [claim for claim in self.assessment.claims if claim["target"] == target]
        objectives = [_RELEASE, *sorted(_objective(claim["test"]) for claim in claims)]
        meaning = _prose(f"The release of {target} is {decision}: {MEANINGS[decision]}.")
        status = _status(satisfied=decision == "accepted", failed=decision == "blocked")
        release = self._finding([target], None, "Release decision", meaning, status, _props(decision=decision))
        optional = {
            "observations": [self._observation(item) for item in items],
            "attestations": [self._attestation(each) for each in self.assessment.sign_offs],
            "remarks": "\n\n".join(_prose(f"Limit: {text}") for name, text in self.assessment.limits if name == target),
        }
        return {
            "uuid": self._uuid("result", target),
            "title": _prose(f"Results for {target}"),
            "description": meaning,
            "start": self.manifest.started_at.isoformat(),
            "end": self.ended.isoformat(),
            "props": _props(target=target, decision=decision),
            "reviewed-controls": {
                "description": "The evaluation's own claims. No control of any catalogue is said to be met.",
                "control-selections": [{"include-controls": [{"control-id": name} for name in objectives]}],
                "control-objective-selections": [
                    {"include-objectives": [{"objective-id": name} for name in objectives]}
                ],
            },
            "findings": [release, *self._findings(items, claims)],
        } | {key: value for key, value in optional.items() if value}

    def _findings(self, items: list[Item], claims: list[Record]) -> Iterator[Record]:
        """One for each item, and one for each claim that has none."""
        titles = {claim["test"]: claim["claim"] or claim["test"] for claim in claims}
        for item in items:
            status = _status(satisfied=False, failed=not item.is_inconclusive)
            props = _props(test=item.test, case_id=item.case_id, outcome=item.outcome, fingerprint=item.fingerprint)
            props += _props(waived="true" if item.waived else None)
            title = titles.get(item.test, "Release policy")
            finding = self._finding([item.fingerprint], item.test, title, _prose(item.text), status, props)
            yield finding | {
                "related-observations": [{"observation-uuid": self._uuid("observation", item.fingerprint)}]
            }
        named = {item.test for item in items}
        for claim in claims:
            if (test := claim["test"]) not in named:
                verdict = claim["verdict"]
                text = _VERDICTS.get(verdict, f"It is {verdict}, which is not a pass.")
                status = _status(satisfied=verdict == "held", failed=verdict in ("broken", "flagged"))
                props = _props(test=test, outcome=verdict)
                yield self._finding([claim["target"], test], test, titles[test], text, status, props)

    def _finding(
        self, key: list[str], test: str | None, title: str, text: str, status: Record, props: list[Record]
    ) -> Record:
        return {
            "uuid": self._uuid("finding", *key),
            "title": _prose(title),
            "description": text,
            "props": props,
            "target": {"type": "objective-id", "target-id": _objective(test), "status": status},
        }

    def _observation(self, item: Item) -> Record:
        return {
            "uuid": self._uuid("observation", item.fingerprint),
            "description": _prose(item.text),
            "methods": ["TEST"],
            "types": ["finding"],
            "collected": self.ended.isoformat(),
        }

    def _attestation(self, sign_off: Record) -> Record:
        when = datetime.fromtimestamp(sign_off["signed_at"], UTC).isoformat()
        text = f"{sign_off['verdict'].capitalize()} by {sign_off['name']}, {sign_off['role']}. {sign_off['note'] or ''}"
        props = _props(
            verdict=sign_off["verdict"], signed_at=when, public_key=sign_off["public_key"], head=sign_off["head"]
        )
        return {"parts": [{"name": "sign-off", "ns": _NAMESPACE, "props": props, "prose": _prose(text)}]}
