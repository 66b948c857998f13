"""Formats an item's facts as text in the active language, for the quoter, the prompt and the source cards."""

import re
from collections.abc import Iterable
from datetime import date
from decimal import Decimal

from babel.lists import format_list
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy

from catalog.records import ITEM, Detail, Money, Offer, Record
from catalog.text.words import sentences
from conversations.assistant import localised
from conversations.assistant.attributes import START, meaning_of

SUMMARY_LENGTH = 260
MAX_VARIANTS = 12
_MARKDOWN = re.compile(r"[\\*`|~]|(?<=\])\(|(?<!\w)_|_(?!\w)")
_BREAKING_SPACE = re.compile(r"[^\S\u00a0\u202f]+")
_OWN_LABELS = {
    "Price": gettext_lazy("Price"),
    "Stock": gettext_lazy("Stock"),
    "About": pgettext_lazy("an item's description", "About"),
    "Link": gettext_lazy("Link"),
    "Sale ends on": gettext_lazy("Sale ends on"),
}


def escaped(text: str) -> str:
    """Escapes catalogue text so that it can be used inside Markdown."""
    # Other languages hold a price together with no-break spaces.
    text = " ".join(text.split()) if localised.is_english() else _BREAKING_SPACE.sub(" ", text).strip()
    return _MARKDOWN.sub(lambda match: "\\" + match[0], text)


def joined(parts: Iterable[str], word: str = "and") -> str:
    """`word` is "and" or "or", in any language."""
    return format_list(list(parts), "or" if word == "or" else "standard", localised.locale())


def label_text(label: str) -> str:
    """Translates a label of the desk's own. The catalogue's labels stay as written."""
    return str(_OWN_LABELS.get(label, label))


def label_in_a_sentence(label: str) -> str:
    """Lower case would be wrong for a German noun."""
    return label_text(label) if localised.language() == "de" else label_text(label).lower()


def full_name(item: Record) -> str:
    """The title, with the options that every chosen variant shares."""
    offers = item.offers
    shared = (
        [option for option in offers[0].options if all(option in offer.options for offer in offers)]
        if item.chosen and offers
        else []
    )
    options = " / ".join(value for _name, value in shared)
    return _("{title} in {options}").format(title=item.title, options=options) if shared else item.title


def offer_price(offer: Offer) -> str:
    if offer.price is None:
        return _("no listed price")
    price = _noted(localised.money(offer.price), offer.price_note)
    if not offer.former_price:
        return price
    return _("{price}, reduced from {former}").format(price=price, former=localised.money(offer.former_price))


def price_text(item: Record) -> str:
    """ "$5", "$5, reduced from $8" or "from $5 to $9 per month"; empty if there is no price."""
    prices = item.prices
    if not prices or len(wordings := {offer_price(offer) for offer in item.offers}) == 1:
        return wordings.pop() if prices else ""
    notes = {offer.price: offer.price_note for offer in item.offers}
    lowest, highest = (_noted(localised.money(price), notes[price]) for price in (prices[0], prices[-1]))
    if len(prices) == 1:
        return lowest
    if notes[prices[0]] == notes[prices[-1]]:
        lowest = localised.money(prices[0])
    return _("from {lowest} to {highest}").format(lowest=lowest, highest=highest)


def _noted(price: str, note: str) -> str:
    return f"{price} {note}" if note else price


def is_sold_out(item: Record) -> bool:
    return bool(item.offers) and all(offer.in_stock is False for offer in item.offers)


def stock_text(item: Record) -> str:
    """Describes the item's stock. Empty if the catalogue does not track it."""
    offers = item.offers
    if is_sold_out(item):
        return _("out of stock")
    if gone := [offer.label for offer in offers if offer.in_stock is False]:
        left = [offer.label for offer in offers if offer.in_stock is not False]
        if len(gone) < len(left):
            return _("in stock, except in {options}").format(options=joined(gone))
        return _("in stock in {options} only").format(options=joined(left))
    return _("in stock") if all(offer.in_stock for offer in offers) else ""


def option_lists(item: Record) -> list[tuple[str, str]]:
    values: dict[str, dict[str, None]] = {}
    for offer in item.offers:
        for name, value in offer.options:
            values.setdefault(name, {})[value] = None
    # Shopify calls the option of a product without options "Title".
    return [(name, ", ".join(choices)) for name, choices in values.items() if name != "Title" or len(choices) > 1]


def detail_value(detail: Detail) -> str:
    """`detail.shown` in the active language."""
    if detail.kind == "money":
        amount, currency = detail.value.split()
        return localised.money(Money(Decimal(amount), currency))
    if detail.kind == "boolean":
        return {"yes": _("yes"), "no": _("no")}.get(detail.value, detail.value)
    return localised.day(day) if (day := detail.day) else detail.value


def detail_text(detail: Detail, today: date) -> str:
    has_begun = detail.day is not None and detail.day < today and meaning_of(detail) == START
    return _("{date} (this date has passed)").format(date=detail_value(detail)) if has_begun else detail_value(detail)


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
    lines += [f"{label_text(detail.label)}: {detail_text(detail, today)}" for detail in record.details]
    return "\n".join(filter(None, [*lines, record.url]))
