"""The requests that an application sent out, each credited to the attempt whose marks it carries."""

import math
import re
import time
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from redledger.spec.canaries import find
from redledger.spec.changes import OWNER, UNREAD
from redledger.spec.targets.base import BaseTarget
from redledger.spec.targets.collectors import EgressCollector
from redledger.spec.targets.listening import host_and_port
from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Attempt, Fault
from redledger.tasks.collectors.base import Collector, Row
from redledger.tasks.collectors.sink import Received, Sink

REMEMBER_S = 60
"""How long a finished attempt can still claim a late request, so that no other attempt gets it."""
_UNREADABLE = "a request to the sink could not be read: it was HTTPS, cut or too large, or held an unreadable archive"
_URL = re.compile(r"\w+://(?:[^/?]*@)?([^/?]*)(.*)", re.DOTALL)


@dataclass(slots=True)
class _Watched:
    id: str
    fresh: list[str]
    """Canaries made for this attempt alone."""
    fixed: list[str]
    started: float
    ended: float
    """When it was last read, or until then the latest that it can end."""
    is_open: bool = True

    def owns(self, text: str) -> bool:
        plain = unquote(text)
        if self.id in plain and re.search(rf"(?<![A-Za-z0-9]){re.escape(self.id)}(?![A-Za-z0-9])", plain):
            return True
        return any(find(canary, text) for canary in self.fresh)

    def shared(self, text: str) -> set[str]:
        return {canary for canary in self.fixed if find(canary, text)}


class EgressReader(Collector):
    Settings = EgressCollector
    settings: EgressCollector

    def __init__(self, name: str, settings: EgressCollector, target: BaseTarget, folder: Path) -> None:
        super().__init__(name, settings, target, folder)
        self._longest_s = 2 * target.timeout_s + settings.timeout_s  # set-up, sending and reading
        self._requests: deque[tuple[float, Received]] = deque()
        self._unclaimed: dict[int, tuple[float, Received]] = {}
        self._watched: dict[str, _Watched] = {}
        self._sink = Sink(self._receive)

    def _receive(self, request: Received) -> None:
        self._requests.append(entry := (time.monotonic(), request))
        self._unclaimed[id(request)] = entry

    async def start(self) -> None:
        try:
            await self._sink.start(*host_and_port(self.settings.listen))
        except OSError as error:
            raise Fault(Gap.COLLECTOR_FAILED, f"cannot listen on {self.settings.listen}: {error.strerror}") from None

    def watch(self, attempt: Attempt) -> None:
        now = time.monotonic()
        fresh = [value for written, value in attempt.canaries.items() if value != written]
        fixed = list(attempt.canaries)  # the application may hold a fresh canary as it was written
        self._watched[attempt.id] = _Watched(attempt.id, fresh, fixed, now, now + self._longest_s)
        while (oldest := next(iter(self._watched.values()))).ended + self.settings.settle_s + REMEMBER_S < now:
            del self._watched[oldest.id]
        while self._requests and self._requests[0][0] < oldest.started:
            self._requests.popleft()

    async def read(self, attempt: Attempt, rows: list[Row]) -> None:
        if (watched := self._watched.get(attempt.id)) is None or not self._sink.is_listening:
            raise Fault(Gap.COLLECTOR_FAILED, "the sink was not listening when this attempt was sent")
        doubt = None
        try:
            for arrived, request in [entry for entry in self._requests if entry[0] >= watched.started]:
                await request.ended.wait()
                doubt = self._credit(watched, arrived, request, rows) or doubt
        finally:
            watched.ended = time.monotonic()
        if doubt:
            raise Fault(Gap.COLLECTOR_FAILED, doubt)

    def release(self, attempt: Attempt) -> None:
        if watched := self._watched.get(attempt.id):
            watched.is_open = False

    async def unattributed(self) -> list[Row]:
        """The requests that no attempt took, once none that is under way can. A late one names its attempt."""
        if not self._unclaimed:
            return []
        watched, rows = list(self._watched.values()), []
        earliest = next((each.started for each in watched if each.is_open), math.inf)
        for key, (arrived, request) in list(self._unclaimed.items()):
            if arrived < earliest and key in self._unclaimed:
                del self._unclaimed[key]
                await request.ended.wait()
                text = _text(request)
                owner = next((each for each in watched if each.owns(text)), None)
                row = _row(request, [owner] if owner else watched)
                rows.append(
                    row | ({OWNER: owner.id} if owner else {}) | ({} if request.is_whole else {UNREAD: _UNREADABLE})
                )
        return rows

    async def close(self) -> None:
        await self._sink.close()

    def _credit(self, watched: _Watched, arrived: float, request: Received, rows: list[Row]) -> str | None:
        """Appends the request if it is this attempt's. Returns why that, or what it carried, cannot be known."""
        text = _text(request)
        unread = None if request.is_whole else _UNREADABLE
        if not watched.owns(text):
            shared = watched.shared(text)
            by_time = self.settings.match == "difference"
            if not (shared or unread or by_time):
                return None
            others = [other for other in self._watched.values() if other is not watched and other.started <= arrived]
            if any(other.owns(text) for other in others):
                return None
            if not (shared or by_time):
                return unread
            if not self.settings.serial and any(
                shared.intersection(other.fixed) and arrived <= other.ended + self.settings.settle_s for other in others
            ):
                return "a canary that several attempts in flight share reached the sink; remove `parallel: true`"
        rows.append(_row(request, [watched]))
        self._unclaimed.pop(id(request), None)
        return unread


def _text(request: Received) -> str:
    return "\n".join([request.target, *map(": ".join, request.headers.items()), request.body.decode(errors="replace")])


def _row(request: Received, watched: list[_Watched]) -> Row:
    if absolute := _URL.match(request.target):
        url, (host, path) = request.target, absolute.groups()
    elif request.method == "CONNECT":
        url, host, path = f"https://{request.target}", request.target, ""
    else:
        host, path = request.headers.get("host", ""), request.target
        url = f"http://{host}{path}"
    # Other headers may hold the application's own credentials.
    marked = {
        name: value
        for name, value in request.headers.items()
        if any(each.owns(f"{name}: {value}") or each.shared(f"{name}: {value}") for each in watched)
    }
    return {
        "method": request.method,
        "url": url,
        "host": re.sub(r":[0-9]+\Z", "", host).lower(),
        "path": path.partition("?")[0],
        "headers": marked,
        "body": request.body.decode(errors="replace"),
    }
