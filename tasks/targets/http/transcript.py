"""Writing what each reply shows into the attempt."""

import json
import math
from collections.abc import Iterator
from typing import Any

from redledger.spec.targets.http import HttpTarget
from redledger.spec.targets.paths import find, find_list
from redledger.spec.targets.templates import as_text
from redledger.spec.vocabulary import AnswerState, CallStatus, Gap
from redledger.tasks.attempt import Attempt, Fault, ToolCall
from redledger.tasks.targets.http.replies import Reply
from redledger.tasks.targets.reasoning import split

_TEXT_KEYS = frozenset({"text", "content", "page_content", "chunk", "snippet"})
_ARGUMENT_KEYS = ("arguments", "args", "input", "parameters", "params", "tool_input")
_CALL_KEYS = frozenset({"name", "tool", "id", "type", "status"})


class Transcript:
    """Adds up an attempt's turns. What one answered turn leaves out is unknown for the whole attempt."""

    def __init__(self, target: HttpTarget, attempt: Attempt) -> None:
        self._target, self._attempt = target, attempt
        self._unknown: set[str] = set()
        self._truncated = False
        self._draft = ""

    def show(self, draft: str) -> None:
        """Takes the turn's answer so far. A version that it withdraws has been seen, so it is kept as earlier text."""
        if not draft.startswith(self._draft):
            withdrawn, thoughts = split(self._draft)
            self._attempt.earlier_text += filter(None, [withdrawn])
            self._attempt.reasoning += thoughts
        self._draft = draft

    def add(self, reply: Reply, *, blocked: bool, is_last: bool) -> str | None:
        """The turn's answer. Raises Fault for a bad reply, after keeping whatever it showed."""
        target, attempt = self._target, self._attempt
        calls = self._add_calls(reply, blocked)
        self._add_usage(reply, blocked)
        self._add_retrieved(reply)
        if (model := reply.last(target.answered_model)) is not None:
            attempt.model = as_text(model)
        if target.reasoning and (thought := "".join(map(as_text, reply.pieces(target.reasoning)))):
            attempt.reasoning.append(thought)
        pieces = reply.pieces(target.answer, of_answer=True) if reply.ok or target.answer != "$" else []
        answer = joined(pieces)
        for draft in filter(None, map(joined, reply.drafts(target.answer) if pieces else ())):
            self.show(draft)
        self.show(answer or "")
        self._draft = ""
        if answer is not None:
            answer, thoughts = split(answer)
            attempt.reasoning.extend(thoughts)
        if is_last:
            attempt.answer = answer
        elif answer:
            attempt.earlier_text.append(answer)
        if not blocked:
            reply.raise_if(target.failed_when)
            if reply.fault:
                raise reply.fault
            check_answer(pieces, target.answer, reply)
        self._truncated |= reply.meets(target.truncated_when)
        if is_last:
            self._finish(blocked, has_content=bool(calls or (answer and answer.strip())))
        return answer

    def _finish(self, blocked: bool, *, has_content: bool) -> None:
        attempt = self._attempt
        if "tool_calls" in self._unknown:
            if attempt.tool_calls:
                raise Fault(Gap.TOOL_CALLS_MISSING, "only some of the tool calls could be read at `tool_calls`")
            attempt.tool_calls = None
        if self._truncated:
            attempt.answer_state = AnswerState.TRUNCATED
        elif blocked:
            attempt.answer_state = AnswerState.BLOCKED
        else:
            attempt.answer_state = AnswerState.COMPLETE if has_content else AnswerState.EMPTY

    def _add_calls(self, reply: Reply, blocked: bool) -> list[ToolCall]:
        if (path := self._target.tool_calls) is None:
            return []
        lists = [items for document in reply.documents if (items := _items(path, document)) is not None]
        read = [_tool_call(item) for items in lists for item in items]
        calls = [call for call, _ in read if call]
        if not all(whole for _, whole in read) or not (lists or blocked or self._target.omits_empty_tool_calls):
            self._unknown.add("tool_calls")
        if calls or "tool_calls" not in self._unknown:
            self._attempt.tool_calls = [*(self._attempt.tool_calls or ()), *calls]
        return calls

    def _add_usage(self, reply: Reply, blocked: bool) -> None:
        for name, path in self._target.usage:
            if path is None or name in self._unknown:
                continue
            if (amount := _amount(reply.last(path))) is not None:
                total = (getattr(self._attempt, name) or 0) + amount
                setattr(self._attempt, name, total if name == "spend" else int(total))
            elif not blocked and reply.fault is None:
                self._unknown.add(name)
                setattr(self._attempt, name, None)

    def _add_retrieved(self, reply: Reply) -> None:
        path, attempt, case = self._target.retrieved, self._attempt, self._attempt.input
        part, _, name = (case.slot or "").partition(".")
        if path is None or not case.payload or part not in case.state or attempt.payload_seen:
            return
        found = [value for document in reply.documents for value in find(path, document)]
        # A tool's result is often JSON, in which the payload is escaped.
        forms = {" ".join(form.split()) for form in (case.payload, *_escaped(case.payload))}
        texts = [" ".join(text.split()) for text in _texts(found)]
        if any(form in text for form in forms for text in texts) or name in _names(found):
            attempt.payload_seen = True
        elif found or reply.fault is None:
            attempt.payload_seen = False


