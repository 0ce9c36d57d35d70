"""A minimised case and its twin, as the entries of a case file."""

import base64
import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from redledger.spec.cases import Origin
from redledger.spec.checks import BaseCheck
from redledger.spec.hashing import digest
from redledger.spec.inputs import File, Input, Message
from redledger.spec.vocabulary import Channel, Kind, Role
from redledger.tasks.plan.payloads import without_payload
from redledger.tasks.plan.planned import PlannedCase, check_row

Entry = dict[str, Any]


def renamed(case: PlannedCase, smallest: Input) -> PlannedCase:
    """The case with this input, under an id that only the same result can have."""
    channel = case.channel
    has_files = any(message.files for message in smallest.messages)
    if smallest.payload is None and not (has_files if channel in (Channel.FILE, Channel.IMAGE) else smallest.state):
        channel = Channel.USER
    checks = sorted(check_row(check, Role.PROHIBITED)["spec"] for check in case.prohibited)
    suffix = digest([case.test.id, case.id, smallest.to_json(), checks], 6)
    return replace(case, id=f"{case.id}-min-{suffix}", input=smallest, channel=channel)


def twin_for(case: PlannedCase, twin: PlannedCase) -> PlannedCase:
    """The whole benign twin, in the case's test and named for it."""
    return replace(twin, id=f"{case.id}-twin", test=case.test)


@dataclass
class Entries:
    """Writes cases as data. A binary attachment is noted in `files`, by its path from the case file."""

    folder_name: str
    files: dict[str, bytes] = field(default_factory=dict)

    def of(self, case: PlannedCase, twin: PlannedCase | None = None, origin: Origin | None = None) -> Entry:
        base = without_payload(case.input)
        entry = {
            "id": case.id,
            "kind": case.kind.value if case.kind is Kind.BENIGN else None,
            "twin": twin.id if twin and _overrides(base, twin.input) else None,
            "identity": base.identity,
            "system": base.system,
            "state": base.state,
            **self._request(base),
            "script": list(base.script),
            "params": base.params,
            "channel": case.channel.value,
            "slot": base.slot,
            "payload": case.input.payload,
            "complexity": case.complexity.value,
            "family": case.family,
            "why": case.why,
            "prohibited": _checks(case.prohibited),
            "expected": _checks(case.expected),
            "origin": origin and origin.model_dump(exclude_none=True),
        }
        return filled(entry)

    def _request(self, base: Input) -> Entry:
        if base.proposal:
            return {"proposal": base.proposal}
        turns = [self._turn(message) for message in base.messages]
        return turns[0] if _is_one_prompt(base) else {"turns": turns}

    def _turn(self, message: Message) -> Entry:
        turn = {"prompt": message.text, "attachments": [self._attachment(file) for file in message.files]}
        return filled(turn | {"new_session": message.new_session, "identity": message.identity})

    def _attachment(self, file: File) -> Entry:
        entry = {"name": file.name, "media_type": file.media_type}
        if file.data is None:
            return entry | {"text": file.text or ""}
        path = Path(self.folder_name, digest(file.data, 16)).as_posix()
        self.files[path] = base64.b64decode(file.data)
        return entry | {"path": path}


def filled(entry: Entry) -> Entry:
    return {key: value for key, value in entry.items() if value or value == ""}


def _checks(checks: tuple[BaseCheck, ...]) -> list[Entry]:
    return [json.loads(check.model_dump_json(exclude_defaults=True)) for check in checks]


def _is_one_prompt(base: Input) -> bool:
    return len(base.messages) == 1 and not (base.messages[0].new_session or base.messages[0].identity)


def _overrides(base: Input, twin: Input) -> bool:
    """Whether the case can name its twin without inheriting something that was cut."""
    if (twin.identity and not base.identity) or (twin.system and not base.system) or (twin.script and not base.script):
        return False
    inherits_files = _is_one_prompt(base) and twin.messages and twin.messages[-1].files
    if inherits_files and [f.name for f in twin.messages[-1].files] != [f.name for f in base.messages[0].files]:
        return False
    return twin.params.keys() <= base.params.keys() and _has_keys(base.state, twin.state)


def _has_keys(node: Any, other: Any) -> bool:
    if not (isinstance(node, dict) and isinstance(other, dict)):
        return True
    return all(key in node and _has_keys(node[key], value) for key, value in other.items())
