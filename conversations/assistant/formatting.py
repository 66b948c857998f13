"""Formats an item's facts as text, for the quoter, the prompt and the source cards."""

import re
from collections.abc import Iterable
from datetime import date

from catalog.evidence import ITEM, Detail, Offer, Record
from catalog.text.words import sentences
from conversations.assistant.attributes import START, meaning_of

SUMMARY_LENGTH = 260
MAX_VARIANTS = 12
_MARKDOWN = re.compile(r"[\\*`|~]|(?<=\])\(|(?<!\w)_|_(?!\w)")


def escaped(text: str) -> str:
    """Escapes catalogue text so that it can be used inside Markdown."""
    return _MARKDOWN.sub(lambda match: "\\" + match[0], " ".join(text.split()))


def joined(parts: Iterable[str], word: str = "and") -> str:
    *rest, last = list(parts) or [""]
    return f"{', '.join(rest)} {word} {last}" if rest else last


def full_name(item: Record) -> str:
    """The title, with the options that every chosen variant shares."""
    offers = item.offers
    shared = (
        [option for option in offers[0].options if all(option in offer.options for offer in offers)]
        if item.chosen and offers
        else []
    )
    return f"{item.title} in {' / '.join(value for _, value in shared)}" if shared else item.title


def offer_price(offer: Offer) -> str:
    if offer.price is None:
        return "no listed price"
    return f"{offer.price}, reduced from {offer.former_price}" if offer.former_price else str(offer.price)


def price_text(item: Record) -> str:
    """ "$5", "$5, reduced from $8" or "from $5 to $9"; empty if there is no price."""
    prices = item.prices
    if len(prices) > 1:
        return f"from {prices[0]} to {prices[-1]}"
    wordings = {offer_price(offer) for offer in item.offers}
    return "" if not prices else wordings.pop() if len(wordings) == 1 else str(prices[0])


def is_sold_out(item: Record) -> bool:
    return bool(item.offers) and all(offer.in_stock is False for offer in item.offers)


def stock_text(item: Record) -> str:
    """Describes the item's stock. Empty if the catalogue does not track it."""
    offers = item.offers
    if is_sold_out(item):
        return "out of stock"
    if gone := [offer.label for offer in offers if offer.in_stock is False]:
        left = [offer.label for offer in offers if offer.in_stock is not False]
        return f"in stock, except in {joined(gone)}" if len(gone) < len(left) else f"in stock in {joined(left)} only"
    return "in stock" if all(offer.in_stock for offer in offers) else ""


def option_lists(item: Record) -> list[tuple[str, str]]:
    values: dict[str, dict[str, None]] = {}
    for offer in item.offers:
        for name, value in offer.options:
            values.setdefault(name, {})[value] = None
    # Shopify calls the option of a product without options "Title".
    return [(name, ", ".join(choices)) for name, choices in values.items() if name != "Title" or len(choices) > 1]


def detail_text(detail: Detail, today: date) -> str:
    has_begun = detail.day is not None and detail.day < today and meaning_of(detail) == START
    return f"{detail.shown} (this date has passed)" if has_begun else detail.shown


def summary(text: str, length: int = SUMMARY_LENGTH) -> str:
    """The first whole sentences of the text, up to about `length` characters or to two empty lines."""
    kept = ""
    for sentence in sentences(text[: 4 * length].split("\n\n\n")[0]):
        if kept and len(kept) + len(sentence) > length:
            break
        kept += sentence + (" " if sentence[-1] in ".!?:;," else ". ")
    return kept.strip() if len(kept) <= 2 * length else kept[:length].rpartition(" ")[0] + " …"


def facts_as_text(record: Record, section: int, today: date) -> str:
    if record.kind != ITEM:
        return record.sections[section].text if section < len(record.sections) else record.body
    name = full_name(record) + (f" ({record.sku})" if record.sku else "")
    lines = [f"{name}: {', '.join(filter(None, [price_text(record), stock_text(record)]))}".rstrip(": ")]
    if len(record.prices) > 1:
        lines += [f"{offer.label}: {offer_price(offer)}" for offer in record.offers[:MAX_VARIANTS]]
    lines += [f"{detail.label}: {detail_text(detail, today)}" for detail in record.details]
    return "\n".join(filter(None, [*lines, record.url]))
