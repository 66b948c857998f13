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
from conversations.assistant.plan import Items, Remark
from conversations.assistant.quoter.labels import attribute_label, choice_label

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
            return f"{_(MAY_HELP)} {_one(answer, today)}"
        lead = _LEADS.get(answer.remark, "")
        return f"{lead} {_one(answer, today)}".strip()
    is_table = answer.compare and len(items) <= MAX_COLUMNS
    blocks = [_list_lead(answer), _table(answer, today) if is_table else _numbered(answer, today), _arithmetic(answer)]
    if answer.search and answer.matches > answer.search.offset + len(items):
        # Translators: Keep “show more” in English. The desk reads it only so.
        blocks.append(_("Say “show more” for the rest."))
    return "\n\n".join(filter(None, blocks))


def _name(item: Record, always_with_sku: bool = False) -> str:
    # Some shops' SKUs are whole phrases. The card under the reply shows those.
    has_sku = item.sku and item.sku != item.title and (always_with_sku or " " not in item.sku)
    return f"**{escaped(formatting.full_name(item))}**" + (f" ({escaped(item.sku)})" if has_sku else "")


def _one(answer: Items, today: date) -> str:
    item, asks = answer.records[0], answer.asks
    if answer.excerpt and not asks:
        return _("Our catalogue says this of {name}: “{excerpt}”").format(
            name=_name(item), excerpt=escaped(answer.excerpt)
        )
    is_overview = not asks or ABOUT in asks
    said = [_price(item)] if PRICE in asks or (is_overview and item.prices) else []
    if (STOCK in asks or formatting.is_sold_out(item)) and (stock := formatting.stock_text(item)):
        said.append(pgettext("said of an item", "is {in_stock}").format(in_stock=escaped(stock)))
    elif STOCK in asks and not details_for(item, STOCK):
        said.append(pgettext("said of an item", "is in our catalogue, which gives no stock level for it"))
    details = list(item.details[:MAX_DETAILS]) if is_overview else []
    for detail in (detail for ask in asks for detail in details_for(item, ask) if detail not in details):
        if phrase := _as_phrase(detail, today):
            said.append(phrase)
        else:
            details.append(detail)
    lines = [(detail.label, formatting.detail_text(detail, today)) for detail in details]
    lines += _built_in_lines(item, asks, is_overview)
    bullets = [
        f"- {escaped(label_text(label))}: {value if label == 'Link' else escaped(value)}" for label, value in lines
    ]
    if not {PRICE, *OF_VARIANTS}.isdisjoint(asks) and len({offer.price for offer in item.offers}) > 1:
        bullets += _variant_prices(item)
    # Translators: {predicates} is a list of the messages whose context is "said of an item".
    sentence = _("{name} {predicates}.").format(name=_name(item), predicates=formatting.joined(said))
    text = sentence if said else _name(item) + (":" if bullets else "")
    if (
        answer.count > 1
        and len(item.prices) == 1
        and PRICE in asks
        and not any(offer.price_note for offer in item.offers)
    ):
        text += f" {_multiple(item.prices[0], answer.count)}"
    if is_overview and (
        about := formatting.summary(item.body, DESCRIPTION_LENGTH if asks else formatting.SUMMARY_LENGTH)
    ):
        text = f"{text.removesuffix(':')}{'' if said else ':'} {escaped(about)}"
    elif not said and not bullets:
        text = _is_listed(item)
    return "\n\n".join(filter(None, [text, "\n".join(bullets), *_closing_remarks(answer)]))


def _multiple(price: Money, count: int) -> str:
    total = localised.money(Money(price.amount * count, price.currency))
    return ngettext("{count} of them comes to {total}.", "{count} of them come to {total}.", count).format(
        count=count, total=total
    )


def _is_listed(item: Record) -> str:
    if not item.category:
        return _("{name} is in our catalogue.").format(name=_name(item))
    return _("{name} is in our catalogue, under {category}.").format(name=_name(item), category=escaped(item.category))


def _closing_remarks(answer: Items) -> list[str]:
    said = [_("Our catalogue also says: “{excerpt}”").format(excerpt=escaped(answer.excerpt))] if answer.excerpt else []
    if absent := [
        attribute_label(ask) for ask in answer.asks if ask != PRICE and not can_answer(answer.records[0], ask)
    ]:
        said.append(
            _("Our catalogue doesn't give its {attributes}.").format(attributes=formatting.joined(absent, "or"))
        )
    return said


