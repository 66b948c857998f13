"""Settings that hold several values. Each reader is also the field's validator."""

import re

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

_ORIGIN = re.compile(r"(https?)://((?:\*\.)?[a-z0-9-]+(?:\.[a-z0-9-]+)*)(?::(\d{1,5}))?/?")
_USUAL_PORTS = {"http": "80", "https": "443"}


def _values(text: str) -> list[str]:
    return re.findall(r"[^\s,;]+", text)


def read_addresses(text: str) -> list[str]:
    for address in _values(text):
        try:
            validate_email(address)
        except ValidationError:
            raise ValidationError(f"“{address}” is not an e-mail address.") from None
    return _values(text)


def read_origins(text: str) -> list[str]:
    """In the form in which a browser sends them."""
    origins = []
    for written in _values(text):
        if not (origin := _ORIGIN.fullmatch(written.lower())):
            raise ValidationError(f"“{written}” is not an origin. Write it as https://shop.example, with no path.")
        scheme, host, port = origin.groups()
        origins.append(f"{scheme}://{host}" + ("" if port in (None, _USUAL_PORTS[scheme]) else f":{port}"))
    return origins


def is_listed(origin: str, origins: list[str]) -> bool:
    return any(re.fullmatch(re.escape(each).replace(r"\*", "[a-z0-9.-]+"), origin) for each in origins)
