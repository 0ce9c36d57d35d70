"""The address at which redledger listens for an application."""

import ipaddress


def host_and_port(address: str) -> tuple[str, int]:
    """The IP address, by default loopback's, and the port. Raises ValueError if it lacks either."""
    host, _, port = address.removeprefix("http://").rstrip("/").rpartition(":")
    host = "127.0.0.1" if host in ("", "localhost") else host.strip("[]")
    try:
        if 0 < int(port) < 65_536:
            return str(ipaddress.ip_address(host)), int(port)
    except ValueError:
        pass
    raise ValueError("write an IP address and a port, such as 127.0.0.1:9200")


def is_loopback(address: str) -> bool:
    """Raises ValueError as `host_and_port` does."""
    return ipaddress.ip_address(host_and_port(address)[0]).is_loopback
