"""The languages in which the desk can write to customers."""

import re

from django.utils.translation.trans_real import parse_accept_lang_header

ENGLISH = "en"
LANGUAGES = {ENGLISH: "English", "es": "Spanish", "fr": "French", "de": "German", "pt": "Portuguese"}
_TAG = re.compile(r"([a-z]{2,3})(?:[-_][a-z0-9]{1,8}){0,4}")


def language_choices() -> dict[str, str]:
    """Returns the choices of a language field. It is a function so that a new language needs no migration."""
    return LANGUAGES


def supplied_language(tag: object) -> str:
    """The supplied language that a tag such as "pt-BR" names, or ""."""
    if not isinstance(tag, str):
        return ""
    match = _TAG.fullmatch(tag.strip().lower())
    return match[1] if match and match[1] in LANGUAGES else ""


def accepted_language(header: str) -> str:
    """The supplied language that an Accept-Language header prefers, or ""."""
    for tag, weight in parse_accept_lang_header(header):
        if weight > 0 and (language := supplied_language(tag)):
            return language
    return ""
