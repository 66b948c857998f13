"""Formats an item's facts as text in the active language, for the quoter, the prompt and the source cards."""

import re
from collections.abc import Iterable
from datetime import date
from decimal import Decimal

from babel.lists import format_list
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy

from catalog.records import FAQ, ITEM, Detail, Money, Offer, Record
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


def joined(parts: Iterable[str]) -> str:
    """Joins the parts as a list in the active language: "A, B and C"."""
    return format_list(list(parts), "standard", localised.locale())


def label_text(label: str) -> str:
    """Translates a label of the desk's own. The catalogue's labels stay as written."""
    return str(_OWN_LABELS.get(label, label))


def label_in_a_sentence(label: str) -> str:
    """Returns the label in lower case, except in German, where nouns keep their capital."""
    return label_text(label) if localised.language() == "de" else label_text(label).lower()


def full_name(item: Record) -> str:
    """The title, with the options that every chosen variant shares."""
    offers = item.offers
    if not item.chosen or not offers:
        return item.title
    shared_options = [option for option in offers[0].options if all(option in offer.options for offer in offers)]
    if not shared_options:
        return item.title
    options = " / ".join(value for _name, value in shared_options)
    return _("{title} in {options}").format(title=item.title, options=options)


def offer_price(offer: Offer) -> str:
    if offer.price is None:
        return _("no listed price")
    price = _with_note(localised.money(offer.price), offer.price_note)
    if not offer.former_price:
        return price
    return _("{price}, reduced from {former}").format(price=price, former=localised.money(offer.former_price))


def price_text(item: Record) -> str:
    """Describes the item's price, as "$5", "$5, reduced from $8" or "from $5 to $9 per month". Empty if it has none."""
    prices = item.prices
    if not prices:
        return ""
    wordings = {offer_price(offer) for offer in item.offers}
    if len(wordings) == 1:
        return wordings.pop()
    notes = {offer.price: offer.price_note for offer in item.offers}
    lowest = _with_note(localised.money(prices[0]), notes[prices[0]])
    highest = _with_note(localised.money(prices[-1]), notes[prices[-1]])
    if len(prices) == 1:
        return lowest
    if notes[prices[0]] == notes[prices[-1]]:
        lowest = localised.money(prices[0])
    return _("from {lowest} to {highest}").format(lowest=lowest, highest=highest)


def _with_note(price: str, note: str) -> str:
    return f"{price} {note}" if note else price


def is_sold_out(item: Record) -> bool:
    return bool(item.offers) and all(offer.in_stock is False for offer in item.offers)


def stock_text(item: Record) -> str:
    """Describes the item's stock. Empty if the catalogue does not track it."""
    offers = item.offers
    if is_sold_out(item):
        return _("out of stock")
    if sold_out := [offer.label for offer in offers if offer.in_stock is False]:
        remaining = [offer.label for offer in offers if offer.in_stock is not False]
        if len(sold_out) < len(remaining):
            return _("in stock, except in {options}").format(options=joined(sold_out))
        return _("in stock in {options} only").format(options=joined(remaining))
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
    if day := detail.day:
        return localised.day(day)
    return detail.value


def detail_text(detail: Detail, today: date) -> str:
    has_begun = detail.day is not None and detail.day < today and meaning_of(detail) == START
    if has_begun:
        return _("{date} (this date has passed)").format(date=detail_value(detail))
    return detail_value(detail)


def summary(text: str, length: int = SUMMARY_LENGTH) -> str:
    """The first whole sentences of the text, up to about `length` characters or to two empty lines."""
    kept = ""
    for sentence in sentences(text[: 4 * length].split("\n\n\n")[0]):
        if kept and len(kept) + len(sentence) > length:
            break
        kept += sentence + (" " if sentence[-1] in ".!?:;," else ". ")
    if len(kept) > 2 * length:
        return kept[:length].rpartition(" ")[0] + " …"
    return kept.strip()


def facts_as_text(record: Record, section: int, today: date) -> str:
    if record.kind != ITEM:
        return record.sections[section].text if section < len(record.sections) else record.body
    name = full_name(record)
    if record.sku:
        name += f" ({record.sku})"
    price_and_stock = ", ".join(filter(None, [price_text(record), stock_text(record)]))
    lines = [f"{name}: {price_and_stock}".rstrip(": ")]
    if len(record.prices) > 1:
        lines += [f"{offer.label}: {offer_price(offer)}" for offer in record.offers[:MAX_VARIANTS]]
    lines += [f"{label_text(detail.label)}: {detail_text(detail, today)}" for detail in record.details]
    return "\n".join(filter(None, [*lines, record.url]))


def quotation(record: Record, section: int, excerpt: str) -> str:
    """An excerpt of a policy or FAQ as a block quotation, after a line that says where it is from."""
    block = "\n".join(f"> {line}".rstrip() for line in excerpt.split("\n"))
    return f"{_origin(record, section, excerpt)}\n\n{block}"


def _origin(record: Record, section: int, excerpt: str) -> str:
    title = escaped(record.title)
    # An FAQ's "Yes" answers its own question, which may not be quite the customer's.
    if record.kind == FAQ:
        return _("From our FAQ, “{question}”").format(question=title)
    heading = record.sections[section].own_heading
    if section and heading != record.title and heading not in excerpt:
        return _("From **{title}**, under “{heading}”:").format(title=title, heading=escaped(heading))
    return _("From **{title}**:").format(title=title)
