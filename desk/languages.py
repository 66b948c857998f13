"""The languages in which the desk can write to customers."""

import re

from django.utils.translation.trans_real import parse_accept_lang_header

ENGLISH = "en"
LANGUAGES = {ENGLISH: "English", "es": "Spanish", "fr": "French", "de": "German", "pt": "Portuguese"}
_TAG = re.compile(r"([a-z]{2,3})(?:[-_][a-z0-9]{1,8}){0,4}")


def language_choices() -> dict[str, str]:
    """A function, so that a new language needs no migration."""
    return LANGUAGES


def supplied_language(tag: object) -> str:
    """The supplied language that a tag such as "pt-BR" names, or ""."""
    found = _TAG.fullmatch(tag.strip().lower()) if isinstance(tag, str) else None
    return found[1] if found and found[1] in LANGUAGES else ""


def accepted_language(header: str) -> str:
    """The supplied language that an Accept-Language header prefers, or ""."""
    accepted = (supplied_language(tag) for tag, weight in parse_accept_lang_header(header) if weight > 0)
    return next(filter(None, accepted), "")