def _price(item: Record) -> str:
    if not item.prices:
        return pgettext("said of an item", "has no price in our catalogue")
    return pgettext("said of an item", "costs {price}").format(price=escaped(formatting.price_text(item)))


def _as_phrase(detail: Detail, today: date) -> str:
    """The two commonest facts read better as a sentence."""
    if detail.day and meaning_of(detail) == START and detail.name != "date":
        if detail.day >= today:
            return pgettext("said of an item", "starts on {date}").format(date=localised.day(detail.day))
        return pgettext("said of an item", "has already started, on {date}").format(date=localised.day(detail.day))
    if detail.kind == "duration" and detail.name.lower() == DURATION:
        return pgettext("said of an item", "runs for {duration}").format(duration=escaped(detail.shown))
    return ""


def _built_in_lines(item: Record, asks: tuple[str, ...], is_overview: bool) -> list[tuple[str, str]]:
    is_whole = is_overview and not item.chosen
    lines = [line for line in formatting.option_lists(item) if is_whole or is_asked_option(line[0], asks)]
    if "code" in asks:
        lines += [(f"SKU {offer.label}".strip(), offer.sku) for offer in item.offers[:MAX_VARIANT_LINES] if offer.sku]
    return [*lines, ("Link", item.url)] if "link" in asks and item.url else lines


def _variant_prices(item: Record) -> list[str]:
    by_price: dict[str, list[str]] = {}
    for offer in sorted(item.offers, key=lambda offer: offer.price.amount if offer.price else 0):
        by_price.setdefault(escaped(formatting.offer_price(offer)), []).append(escaped(offer.label or offer.sku))
    return [f"- {', '.join(labels)}: {price}" for price, labels in list(by_price.items())[:MAX_VARIANT_LINES]]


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
    facts = {"Price": formatting.price_text(item)}
    if STOCK in asks or formatting.is_sold_out(item):
        facts["Stock"] = formatting.stock_text(item)
    details = [detail for ask in asks for detail in details_for(item, ask)]
    facts |= {detail.label: formatting.detail_text(detail, today) for detail in details}
    return facts | dict(_built_in_lines(item, asks, is_overview=False))


def _numbered(answer: Items, today: date) -> str:
    lines = []
    for number, item in enumerate(answer.records, 1):
        facts = _facts(item, answer.asks, today)
        said = [facts.pop("Price") or (_("no listed price") if PRICE in answer.asks else ""), facts.pop("Stock", "")]
        said += [f"{formatting.label_in_a_sentence(label)}: {value}" for label, value in facts.items()]
        about = formatting.summary(item.body, 120) if ABOUT in answer.asks or answer.remark is Remark.CLOSEST else ""
        line = ". ".join(filter(None, [", ".join(filter(None, said)), about]))
        label = choice_label(item, answer.records)
        is_told_apart = label in (
            formatting.full_name(item),
            f"{formatting.full_name(item)} ({formatting.price_text(item)})",
        )
        name = _name(item) if is_told_apart else f"**{escaped(label)}**"
        lines.append(f"{number}. {name}{': ' * bool(line)}{escaped(line)}")
    return "\n".join(lines)


def _table(answer: Items, today: date) -> str:
    columns = []
    for item in answer.records:
        facts = _facts(item, answer.asks or (STOCK, OPTIONS), today)
        if not answer.asks or answer.asks == (PRICE,):
            facts |= {detail.label: formatting.detail_text(detail, today) for detail in item.details[:MAX_DETAILS]}
            facts["About"] = formatting.summary(item.body, 120)
        columns.append(facts)
    labels = dict.fromkeys(label for facts in columns for label, value in facts.items() if value)
    rows = [["", *(_name(item, always_with_sku=True) for item in answer.records)], ["---"] * (len(columns) + 1)]
    rows += [[escaped(label_text(label)), *(escaped(facts.get(label) or "–") for facts in columns)] for label in labels]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _arithmetic(answer: Items) -> str:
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
    gap = Money(dearer.prices[0].amount - cheaper.prices[0].amount, prices[0].currency)
    names = [escaped(formatting.full_name(item)) for item in (cheaper, dearer)]
    if not gap.amount:
        return _("They cost the same.")
    return _("{cheaper} costs {amount} less than {dearer}.").format(
        cheaper=names[0], amount=localised.money(gap), dearer=names[1]
    )
