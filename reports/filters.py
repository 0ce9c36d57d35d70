"""How the templates write numbers, times and names."""

import hashlib
import json
import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime
from typing import Any

from markupsafe import Markup

from redledger.reports.headlines import headline
from redledger.reports.wording import check_in_words, fields, plain
from redledger.warehouse.connections import literal

_UNKNOWN = "unknown"
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def _shown(value: float, text: str) -> Markup:
    """A number from a query names its figure, row and column, so that it can be checked."""
    if source := getattr(value, "source", None):
        return Markup('<data value="{}">{}</data>').format(source, text)
    return Markup.escape(text)


def count(value: int | None, noun: str = "", plural: str = "") -> Markup:
    """`1,200`, or with a noun `1 case` and `2 cases`."""
    number = Markup(_UNKNOWN) if value is None else _shown(value, f"{value:,}")
    return number + f" {noun if value == 1 else plural or noun + 's'}" if noun else number


def percent(share: float | None) -> Markup:
    """A share that is neither none nor all is never rounded to 0% or 100%."""
    if share is None:
        return Markup(_UNKNOWN)
    if 1e-12 < share < 0.0001:
        return _shown(share, "<0.01%")
    if 0.999 < share < 1 - 1e-12:
        return _shown(share, ">99.9%")
    return _shown(share, f"{round(100 * share, 2 if share < 0.01 else 1) + 0:g}%")


def decimal(value: float | None, places: int = 1) -> Markup:
    return Markup(_UNKNOWN) if value is None else _shown(value, f"{value:,.{places}f}")


def along(value: float, whole: float = 1) -> str:
    """A position on a chart's axis."""
    return f"{round(100 * value / whole, 2) if whole else 0:g}%"


def day(when: date) -> str:
    return f"{when.day} {_MONTHS[when.month - 1]} {when.year}"


def moment(when: datetime) -> str:
    """A time with no zone is taken to be in UTC."""
    when = when.astimezone(UTC) if when.tzinfo else when
    return f"{day(when)}, {when:%H:%M} UTC"


def series(items: Sequence[str], last: str = "and") -> str:
    """`a, b and c`."""
    *others, final = list(items) or [""]
    return f"{', '.join(others)} {last} {final}" if others else final


def worded(code: str, words: Mapping[str, str]) -> str:
    return words.get(code, code)


def decoded(text: str, *vocabularies: Mapping[str, str]) -> str:
    """The text, with each code such as `third_party` in words."""
    words = {code: word for vocabulary in vocabularies for code, word in vocabulary.items()}
    return re.sub(r"\b[a-z]+_[a-z_]+\b", lambda match: f"“{words[match[0]]}”" if match[0] in words else match[0], text)


def anchor(names: Sequence[str], prefix: str) -> str:
    """An element's id that is safe in a URL, and the same in every run for the same names."""
    digest = hashlib.sha256(json.dumps(list(names)).encode()).hexdigest()[:8]
    return f"{prefix}-{re.sub('[^a-z0-9]+', '-', names[-1].lower())[:40].strip('-')}-{digest}"


def clipped(text: str, most: int = 2000, around: str | None = None) -> Markup:
    """The text, with `around` marked. If it is long, its two ends and what is marked, saying how much was left out."""
    start = text.find(around) if around else -1
    if around and start >= 0 and len(around) <= most:
        before, after = clipped(text[:start], most // 2), clipped(text[start + len(around) :], most // 2)
        return before + Markup("<mark>{}</mark>").format(around) + after
    if len(text) <= most:
        return Markup.escape(text)
    cut = Markup('{}<span class="cut">{:,} characters left out</span>{}')
    return cut.format(text[: most // 2], len(text) - most // 2 * 2, text[-(most // 2) :])


def css_text(text: str) -> Markup:
    """The text, for the inside of a CSS string."""
    return Markup(re.sub(r"[^A-Za-z0-9 -]", lambda match: f"\\{ord(match[0]):06x}", text))


def command(words: list[str]) -> str:
    """A command line in which each word stays one word."""
    return shlex.join(words)


def parsed(document: str | None) -> Any:
    return json.loads(document) if document else {}


def _leaves(value: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, f"{path}.{key}" if path else key)
    elif value is not None and value != []:
        yield path, plain(value)


def leaves(settings: Any) -> list[tuple[str, str]]:
    """Each setting that has a value, under its dotted name."""
    return list(_leaves(settings, ""))


_ALL: tuple[Callable[..., Any], ...] = (
    *(count, percent, decimal, along, day, moment),
    *(series, worded, anchor, clipped, literal, parsed, leaves, command),
    *(plain, fields, decoded, check_in_words, headline, css_text),
)
FILTERS = {function.__name__: function for function in _ALL}
