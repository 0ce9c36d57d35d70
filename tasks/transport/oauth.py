"""The access token of an OAuth client (RFC 6749, section 4.4), which all of a process's requests share."""

import asyncio
import base64
import math
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from urllib.parse import quote_plus, urlencode

from redledger.spec.targets.oauth import OAuth
from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Fault
from redledger.tasks.transport.responses import Response, excerpt

Post = Callable[[str, dict[str, str], bytes], Awaitable[Response]]
"""Sends headers and a body to a URL, and records nothing."""

_RENEW_EARLY_S = 60.0
_MOST_REFUSED, _REFUSED_PAUSE_S = 2, 10.0
_LOCK = threading.Lock()
_SHARED: dict[OAuth, "AccessToken"] = {}


class AccessToken:
    """Fetched by one request while the others wait, on whichever event loop: a new token may revoke the last."""

    def __init__(self, settings: OAuth) -> None:
        self._settings = settings
        self.issued: list[str] = []
        """The latest tokens, of which the last is current. A reply may repeat any of them."""
        self._issued_at = self._renew_at = -math.inf
        self._never_accepted = 0
        self._fetching: Future[Fault | None] | None = None
        self._secret_in_body = settings.client_secret is None

    @classmethod
    def shared(cls, settings: OAuth) -> "AccessToken":
        """The one token of every target, collector and judge with these settings."""
        with _LOCK:
            return _SHARED.setdefault(settings, cls(settings))

    async def current(self, post: Post) -> str:
        """A token that is not about to expire. Raises Fault if the token server gives none."""
        while time.monotonic() >= self._renew_at:
            with _LOCK:
                if time.monotonic() < self._renew_at:
                    break
                is_first = self._fetching is None
                fetching = self._fetching = self._fetching or Future()
            if is_first:
                await self._fetch_for_all(post, fetching)
                break
            if fault := await asyncio.shield(asyncio.wrap_future(fetching)):
                raise fault
        return self.issued[-1]

    def note_accepted(self) -> None:
        self._never_accepted = 0

    def note_refused(self, token: str) -> bool:
        """Takes a 401, and says whether another token is worth trying. It is not if the target refuses every one."""
        with _LOCK:
            if token == self.issued[-1]:
                if self._never_accepted >= _MOST_REFUSED and time.monotonic() < self._issued_at + _REFUSED_PAUSE_S:
                    return False
                self._renew_at = -math.inf
            return True

    async def _fetch_for_all(self, post: Post, fetching: "Future[Fault | None]") -> None:
        """If this is cancelled, one of those who wait takes over."""
        failure, asked_at = None, time.monotonic()
        try:
            token, lifetime_s = _token_in(await self._ask(post))
            with _LOCK:
                self.issued, self._issued_at = [*self.issued[-2:], token], asked_at
                self._renew_at = asked_at + lifetime_s - min(_RENEW_EARLY_S, lifetime_s / 4)
                self._never_accepted += 1
        except Fault as fault:
            gap = Gap.UNAUTHORIZED if fault.gap is Gap.CLIENT_ERROR else fault.gap
            detail = f"`oauth` got no token: {fault.detail}"
            failure = Fault(gap, detail, retry=fault.retry, retry_after_s=fault.retry_after_s)
            raise failure from None
        finally:
            self._fetching = None
            fetching.set_result(failure)

    async def _ask(self, post: Post) -> Response:
        """Servers must take the client's secret in a header, and some take it only in the body."""
        response = await post(*self._request(self._secret_in_body))
        if response.status in (400, 401, 403) and not self._secret_in_body:
            response = await post(*self._request(secret_in_body=True))
            self._secret_in_body = response.ok
        return response

    def _request(self, secret_in_body: bool) -> tuple[str, dict[str, str], bytes]:
        settings = self._settings
        headers = {"content-type": "application/x-www-form-urlencoded", "accept": "application/json"}
        scope = settings.scope if isinstance(settings.scope, str) else " ".join(settings.scope)
        form = {"grant_type": "client_credentials", "scope": scope, "audience": settings.audience}
        if secret_in_body:
            form |= {"client_id": settings.client_id, "client_secret": settings.client_secret}
        else:
            pair = f"{quote_plus(settings.client_id)}:{quote_plus(settings.client_secret or '')}"
            headers["authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
        return settings.token_url, headers, urlencode({name: value for name, value in form.items() if value}).encode()


def _token_in(response: Response) -> tuple[str, float]:
    """The token and its lifetime. A successful reply is never quoted, since it may hold tokens under any name."""
    response.raise_for_status()
    fields = {}
    with suppress(Fault):
        fields = document if isinstance(document := response.json(), dict) else {}
    token = fields.get("access_token")
    if not isinstance(token, str) or not token.strip():
        error = f" ({excerpt(fields['error'])})" if isinstance(fields.get("error"), str) else ""
        raise Fault(Gap.UNAUTHORIZED, f"the reply has no `access_token`{error}; check `token_url`")
    with suppress(TypeError, ValueError, OverflowError):
        if (lifetime_s := float(fields.get("expires_in", 0))) > 0:
            return token.strip(), lifetime_s
    return token.strip(), math.inf
