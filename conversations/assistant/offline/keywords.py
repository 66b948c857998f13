"""The few words of the active language that the desk reads with no model."""

import re

from django.utils.translation import pgettext

from conversations.assistant import localised

_NOT_A_WORD = re.compile(r"\W+")


def is_yes(text: str) -> bool:
    return _plain(text) in map(_plain, pgettext("typed words, separated by commas", "yes").split(","))


def with_order_in_english(text: str) -> str:
    """The message with "order" in place of the language's own word for it, by which its number is found."""
    if localised.is_english():
        return text
    wordings = [wording.strip() for wording in pgettext("typed words, separated by commas", "order").split(",")]
    longest_first = sorted(wordings, key=len, reverse=True)
    return re.sub(rf"\b(?:{'|'.join(map(re.escape, longest_first))})\b", "order", text, flags=re.I)


def _plain(text: str) -> str:
    return _NOT_A_WORD.sub(" ", text.casefold()).strip()
