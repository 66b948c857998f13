"""The secrets that the desk shares with the shop. Unless the operator gives them, they follow from the secret key."""

from django.conf import settings
from django.utils.crypto import salted_hmac


def webhook_secret() -> str:
    return settings.WEBHOOK_SECRET or derived("webhook")


def identity_secret() -> str:
    return settings.IDENTITY_SECRET or derived("identity")


def derived(purpose: str) -> str:
    return salted_hmac("factdesk", purpose, algorithm="sha256").hexdigest()
