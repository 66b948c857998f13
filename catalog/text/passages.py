"""The texts by which an entry is found. They leave out an item's price, stock and dates, so editing those is cheap.

After any change to the passages or their terms, raise `PASSAGE_FORMAT` in `catalog.models.entries`.
"""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from catalog.records import FAQ, ITEM, ITEM_FAQS, ITEMS, SHOP_TEXTS, Detail, Section
from catalog.text.sections import split_answer, split_sections
from catalog.text.terms import label_terms, text_terms
from catalog.text.words import words

LONGEST_LABEL = 60
LONGEST_ITEM_TEXT = 20_000
_LINK_ADDRESS = re.compile(r"\]\(https?://[^)]*\)")


class PassageRow(NamedTuple):
    shelf: str
    section: int
    text: str
    terms: str


def passages_of(state: dict[str, Any]) -> list[PassageRow]:
    """The passages of a published entry. One that is not yet in force is indexed ahead, and an unlisted one never."""
    variants = state["variants"].values()
    is_offered = state["kind"] != ITEM or any(variant["active"] for variant in variants)
    if not (state["active"] and is_offered) or state["unlisted"]:
        return []
    if state["kind"] == ITEM:
        return [_item_passage(state)]
    sections = split_answer(state["body"]) if state["kind"] == FAQ else split_sections(state["body"])
    texts = [(number, section_text(state["title"], section)) for number, section in enumerate(sections)]
    if state["kind"] == FAQ:
        # A question is nearer to another question than to a question with its answer.
        texts += [(0, question) for question in (state["title"], *phrasings(state["keywords"]))]
    shelf = ITEM_FAQS if state["about"] else SHOP_TEXTS
    return [PassageRow(shelf, number, text, " ".join(text_terms(text))) for number, text in dict.fromkeys(texts)]


def phrasings(keywords: str) -> list[str]:
    """An FAQ keeps the other ways to ask its question in `keywords`, one on each line."""
    return [line.strip() for line in keywords.splitlines() if line.strip()]


def section_text(title: str, section: Section) -> str:
    heading = section.heading.removeprefix(title).lstrip(" ›")
    text = _LINK_ADDRESS.sub("", section.text).replace("[", "")
    return "\n".join(part for part in (title, heading, text) if part)


def _item_passage(state: dict[str, Any]) -> PassageRow:
    details = [Detail(name, kind, value) for name, (kind, value) in state["attributes"].items()]
    text_details = [detail for detail in details if detail.kind == "text"]
    features = [detail.label for detail in details if detail.is_yes]
    options = dict.fromkeys(value for variant in state["variants"].values() for _, value in variant["options"])
    # The model reads only the start of a long text, so the description comes after the short parts.
    detail_lines = [f"{detail.label}: {detail.value}" for detail in text_details]
    short_parts = [state["title"], state["category"], *detail_lines, *features]
    text = _lines([*short_parts, state["body"][:LONGEST_ITEM_TEXT], state["keywords"], ", ".join(options)])
    values = [detail.value for detail in text_details if len(detail.value) <= LONGEST_LABEL]
    label_text = _lines([state["title"], state["category"], *values, *features])
    labels = dict.fromkeys(label_terms(words(label_text)))
    return PassageRow(ITEMS, 0, text, " ".join([*labels, *text_terms(text)]))


def _lines(parts: Iterable[str]) -> str:
    return "\n".join(filter(None, parts))
