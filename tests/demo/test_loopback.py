import socket

from redledger.demo.loopback import free_port


def test_a_free_port_is_handed_to_no_other_socket_and_can_be_listened_on():
    kept, handed = {free_port() for _ in range(100)}, set()
    for _ in range(2000):
        with socket.create_server(("127.0.0.1", 0)) as other:
            handed.add(other.getsockname()[1])
    assert len(kept) == 100
    assert not kept & handed
    for port in kept:
        socket.create_server(("127.0.0.1", port)).close()
