"""Keeps text from users and models as text, on a page, in a terminal and in a spreadsheet."""

import re

_HIDDEN = re.compile(
    "["
    r"\x00-\x08\x0b-\x1f\x7f-\x9f"  # controls, and so the escape that opens every ANSI code
    r"\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"  # bidi controls
    r"\xad\u180e\u200b\u2028\u2029\u2060-\u2065\u206a-\u206f\ufeff\ufff9-\ufffb"  # drawn as nothing
    r"\ud800-\udfff\ufffe\uffff"  # not allowed in UTF-8 or in XML
    r"\U000e0000-\U000e007f\U000e0100-\U000e01ef"  # tags and selectors, which smuggle whole sentences
    "]"
    # Joiners are part of Persian, of Indic scripts and of emoji. Beside ASCII or each other they only hide something.
    r"|(?<![^\x00-\x7f\u200c\u200d])[\u200c\u200d]"
    # One selector picks how a symbol is drawn. More than one carry data.
    r"|(?<=[\ufe00-\ufe0f])[\ufe00-\ufe0f]"
)

_FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")
_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")


def _escape(match: re.Match[str]) -> str:
    code = ord(match.group())
    if code <= 0xFF:
        return f"\\x{code:02x}"
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def visible(text: str) -> str:
    r"""The text with each control, bidi or invisible character spelled out, as `\x1b`. Newlines and tabs are kept."""
    return _HIDDEN.sub(_escape, text.replace("\r\n", "\n"))


def spreadsheet_cell(text: str) -> str:
    """Visible text that a spreadsheet will not take for a formula. A negative number stays a number."""
    shown = visible(text)
    risky = shown.startswith(("\t", "\n")) or shown.lstrip().startswith(_FORMULA_STARTS)
    return f"'{shown}" if risky and not _NUMBER.fullmatch(shown) else shown
