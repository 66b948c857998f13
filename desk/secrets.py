"""Derives from the secret key the secrets that the desk shares with the shop, and the key that encrypts stored ones."""

import base64

from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings
from django.utils.crypto import salted_hmac


def webhook_secret() -> str:
    return settings.WEBHOOK_SECRET or derived("webhook")


def identity_secret() -> str:
    return settings.IDENTITY_SECRET or derived("identity")


def derived(purpose: str) -> str:
    return salted_hmac("factdesk", purpose, algorithm="sha256").hexdigest()


def fingerprint(key: str) -> str:
    """Returns a hash that tells one secret key from another, and gives neither away."""
    return salted_hmac("factdesk", "fingerprint", secret=key, algorithm="sha256").hexdigest()


def encrypt(text: str) -> str:
    return _cipher().encrypt(text.encode()).decode()


def decrypt(token: str) -> str | None:
    """Returns the plain text, or None if it was encrypted under another secret key."""
    try:
        return _cipher().decrypt(token).decode()
    except InvalidToken:
        return None


def _cipher() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(bytes.fromhex(derived("stored secrets"))))
