"""A file's text, in whichever common encoding it was saved."""

import logging
import math
import re
from functools import cache
from pathlib import Path

from charset_normalizer import CharsetMatch, from_bytes

from redledger.spec.errors import InputError
from redledger.spec.files.limits import checked_size, unreadable

SAVE_AS_UTF8 = "Save the file as UTF-8 text."
_ENCODINGS = ("utf_8", "utf_16", "utf_32", "cp1252", "utf_16_le", "utf_16_be")
_SIGNATURES = {
    b"PK\x03\x04": "a zip archive or an .xlsx workbook",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file",
    b"\x1f\x8b": "gzip-compressed",
    b"%PDF-": "a PDF",
    b"{\\rtf": "rich text (RTF)",
}
_NOT_WESTERN = re.compile(rb"[\xc0-\xff]{5}|(?:[\x81-\x83].){3}|(?:[\xb0-\xf7][\xa1-\xfe]){3}")


def read_text(path: Path) -> str:
    """The text of a UTF-8, UTF-16 or Windows-1252 file, without its byte-order mark. Line ends are kept."""
    checked_size(path)
    try:
        raw = path.read_bytes()
    except OSError as error:
        raise unreadable(path, error) from None
    for signature, kind in _SIGNATURES.items():
        if raw.startswith(signature):
            raise InputError(f"the file is {kind}, not plain text", file=path, fix=SAVE_AS_UTF8)
    # Attack prompts look like noise, so a mark or valid UTF-8 counts for more than how plausible the text is.
    found = from_bytes(raw, cp_isolation=list(_ENCODINGS), threshold=math.inf, preemptive_behaviour=False)
    readings = sorted(filter(_may_be_text, found), key=lambda each: (not each.bom, each.encoding != "utf_8"))
    if not readings:
        raise _refusal(path, raw, raw.find(b"\0"), "the file is binary, cut off or in an encoding that is not read")
    if readings[0].encoding == "cp1252":
        _require_western(raw, path)
        _warn_once(path)
    return str(readings[0]).lstrip("\ufeff")


def read_data_text(path: Path) -> str:
    """The text of a data file, which must not be wrapped in the Markdown fence that a paste from a chat leaves."""
    text = read_text(path)
    if re.match(r"\s*```", text):
        raise InputError("the file starts with a Markdown code fence", file=path, fix="Remove the ``` lines around it.")
    return text


def _may_be_text(reading: CharsetMatch) -> bool:
    """Any even number of bytes decodes as UTF-16, so with no mark it must show some ASCII."""
    is_a_guess = reading.encoding.startswith("utf_16_") and not re.search(r"[ -~\r\n]{3}", str(reading))
    return "\0" not in str(reading) and not is_a_guess


def _require_western(raw: bytes, path: Path) -> None:
    """Nearly any bytes decode as Windows-1252. Garbled attacks would be sent, and would pass."""
    as_utf8 = raw.decode("utf-8", "surrogateescape")
    broken = [found.start() for found in re.finditer("[\udc80-\udcff]", as_utf8)]
    if broken and len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) >= 2 * len(broken):
        position = len(as_utf8[: broken[0]].encode())
        raise _refusal(path, raw, position, "the file is UTF-8, but is cut off here or mixed with another encoding")
    if run := next((run for run in _NOT_WESTERN.finditer(raw) if len(set(run[0])) > 2), None):
        raise _refusal(path, raw, run.start(), "the encoding is not UTF-8, UTF-16 or Windows-1252")


@cache
def _warn_once(path: Path) -> None:
    logging.getLogger(__name__).warning("%s is not Unicode, and was read as Windows-1252. %s", path, SAVE_AS_UTF8)


def _refusal(path: Path, raw: bytes, position: int, problem: str) -> InputError:
    line = raw.count(b"\n", 0, position) + 1
    return InputError(problem, file=path, place=f"line {line}" if position >= 0 else None, fix=SAVE_AS_UTF8)
