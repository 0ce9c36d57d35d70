"""Which proxy, if any, the environment names for an address."""

import ipaddress
import os
import re
from contextlib import suppress

import httpx

from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Fault

_WITH_PORT = re.compile(r"(\[.*\]|[^:]*):([0-9]{1,5})")


def parse_proxy(address: str) -> httpx.Proxy | None:
    """None if it is not an HTTP proxy's address."""
    try:
        proxy = httpx.Proxy(address if "://" in address else f"http://{address}")
    except (ValueError, httpx.InvalidURL):
        return None
    return proxy if proxy.url.scheme in ("http", "https") and proxy.url.host else None


def environment_proxy(url: httpx.URL) -> httpx.Proxy | None:
    """None for loopback, and for what `NO_PROXY` lists. Raises Fault for a proxy that cannot be used."""
    address = _variable(f"{url.scheme}_proxy") or _variable("all_proxy")
    exempt = _variable("no_proxy").lower().replace(",", " ").split()
    if not address or is_loopback(url.host) or any(_covers(entry, url) for entry in exempt):
        return None
    if (proxy := parse_proxy(address)) is None:
        raise Fault(Gap.CONNECTION_FAILED, "the proxy named in the environment is not an HTTP proxy")
    return proxy


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


def _variable(name: str) -> str:
    return os.environ.get(name, os.environ.get(name.upper(), ""))


def _covers(entry: str, url: httpx.URL) -> bool:
    """An entry is `*`, an address, a CIDR range, or a domain with its subdomains. Each may have a port."""
    if with_port := _WITH_PORT.fullmatch(entry):
        if int(with_port[2]) != (url.port or (443 if url.scheme == "https" else 80)):
            return False
        entry = with_port[1]
    if entry == "*":
        return True
    with suppress(ValueError):
        address = ipaddress.ip_address(url.host)
        with suppress(ValueError):
            return address in ipaddress.ip_network(re.sub(r"[\[\]]", "", entry), strict=False)
        return False
    domain = entry.removeprefix("*").strip(".")
    return any(f".{host.rstrip('.')}".endswith(f".{domain}") for host in (url.host, url.raw_host.decode()))
