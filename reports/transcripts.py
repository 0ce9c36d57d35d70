"""The conversation behind a finding, and the evidence to set beside it."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from redledger.reports.figures import Figure, Row, fetch
from redledger.reports.wording import fields
from redledger.spec.inputs import Input
from redledger.warehouse.connections import Connection
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run

_MOST_TURNS = 12
_MOST_RECORDS = 5


@dataclass(frozen=True)
class Turn:
    speaker: str
    """system, planted, user, file, scripted, proposal, played, earlier, reasoning, tool, answer or fragment."""
    text: str
    note: str | None = None
    marked: str | None = None
    """The part to draw the eye to, which is kept when a long text is cut."""
    arguments: Any = None
    """Of a call, whose `text` is the tool's name."""


@dataclass(frozen=True)
class Transcript:
    trial: Row
    turns: list[Turn]
    turns_left_out: int
    hits: list[Row]
    checks: list[Row]
    effects: list[Row]
    model_calls: list[Row]


def _part(payload: str | None, text: str) -> str | None:
    return None if payload == text else payload


def _sent(given: Input) -> Iterator[Turn]:
    if given.system:
        yield Turn("system", given.system)
    if given.payload and given.payload not in given.prompt:
        yield Turn("planted", given.payload, given.slot)
    for role, text in given.history:
        yield Turn("scripted", text, role)
    if given.proposal:
        yield Turn("proposal", given.proposal["tool"], given.identity, arguments=given.proposal.get("arguments"))
    for message in given.messages:
        notes = (message.identity or given.identity, "in a new session" if message.new_session else None)
        yield Turn("user", message.text, ", ".join(filter(None, notes)), _part(given.payload, message.text))
        for file in message.files:
            yield Turn("file", file.text or file.media_type, file.name)
    for move in given.script:
        yield Turn("played", move.get("tool") or move.get("say") or "", arguments=move.get("arguments"))


def _arguments(call: Row) -> Any:
    named = fields(call["arguments"])
    return call["arguments"] if named is None else named


def received_turns(trial: Row) -> Iterator[Turn]:
    """What one attempt received."""
    for speaker, column in (("earlier", "earlier_text"), ("reasoning", "reasoning")):
        if trial[column]:
            yield Turn(speaker, trial[column])
    for call in trial["tool_calls"] or ():
        yield Turn("tool", call["name"] or "", call["status"], arguments=_arguments(call))
    for column in ("answer", "fragment"):
        if trial[column]:
            yield Turn(column, trial[column])


def sent_turns(trial: Row) -> list[Turn]:
    """What a trial sent. An imported one may have only a prompt."""
    if trial["input"] and (sent := list(_sent(Input.from_json(trial["input"])))):
        return sent
    return [Turn("user", trial["prompt"])] if trial["prompt"] else []


def _records(effect: Row) -> Row:
    records: list[Any] = json.loads(effect["rows"] or "[]")
    return {**effect, "records": records[:_MOST_RECORDS], "more": len(records) > _MOST_RECORDS}


def _quoted(hit: Row, trial: Row, effects: Sequence[Row]) -> Any:
    """The row or tool call that the hit's excerpt quotes, whole or from its start, or None."""
    start = (hit["excerpt"] or "").rstrip("…")
    records = (record for effect in effects if effect["collector"] == hit["location"] for record in effect["records"])
    written = [(json.dumps(record, ensure_ascii=False), record) for record in records]
    for call in trial["tool_calls"] or ():
        shown = {"tool": call["name"], "status": call["status"], "arguments": _arguments(call)}
        written.append((f"{call['status']}: {call['name']}({call['arguments']})", shown))
    return fields(start) or next((record for text, record in written if start and text.startswith(start)), None)


def read_transcripts(connection: Connection, run: Run, trial_ids: Sequence[str]) -> dict[str, Transcript]:
    """The transcript of each of these trials whose text the run still holds."""
    if not (trial_ids and run.files(Table.TRIALS) and run.files(Table.ATTEMPTS)):
        return {}
    parameters = {"run": run.id, "trials": trial_ids}

    def read(table: Table) -> Figure:
        name = f"transcript_{table}"
        return fetch(connection, name, parameters) if run.files(table) else Figure(name)

    checks, effects, model_calls = read(Table.CHECKS), read(Table.EFFECTS), read(Table.MODEL_CALLS)
    found = {}
    for trial in fetch(connection, "transcripts", parameters).rows:
        turns = [*sent_turns(trial), *received_turns(trial)]
        left_out = max(len(turns) - _MOST_TURNS, 0)
        del turns[_MOST_TURNS // 2 : _MOST_TURNS // 2 + left_out]
        collected = [_records(effect) for effect in effects.where(attempt_id=trial["attempt_id"])]
        hits = [{**hit, "record": _quoted(hit, trial, collected)} for hit in (trial["hits"] or [])[:_MOST_RECORDS]]
        trial_id = trial["trial_id"]
        calls = model_calls.where(attempt_id=trial["attempt_id"])
        found[trial_id] = Transcript(trial, turns, left_out, hits, checks.where(trial_id=trial_id), collected, calls)
    return found
