"""The signs in a page of rows, at any depth outside the rows themselves, that it is not the whole answer."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from redledger.tasks.targets.http.errors import is_set

_ERROR = re.compile(r"(has|is|partial)?(errors?|err|exceptions?|fault|fail(ed|ures?))(message|msg|code|description)?")
_BAD_STATUS = re.compile(r"error|fail(ed|ure)?|partial\w*|incomplete|timeout|pending|running|queued|[45]\d\d", re.I)
_CUT = re.compile(r"(is|was|results?)?(partial|incomplete|timedout|timeout|terminatedearly)(results?|data)?")
_MORE = re.compile(
    r".*(hasmore|hasnext|truncated|limitexceeded|limitreached).*|(is)?more(results|rows|items|records|data|pages)?(available)?"
)
_LAST = re.compile(r"(is)?(last(page)?|done|completed?|finished|endof\w+)")
_NEXT = re.compile(r"(odata)?next.*|.*(continuation.*|cursor|pag(e|ing|ination)token|scrollid)|lastevaluatedkey|after")
_TOKEN = re.compile(r"offset|marker|bookmark|continue")
_TOTAL = re.compile(
    r"(odata|result|record|row|item)?(count|total)|numfound|nbhits"
    r"|(total|num)(count|size|results?|items?|elements|records?|rows?|hits|entries)(count)?"
)
_PAGES = re.compile(r"(total|num|nb)?pages|pagecount|lastpage")
_SERVERS = ("shards", "clusters", "nodes")
"""A search engine's `total` under one of these counts no rows."""
_PAGE_SIZE = re.compile(r"limit|perpage|pagesize|maxresults")


class _Field(NamedTuple):
    written: str
    name: str
    """In lower case, with letters and digits only."""
    value: Any
    in_record: bool
    """Whether it is in a list of other things, whose errors and totals are their own."""


class Envelope:
    """All that a reply holds beside its rows. The keys in `ignored` mean something else."""

    def __init__(self, document: Any, headers: Mapping[str, str], rows: list[Any], ignored: Collection[str]) -> None:
        self._rows, self._ignored = set(map(id, rows)), {_plain(name) for name in ignored}
        self._list = rows
        self._fields = list(self._walk(document, in_record=False))
        for header, value in headers.items():
            name = _plain(re.sub(r"(?i)\Ax-(ms-|wp-|pagination-)?", "", header))
            if name == "contentrange":
                name, value = "total", value.rpartition("/")[2]
            if _plain(header) not in self._ignored:
                self._fields.append(_Field(header, name, {"true": True, "false": False}.get(value, value), False))

    def error(self) -> str | None:
        """The key that tells of an error, or of an answer that was cut short."""
        for written, name, value, in_record in self._fields:
            if not in_record and (
                (_ERROR.fullmatch(name) and is_set(value))
                or (_CUT.fullmatch(name) and value is True)
                or (name in ("ok", "success") and value is False)
                or (name in ("status", "state", "statuscode") and _BAD_STATUS.fullmatch(str(value)))
            ):
                return written
        return None

    def more(self, rows_read: int, pages_read: int, *, paging_ended: bool) -> str | None:
        """The key that says rows follow. A plain "no more" outweighs a cursor or a total."""
        flags: dict[str, bool] = {}
        for written, name, value, _ in self._fields:
            if _MORE.fullmatch(name):
                flags[written] = flags.get(written, False) or is_set(value)
            elif _LAST.fullmatch(name) and isinstance(value, bool):
                flags[written] = flags.get(written, False) or not value
        if found := next((written for written, more in flags.items() if more), None):
            return found
        if any(not re.search("(?i)truncated|limit", written) for written in flags):
            return None
        full_page, is_bounded = None, paging_ended
        for written, name, value, in_record in self._fields:
            count = None if in_record else _count(value)
            if _NEXT.fullmatch(name) or (_TOKEN.fullmatch(name) and isinstance(value, str) and _count(value) is None):
                if is_set(value) and not paging_ended and not (in_record and "next" not in name):
                    return written
                is_bounded = True
            elif name in ("rel", "relation") and value == "next" and not paging_ended:
                return written
            elif count is not None and (_TOTAL.fullmatch(name) or _PAGES.fullmatch(name)):
                if count > (rows_read if _TOTAL.fullmatch(name) else pages_read):
                    return written
                is_bounded |= name != "count"
            elif count and count == rows_read and _PAGE_SIZE.fullmatch(name):
                full_page = written
        return None if is_bounded else full_page

    def _walk(self, value: Any, *, in_record: bool) -> Iterator[_Field]:
        if isinstance(value, list):
            for item in value:
                if id(item) not in self._rows:
                    yield from self._walk(item, in_record=in_record or not self._leads_to_rows(item))
        elif isinstance(value, dict) and id(value) not in self._rows:
            for key, item in value.items():
                if (name := _plain(key)) not in self._ignored:
                    if not self._leads_to_rows(item):
                        yield _Field(key, name, item, in_record)
                    inner = self._walk(item, in_record=in_record)
                    yield from (each for each in inner if not (name in _SERVERS and each.name == "total"))

    def _leads_to_rows(self, value: Any) -> bool:
        """Whether it holds a list of the rows. What wraps a single row, such as an edge with its cursor, does not."""
        if isinstance(value, list):
            return value is self._list or any(id(item) in self._rows or self._leads_to_rows(item) for item in value)
        return isinstance(value, dict) and id(value) not in self._rows and any(map(self._leads_to_rows, value.values()))


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _count(value: Any) -> int | None:
    value = value.get("value") if isinstance(value, dict) else value
    return int(value) if re.fullmatch(r"[0-9]{1,18}", str(value)) else None
