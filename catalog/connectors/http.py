"""Downloads a feed. Private networks are refused, so that a feed's editor cannot reach the server's own network."""

import base64
import http.client
import ipaddress
import socket
import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from urllib.parse import SplitResult, quote, unquote, urljoin, urlsplit

from django.conf import settings

from catalog.importing.archives import MAX_FILE_BYTES, unpacked
from catalog.importing.schema import BadValue

MAX_REDIRECTS = 5
CONNECT_SECONDS = 15
_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
# IPv6 addresses that carry an IPv4 address in their last four bytes.
_CARRIERS = [ipaddress.ip_network(network) for network in ("::ffff:0:0/96", "64:ff9b::/96", "::/96")]


@dataclass(frozen=True)
class Download:
    body: bytes | None  # None if it has not changed.
    validators: dict[str, str]  # For the next request.
    charset: str = ""
    is_whole: bool = False  # Whether the server marked its end. Otherwise a broken connection looks like the end.


def is_allowed(address: str) -> bool:
    ip = ipaddress.ip_address(address.partition("%")[0])
    if any(ip in network for network in settings.FEED_NETWORKS):
        return True
    if isinstance(ip, ipaddress.IPv6Address) and (ip.sixtofour or any(ip in carrier for carrier in _CARRIERS)):
        return is_allowed(str(ip.sixtofour or ipaddress.IPv4Address(ip.packed[-4:])))
    return ip.is_global and not ip.is_multicast


def fetch(url: str, validators: dict[str, str]) -> Download:
    deadline = time.monotonic() + settings.FEED_TIMEOUT
    headers = {header: validators[name] for name, header in _CONDITIONS.items() if name in validators}
    try:
        for _ in range(MAX_REDIRECTS + 1):
            with _get(urlsplit(url), headers, deadline) as response:
                if response.status in (301, 302, 303, 307, 308) and (target := response.getheader("Location")):
                    url = _redirected(url, target)
                elif response.status == 304 and headers:
                    return Download(None, validators)
                else:
                    is_whole = response.chunked or response.length is not None
                    body = _body(response)
                    if time.monotonic() >= deadline:
                        raise TimeoutError
                    given = {name: value for name in _CONDITIONS if (value := response.getheader(name))}
                    return Download(body, given, response.headers.get_content_charset(""), is_whole)
    except BadValue:
        raise
    except (OSError, ValueError, http.client.HTTPException) as error:
        is_late = time.monotonic() >= deadline
        raise BadValue(
            f"It took more than {settings.FEED_TIMEOUT:g} seconds." if is_late else f"It could not be fetched: {error}."
        ) from None
    raise BadValue(f"It redirects more than {MAX_REDIRECTS} times.")


def _redirected(url: str, target: str) -> str:
    """The login goes along to the same server, also from http to https, and to no other."""
    old, new = urlsplit(url), urlsplit(urljoin(url, target))
    is_upgrade = (old.scheme, _port(old), new.scheme, _port(new)) == ("http", 80, "https", 443)
    is_same = old.hostname == new.hostname and (is_upgrade or (old.scheme, _port(old)) == (new.scheme, _port(new)))
    if old.username and is_same and not new.username:
        new = new._replace(netloc=f"{old.netloc.rpartition('@')[0]}@{new.netloc}")
    return new.geturl()


def _port(url: SplitResult) -> int:
    return url.port or (443 if url.scheme == "https" else 80)


@contextmanager
def _get(url: SplitResult, headers: dict[str, str], deadline: float) -> Iterator[http.client.HTTPResponse]:
    if url.scheme not in ("http", "https") or not url.hostname:
        raise BadValue("It leads to an address that is not http or https.")
    is_secure, port = url.scheme == "https", _port(url)
    connection = (http.client.HTTPSConnection if is_secure else http.client.HTTPConnection)(url.hostname, port)
    with _connect(url.hostname, port, deadline) as plain, plain.dup() as handle:
        # A socket's timeout is for each read, and a server that drips bytes would never reach it.
        timer = threading.Timer(deadline - time.monotonic(), _cut_off, [handle])
        timer.start()
        try:
            connection.sock = (
                ssl.create_default_context().wrap_socket(plain, server_hostname=url.hostname) if is_secure else plain
            )
            if url.username:
                login = f"{unquote(url.username)}:{unquote(url.password or '')}".encode()
                headers = headers | {"Authorization": f"Basic {base64.b64encode(login).decode()}"}
            path = quote((url.path or "/") + f"?{url.query}" * bool(url.query), safe="%/?&=:+,;@!$'()*[]")
            connection.request("GET", path, headers=headers | {"User-Agent": "Factdesk"})
            with connection.getresponse() as response:
                yield response
        finally:
            timer.cancel()
            connection.close()


def _connect(host: str, port: int, deadline: float) -> socket.socket:
    """Connects to an IP address that has been checked, so that a second DNS look-up cannot give another."""
    addresses = list(
        dict.fromkeys(str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
    )
    if not all(map(is_allowed, addresses)):
        raise BadValue(f"{host} is on a private network. An operator can allow it with DESK_FEED_NETWORKS.")
    for address in addresses:
        try:
            connected = socket.create_connection(
                (address, port), max(0.01, min(CONNECT_SECONDS, deadline - time.monotonic()))
            )
        except OSError:
            if address == addresses[-1]:
                raise
        else:
            break
    connected.settimeout(settings.FEED_TIMEOUT)
    return connected


def _cut_off(handle: socket.socket) -> None:
    with suppress(OSError):
        handle.shutdown(socket.SHUT_RDWR)


def _body(response: http.client.HTTPResponse) -> bytes:
    if response.status != 200:
        raise BadValue(f"The server answered {response.status} {response.reason}.")
    body = b"" if (response.length or 0) > MAX_FILE_BYTES else response.read(MAX_FILE_BYTES + 1)
    if len(body) + (response.length or 0) > MAX_FILE_BYTES:
        raise BadValue(f"It is larger than the limit of {MAX_FILE_BYTES // 1024**2} MB.")
    if response.length:  # Half a file would read as a catalogue with half its items withdrawn.
        raise BadValue("The download was cut off.")
    is_packed = (response.getheader("Content-Encoding") or "").lower() in ("gzip", "x-gzip")
    return unpacked(body) if is_packed else body
