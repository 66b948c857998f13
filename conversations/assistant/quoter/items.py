"""Writes the quoter's replies about items: one fact, an overview, a numbered list or a comparison."""

from datetime import date
from decimal import Decimal

from catalog.evidence import Detail, Money, Record
from conversations.assistant import formatting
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
    label_of,
    meaning_of,
)
from conversations.assistant.formatting import escaped
from conversations.assistant.plan import Items, Remark
from conversations.assistant.quoter.labels import choice_label

MAY_HELP = "I'm not sure that it answers your question, but this may help."
MAX_COLUMNS = 3
MAX_VARIANT_LINES = 12
MAX_DETAILS = 8
DESCRIPTION_LENGTH = 600
_LEADS = {
    Remark.CORRECTION: "That doesn't match what our catalogue says today.",
    Remark.CONFIRMATION: "That matches our catalogue.",
    Remark.CLOSEST: "This may help. The closest match I found:",
    Remark.NO_SUCH_VARIANT: "That option isn't on offer.",
}
_SUPERLATIVES = {
    Remark.CHEAPEST: "The lowest price",
    Remark.DEAREST: "The highest price",
    Remark.SOONEST: "The earliest start",
    Remark.SHORTEST: "The shortest",
    Remark.LONGEST: "The longest",
    Remark.LIGHTEST: "The lightest",
    Remark.HEAVIEST: "The heaviest",
}


def describe(answer: Items, today: date) -> str:
    items = answer.records
    if len(items) == 1:
        if answer.excerpt and answer.remark is Remark.CLOSEST:
            return f"{MAY_HELP} {_one(answer, today)}"
        lead = f"{_SUPERLATIVES[answer.remark]}:" if answer.remark in _SUPERLATIVES else _LEADS.get(answer.remark, "")
        return f"{lead} {_one(answer, today)}".strip()
    is_table = answer.compare and len(items) <= MAX_COLUMNS
    blocks = [_list_lead(answer), _table(answer, today) if is_table else _numbered(answer, today), _arithmetic(answer)]
    if answer.search and answer.matches > answer.search.offset + len(items):
        blocks.append("Say “show more” for the rest.")
    return "\n\n".join(filter(None, blocks))


def _name(item: Record, always_with_sku: bool = False) -> str:
    # Some shops' SKUs are whole phrases. The card under the reply shows those.
    has_sku = item.sku and item.sku != item.title and (always_with_sku or " " not in item.sku)
    return f"**{escaped(formatting.full_name(item))}**" + (f" ({escaped(item.sku)})" if has_sku else "")


def _one(answer: Items, today: date) -> str:
    item, asks = answer.records[0], answer.asks
    if answer.excerpt and not asks:
        return f"Our catalogue says this of {_name(item)}: “{escaped(answer.excerpt)}”"
    is_overview = not asks or ABOUT in asks
    said = [_price(item)] if PRICE in asks or (is_overview and item.prices) else []
    if (STOCK in asks or formatting.is_sold_out(item)) and (stock := formatting.stock_text(item)):
        said.append(f"is {escaped(stock)}")
    elif STOCK in asks and not details_for(item, STOCK):
        said.append("is in our catalogue, which gives no stock level for it")
    details = list(item.details[:MAX_DETAILS]) if is_overview else []
    for detail in (detail for ask in asks for detail in details_for(item, ask) if detail not in details):
        if phrase := _as_phrase(detail, today):
            said.append(phrase)
        else:
            details.append(detail)
    lines = [(detail.label, formatting.detail_text(detail, today)) for detail in details]
    lines += _built_in_lines(item, asks, is_overview)
    bullets = [f"- {escaped(label)}: {value if label == 'Link' else escaped(value)}" for label, value in lines]
    if not {PRICE, *OF_VARIANTS}.isdisjoint(asks) and len({offer.price for offer in item.offers}) > 1:
        bullets += _variant_prices(item)
    text = f"{_name(item)} {formatting.joined(said)}." if said else _name(item) + (":" if bullets else "")
    if answer.count > 1 and len(item.prices) == 1 and PRICE in asks:
        text += (
            f" {answer.count} of them come to {Money(item.prices[0].amount * answer.count, item.prices[0].currency)}."
        )
    if is_overview and (
        about := formatting.summary(item.body, DESCRIPTION_LENGTH if asks else formatting.SUMMARY_LENGTH)
    ):
        text = f"{text.removesuffix(':')}{'' if said else ':'} {escaped(about)}"
    elif not said and not bullets:
        text += f" is in our catalogue, under {escaped(item.category)}." if item.category else " is in our catalogue."
    absent = [label_of(ask) for ask in asks if ask != PRICE and not can_answer(item, ask)]
    after = [f"Our catalogue also says: “{escaped(answer.excerpt)}”" if answer.excerpt else ""]
    after += [f"Our catalogue doesn't give its {formatting.joined(absent, 'or')}." if absent else ""]
    return "\n\n".join(filter(None, [text, "\n".join(bullets), *after]))