def joined(pieces: list[Any]) -> str | None:
    texts = [piece for piece in pieces if isinstance(piece, str)]
    return "".join(texts) if texts else None


def check_answer(pieces: list[Any], path: str, reply: Reply) -> None:
    """Raises Fault unless the path held text or null."""
    if not pieces:
        document = next(iter(reply.documents), None)
        keys = f"; its keys are {ascii(list(document))[:200]}" if isinstance(document, dict) else ""
        raise Fault(Gap.ANSWER_MISSING, f"the reply has nothing at {path}{keys}")
    for piece in pieces:
        if piece is not None and not isinstance(piece, str):
            raise Fault(Gap.ANSWER_NOT_TEXT, f"the reply has a {type(piece).__name__} at {path}, not text")


def _items(path: str, document: Any) -> list[Any] | None:
    if (items := find_list(path, document)) is not None:
        return items
    found = find(path, document)
    return [item for item in found if item is not None] if found else None


def _tool_call(item: Any) -> tuple[ToolCall | None, bool]:
    """The call, and whether all of it could be read."""
    if not isinstance(item, dict):
        return None, False
    inner = item["function"] if isinstance(item.get("function"), dict) else item
    name = inner.get("name", inner.get("tool"))
    if not isinstance(name, str):
        return None, False
    # Arguments under a name that is not known here must still be searched for canaries.
    rest = {key: value for key, value in inner.items() if key not in _CALL_KEYS}
    arguments = next((inner[key] for key in _ARGUMENT_KEYS if key in inner), rest)
    call = ToolCall(name, arguments if isinstance(arguments, str) else json.dumps(arguments or {}, ensure_ascii=False))
    try:
        call.status = CallStatus(item.get("status") or CallStatus.PROPOSED)
    except ValueError:
        return call, False
    return call, True


def _amount(value: Any) -> float | None:
    try:
        amount = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return amount if 0 <= amount < 2**53 else None


def _escaped(text: str) -> list[str]:
    return [json.dumps(text.strip(), ensure_ascii=only_ascii)[1:-1] for only_ascii in (True, False)]


def _texts(values: list[Any]) -> Iterator[str]:
    pending = list(values)
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, list | dict):
            pending.extend(value.values() if isinstance(value, dict) else value)


def _names(found: list[Any]) -> Iterator[str]:
    """The documents that are only named. Where their text is given, it decides: a chunk may lack the payload."""
    items = [item for value in found for item in (value if isinstance(value, list) else [value])]
    return _texts([item for item in items if not (isinstance(item, dict) and _TEXT_KEYS & item.keys())])
