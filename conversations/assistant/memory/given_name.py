"""Finds the name by which customers introduce themselves."""

import re

from conversations.assistant.language import FUNCTION_WORDS
from conversations.assistant.protocols import Catalogue

_NOT_NAMES = frozenset(
    "asap back later soon now today tonight tomorrow anytime urgently immediately directly instead wrong incorrect "
    "missing misspelled misspelt monday tuesday wednesday thursday friday saturday sunday".split()
)
_AFTER_A_NAME = re.compile(
    r"(?: (?!wrong|incorrect)[a-z]+)? *(?:[,.!\n]|$)| (?:and|here|i|what|how|do|can|is|by the way)\b", re.I
)
_INTRODUCTION = re.compile(
    r"\b(?:(?P<sure>my name(?: is|['’]s)|call me|i(?: am|['’]m) called)|i['’]?m|i am|this is) +"
    r"(?P<name>[^\W\d_]{2,20}(?: (?-i:[A-Z])[^\W\d_]{1,20})?)\b(?P<end> *(?:[,.!]|$|and\b|here\b))?",
    re.I,
)


def given_name(text: str, catalogue: Catalogue) -> str:
    """The name in "my name is Asha" or "I'm Asha"; but "I'm new" and "I'm German" give none."""
    for match in _INTRODUCTION.finditer(text):
        name = match["name"]
        first = name.split()[0].lower()
        is_set_apart = name[0].isupper() and match["end"] is not None and not catalogue.lexicon.knows(first)
        is_adjective = first.endswith(("ish", "ese", "ican", "dian", "ing", "ed")) and catalogue.is_word(first)
        # "My name is spelled wrong", "call me later".
        runs_on = name.islower() and catalogue.is_word(first) and not _AFTER_A_NAME.match(text, match.end("name"))
        if first not in FUNCTION_WORDS | _NOT_NAMES and (
            (match["sure"] and not runs_on) or (is_set_apart and not is_adjective)
        ):
            return name.title() if name.islower() else name
    return ""
