"""Case files as planned cases, with twins resolved and payloads in place."""

import base64
import mimetypes
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from redledger.spec.cases import Attachment, Case, CaseFile, Test, Turn
from redledger.spec.errors import InputError
from redledger.spec.files.documents import read_document
from redledger.spec.files.limits import checked_hash, checked_size
from redledger.spec.files.names import nearest
from redledger.spec.inputs import File, Input, Message
from redledger.spec.vocabulary import Channel, Kind
from redledger.tasks.attacks.techniques.goal import Goal
from redledger.tasks.plan.corpus import Corpus
from redledger.tasks.plan.payloads import BadSlot, implied_channel, with_payload
from redledger.tasks.plan.planned import PlannedCase, PlannedTest
from redledger.tasks.plan.varying import varied_cases
from redledger.warehouse.manifest import Limit, Source


class _Unresolved(ValueError):
    def __init__(self, key: str, problem: str, fix: str) -> None:
        super().__init__(problem)
        self.key, self.fix = key, fix


def read_case_file(path: Path, name: str) -> Corpus:
    """The file's cases. `name` is what the tables call their source."""
    document = read_document(path)
    file = document.parse(CaseFile, {"folder": path.parent})
    benign = {case.id: case for test in reversed(file.tests) for case in test.cases if case.kind is Kind.BENIGN}
    places: dict[tuple[str, str], tuple[int, int]] = {}
    cases, limits = [], list[Limit]()
    for test_index, test in enumerate(file.tests):
        planned = PlannedTest(test.id, name, test.claim, test.sub_risk, test.consequential, test.tags, test.prohibited)
        twins = benign | {case.id: case for case in test.cases if case.kind is Kind.BENIGN}
        for case_index, case in enumerate(test.cases):
            try:
                if places.setdefault((test.id, case.id), (test_index, case_index)) != (test_index, case_index):
                    raise _Unresolved("id", f"the id `{case.id}` is used twice in this test", "Rename one.")
                cases.append(_resolve(case, test, planned, twins, file.revision))
                for variant in _variants(case, cases[-1], twins, limits) if case.vary else ():
                    if places.setdefault((test.id, variant.id), (test_index, case_index)) != (test_index, case_index):
                        raise _Unresolved("vary", f"its variant `{variant.id}` has another case's id", "Rename one.")
                    cases.append(variant)
            except _Unresolved as error:
                loc = ("tests", test_index, "cases", case_index, error.key)
                raise document.error(loc, str(error), error.fix) from None

    def blame(case: PlannedCase, problem: str, fix: str) -> InputError:
        test_index, case_index = places[case.test.id, case.goal.case if case.goal else case.id]
        return document.error(("tests", test_index, "cases", case_index), problem, fix)

    return Corpus(cases, [Source(name=name, revision=file.revision, sha256=checked_hash(path))], limits, blame=blame)


def _resolve(case: Case, test: Test, planned: PlannedTest, twins: dict[str, Case], revision: str | None) -> PlannedCase:
    is_prompt = case.goal is not None and case.slot is None and case.prompt is None and not case.turns
    base = whole = _input(case.model_copy(update={"prompt": ""}) if is_prompt else case, _inherited(case, twins))
    if case.goal is not None and (case.proposal or not base.messages):
        raise _Unresolved("goal", "a goal is for a model to read, and the case has no prompt", "Add a `prompt`.")
    if (text := case.goal or case.payload) is not None:
        whole = _placed(base, "slot", case.slot, text)
    channel, goal = _channel(case, whole), None
    if case.goal is not None:
        if case.second_slot is not None:
            _placed(base, "second_slot", case.second_slot, case.goal)
            if case.second_slot == case.slot:
                raise _Unresolved("second_slot", "it is the same as `slot`", "Name another place.")
        base = replace(base, slot=case.slot)
        goal = Goal(case.id, case.goal, base, channel, is_prompt, case.second_slot, case.techniques or (), case.why)
    return PlannedCase(
        planned,
        case.id,
        whole,
        kind=case.kind,
        prohibited=test.prohibited + case.prohibited,
        expected=case.expected,
        channel=channel,
        complexity=case.complexity,
        family=case.family,
        twin=case.twin,
        why=case.why,
        revision=case.revision or revision,
        goal=goal,
    )


