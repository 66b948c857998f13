"""Identifies a customer, by a random token or by an identity that the shop has signed."""

import re
import time
from dataclasses import dataclass, field
from datetime import timedelta

import jwt
from django.core import signing
from django.http import HttpRequest
from django.utils.translation import gettext_lazy

from conversations.chat import owners
from conversations.exceptions import Refused
from conversations.validators import checked_address, checked_text
from desk.secrets import identity_secret
from desk.security import bearer_token

COOKIE = "factdesk_customer"
SIGNED_IN_FOR = timedelta(hours=12)
CLOCK_SKEW_SECONDS = 60
FURTHEST_EXPIRY = timedelta(days=1000 * 365)  # A time in milliseconds, read as seconds, is over 50,000 years away.
_SALT = "factdesk.visitor"


@dataclass(frozen=True)
class Visitor:
    owner: str
    identity: dict[str, str] = field(default_factory=dict)


def is_a_secret(token: object) -> bool:
    return isinstance(token, str) and bool(re.fullmatch(r"[\w-]{43}", token))


def visitor_for_token(token: str) -> Visitor | None:
    if is_a_secret(token):
        return Visitor(owners.owner_of(token))
    try:
        identity = signing.loads(token, salt=_SALT, max_age=SIGNED_IN_FOR)
    except (signing.BadSignature, UnicodeError):
        return None
    return Visitor(owners.owner_known_as(identity["id"]), identity)


def visitor_of(request: HttpRequest) -> Visitor:
    token = bearer_token(request)
    if visitor := visitor_for_token(token or request.COOKIES.get(COOKIE, "")):
        return visitor
    if token:
        raise Refused(gettext_lazy("This chat has been open for too long. Reload the page."), 403)
    raise Refused(gettext_lazy("This chat needs its cookie. Allow cookies for this site and reload the page."), 403)


def token_for(signed_identity: object) -> str:
    """Exchanges the shop's short-lived JSON Web Token for a token of the desk's own."""
    try:
        claims = jwt.decode(
            str(signed_identity),
            identity_secret(),
            algorithms=["HS256"],
            options={"require": ["sub", "exp"], "verify_sub": False},
            leeway=CLOCK_SKEW_SECONDS,
        )
    except (jwt.InvalidTokenError, UnicodeError) as error:
        raise Refused(f"The signed identity is not valid: {error}", 403) from None
    if int(claims["exp"]) > time.time() + FURTHEST_EXPIRY.total_seconds():
        raise Refused("The signed identity is not valid: its exp must be in seconds, not milliseconds.", 403)
    subject = str(claims["sub"]) if type(claims["sub"]) is int else claims["sub"]
    identity = {"id": checked_text(subject, "identity's sub", 200)}
    if claims.get("name"):
        identity["name"] = checked_text(claims["name"], "identity's name", 100)
    if claims.get("email"):
        identity["email"] = checked_address(claims["email"])
    return signing.dumps(identity, salt=_SALT)
