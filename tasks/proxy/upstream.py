"""Relaying a request to the configured upstream, and its reply to the application as it arrives."""

import ssl
from collections.abc import Iterable
from pathlib import Path

import aiohttp
import httpx
from aiohttp import web
from yarl import URL

from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Fault
from redledger.tasks.proxy.calls import ModelCall
from redledger.tasks.transport.failures import NO_RESPONSE, fault_for
from redledger.tasks.transport.proxies import environment_proxy
from redledger.tasks.transport.routes import KEEP_ALIVE_S, MAX_HEADER_BYTES

_OF_ONE_HOP = frozenset(
    "connection keep-alive proxy-authenticate proxy-authorization proxy-connection te trailer "  # noqa: SIM905
    "transfer-encoding upgrade".split()
)
# The server has decoded the request's body. The reply is asked for plain, since it has to be read.
_NOT_FORWARDED = _OF_ONE_HOP | {"host", "content-length", "content-encoding", "accept-encoding", "expect"}


def _without(headers: Iterable[tuple[str, str]], names: frozenset[str]) -> list[tuple[str, str]]:
    return [(name, value) for name, value in headers if name.lower() not in names]


class Upstream:
    def __init__(self, base_url: str, ca_file: Path | None) -> None:
        self._url = httpx.URL(base_url)
        self._origin, self._prefix = str(URL(base_url).origin()), URL(base_url).raw_path.rstrip("/")
        self._proxy = environment_proxy(self._url)
        tls = httpx.create_ssl_context() if self._url.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if ca_file:
            tls.load_verify_locations(ca_file)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=tls, keepalive_timeout=KEEP_ALIVE_S),
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=("Accept", "Content-Type", "User-Agent"),
            auto_decompress=False,
            timeout=aiohttp.ClientTimeout(total=None),
            max_line_size=MAX_HEADER_BYTES,
            max_field_size=MAX_HEADER_BYTES,
        )

    def _address(self, path: str, request: web.BaseRequest) -> URL:
        """The upstream takes the place of the proxy's `/v1`. Anthropic's SDK adds a `/v1` of its own to both."""
        if path.startswith("/v1/v1/"):
            path = path.removeprefix("/v1")
        is_anthropic = "anthropic-version" in request.headers or path.startswith("/v1/messages")
        if path.startswith("/v1/") and (self._prefix.endswith("/v1") or (self._prefix and not is_anthropic)):
            path = path.removeprefix("/v1")
        query = request.rel_url.raw_query_string
        return URL(f"{self._origin}{self._prefix}{path}{'?' * bool(query)}{query}", encoded=True)

    async def relay(
        self, request: web.BaseRequest, path: str, body: bytes, call: ModelCall | None
    ) -> web.StreamResponse:
        """Raises Fault if the upstream gave no response. A reply that is cut is cut for the application too."""
        proxy = self._proxy
        try:
            answer = await self._session.request(
                request.method,
                self._address(path, request),
                headers=[*_without(request.headers.items(), _NOT_FORWARDED), ("Accept-Encoding", "identity")],
                data=body or None,
                allow_redirects=False,
                proxy=str(proxy.url) if proxy else None,
                proxy_auth=aiohttp.BasicAuth(*proxy.auth) if proxy and proxy.auth else None,
            )
        except NO_RESPONSE as error:
            fault = fault_for(error, self._url)
            raise Fault(Gap.PROXY_FAILED, fault.detail, retry=fault.retry) from None
        async with answer:
            headers = _without(answer.headers.items(), _OF_ONE_HOP)
            if call:
                call.begin_reply(answer.status, answer.headers)
            if call and answer.content.is_eof() and not answer.content.exception():
                call.feed(whole := answer.content.read_nowait())
                call.end_reply()
                return web.Response(status=answer.status, reason=answer.reason, headers=headers, body=whole)
            response = web.StreamResponse(status=answer.status, reason=answer.reason, headers=headers)
            await response.prepare(request)
            while chunk := await _next_chunk(answer, request, call):
                if call:
                    call.feed(chunk)
                await response.write(chunk)
        if call:
            call.end_reply()
        return response

    async def close(self) -> None:
        await self._session.close()


async def _next_chunk(answer: aiohttp.ClientResponse, request: web.BaseRequest, call: ModelCall | None) -> bytes:
    try:
        return await answer.content.readany()
    except (aiohttp.ClientError, OSError):
        if call:
            call.fail(Fault(Gap.STREAM_CUT, "the upstream's connection broke during its reply", retry=True))
        if request.transport:
            request.transport.close()
        return b""
