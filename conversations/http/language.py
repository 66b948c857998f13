"""Chooses the language of a customer's request. Staff views never call this, and so stay English."""

from django.http import HttpRequest

from conversations.exceptions import Refused
from desk.languages import LANGUAGES, accepted_language, supplied_language
from desk.models import DeskSettings


def browser_language(request: HttpRequest) -> str:
    """The language in Accept-Language, or "" if the desk has none of them. The chat page sets it to its own."""
    return accepted_language(request.headers.get("Accept-Language", ""))


def page_language(request: HttpRequest, desk: DeskSettings) -> str:
    """The language in the query string, else the browser's, else the desk's.

    A shop may give the widget any language of its own pages, so one that is not supplied is passed over.
    """
    return supplied_language(request.GET.get("language")) or browser_language(request) or desk.language


def checked_language(tag: object) -> str:
    language = supplied_language(tag)
    if not language and tag not in (None, ""):
        raise Refused(f"language must be one of: {', '.join(LANGUAGES)}. It may have a region, as in pt-BR.")
    return language
