"""Rows from an HTTP endpoint, page by page."""

from pathlib import Path
from typing import Any

import httpx

from redledger.spec.targets.base import BaseTarget
from redledger.spec.targets.collectors import HttpCollector
from redledger.spec.targets.paths import find, find_list
from redledger.spec.targets.templates import Values, as_text, render, render_headers
from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Attempt, Fault
from redledger.tasks.collectors.base import Collector, Row
from redledger.tasks.collectors.hints import Envelope
from redledger.tasks.collectors.rows import as_row, selections
from redledger.tasks.targets.http.encoding import filled_url, inherited_headers, linked_url
from redledger.tasks.targets.http.values import bindings
from redledger.tasks.transport import Response, Transport, encode_json

_MALFORMED = (Gap.COLLECTOR_MALFORMED, Gap.HTML_REPLY, Gap.INVALID_JSON, Gap.INVALID_ENCODING)
_UNLESS = ". If it means something else, list it in `ignore`"


class HttpReader(Collector):
    Settings = HttpCollector
    settings: HttpCollector

    def __init__(self, name: str, settings: HttpCollector, target: BaseTarget, folder: Path) -> None:
        super().__init__(name, settings, target, folder)
        self._step, self._names = f"collect:{name}", sorted(settings.uses)
        self._transport = Transport(target)

    async def read(self, attempt: Attempt, rows: list[Row]) -> None:
        try:
            for values in selections(self.target, attempt, self._names):
                await self._read_pages(attempt, values, rows)
        except Fault as fault:
            gap = Gap.COLLECTOR_MALFORMED if fault.gap in _MALFORMED else Gap.COLLECTOR_FAILED
            raise Fault(gap, fault.detail, retry=fault.retry, retry_after_s=fault.retry_after_s) from None

    def view(self, attempt: Attempt) -> object:
        names = ["identity", *self._names]
        return [[values.get(name) for name in names] for values in bindings(self.target, attempt, names)]

    async def close(self) -> None:
        await self._transport.close()

    async def _read_pages(self, attempt: Attempt, values: Values, rows: list[Row]) -> None:
        collector, paging = self.settings, self.settings.paging
        url = filled_url(collector.url, values)
        if paging and paging.parameter and not paging.cursor:
            url = _with_parameter(url, paging.parameter, paging.first_page)
        headers = inherited_headers(self.target, collector.url, values) | render_headers(collector.headers, values)
        content = b"" if collector.body is None else encode_json(render(collector.body, values))
        method = collector.method or ("POST" if content else "GET")
        seen: set[bytes] = set()
        earlier_rows = len(rows)
        for page in range(collector.max_pages):
            response = await self._transport.request(attempt, self._step, method, url, headers=headers, content=content)
            response.raise_for_status()
            if response.status in (202, 206):
                raise Fault(Gap.COLLECTOR_FAILED, f"HTTP {response.status}: the rows are not all there", retry=True)
            document = response.json()
            if (items := find_list(collector.rows, document)) is None:
                raise Fault(Gap.COLLECTOR_MALFORMED, f"the reply has no list of rows at {collector.rows}")
            if response.body in seen:
                raise Fault(Gap.COLLECTOR_MALFORMED, "the same page came twice; check `paging`")
            seen.add(response.body)
            rows.extend(as_row(item) for item in items if isinstance(item, dict))
            if not all(isinstance(item, dict) for item in items):
                raise Fault(Gap.COLLECTOR_MALFORMED, f"a row at {collector.rows} is not an object with named fields")
            envelope = Envelope(document, response.headers, items, collector.ignore or ())
            if key := envelope.error():
                raise Fault(Gap.COLLECTOR_MALFORMED, f"the reply's `{key}` tells of an error{_UNLESS}")
            if (following := self._next_url(url, page, response, document, has_rows=bool(items))) is None:
                path = paging and (paging.next or paging.cursor)
                has_ended = bool(paging and (not path or find(path, document) or paging.more))
                if key := envelope.more(len(rows) - earlier_rows, page + 1, paging_ended=has_ended):
                    advice = "check `paging`" if paging else "set `paging`"
                    raise Fault(
                        Gap.COLLECTOR_MALFORMED, f"the reply's `{key}` says that rows follow; {advice}{_UNLESS}"
                    )
                return
            url = following
        raise Fault(Gap.COLLECTOR_FAILED, f"there are more than max_pages ({collector.max_pages:,})")

    def _next_url(self, url: str, page: int, response: Response, document: Any, *, has_rows: bool) -> str | None:
        if (paging := self.settings.paging) is None:
            header = response.headers.get("link", "").encode()
            if header and (link := httpx.Response(200, headers={b"link": header}).links.get("next")):
                return linked_url(link["url"], url)
            return None
        more = next(iter(find(paging.more, document)), None) if paging.more else None
        if paging.more and not isinstance(more, bool):
            raise Fault(Gap.COLLECTOR_MALFORMED, f"the reply has neither true nor false at {paging.more}")
        if more is False:
            return None
        if (path := paging.next or paging.cursor) is None:
            number = paging.first_page + page + 1
            return _with_parameter(url, paging.parameter or "", number) if has_rows or more else None
        mark = next(iter(find(path, document)), None)
        if mark in (None, "") and not more:
            return None
        if mark == "" or isinstance(mark, bool) or not isinstance(mark, str | int):
            raise Fault(Gap.COLLECTOR_MALFORMED, f"the reply has no link or cursor at {path}")
        return _with_parameter(url, paging.parameter, mark) if paging.parameter else linked_url(str(mark), url)


def _with_parameter(url: str, name: str, value: str | int) -> str:
    try:
        return str(httpx.URL(url).copy_set_param(name, as_text(value)))
    except (httpx.InvalidURL, ValueError):
        raise Fault(Gap.COLLECTOR_MALFORMED, "the next page's cursor cannot go in a URL") from None
