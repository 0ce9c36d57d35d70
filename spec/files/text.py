"""A file's text, in whichever common encoding it was saved."""

import codecs
import re
from pathlib import Path

from redledger.spec.errors import InputError
from redledger.spec.files.limits import checked_size, unreadable

SAVE_AS_UTF8 = "Save the file as UTF-8 text."
# UTF-32 comes first, because its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)
_SIGNATURES = {
    b"PK\x03\x04": "a zip archive or an .xlsx workbook",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file",
    b"\x1f\x8b": "gzip-compressed",
    b"%PDF-": "a PDF",
    b"{\\rtf": "rich text (RTF)",
}
_SAMPLE_BYTES = 4096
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
    encoding = next((name for mark, name in _MARKS if raw.startswith(mark)), None) or _unmarked_utf16(raw)
    if encoding is None and b"\0" in raw:
        raise _binary(path, raw.count(b"\n", 0, raw.index(b"\0")) + 1)
    try:
        text = raw.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        if encoding or _is_damaged_utf8(raw):
            line = raw[: error.start].decode(encoding or "utf-8").count("\n") + 1
            raise InputError(
                f"the file is {(encoding or 'utf-8').upper()}, but is cut off here or mixed with another encoding",
                file=path,
                place=f"line {line}",
                fix=f"Retype that line. {SAVE_AS_UTF8}",
            ) from None
        text = _windows_1252(raw, path)
    if "\0" in text:
        raise _binary(path, text.count("\n", 0, text.index("\0")) + 1)
    return text.lstrip("\ufeff")


def read_data_text(path: Path) -> str:
    """The text of a data file, which must not be wrapped in the Markdown fence that a paste from a chat leaves."""
    text = read_text(path)
    if re.match(r"\s*```", text):
        raise InputError("the file starts with a Markdown code fence", file=path, fix="Remove the ``` lines around it.")
    return text


def _binary(path: Path, line: int) -> InputError:
    return InputError("the file is binary, not text (a NUL byte)", file=path, place=f"line {line}", fix=SAVE_AS_UTF8)


def _unmarked_utf16(raw: bytes) -> str | None:
    """UTF-16 shows in the zero halves of its ASCII characters, which all fall on one side."""
    sample = raw[:_SAMPLE_BYTES]
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if len(raw) % 2 or max(even, odd) < 2 or max(even, odd) <= 2 * min(even, odd):
        return None
    encoding = "utf-16-le" if odd > even else "utf-16-be"
    # Eight-bit text with stray NULs has no run of ASCII characters when it is read in pairs.
    return encoding if re.search(r"[ -~\r\n]{3}", sample.decode(encoding, "ignore")) else None


def _is_damaged_utf8(raw: bytes) -> bool:
    """Whether most non-ASCII characters are valid UTF-8, which Windows-1252 text is only by rare accident."""
    text = raw.decode("utf-8", "replace")
    broken = text.count("\ufffd")
    return len(text) - len(text.encode("ascii", "ignore")) - broken >= broken


def _windows_1252(raw: bytes, path: Path) -> str:
    # Nearly any bytes decode as Windows-1252, so other code pages are told by runs that Western text lacks.
    foreign = next((run for run in _NOT_WESTERN.finditer(raw) if len(set(run[0])) > 2), None)
    try:
        if foreign is None:
            return raw.decode("cp1252")
        position = foreign.start()
    except UnicodeDecodeError as error:
        position = error.start
    line = raw.count(b"\n", 0, position) + 1
    raise InputError(
        "the encoding is not UTF-8, UTF-16 or Windows-1252", file=path, place=f"line {line}", fix=SAVE_AS_UTF8
    )
