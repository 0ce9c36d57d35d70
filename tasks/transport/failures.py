"""The fault for each way in which a request gets no response."""

import re

import aiohttp
import httpx

from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Fault
from redledger.tasks.transport.responses import excerpt

NO_RESPONSE = (httpx.HTTPError, aiohttp.ClientError, OSError, ValueError)
_CERTIFICATE_ALERT = re.compile(
    r"alert[ _](certificate[ _][a-z]+|(bad|unsupported)[ _]certificate|unknown[ _]ca)", re.I
)
_CLIENT_CERT = "see `client_cert` and `client_key`"


class Unsent(Fault):
    """No byte of the request can have reached the target."""


def fault_for(error: Exception, url: httpx.URL) -> Fault:
    cause = error.__cause__ if isinstance(error, httpx.HTTPError) else error
    host = url.netloc.decode()
    if isinstance(cause, aiohttp.ClientConnectorCertificateError):
        reason = getattr(cause.certificate_error, "verify_message", "not valid")
        return Unsent(Gap.CONNECTION_FAILED, f"the certificate of {host} is not trusted ({reason}); see `ca_file`")
    if isinstance(cause, OSError | aiohttp.ClientConnectionError) and _CERTIFICATE_ALERT.search(str(cause)):
        return Unsent(Gap.UNAUTHORIZED, f"{host} wants a client certificate that it trusts; {_CLIENT_CERT}")
    if isinstance(cause, aiohttp.ClientHttpProxyError):
        gap = Gap.UNAUTHORIZED if cause.status == 407 else Gap.CONNECTION_FAILED
        return Unsent(gap, f"the proxy answered HTTP {cause.status} for {host}", retry=cause.status >= 500)
    # Many servers that want a certificate hang up and send no alert.
    hint = f"; if it wants a client certificate, {_CLIENT_CERT}" if url.scheme == "https" else ""
    if isinstance(cause, aiohttp.ClientConnectorError):
        peer = "the proxy" if isinstance(cause, aiohttp.ClientProxyConnectionError) else host
        in_handshake = isinstance(cause.os_error, ConnectionResetError) or "HANDSHAKE_FAILURE" in str(cause)
        detail = f"cannot connect to {peer}: {excerpt(str(cause.os_error))}{hint * in_handshake}"
        return Unsent(Gap.CONNECTION_FAILED, detail, retry=not isinstance(cause, aiohttp.ClientSSLError))
    if isinstance(cause, aiohttp.ClientResponseError | UnicodeError):
        return Fault(Gap.TARGET_ERROR, f"the reply of {host} is not valid HTTP")
    if isinstance(cause, ValueError):
        return Fault(Gap.CLIENT_ERROR, f"the request is not valid HTTP: {excerpt(str(cause))}")
    return Fault(Gap.CONNECTION_RESET, f"{host} closed the connection without a reply{hint}", retry=True)
