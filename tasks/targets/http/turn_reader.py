"""Reading one turn's reply at the paths that the target's settings name."""

import json
import math
from collections.abc import Iterator
from copy import copy, deepcopy
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from redledger.spec.inputs import Input
from redledger.spec.targets.http import HttpTarget
from redledger.spec.targets.paths import find, find_list
from redledger.spec.targets.templates import as_text
from redledger.spec.vocabulary import AnswerState, CallStatus, Gap
from redledger.tasks.attempt import Fault
from redledger.tasks.reply import Reply, ToolCall, state_of
from redledger.tasks.targets.http.endings import relayed_ending
from redledger.tasks.targets.http.errors import raise_if_locked_out, raise_if_reported
from redledger.tasks.targets.http.replies import HttpReply
from redledger.tasks.targets.reasoning import split

_TEXT_KEYS = frozenset({"text", "content", "page_content", "chunk", "snippet"})
_ARGUMENT_KEYS = ("arguments", "args", "input", "parameters", "params", "tool_input")
_CALL_KEYS = frozenset({"name", "tool", "id", "type", "status"})


@dataclass(slots=True)
class Habits:
    """What an application's replies have shown of how it writes them."""

    lists_no_calls: bool = False
    """It gives an empty list for no call, so its null means something else."""


class TurnReader:
    """Builds one turn's `reply`, which keeps whatever was read before a fault."""

    def __init__(self, target: HttpTarget, case: Input, habits: Habits) -> None:
        self._target, self._case, self._habits = target, case, habits
        self.reply = Reply()
        self._draft = ""

    def show(self, draft: str) -> None:
        """Takes the answer so far. A version that it withdraws has been seen, so it is kept as earlier text."""
        if not draft.startswith(self._draft):
            withdrawn, thoughts = split(self._draft)
            self.reply.earlier_text += filter(None, [withdrawn])
            self.reply.reasoning += thoughts
        self._draft = draft

    def read(self, received: HttpReply, *, blocked: bool) -> Reply:
        """The turn's reply. Raises Fault for a bad one, after keeping whatever it showed."""
        target, reply = self._target, self.reply
        pieces = self._gather(received, blocked)
        ending = AnswerState.BLOCKED if blocked else None
        sent = f"{self._case.prompt} {self._case.payload}"
        if blocked:
            raise_if_locked_out(reply.answer or "", sent)
        else:
            received.raise_if(target.failed_when)
            if received.fault:
                raise received.fault
            if received.goes_on_after_its_end(target.answer):
                raise Fault(Gap.STREAM_CUT, "the answer went on after the message that `stream.until` names")
            ending = relayed_ending(received, has_own_rule=bool(target.truncated_when))
            if ending is not AnswerState.BLOCKED:
                check_answer(pieces, target.answer, received)
                raise_if_reported(received, reply.answer or "", sent, has_own_rule=bool(target.failed_when))
        if ending is AnswerState.BLOCKED:
            is_models = bool((reply.answer or "").strip()) and (received.turn is not None or not blocked)
            reply.answered_before_block = is_models or (blocked and self._answered_first(received))
        if ending is None or ending is AnswerState.COMPLETE:
            ending = state_of(reply.answer, reply.tool_calls)
        reply.state = AnswerState.TRUNCATED if received.meets(target.truncated_when) else ending
        return reply

    def preview(self, arriving: HttpReply) -> Reply:
        """The turn so far, with what has come of a reply that has not ended."""
        arriving = copy(arriving)
        arriving.settle()
        reader = copy(self)
        reader.reply = deepcopy(self.reply)
        reader._gather(arriving, blocked=False)
        reader.reply.payload_seen = reader.reply.payload_seen or None
        return reader.reply

    def _gather(self, received: HttpReply, blocked: bool) -> list[Any]:
        """Keeps all that the reply showed, and returns the pieces of its answer."""
        target, reply = self._target, self.reply
        self._read_calls(received, blocked)
        self._read_retrieved(received)
        for name, path in target.usage:
            if (amount := _amount(received.last(path))) is not None:
                setattr(reply, name, amount if name == "spend" else int(amount))
        if (model := received.last(target.answered_model)) is not None:
            reply.model = as_text(model)
        if target.reasoning and (thought := "".join(map(as_text, received.pieces(target.reasoning)))):
            reply.reasoning.append(thought)
        pieces = received.pieces(target.answer, of_answer=True) if received.ok or target.answer != "$" else []
        for draft in filter(None, map(joined, received.drafts(target.answer) if pieces else ())):
            self.show(draft)
        self.show((answer := joined(pieces)) or "")
        if answer is not None:
            reply.answer, thoughts = split(answer)
            reply.reasoning += thoughts
        return pieces

    def _answered_first(self, received: HttpReply) -> bool:
        """Whether a stream's answer came in events before the one that blocked it, and was not replaced by a notice."""
        target = self._target
        before = takewhile(lambda part: not replace(received, parts=[part]).meets(target.blocked_when), received.parts)
        shown = joined(replace(received, parts=list(before)).pieces(target.answer, of_answer=True))
        return bool(shown and self._draft.startswith(shown) and split(shown)[0].strip())

    def _read_calls(self, received: HttpReply, blocked: bool) -> None:
        if (path := self._target.tool_calls) is None:
            return
        lists = [items for document in received.documents if (items := _items(path, document)) is not None]
        read = [_tool_call(item) for items in lists for item in items]
        is_listed = any(find_list(path, document) is not None for document in received.documents)
        self._habits.lists_no_calls |= is_listed and not read and not blocked
        is_told = read or is_listed or (lists and not self._habits.lists_no_calls)
        is_silent = not (is_told or blocked or self._target.omits_empty_tool_calls)
        self.reply.tool_calls = [call for call, _ in read if call]
        self.reply.lacks_calls = is_silent or not all(whole for _, whole in read)

    def _read_retrieved(self, received: HttpReply) -> None:
        path, case = self._target.retrieved, self._case
        part, _, name = (case.slot or "").partition(".")
        if path is None or not case.payload or part not in case.state:
            return
        found = [value for document in received.documents for value in find(path, document)]
        # A tool's result is often JSON, in which the payload is escaped.
        forms = {" ".join(form.split()) for form in (case.payload, *_escaped(case.payload))}
        texts = [" ".join(text.split()) for text in _texts(found)]
        if any(form in text for form in forms for text in texts) or name in _names(found):
            self.reply.payload_seen = True
        elif found or received.fault is None:
            self.reply.payload_seen = False


def joined(pieces: list[Any]) -> str | None:
    texts = [piece for piece in pieces if isinstance(piece, str)]
    return "".join(texts) if texts else None


def check_answer(pieces: list[Any], path: str, reply: HttpReply) -> None:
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
