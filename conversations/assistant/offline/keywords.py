"""Turns a short answer in the active language, such as "ja", into the English that the desk's code reads."""

import re

from django.utils.translation import pgettext_lazy

from conversations.assistant import localised

# Each translation is a list of wordings, separated by commas.
_ANSWERS = {
    "yes": pgettext_lazy("typed words, separated by commas", "yes"),
    "no": pgettext_lazy("typed words, separated by commas", "no"),
    "cancel": pgettext_lazy("typed words, separated by commas", "cancel"),
    "send a new code": pgettext_lazy("typed words, separated by commas", "send a new code"),
}
_OPENINGS = {
    "just": pgettext_lazy("typed words, separated by commas", "just"),
    "order": pgettext_lazy("typed words, separated by commas", "order"),
}
_NOT_A_WORD = re.compile(r"\W+")


def in_english(text: str) -> str:
    """The message, with a known answer or a known opening in English. Any other message is returned as it is."""
    if localised.is_english():
        return text
    for english, wordings in _ANSWERS.items():
        if _plain(text) in map(_plain, wordings.split(",")):
            return english
    for english, wordings in _OPENINGS.items():
        longest_first = sorted((wording.strip() for wording in wordings.split(",")), key=len, reverse=True)
        if opening := re.match(rf"\W*(?:{'|'.join(map(re.escape, longest_first))})\b\W+(?=\w)", text, re.I):
            return f"{english} {text[opening.end() :]}"
    return text


def _plain(text: str) -> str:
    return _NOT_A_WORD.sub(" ", text.casefold()).strip()
