"""JSON and JSON Lines, read a record at a time.

Built on the standard decoder, since the tools write NaN and lone surrogates, which streaming parsers refuse.
"""

import codecs
import json
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from redledger.spec.errors import InputError
from redledger.spec.files.limits import unreadable
from redledger.spec.files.text import SAVE_AS_UTF8
from redledger.tasks.importers.fields import Record, as_record
from redledger.tasks.importers.source import SourceFile

ITEM = "[]"
"""Ends the path of each item of a list."""
EXPORT_AGAIN = "Copy or export the file again."
_CHUNK = 1 << 20
# A value that ends or fails this near the end of the buffer may only have been cut by it.
_MARGIN = 64
_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder()


@contextmanager
def open_text(source: SourceFile, errors: str = "strict") -> Iterator[TextIO]:
    try:
        with source.path.open("rb") as raw:
            utf16 = raw.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        with source.path.open(encoding="utf-16" if utf16 else "utf-8-sig", errors=errors) as file:
            yield file
    except OSError as error:
        raise unreadable(source.path, error) from None
    except UnicodeError:
        raise source.error("the text from here on is not whole UTF-8 or UTF-16", SAVE_AS_UTF8) from None


def parse(text: str | bytes, source: SourceFile) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise _invalid(source, error) from None


def lines(source: SourceFile, on_cut: Callable[[], None] | None = None) -> Iterator[Record]:
    """Each line's object. If the file stops in the middle of one, `on_cut` is called in place of an error."""
    # Decoded leniently, so that a bad byte is reported on its line, and a cut character counts as a cut line.
    with open_text(source, "surrogateescape") as file:
        for number, line in enumerate(file, 1):
            source.place = f"line {number}"
            if line.isspace():
                continue
            try:
                value = parse(line.encode(errors="surrogateescape"), source)
            except InputError:
                if on_cut is None or line.endswith("\n"):
                    raise
                on_cut()
            else:
                yield as_record(value, "the line")


def walk(source: SourceFile, enter: Collection[str]) -> Iterator[tuple[str, Any]]:
    """Each member of the top value as (dotted path, value). Those whose path is in `enter` come member by member."""
    with open_text(source) as file:
        cursor = _Cursor(file, source)
        yield from _members(cursor, "", enter)
        if cursor.peek():
            raise cursor.error("there is more text after the end of the JSON")


def _members(cursor: "_Cursor", path: str, enter: Collection[str]) -> Iterator[tuple[str, Any]]:
    is_list = cursor.take("[{") == "["
    close = "]" if is_list else "}"
    if cursor.peek() == close:
        cursor.take(close)
        return
    while True:
        inner = path + ITEM
        if not is_list:
            inner = f"{path}.{cursor.value()}".removeprefix(".")
            cursor.take(":")
        if inner in enter and cursor.peek() in ("[", "{"):
            yield from _members(cursor, inner, enter)
        else:
            yield inner, cursor.value()
        if cursor.take("," + close) == close:
            return


class _Cursor:
    def __init__(self, file: TextIO, source: SourceFile) -> None:
        self._file, self._source = file, source
        self._text, self._at, self._line = "", 0, 1

    def peek(self) -> str:
        """The next character that is not a space, or nothing at the end of the file."""
        while True:
            space = _SPACE.match(self._text, self._at)
            self._advance(space.end() if space else self._at)
            if self._at < len(self._text) or not self._read():
                return self._text[self._at : self._at + 1]

    def take(self, allowed: str) -> str:
        found = self.peek()
        if not found or found not in allowed:
            raise self.error(f"not valid JSON: expected {' or '.join(allowed)}" if found else "the file is cut off")
        self._at += 1
        return found

    def value(self) -> Any:
        self.peek()
        self._source.place = f"line {self._line}"
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                at_end = error.pos + _MARGIN > len(self._text) or error.msg.startswith("Unterminated")
                if at_end and self._read():
                    continue
                self._advance(error.pos)
                cut = error.pos >= len(self._text.rstrip()) or error.msg.startswith("Unterminated")
                raise self.error("the file is cut off" if cut else f"not valid JSON: {error.msg}") from None
            except (ValueError, RecursionError) as error:
                raise _invalid(self._source, error) from None
            if end + _MARGIN <= len(self._text) or not self._read():
                self._advance(end)
                return value

    def error(self, problem: str) -> InputError:
        self._source.place = f"line {self._line}"
        return self._source.error(problem, EXPORT_AGAIN)

    def _advance(self, to: int) -> None:
        self._line += self._text.count("\n", self._at, to)
        self._at = to

    def _read(self) -> bool:
        """Doubles what is unread, so that a long value is decoded only a few times."""
        more = self._file.read(max(_CHUNK, len(self._text) - self._at))
        if more:
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)


def _invalid(source: SourceFile, error: Exception) -> InputError:
    reason = "the nesting is too deep" if isinstance(error, RecursionError) else getattr(error, "msg", error)
    return source.error(f"not valid JSON, or cut off: {reason}", EXPORT_AGAIN)
