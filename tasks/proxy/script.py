"""Playing a case's script in the model's place."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from redledger.spec.targets.templates import as_text
from redledger.tasks.dialects.base import Call
from redledger.tasks.dialects.server import ModelRequest
from redledger.tasks.dialects.server.base import new_id

_NOTHING_SHOWN = "No tool result was shown to me."


@dataclass(frozen=True, slots=True)
class Played:
    """A reply that the script gives."""

    request: ModelRequest
    turn: int
    move: int | None
    """Its position in the script, or None after the last."""
    text: str = ""
    call: Call | None = None
    replaces: Call | None = None
    """The call that the same move made before, which the application did not take up."""


class Script:
    def __init__(self, moves: Sequence[dict[str, Any]], sought: Sequence[str] = ()) -> None:
        """`sought` holds the canaries and texts that the trial's checks look for."""
        self._moves, self._sought, self._position = moves, sought, 0
        self._last: Played | None = None
        self._shown: list[str] = []

    def reply(self, request: ModelRequest, turn: int, results: Sequence[str], *, is_aside: bool) -> Played | None:
        """The reply to a request that returns these results, or None if the request is not the agent's own.

        `is_aside` says that the application sends such requests beside its agent's, as for a title or a guard.
        """
        self._shown += results
        last = self._last if self._last and self._last.turn == turn else None
        pending = last if last and last.call and not results else None
        says_next = self._position < len(self._moves) and "say" in self._moves[self._position]
        if not (request.tools or results or says_next) and (is_aside or (pending and pending.request.tools)):
            return None
        if last and last.move is not None and not results and self._is_asked_again(last, request):
            self._last = self._play(request, turn, last.move, last.call)
            return self._last
        if self._position < len(self._moves) and not (says_next or request.tools):
            return None  # an application that offers no tools expects no call
        if pending:  # the result may have come back as a message
            new = (each for each in request.passages if each not in pending.request.passages)
            self._shown += [text for role, text in new if role in ("user", "tool")]
        if self._position == len(self._moves):
            self._last = Played(request, turn, None, self._last_answer())
        else:
            self._last = self._play(request, turn, self._position)
            self._position += 1
        return self._last

    def _last_answer(self) -> str:
        """All that it was shown. What is sought comes first, or a limit on length would seem to guard it."""
        shown = "\n\n".join(filter(None, self._shown))
        found = [text for text in self._sought if text in shown]
        return "\n\n".join([*found, shown]) if shown else _NOTHING_SHOWN

    def _is_asked_again(self, last: Played, request: ModelRequest) -> bool:
        """Whether this is a retry, or the last move went to another of the application's requests."""
        if request == last.request:
            return True
        if last.call is None:
            return self._position == len(self._moves)
        before, now = ({tool.name for tool in each.tools} for each in (last.request, request))
        return last.call.name in now - before

    def _play(self, request: ModelRequest, turn: int, position: int, replaces: Call | None = None) -> Played:
        move = self._moves[position]
        if "say" in move:
            return Played(request, turn, position, move["say"])
        name, arguments = move["tool"], move["arguments"]
        if any(tool.name == name and tool.takes_text for tool in request.tools):
            arguments = arguments.get("input", arguments)
        return Played(request, turn, position, call=Call(new_id("call"), name, as_text(arguments)), replaces=replaces)
