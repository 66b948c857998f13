"""A product, brand or discount code that the evidence does not have is an invention, whatever is said of it."""

import re
from collections.abc import Iterator

from catalog.evidence import Record
from catalog.text.figures import Kind
from catalog.text.figures.scanner import blank
from catalog.text.words import WORD, fold, singular, words
from conversations.assistant.factcheck.draft import Draft
from conversations.assistant.factcheck.verdict import Grounds, Violation
from conversations.assistant.language import (
    ATTRIBUTE_WORDS,
    FUNCTION_WORDS,
    NEUTRAL,
    PRODUCT_NOUNS,
    SIZES,
    TERMS,
    UNITS_OF_SALE,
    root,
    roots,
)

_LABELS = "faq first second third former latter category sku investment news".split()
_ORDINARY = (
    roots(" ".join([*FUNCTION_WORDS, *PRODUCT_NOUNS, *UNITS_OF_SALE, *ATTRIBUTE_WORDS, *SIZES, *_LABELS])) | NEUTRAL
)
_OPENS = re.compile(r"(?:^|[:|–—(\"“\[]|\s-)\s*$")
_AFTER_CODE = re.compile(r"\b(?:code|coupon|voucher)(?: is|:)? [\"'“]?$", re.I)
_IS_PRICED = re.compile(r"(?: course| class)?(?: (?:costs?|is|are)(?: only| just| priced at)?|:) $", re.I)


def check_names(draft: Draft, grounds: Grounds) -> Iterator[Violation]:
    known = roots(" ".join([grounds.names, *map(_all_text, grounds.records)]))
    asked = roots(grounds.question)
    text = blank(draft.unnamed, ((figure.start, figure.end) for figure in draft.figures))
    for statement in draft.statements:
        prices = [figure.start for figure in statement.figures if figure.kind is Kind.MONEY]
        for match in WORD.finditer(text, statement.start, statement.end):
            word, before = match[0], text[max(statement.start, match.start() - 20) : match.start()]
            if root(fold(word)) in known or root(singular(fold(word))) in known or len(word) < 2:
                continue
            is_ordinary = root(fold(word)) in _ORDINARY or root(fold(word)) in TERMS
            is_code = (word.isupper() and len(word) > 3 and not is_ordinary) or (
                _AFTER_CODE.search(before) and (word.isupper() or not is_ordinary)
            )
            is_proper = (
                word[0].isupper() and not _OPENS.search(before) and not (root(fold(word)) in asked and not prices)
            )
            has_a_price = (
                any(_IS_PRICED.fullmatch(text, match.end(), start) for start in prices) and not statement.mentions
            )
            if is_code or (not is_ordinary and (is_proper or has_a_price)):
                yield Violation("code" if is_code else "name", *match.span(), "It has no such name or code.")


def _all_text(record: Record) -> str:
    parts = [record.title, record.category, *(f"{section.heading} {section.text}" for section in record.sections)]
    if not record.sections:
        parts += [record.body, *(f"{detail.label} {detail.shown}" for detail in record.details)]
        parts += (
            f"{offer.sku} {' '.join(word for option in offer.options for word in option)}"
            for offer in record.all_offers
        )
    return " ".join(dict.fromkeys(words(" ".join(parts))))
