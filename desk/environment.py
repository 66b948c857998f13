"""Reads the operator's configuration: the process environment first, then `.env`."""

import math
import os
import re
import secrets
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured
from dotenv import dotenv_values
from environ import Env
from filelock import FileLock
from platformdirs import user_data_path

PACKAGE = Path(__file__).resolve().parent
IS_CHECKOUT = not (PACKAGE / "templates").is_dir()
ASSETS = PACKAGE.parent if IS_CHECKOUT else PACKAGE

_values = {
    **dotenv_values((PACKAGE.parent if IS_CHECKOUT else Path.cwd()) / ".env", encoding="utf-8-sig"),
    **os.environ,
}


def text(name: str, default: str = "") -> str:
    """Returns a variable's value or the default. One set to nothing counts as unset, and still overrides `.env`."""
    return (_values.get(name) or "").strip() or default


def seconds(name: str, default: float) -> float:
    try:
        value = float(text(name, str(default)))
    except ValueError:
        value = math.nan
    if not 0 < value < math.inf:
        raise ImproperlyConfigured(f"{name} must be a number of seconds above zero, not {text(name)!r}.")
    return value


def count(name: str, default: int) -> int:
    value = text(name, str(default))
    if not re.fullmatch(r"[1-9][0-9]{0,8}", value):
        raise ImproperlyConfigured(f"{name} must be a whole number above zero, not {value!r}.")
    return int(value)


def choice(name: str, default: str, *others: str) -> str:
    value = text(name, default).lower()
    if value not in (default, *others):
        raise ImproperlyConfigured(f"{name} must be {' or '.join([default, *others])}, not {text(name)!r}.")
    return value


def secret(name: str, shortest: int) -> str:
    if 0 < len(text(name)) < shortest:
        raise ImproperlyConfigured(f"{name} must have at least {shortest} characters.")
    return text(name)


def temperature(name: str) -> float | None:
    if value := text(name):
        if not re.fullmatch(r"[01](?:\.\d+)?|2(?:\.0+)?", value):
            raise ImproperlyConfigured(f"{name} must be a number from 0 to 2, not {value!r}.")
        return float(value)
    return None


def networks(name: str) -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(network, strict=False) for network in text(name).replace(",", " ").split()]
    except ValueError:
        raise ImproperlyConfigured(
            f"{name} must be addresses or networks such as 10.0.0.0/8, not {text(name)!r}."
        ) from None


def url(name: str) -> str:
    return address(name, "http", "https").rstrip("/")


def address(name: str, *schemes: str, needs_host: bool = True) -> str:
    """Returns a URL with one of the schemes, or "". The error does not repeat the value, which may hold a password."""
    value = text(name)
    try:
        parts = urlsplit(value)
        valid = parts.scheme in schemes and bool(parts.hostname or not needs_host) and parts.port != 0
    except ValueError:
        valid = False
    if value and not valid:
        starts = " or ".join(f"{scheme}://" for scheme in schemes)
        raise ImproperlyConfigured(f"{name} must be an address that starts with {starts}.")
    return value


def mail_server(name: str) -> dict[str, Any]:
    """Returns Django's mail settings from the URL in a variable, or {} if it is unset."""
    if not (value := address(name, "smtp", "smtp+tls", "smtp+ssl", "smtps")):
        return {}
    server = Env.email_url_config(value.replace("smtps://", "smtp+ssl://", 1))
    if server.get("EMAIL_USE_SSL"):
        usual_port = 465
    elif server.get("EMAIL_USE_TLS"):
        usual_port = 587
    else:
        usual_port = 25
    return server | {"EMAIL_PORT": server["EMAIL_PORT"] or usual_port}


def data_folder() -> Path:
    default = PACKAGE.parent / "data" if IS_CHECKOUT else user_data_path("factdesk")
    folder = Path(text("DESK_DATA_DIR", str(default))).expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(
            f"Cannot use {folder} as the data folder (DESK_DATA_DIR): {error.strerror}."
        ) from None
    if not os.access(folder, os.W_OK):
        raise ImproperlyConfigured(f"The data folder {folder} (DESK_DATA_DIR) is not writable.")
    return folder


def secret_key(folder: Path) -> str:
    path = folder / "secret_key"
    with FileLock(folder / "secret_key.lock"):
        if not path.exists() or not path.read_text().strip():
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text().strip()
