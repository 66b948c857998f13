"""Finds the customer's address and scheme behind the proxies that the operator trusts."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

from django.conf import settings
from django.http import HttpRequest


def through_proxies(scope: dict[str, Any]) -> dict[str, Any]:
    """Returns the scope with the client and the scheme that trusted proxies report.

    Anyone can send X-Forwarded-For, so it is read from the right, and only as far as trusted hosts wrote it.
    """
    client = (scope.get("client") or [""])[0]
    if not _is_trusted(client):
        return scope
    for hop in reversed(_header(scope, b"x-forwarded-for")):
        address = _parse_address(hop)
        if not _is_trusted(client) or not address:
            break
        client = str(address)
    forwarded = scope | {"client": [client, 0]}
    protocols = _header(scope, b"x-forwarded-proto")
    if protocols and protocols[-1] == "https":
        forwarded["scheme"] = "https" if scope["type"] == "http" else "wss"
    return forwarded


def client_address(request: HttpRequest) -> str:
    return counted_as(request.META.get("REMOTE_ADDR", ""))


def is_hidden_by_a_proxy(request: HttpRequest) -> bool:
    """Whether the request was relayed on the desk's own network, by a proxy that the operator has not named."""
    address = _parse_address(request.META.get("REMOTE_ADDR", ""))
    is_relayed = "X-Forwarded-For" in request.headers and address is not None and address.is_private
    return is_relayed and not settings.TRUSTED_PROXIES


def counted_as(client: str) -> str:
    """Returns the address under which a client is counted. One household or server holds a whole IPv6 /64."""
    address = _parse_address(client)
    if isinstance(address, IPv6Address):
        prefix = int(address) >> 64
        if not prefix:  # Such as ::1.
            return str(address)
        return str(ip_network((int(address), 64), strict=False).network_address)
    return str(address or "0.0.0.0")


def _header(scope: dict[str, Any], name: bytes) -> list[str]:
    lines = (value.decode("latin-1") for key, value in scope["headers"] if key == name)
    return [part.strip() for line in lines for part in line.split(",")]


def _parse_address(text: str) -> IPv4Address | IPv6Address | None:
    # Some proxies add the port.
    if text.startswith("["):
        host = text[1:].partition("]")[0]
    elif text.count(":") == 1:
        host = text.partition(":")[0]
    else:
        host = text
    try:
        address = ip_address(host)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def _is_trusted(client: str) -> bool:
    if not settings.TRUSTED_PROXIES:
        return False
    address = _parse_address(client)
    return address is not None and any(address in network for network in settings.TRUSTED_PROXIES)
