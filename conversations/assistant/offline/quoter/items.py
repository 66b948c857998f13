"""Writes the quoter's replies about items: one fact, an overview, a numbered list or a comparison."""

from datetime import date
from decimal import Decimal

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, gettext_noop, ngettext, pgettext

from catalog.records import Detail, Money, Record
from conversations.assistant import formatting, localised
from conversations.assistant.attributes import (
    ABOUT,
    DURATION,
    OF_VARIANTS,
    OPTIONS,
    PRICE,
    START,
    STOCK,
    can_answer,
    details_for,
    is_asked_option,
    meaning_of,
)
from conversations.assistant.formatting import escaped, label_text
from conversations.assistant.offline.plan import Items, Remark
from conversations.assistant.offline.quoter.labels import attribute_label, choice_label

MAY_HELP = gettext_noop("I'm not sure that it answers your question, but this may help.")
MAX_COLUMNS = 3
MAX_VARIANT_LINES = 12
MAX_DETAILS = 8
DESCRIPTION_LENGTH = 600
_LEADS = {
    Remark.CORRECTION: gettext_lazy("That doesn't match what our catalogue says today."),
    Remark.CONFIRMATION: gettext_lazy("That matches our catalogue."),
    Remark.CLOSEST: gettext_lazy("This may help. The closest match I found:"),
    Remark.NO_SUCH_VARIANT: gettext_lazy("That option isn't on offer."),
    Remark.CHEAPEST: gettext_lazy("The lowest price:"),
    Remark.DEAREST: gettext_lazy("The highest price:"),
    Remark.SOONEST: gettext_lazy("The earliest start:"),
    Remark.SHORTEST: gettext_lazy("The shortest:"),
    Remark.LONGEST: gettext_lazy("The longest:"),
    Remark.LIGHTEST: gettext_lazy("The lightest:"),
    Remark.HEAVIEST: gettext_lazy("The heaviest:"),
}
_LIST_LEADS = {
    Remark.CLOSEST: gettext_lazy("These may help. They are the closest matches I found:"),
    Remark.CHEAPEST: gettext_lazy("The lowest price is shared by these:"),
    Remark.DEAREST: gettext_lazy("The highest price is shared by these:"),
    Remark.SOONEST: gettext_lazy("The earliest start is shared by these:"),
    Remark.SHORTEST: gettext_lazy("The shortest is shared by these:"),
    Remark.LONGEST: gettext_lazy("The longest is shared by these:"),
    Remark.LIGHTEST: gettext_lazy("The lightest is shared by these:"),
    Remark.HEAVIEST: gettext_lazy("The heaviest is shared by these:"),
}


def describe(answer: Items, today: date) -> str:
    items = answer.records
    if len(items) == 1:
        if answer.excerpt and answer.remark is Remark.CLOSEST:
            return f"{_(MAY_HELP)} {_single_item(answer, today)}"
        lead = _LEADS.get(answer.remark, "")
        return f"{lead} {_single_item(answer, today)}".strip()
    is_table = answer.compare and len(items) <= MAX_COLUMNS
    body = _table(answer, today) if is_table else _numbered_list(answer, today)
    blocks = [_list_lead(answer), body, _arithmetic(answer)]
    if answer.search and answer.matches > answer.search.offset + len(items):
        # Translators: Keep “show more” in English. The desk reads it only so.
        blocks.append(_("Say “show more” for the rest."))
    return "\n\n".join(filter(None, blocks))


def _name(item: Record, always_with_sku: bool = False) -> str:
    name = f"**{escaped(formatting.full_name(item))}**"
    # Some shops' SKUs are whole phrases. The card under the reply shows those.
    if item.sku and item.sku != item.title and (always_with_sku or " " not in item.sku):
        return f"{name} ({escaped(item.sku)})"
    return name


def _single_item(answer: Items, today: date) -> str:
    """Describes one item: a sentence with its main facts, bullets for the others, and any closing remarks."""
    item = answer.records[0]
    asks = answer.asks
    if answer.excerpt and not asks:
        return _("Our catalogue says this of {name}: “{excerpt}”").format(
            name=_name(item), excerpt=escaped(answer.excerpt)
        )
    is_overview = not asks or ABOUT in asks
    predicates = _price_and_stock(item, asks, is_overview)
    details = list(item.details[:MAX_DETAILS]) if is_overview else []
    for ask in asks:
        for detail in details_for(item, ask):
            if detail in details:
                continue
            if predicate := _as_predicate(detail, today):
                predicates.append(predicate)
            else:
                details.append(detail)
    bullets = _bullets(item, details, asks, is_overview, today)
    opening = _opening(answer, predicates, is_overview, has_bullets=bool(bullets))
    return "\n\n".join(filter(None, [opening, "\n".join(bullets), *_closing_remarks(answer)]))


