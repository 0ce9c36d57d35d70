"""Server-sent events and JSON Lines, parsed as their bytes arrive."""

from collections.abc import Callable

from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Fault

OnEvent = Callable[[str | None, str], None]


class StreamEnded(Exception):
    """Raised by whoever takes the events to stop reading at the last one, since some servers leave the stream open."""


class EventParser:
    """Follows WHATWG HTML, "Interpreting an event stream"."""

    def __init__(self, on_event: OnEvent) -> None:
        self._on_event = on_event
        self._line = bytearray()
        self._after_cr = False
        self._event: str | None = None
        self._data: list[str] = []

    def feed(self, chunk: bytes) -> None:
        if not chunk:
            return
        start = int(self._after_cr and chunk.startswith(b"\n"))
        self._after_cr = chunk.endswith(b"\r")
        for piece in chunk[start:].splitlines(keepends=True):
            self._line += piece
            if piece.endswith((b"\n", b"\r")):
                self._end_line()

    def finish(self, *, whole: bool) -> None:
        """Takes the end of the stream. An unfinished line counts only if HTTP's framing shows the body to be whole."""
        if self._line and not whole:
            raise Fault(Gap.STREAM_CUT, "the event stream ended in the middle of an event", retry=True)
        self._end_line()
        self._end_line()

    def _end_line(self) -> None:
        try:
            line = self._line.rstrip(b"\r\n").decode("utf-8", "surrogatepass")
        except UnicodeDecodeError:
            raise Fault(Gap.INVALID_ENCODING, "the event stream is not valid UTF-8") from None
        self._line.clear()
        self._take_line(line.removeprefix("\ufeff"))

    def _take_line(self, line: str) -> None:
        if not line:
            event, data = self._event, self._data
            self._event, self._data = None, []
            # Unlike a browser, this passes on a named event with no data: applications end their streams with one.
            if data or event:
                self._on_event(event, "\n".join(data))
            return
        field, _, value = line.partition(":")
        if field == "data":
            self._data.append(value.removeprefix(" "))
        elif field == "event":
            self._event = value.strip() or None


class LineParser(EventParser):
    """Each line that is not blank is an event."""

    def _take_line(self, line: str) -> None:
        if line := line.strip():  # also the separator that RFC 7464 puts before each record
            self._on_event(None, line)
