"""Opens the connections to remote sources. Private networks are refused, so that nobody reaches the server's own."""

import ipaddress
import socket
import ssl
import time
from typing import Any

import httpcore
from django.conf import settings

from catalog.importing.schema import BadValue

CONNECT_SECONDS = 15
# IPv6 addresses that carry an IPv4 address in their last four bytes.
_CARRIERS = [ipaddress.ip_network(network) for network in ("::ffff:0:0/96", "64:ff9b::/96", "::/96")]


def is_allowed(address: str) -> bool:
    """Whether the desk may connect to this IP address: it is public, or the operator has allowed its network."""
    if _is_in_feed_networks(address):
        return True
    ip = ipaddress.ip_address(address.partition("%")[0])
    if isinstance(ip, ipaddress.IPv6Address) and (ip.sixtofour or any(ip in carrier for carrier in _CARRIERS)):
        return is_allowed(str(ip.sixtofour or ipaddress.IPv4Address(ip.packed[-4:])))
    return ip.is_global and not ip.is_multicast


def _is_in_feed_networks(address: str) -> bool:
    return any(ipaddress.ip_address(address.partition("%")[0]) in network for network in settings.FEED_NETWORKS)


class GuardedNetwork(httpcore.NetworkBackend):
    deadline = 0.0  # Of the current request, on the monotonic clock.
    exposes_keys = False  # Whether the current request has a shop's keys, and no TLS.

    def connect_tcp(self, host: str, port: int, *args: Any, **options: Any) -> httpcore.NetworkStream:
        """Connects to an IP address that has been checked, so that a second DNS look-up cannot give another."""
        records = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        addresses = list(dict.fromkeys(str(socket_address[0]) for *_, socket_address in records))
        if not all(map(is_allowed, addresses)):
            raise BadValue(f"{host} is on a private network. An operator can allow it with DESK_FEED_NETWORKS.")
        if self.exposes_keys and not all(map(_is_in_feed_networks, addresses)):
            raise BadValue("Keys are sent only to an address that starts with https://.")
        for address in addresses[:-1]:
            try:
                return self._connect(address, port)
            except (httpcore.ConnectError, httpcore.ConnectTimeout):
                continue
        return self._connect(addresses[-1], port)

    def seconds_left(self) -> float:
        seconds = self.deadline - time.monotonic()
        if seconds <= 0:
            raise httpcore.ReadTimeout
        return seconds

    def _connect(self, address: str, port: int) -> httpcore.NetworkStream:
        seconds = min(CONNECT_SECONDS, self.seconds_left())
        return _TimedStream(httpcore.SyncBackend().connect_tcp(address, port, seconds), self)


class _TimedStream(httpcore.NetworkStream):
    """A stream that keeps to the deadline of the whole request.

    A socket's timeout is for each read, and a server that drips bytes would never reach it.
    """

    def __init__(self, stream: httpcore.NetworkStream, network: GuardedNetwork) -> None:
        self._stream = stream
        self._network = network

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._stream.read(max_bytes, self._network.seconds_left())

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._stream.write(buffer, self._network.seconds_left())

    def close(self) -> None:
        self._stream.close()

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore.NetworkStream:
        self._stream = self._stream.start_tls(ssl_context, server_hostname, self._network.seconds_left())
        return self

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)