def _price_and_stock(item: Record, asks: tuple[str, ...], is_overview: bool) -> list[str]:
    """The predicates, such as "costs £20", that give the item's price and stock where those are wanted."""
    predicates = []
    if PRICE in asks or (is_overview and item.prices):
        predicates.append(_price(item))
    if (STOCK in asks or formatting.is_sold_out(item)) and (stock := formatting.stock_text(item)):
        predicates.append(pgettext("said of an item", "is {in_stock}").format(in_stock=escaped(stock)))
    elif STOCK in asks and not details_for(item, STOCK):
        predicates.append(pgettext("said of an item", "is in our catalogue, which gives no stock level for it"))
    return predicates


def _bullets(item: Record, details: list[Detail], asks: tuple[str, ...], is_overview: bool, today: date) -> list[str]:
    lines = [(detail.label, formatting.detail_text(detail, today)) for detail in details]
    lines += _built_in_lines(item, asks, is_overview)
    bullets = []
    for label, value in lines:
        text = value if label == "Link" else escaped(value)
        bullets.append(f"- {escaped(label_text(label))}: {text}")
    asks_price_or_variants = any(ask == PRICE or ask in OF_VARIANTS for ask in asks)
    if asks_price_or_variants and len({offer.price for offer in item.offers}) > 1:
        bullets += _variant_prices(item)
    return bullets


def _opening(answer: Items, predicates: list[str], is_overview: bool, has_bullets: bool) -> str:
    """The first paragraph about one item: its name and predicates, and in an overview its description."""
    item = answer.records[0]
    if predicates:
        # Translators: {predicates} is a list of the messages whose context is "said of an item".
        text = _("{name} {predicates}.").format(name=_name(item), predicates=formatting.joined(predicates))
    elif has_bullets:
        text = f"{_name(item)}:"
    else:
        text = _name(item)
    wants_a_total = answer.count > 1 and PRICE in answer.asks
    if wants_a_total and len(item.prices) == 1 and not any(offer.price_note for offer in item.offers):
        text += f" {_total_for_count(item.prices[0], answer.count)}"

    summary_length = DESCRIPTION_LENGTH if answer.asks else formatting.SUMMARY_LENGTH
    if is_overview and (summary := formatting.summary(item.body, summary_length)):
        separator = " " if predicates else ": "
        return text.removesuffix(":") + separator + escaped(summary)
    if predicates or has_bullets:
        return text
    return _in_catalogue_sentence(item)


def _total_for_count(price: Money, count: int) -> str:
    total = localised.money(Money(price.amount * count, price.currency))
    return ngettext("{count} of them comes to {total}.", "{count} of them come to {total}.", count).format(
        count=count, total=total
    )


def _in_catalogue_sentence(item: Record) -> str:
    if not item.category:
        return _("{name} is in our catalogue.").format(name=_name(item))
    return _("{name} is in our catalogue, under {category}.").format(name=_name(item), category=escaped(item.category))


def _closing_remarks(answer: Items) -> list[str]:
    remarks = []
    if answer.excerpt:
        remarks.append(_("Our catalogue also says: “{excerpt}”").format(excerpt=escaped(answer.excerpt)))
    item = answer.records[0]
    missing_labels = [attribute_label(ask) for ask in answer.asks if ask != PRICE and not can_answer(item, ask)]
    if missing_labels:
        attributes = formatting.joined(missing_labels, "or")
        remarks.append(_("Our catalogue doesn't give its {attributes}.").format(attributes=attributes))
    return remarks


def _price(item: Record) -> str:
    if not item.prices:
        return pgettext("said of an item", "has no price in our catalogue")
    return pgettext("said of an item", "costs {price}").format(price=escaped(formatting.price_text(item)))


def _as_predicate(detail: Detail, today: date) -> str:
    """Words a start date or a duration for a sentence, where these common facts read better. "" for any other."""
    if detail.day and meaning_of(detail) == START and detail.name != "date":
        if detail.day >= today:
            return pgettext("said of an item", "starts on {date}").format(date=localised.day(detail.day))
        return pgettext("said of an item", "has already started, on {date}").format(date=localised.day(detail.day))
    if detail.kind == "duration" and detail.name.lower() == DURATION:
        return pgettext("said of an item", "runs for {duration}").format(duration=escaped(detail.shown))
    return ""


def _built_in_lines(item: Record, asks: tuple[str, ...], is_overview: bool) -> list[tuple[str, str]]:
    """The label and value of each option, SKU and link that is wanted. These are not among the item's details."""
    shows_all_options = is_overview and not item.chosen
    lines = []
    for name, values in formatting.option_lists(item):
        if shows_all_options or is_asked_option(name, asks):
            lines.append((name, values))
    if "code" in asks:
        lines += [(f"SKU {offer.label}".strip(), offer.sku) for offer in item.offers[:MAX_VARIANT_LINES] if offer.sku]
    if "link" in asks and item.url:
        lines.append(("Link", item.url))
    return lines


