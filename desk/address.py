"""The address at which customers reach the desk: from DESK_PUBLIC_URL, else from the admin."""

from typing import Any
from urllib.parse import urlsplit

from django.conf import settings

from desk.models import DeskSettings


def public_url() -> str:
    """Returns DESK_PUBLIC_URL, else the address entered in the admin, else ""."""
    return settings.PUBLIC_URL or DeskSettings.load().public_url.rstrip("/")


def root_url() -> str:
    """Returns the address for links in mail: the public one, else the one that the server listens on."""
    return public_url() or settings.LOCAL_URL


def adopt() -> None:
    """Makes this process answer to the admin's address.

    An earlier address works until a restart, so that a typo can be undone.
    """
    host = urlsplit(public_url()).hostname
    if host and host not in settings.ALLOWED_HOSTS:
        settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, host]


def with_browsers_scheme(scope: dict[str, Any]) -> dict[str, Any]:
    """Gives the scope a secure scheme if the request comes from the desk's own https page.

    Such a request came through a proxy that ended the TLS, whether or not the proxy says so.
    """
    headers = dict(scope.get("headers", ()))
    if headers.get(b"origin") == b"https://" + headers.get(b"host", b""):
        return scope | {"scheme": "https" if scope["type"] == "http" else "wss"}
    return scope