def _price(item: Record) -> str:
    return f"costs {formatting.price_text(item)}" if item.prices else "has no price in our catalogue"


def _as_phrase(detail: Detail, today: date) -> str:
    """The two commonest facts read better as a sentence."""
    if detail.day and meaning_of(detail) == START and detail.name != "date":
        return f"{'starts' if detail.day >= today else 'has already started,'} on {detail.shown}"
    return f"runs for {escaped(detail.shown)}" if detail.kind == "duration" and detail.name.lower() == DURATION else ""


def _built_in_lines(item: Record, asks: tuple[str, ...], is_overview: bool) -> list[tuple[str, str]]:
    is_whole = is_overview and not item.chosen
    lines = [line for line in formatting.option_lists(item) if is_whole or is_asked_option(line[0], asks)]
    if "code" in asks:
        lines += [(f"SKU {offer.label}".strip(), offer.sku) for offer in item.offers[:MAX_VARIANT_LINES] if offer.sku]
    return [*lines, ("Link", item.url)] if "link" in asks and item.url else lines


def _variant_prices(item: Record) -> list[str]:
    by_price: dict[str, list[str]] = {}
    for offer in sorted(item.offers, key=lambda offer: offer.price.amount if offer.price else 0):
        by_price.setdefault(formatting.offer_price(offer), []).append(escaped(offer.label or offer.sku))
    return [f"- {', '.join(labels)}: {price}" for price, labels in list(by_price.items())[:MAX_VARIANT_LINES]]


def _list_lead(answer: Items) -> str:
    if answer.remark in _SUPERLATIVES:
        return f"{_SUPERLATIVES[answer.remark]} is shared by these:"
    if answer.remark is Remark.CLOSEST:
        return "These may help. They are the closest matches I found:"
    if answer.search and not answer.compare:
        if answer.search.offset:
            return "Here are more:"
        return f"I found {answer.matches:,} matches" + (
            ". Here are the first:" if answer.matches > len(answer.records) else ":"
        )
    return _LEADS.get(answer.remark, "")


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
        said = [facts.pop("Price") or ("no listed price" if PRICE in answer.asks else ""), facts.pop("Stock", "")]
        said += [f"{label.lower()}: {value}" for label, value in facts.items()]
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
    rows += [[escaped(label), *(escaped(facts.get(label) or "–") for facts in columns)] for label in labels]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _arithmetic(answer: Items) -> str:
    prices = [item.prices[0] for item in answer.records if len(item.prices) == 1]
    if len(prices) < len(answer.records) or len({price.currency for price in prices}) > 1:
        return ""
    if answer.add_up:
        return f"Together they cost {Money(sum((price.amount for price in prices), Decimal(0)), prices[0].currency)}."
    if not answer.compare or len(prices) != 2:
        return ""
    cheaper, dearer = sorted(answer.records, key=lambda item: item.prices[0].amount)
    gap = Money(dearer.prices[0].amount - cheaper.prices[0].amount, prices[0].currency)
    names = [escaped(formatting.full_name(item)) for item in (cheaper, dearer)]
    return f"{names[0]} costs {gap} less than {names[1]}." if gap.amount else "They cost the same."