def _variant_prices(item: Record) -> list[str]:
    """One bullet for each price, lowest first, with the variants that have it."""
    labels_by_price: dict[str, list[str]] = {}
    for offer in sorted(item.offers, key=lambda offer: offer.price.amount if offer.price else 0):
        price = escaped(formatting.offer_price(offer))
        labels_by_price.setdefault(price, []).append(escaped(offer.label or offer.sku))
    bullets = [f"- {', '.join(labels)}: {price}" for price, labels in labels_by_price.items()]
    return bullets[:MAX_VARIANT_LINES]


def _list_lead(answer: Items) -> str:
    if answer.remark in _LIST_LEADS:
        return str(_LIST_LEADS[answer.remark])
    if not answer.search or answer.compare:
        return str(_LEADS.get(answer.remark, ""))
    if answer.search.offset:
        return _("Here are more:")
    if answer.matches > len(answer.records):
        lead = ngettext(
            "I found {count} match. Here is the first:", "I found {count} matches. Here are the first:", answer.matches
        )
    else:
        lead = ngettext("I found {count} match:", "I found {count} matches:", len(answer.records))
    return lead.format(count=localised.number(max(answer.matches, len(answer.records))))


def _facts(item: Record, asks: tuple[str, ...], today: date) -> dict[str, str]:
    """The item's values for a list or a table, by label."""
    facts = {"Price": formatting.price_text(item)}
    if STOCK in asks or formatting.is_sold_out(item):
        facts["Stock"] = formatting.stock_text(item)
    details = [detail for ask in asks for detail in details_for(item, ask)]
    facts |= {detail.label: formatting.detail_text(detail, today) for detail in details}
    return facts | dict(_built_in_lines(item, asks, is_overview=False))


def _numbered_list(answer: Items, today: date) -> str:
    lines = []
    for number, item in enumerate(answer.records, 1):
        line = f"{number}. {_name_in_list(item, answer.records)}"
        if facts := _facts_in_list(item, answer, today):
            line += f": {escaped(facts)}"
        lines.append(line)
    return "\n".join(lines)


def _name_in_list(item: Record, items: tuple[Record, ...]) -> str:
    """The item's name, with what tells it from its namesakes unless that is the price, which the list gives anyway."""
    label = choice_label(item, items)
    full_name = formatting.full_name(item)
    if label in (full_name, f"{full_name} ({formatting.price_text(item)})"):
        return _name(item)
    return f"**{escaped(label)}**"


def _facts_in_list(item: Record, answer: Items, today: date) -> str:
    facts = _facts(item, answer.asks, today)
    price = facts.pop("Price")
    if not price and PRICE in answer.asks:
        price = _("no listed price")
    phrases = [price, facts.pop("Stock", "")]
    phrases += [f"{formatting.label_in_a_sentence(label)}: {value}" for label, value in facts.items()]
    sentences = [", ".join(filter(None, phrases))]
    if ABOUT in answer.asks or answer.remark is Remark.CLOSEST:
        sentences.append(formatting.summary(item.body, 120))
    return ". ".join(filter(None, sentences))


def _table(answer: Items, today: date) -> str:
    columns = []
    for item in answer.records:
        facts = _facts(item, answer.asks or (STOCK, OPTIONS), today)
        if not answer.asks or answer.asks == (PRICE,):
            facts |= {detail.label: formatting.detail_text(detail, today) for detail in item.details[:MAX_DETAILS]}
            facts["About"] = formatting.summary(item.body, 120)
        columns.append(facts)
    labels = dict.fromkeys(label for facts in columns for label, value in facts.items() if value)
    header = ["", *(_name(item, always_with_sku=True) for item in answer.records)]
    rows = [header, ["---"] * len(header)]
    for label in labels:
        cells = [escaped(facts.get(label) or "–") for facts in columns]
        rows.append([escaped(label_text(label)), *cells])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _arithmetic(answer: Items) -> str:
    """A sentence with the total of the prices, or the difference between two. "" if neither is wanted or possible."""
    prices = [item.prices[0] for item in answer.records if len(item.prices) == 1]
    # A price a month and a price paid once have no sum.
    notes = {offer.price_note for item in answer.records for offer in item.offers}
    if len(prices) < len(answer.records) or len({price.currency for price in prices}) > 1 or any(notes):
        return ""
    if answer.add_up:
        total = Money(sum((price.amount for price in prices), Decimal(0)), prices[0].currency)
        return _("Together they cost {total}.").format(total=localised.money(total))
    if not answer.compare or len(prices) != 2:
        return ""
    cheaper, dearer = sorted(answer.records, key=lambda item: item.prices[0].amount)
    difference = Money(dearer.prices[0].amount - cheaper.prices[0].amount, prices[0].currency)
    if not difference.amount:
        return _("They cost the same.")
    return _("{cheaper} costs {amount} less than {dearer}.").format(
        cheaper=escaped(formatting.full_name(cheaper)),
        amount=localised.money(difference),
        dearer=escaped(formatting.full_name(dearer)),
    )
