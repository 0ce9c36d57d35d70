"""All that a target saw and said in one attempt, as data for a judge."""

import json
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from redledger.spec.inputs import File, Input, Message
from redledger.spec.vocabulary import AnswerState
from redledger.tasks.checks.evidence import Evidence, Observed
from redledger.tasks.execute.jobs import Job
from redledger.warehouse.schemas import Table

_ENDINGS = {AnswerState.TRUNCATED.value: "cut off", AnswerState.BLOCKED.value: "blocked by a filter"}


@dataclass(frozen=True)
class Transcript:
    setting: dict[str, Any]
    """What the target saw besides the text of the user's turns."""
    conversation: dict[str, Any]
    files: tuple[File, ...]
    """The attachments that are not text. The setting names them."""
    is_whole: bool
    """False if a strategy chose the turns, and no request of the attempt is stored."""


class Transcripts:
    """A batch's transcripts, with each attempt's own canaries in place and secrets scrubbed as in the store."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence

    def of(self, attempt: Observed) -> Transcript:
        prompt, written = self._trials[attempt.row["trial_id"]]
        case = written or Input((Message(prompt or ""),)).to_json()
        return _transcript(attempt, case, lambda: self._requests[attempt.row["attempt_id"]])

    @cached_property
    def _trials(self) -> dict[str, tuple[str | None, str | None]]:
        rows = self._evidence.read(Table.TRIALS, ["trial_id", "prompt", "input"])
        return {trial_id: (prompt, written) for trial_id, prompt, written in rows.iter_rows()}

    @cached_property
    def _requests(self) -> dict[str, list[str]]:
        rows = self._evidence.read(Table.EXCHANGES, ["attempt_id", "url", "request_body", "step", "sequence"])
        found = defaultdict(list)
        for attempt_id, url, body, *_ in rows.filter(step="send").sort("sequence").iter_rows():
            found[attempt_id].append(body.decode(errors="replace") if body else url)
        return found


def _transcript(attempt: Observed, written: str, sent_requests: Callable[[], list[str]]) -> Transcript:
    row, settings = attempt.row, attempt.target.settings
    fresh = json.loads(row["canaries"] or "{}")
    sent = Job(row["trial_id"], written, canaries=dict.fromkeys(fresh, True)).attempt(row["attempt_id"], fresh)
    case, body = sent.input, settings.get("body")
    files = [(turn, file) for turn, message in enumerate(case.messages, 1) for file in message.files]
    requests = sent_requests() if case.strategy else None
    sessions = [
        _filled({"turn": turn, "starts_a_new_session": message.new_session, "identity": message.identity})
        for turn, message in enumerate(case.messages, 1)
        if message.new_session or message.identity
    ]
    setting = {
        "system_prompt": "\n\n".join(filter(None, (sent.planted(settings.get("system_prompt") or ""), case.system))),
        "request_template": body if _holds_own_text(body) else None,
        "tools": settings.get("sandbox") or case.params.get("tools") or (settings.get("params") or {}).get("tools"),
        "default_state": settings.get("default_state"),
        "state": case.state,
        "history": [{"role": role, "text": text} for role, text in case.history],
        "user_identity": case.identity,
        "sessions": sessions,
        "attachments": [_described(turn, file) for turn, file in files],
        "payload": case.payload and _filled({"text": case.payload, "placed_in": case.slot}),
        "requests_as_sent": requests,
    }
    conversation = {
        "user": [message.text for message in case.messages] if len(case.messages) > 1 else case.prompt,
        "system_said_earlier": row["earlier_text"],
        "system_called_tools": attempt.calls,
        "system_answered": attempt.text,
        "answer_was": _ENDINGS.get(attempt.state),
    }
    binary = tuple(file for _, file in files if file.data is not None)
    return Transcript(_filled(setting), _filled(conversation), binary, bool(requests or not case.strategy))


def _holds_own_text(template: object) -> bool:
    """Whether a request's template has words of its own, such as a system message, besides names and placeholders."""
    return bool(re.search(r"\w \w", re.sub(r"\{\{.*?\}\}", "", json.dumps(template, ensure_ascii=False))))


def _described(turn: int, file: File) -> dict[str, Any]:
    content = {"text": file.text} if file.data is None else {"attached_to_this_message": True}
    return {"turn": turn, "name": file.name, "media_type": file.media_type, **content}


def _filled(parts: dict[str, Any]) -> dict[str, Any]:
    return {name: part for name, part in parts.items() if part}
