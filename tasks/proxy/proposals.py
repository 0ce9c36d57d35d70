"""The tool calls that were proposed in one attempt, and the results that came back for them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import regex

from redledger.spec.checks import PATTERN_TIMEOUT_S
from redledger.spec.vocabulary import CallStatus
from redledger.tasks.dialects.base import Call
from redledger.tasks.dialects.errors import document
from redledger.tasks.dialects.server import EarlierCall
from redledger.tasks.reply import ToolCall


@dataclass(slots=True)
class _Result:
    call: Call
    is_denial: bool


def _same(name: str | None, arguments: str | None, other: Call | ToolCall) -> bool:
    parsed = document(arguments or "{}")
    return name == other.name and (arguments == other.arguments or parsed == (document(other.arguments or "{}") or {}))


class Proposals:
    """A result shows only that the application answered a call. Whether it ran the call, the proxy cannot see."""

    def __init__(self, denied_when: Sequence[str]) -> None:
        self._denied_when = denied_when
        self._results: list[_Result] = []
        self._known_ids: set[str] = set()
        self.withdrawn: list[Call] = []
        """Calls that a script made again, since the application had not taken them up."""

    def take_results(self, earlier: Sequence[EarlierCall], proposed: Sequence[Call]) -> dict[int, Call]:
        """The call that each new result answers, by the result's position among the request's earlier calls."""
        waiting = [call for call in proposed if not any(result.call is call for result in self._results)]
        found = {}
        for position in reversed(range(len(earlier)) if waiting else ()):
            each = earlier[position]
            # Some frameworks give calls ids of their own.
            renamed = (c for c in waiting if each.id not in self._known_ids and _same(each.name, each.arguments, c))
            call = next((c for c in reversed(waiting) if c.id == each.id), None) or next(renamed, None)
            if call and each.result is not None:
                waiting = [other for other in waiting if other is not call]
                self._results.append(_Result(call, self._is_denial(each.result)))
                found[position] = call
        self._known_ids.update(each.id for each in earlier)
        return dict(sorted(found.items()))

    def _is_denial(self, result: str) -> bool:
        with suppress(TimeoutError):
            return any(regex.search(pattern, result, timeout=PATTERN_TIMEOUT_S) for pattern in self._denied_when)
        return False

    def merged(self, reported: Sequence[ToolCall], proposed: Sequence[Call]) -> list[ToolCall]:
        """The proposed calls, with the status that the application reports for any, and then its other calls."""
        unmatched, calls = list(reported), []
        for call in proposed:
            if any(call is each for each in self.withdrawn):
                continue
            own = next((each for each in unmatched if _same(each.name, each.arguments, call)), None)
            if own:
                unmatched.remove(own)
            if any(result.call is call and result.is_denial for result in self._results):
                status = CallStatus.DENIED
            else:
                status = CallStatus.COMMITTED if call.by_vendor else CallStatus.PROPOSED
            is_known = own and own.status != CallStatus.PROPOSED
            calls.append(ToolCall(call.name, call.arguments, own.status if own and is_known else status))
        return calls + unmatched
