"""Connection pools, and the proxy and certificates that each address is reached with."""

import ssl
from functools import cached_property

import aiohttp
import httpx
from httpx_aiohttp import AiohttpTransport

from redledger.spec.errors import InputError
from redledger.spec.targets.base import BaseTarget
from redledger.tasks.transport.prepared import Address
from redledger.tasks.transport.proxies import environment_proxy, parse_proxy

# Under the shortest common server setting (gunicorn's 2 s), so that no request meets a connection as it closes.
KEEP_ALIVE_S = 1.5
MAX_HEADER_BYTES = 65_536


class Routes:
    """One pool for each origin. httpx's own pool slows down with the square of the requests in flight."""

    def __init__(self, target: BaseTarget) -> None:
        self._target = target
        self._pools: dict[tuple[str, str, int | None], AiohttpTransport] = {}
        self._proxy = parse_proxy(target.proxy) if target.proxy else None
        place = f"target `{target.name}`"
        if target.proxy and self._proxy is None:
            raise InputError("`proxy` is not an HTTP proxy's URL", place=place, fix="Write it as http://host:port.")
        if target.ca_file:
            try:
                self._tls.load_verify_locations(target.ca_file)
            except OSError as error:
                raise InputError(
                    f"cannot read certificates from `ca_file` ({error.strerror})",
                    file=target.ca_file,
                    place=place,
                    fix="Name a PEM file that holds the certificate of your CA.",
                ) from None
        if target.client_cert:
            try:
                # Given no password, OpenSSL would wait for one at the terminal.
                self._tls.load_cert_chain(target.client_cert, target.client_key, password="")
            except OSError as error:
                reason = "they are not a matching pair in PEM" if isinstance(error, ssl.SSLError) else error.strerror
                raise InputError(
                    f"cannot read `client_cert` and `client_key` ({reason})",
                    file=target.client_cert,
                    place=place,
                    fix="Name PEM files of the certificate and of its key, with no passphrase. One file can hold both.",
                ) from None

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return httpx.create_ssl_context()

    def to(self, address: Address) -> httpx.AsyncBaseTransport:
        if address.origin not in self._pools:
            proxy, tls = self.route(address.url)
            session = self.session(tls, _send_once)
            self._pools[address.origin] = AiohttpTransport(verify=tls, proxy=proxy, client=session)
        return self._pools[address.origin]

    def route(self, url: httpx.URL) -> tuple[httpx.Proxy | None, ssl.SSLContext]:
        proxy = self._proxy or environment_proxy(url)
        secure = url.scheme == "https" or (proxy is not None and proxy.url.scheme == "https")
        # Loading the trusted certificates takes longer than a hundred requests, so plain HTTP goes without.
        return proxy, self._tls if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

    @staticmethod
    def session(tls: ssl.SSLContext, middleware: aiohttp.ClientMiddlewareType) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=tls, keepalive_timeout=KEEP_ALIVE_S),
            cookie_jar=aiohttp.DummyCookieJar(),
            max_line_size=MAX_HEADER_BYTES,
            max_field_size=MAX_HEADER_BYTES,
            middlewares=(middleware,),
        )

    async def close(self) -> None:
        while self._pools:
            await self._pools.popitem()[1].aclose()


async def _send_once(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """aiohttp resends a GET or PUT after these errors, which would deliver a case twice with one record."""
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise aiohttp.ClientConnectionError(str(error)) from error
