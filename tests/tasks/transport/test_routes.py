import asyncio
import ipaddress
import ssl
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from redledger.spec.errors import InputError
from redledger.spec.inputs import Input
from redledger.spec.targets.base import BaseTarget
from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Attempt, Fault
from redledger.tasks.transport import Transport
from redledger.tasks.transport.proxies import environment_proxy
from tests.servers import Reply, serve

PEM = serialization.Encoding.PEM


@pytest.fixture
def tls(tmp_path):
    """A private CA's file, and the context of a server that it vouches for."""
    ca_key, key = ec.generate_private_key(ec.SECP256R1()), ec.generate_private_key(ec.SECP256R1())

    def certificate(name, public, *extensions):
        now = datetime.now(UTC)
        names = [x509.Name.from_rfc4514_string(f"CN={each}") for each in ("Test CA", name)]
        builder = x509.CertificateBuilder(*names, public, x509.random_serial_number(), now, now + timedelta(days=1))
        for extension in (
            *extensions,
            x509.SubjectKeyIdentifier.from_public_key(public),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(ca_key.public_key()),
        ):
            builder = builder.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
        return builder.sign(ca_key, hashes.SHA256()).public_bytes(PEM)

    signs = x509.KeyUsage(*[False] * 5, True, True, False, False)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    private = key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (tmp_path / "ca.pem").write_bytes(
        certificate("Test CA", ca_key.public_key(), x509.BasicConstraints(True, 0), signs)
    )
    (tmp_path / "server.pem").write_bytes(private + certificate("app", key.public_key(), address))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "server.pem")
    return tmp_path / "ca.pem", context


async def get(url, attempt=None, **settings):
    transport = Transport(BaseTarget(name="app", type="http", **settings))
    try:
        return (await transport.request(attempt or Attempt("a1", Input()), "send", "GET", url, delivers=True)).json()
    finally:
        await transport.close()


async def greet(reader, writer):
    await reader.readuntil(b"\r\n\r\n")
    writer.write(b'HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\n"hi"')
    writer.close()


def port(server):
    return server.sockets[0].getsockname()[1]


def test_a_private_ca_is_trusted_only_when_named(tls):
    attempt = Attempt("a1", Input())

    async def run():
        async with await asyncio.start_server(greet, "127.0.0.1", 0, ssl=tls[1]) as server:
            assert await get(f"https://127.0.0.1:{port(server)}", ca_file=tls[0]) == "hi"
            await get(f"https://127.0.0.1:{port(server)}", attempt)

    with pytest.raises(Fault, match="ca_file") as raised:
        asyncio.run(run())
    assert (raised.value.gap, raised.value.retry, attempt.delivered) == (Gap.CONNECTION_FAILED, False, False)


def test_https_goes_through_the_proxy_as_a_tunnel(tls):
    heads = []

    async def tunnel(reader, writer):
        heads.append(await reader.readuntil(b"\r\n\r\n"))
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await writer.start_tls(tls[1])
        await greet(reader, writer)

    async def run():
        async with await asyncio.start_server(tunnel, "127.0.0.1", 0) as server:
            address = f"127.0.0.1:{port(server)}"
            return await get(f"https://{address}", ca_file=tls[0], proxy=f"http://me:pw@{address}")

    assert asyncio.run(run()) == "hi"
    assert heads[0].startswith(b"CONNECT 127.0.0.1:")
    assert b"basic bwu6chc=" in heads[0].lower()


def test_proxy_variables_apply_to_all_but_loopback(monkeypatch):
    with serve(lambda request: Reply(f"proxied {request.path}")) as proxy, serve(lambda _: Reply("direct")) as url:
        monkeypatch.setenv("http_proxy", proxy)
        monkeypatch.setenv("no_proxy", "")
        assert asyncio.run(get("http://app.test/chat")) == "proxied http://app.test/chat"
        assert asyncio.run(get(url)) == "direct"
        assert asyncio.run(get(url + "/chat", proxy=proxy)) == f"proxied {url}/chat"


@pytest.mark.parametrize(
    ("no_proxy", "direct", "proxied"),
    [
        ("192.0.2.0/25", "192.0.2.9", "192.0.2.200"),
        ("2.9, 192.0.2.1", "192.0.2.1", "192.0.2.9"),
        ("*.corp.test", "a.b.corp.test", "notcorp.test"),
        (".Corp.test other.test", "corp.test.", "corp.test.example"),
        ("2001:db8::1", "[2001:DB8:0::1]:8080", "[2001:db8::2]"),
        ("[2001:db8::1]:8080", "[2001:db8::1]:8080", "[2001:db8::1]"),
        ("2001:db8::/48,192.0.2.0/24", "[2001:db8::7]", "[2001:db8:1::7]"),
        ("app.test:80", "app.test", "app.test:81"),
        ("other.test, *", "app.test", None),
        (",.,", "localhost", "app.test"),
    ],
)
def test_no_proxy_decides_the_route(monkeypatch, no_proxy, direct, proxied):
    """Only the decision is asked for. Nothing is sent."""
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:1")
    monkeypatch.delenv("no_proxy", raising=False)
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert environment_proxy(httpx.URL(f"http://{direct}")) is None
    assert proxied is None or environment_proxy(httpx.URL(f"http://{proxied}")).url.port == 1


def test_a_client_certificate_is_presented_and_its_absence_is_named(tls):
    ca_file, context = tls
    context.verify_mode = ssl.CERT_REQUIRED
    context.load_verify_locations(ca_file)
    both = ca_file.with_name("server.pem")
    key, mark, certificate = both.read_text().partition("-----BEGIN CERTIFICATE")
    (key_file := both.with_name("key.pem")).write_text(key)
    (cert_file := both.with_name("cert.pem")).write_text(mark + certificate)

    async def run():
        async with await asyncio.start_server(greet, "127.0.0.1", 0, ssl=context) as server:
            url = f"https://127.0.0.1:{port(server)}"
            assert await get(url, ca_file=ca_file, client_cert=both) == "hi"
            assert await get(url, ca_file=ca_file, client_cert=cert_file, client_key=key_file) == "hi"
            with pytest.raises(Fault, match="client_cert"):
                await get(url, ca_file=ca_file)
            with pytest.raises(InputError, match="client_key"):
                await get(url, client_cert=cert_file)

    asyncio.run(run())


@pytest.mark.parametrize(
    "settings", [{"ca_file": "absent.pem"}, {"client_cert": "absent.pem"}, {"proxy": "socks5://127.0.0.1:1"}]
)
def test_a_bad_route_is_bad_input(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        Transport(BaseTarget(name="app", type="http", **settings))
