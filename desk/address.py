"""The address at which customers reach the desk: from DESK_PUBLIC_URL, else from the admin."""

from typing import Any
from urllib.parse import urlsplit

from django.conf import settings

from desk.models import DeskSettings


def public_url() -> str:
    """Empty if neither names one."""
    return settings.PUBLIC_URL or DeskSettings.load().public_url.rstrip("/")


def root_url() -> str:
    """For links in mail. With no public address, it is the one that the server listens on."""
    return public_url() or settings.LOCAL_URL


def adopt() -> None:
    """Makes this process answer to the admin's address.

    An earlier address works until a restart, so that a typo can be undone.
    """
    host = urlsplit(public_url()).hostname
    if host and host not in settings.ALLOWED_HOSTS:
        settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, host]


def with_browsers_scheme(scope: dict[str, Any]) -> dict[str, Any]:
    """A request from the desk's own https page came through a proxy that ended the TLS, whether or not that says so."""
    headers = dict(scope.get("headers", ()))
    if headers.get(b"origin") == b"https://" + headers.get(b"host", b""):
        return scope | {"scheme": "https" if scope["type"] == "http" else "wss"}
    return scope
