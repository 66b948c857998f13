"""The address at which customers reach the desk: from DESK_PUBLIC_URL, else from the admin."""

from typing import Any
from urllib.parse import urlsplit

from django.conf import settings

from desk.models import DeskSettings

_adopted = urlsplit("")


def public_url() -> str:
    """Empty if neither names one."""
    return settings.PUBLIC_URL or DeskSettings.load().public_url.rstrip("/")


def root_url() -> str:
    """For links in mail. With no public address, it is the one that the server listens on."""
    return public_url() or settings.LOCAL_URL


def adopt() -> None:
    """Makes this process answer to the admin's address, and no longer to an earlier one."""
    global _adopted
    wanted = urlsplit("" if settings.PUBLIC_URL else public_url())
    if wanted == _adopted:
        return
    hosts = list(settings.ALLOWED_HOSTS)
    if _adopted.hostname in hosts:
        hosts.remove(_adopted.hostname)
    if wanted.hostname:
        hosts.append(wanted.hostname)
    settings.ALLOWED_HOSTS, _adopted = hosts, wanted


def with_public_scheme(scope: dict[str, Any]) -> dict[str, Any]:
    """A request for an https address came through a proxy that ended the TLS, whether or not that says so."""
    if _adopted.scheme == "https" and (b"host", _adopted.netloc.encode()) in scope.get("headers", ()):
        return scope | {"scheme": "https" if scope["type"] == "http" else "wss"}
    return scope
