"""Recognises a customer's wish to have something about them forgotten."""

import re

from conversations.assistant.language import STATEMENTS
from conversations.assistant.memory.buffer import CUSTOMER, Memory
from conversations.assistant.memory.given_name import given_name, refuses_a_name
from conversations.assistant.protocols import Catalogue
from conversations.assistant.retrieval.examples import CLEAR, likeness_among

NAME = "name"
CATEGORIES = set(STATEMENTS["forgetting"].values()) - {"other"}
LONGEST_READ, CLAUSES_READ = 300, 4


def to_forget(text: str, catalogue: Catalogue) -> list[str]:
    """The categories of the notes that the customer wants erased."""
    text = text[:LONGEST_READ]
    found = [NAME] * refuses_a_name(text, catalogue)
    for clause in re.findall(r"[^.?!\n]+[.?!]?", text.replace(" and ", "\n"))[:CLAUSES_READ]:
        if not any(category in clause.lower() for category in CATEGORIES):
            continue  # "Erase my details" is as near to the examples, and asks for more.
        category, similarity = next(iter(likeness_among(STATEMENTS["forgetting"], clause.strip(), catalogue).items()))
        found += [category] * (category in CATEGORIES and category in clause.lower() and similarity >= CLEAR)
    return list(dict.fromkeys(found))


def name_in_the_buffer(memory: Memory, catalogue: Catalogue) -> str:
    """The latest name that the customer gave, unless they have taken it back since."""
    said = [message.text for message in memory.messages if message.role == CUSTOMER]
    for place in reversed(range(len(said))):
        if name := given_name(said[place], catalogue):
            return "" if any(NAME in to_forget(later, catalogue) for later in said[place + 1 :]) else name
    return ""