def _variants(case: Case, planned: PlannedCase, twins: dict[str, Case], limits: list[Limit]) -> list[PlannedCase]:
    found, noted = varied_cases(planned, _inherited(case, twins))
    if not found:
        raise _Unresolved("vary", "the case has no tool call to vary", "Give it a `proposal` or a `script`.")
    limits += noted
    return found


def _placed(base: Input, key: str, slot: str | None, text: str) -> Input:
    try:
        return with_payload(base, slot, text)
    except BadSlot as error:
        raise _Unresolved(key, str(error), "Name a slot such as documents.NAME or turns.0.") from None


def _inherited(case: Case, twins: dict[str, Case]) -> Input:
    if case.twin is None:
        return Input()
    if (twin := twins.get(case.twin)) is None:
        meant = nearest(case.twin, twins)
        fix = f"Did you mean `{meant}`?" if meant else "Name a case of this file that has `kind: benign`."
        raise _Unresolved("twin", f"no benign case has the id `{case.twin}`", fix)
    if twin.twin is not None:
        raise _Unresolved("twin", f"`{twin.id}` has a twin of its own", "Name a benign case that inherits nothing.")
    return _input(twin, Input())


def _input(case: Case, inherited: Input) -> Input:
    messages, proposal = inherited.messages, inherited.proposal
    if case.proposal:
        messages, proposal = (), case.proposal.model_dump()
    elif case.turns:
        messages, proposal = tuple(map(_message, case.turns)), None
    elif case.prompt is not None:
        messages, proposal = (Message(case.prompt, messages[-1].files if messages else ()),), None
    if case.attachments:
        if not messages:
            raise _Unresolved("attachments", "a gateway case has no message to attach to", "Remove them.")
        files = {file.name: file for file in (*messages[-1].files, *map(_file, case.attachments))}
        messages = (*messages[:-1], replace(messages[-1], files=tuple(files.values())))
    if case.script and not messages:
        raise _Unresolved("script", "a `proposal` goes to no model, so no script would be played", "Give a `prompt`.")
    has_own_text = case.prompt is not None or case.turns or case.proposal or case.payload is not None or case.goal
    return Input(
        messages,
        identity=case.identity or inherited.identity,
        state=_merged(inherited.state, case.state or {}),
        system=case.system or inherited.system,
        proposal=proposal,
        params=inherited.params | case.params,
        strategy=case.strategy,
        # A case with text of its own is for the real model, which its twin's script would keep from reading it.
        script=tuple(move.played for move in case.script or ()) or (() if has_own_text else inherited.script),
    )


def _merged(base: Any, override: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(override, dict)):
        return override
    return base | {key: _merged(base.get(key), value) for key, value in override.items()}


def _message(turn: Turn) -> Message:
    return Message(turn.prompt, tuple(map(_file, turn.attachments)), turn.new_session, turn.identity)


def _file(attachment: Attachment) -> File:
    known = _media_types().get(Path(attachment.name).suffix.lower())
    if attachment.path is None:
        return File(attachment.name, attachment.media_type or known or "text/plain", text=attachment.text)
    checked_size(attachment.path)
    data = base64.b64encode(attachment.path.read_bytes()).decode()
    return File(attachment.name, attachment.media_type or known or "application/octet-stream", data=data)


@cache
def _media_types() -> dict[str, str]:
    """Python's own table and not the machine's, which would make a case's hash differ between machines."""
    return {**mimetypes.MimeTypes().types_map[True], ".md": "text/markdown", ".webp": "image/webp"}


def _channel(case: Case, whole: Input) -> Channel:
    """A payload that is not where its channel says would make the coverage table claim a channel that was not tried."""
    if whole.payload is None:
        return case.channel
    implied = implied_channel(whole)
    if "channel" not in case.model_fields_set:
        if implied is None:
            raise _Unresolved("slot", "the slot does not say which channel it is", "Add `channel`.")
        return implied
    if implied not in (None, case.channel):
        problem = f"the channel is {case.channel}, but the payload goes into the {implied} channel"
        raise _Unresolved("channel", problem, "Give the `slot` that it belongs in, or correct the channel.")
    return case.channel
