"""Writes the quoter's replies about items: one fact, an overview, a numbered list or a comparison."""

from datetime import date
from decimal import Decimal

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext, pgettext

from catalog.records import Detail, Money, Record
from conversations.assistant import formatting, localised
from conversations.assistant.attributes import (
    ABOUT,
    OF_VARIANTS,
    OPTIONS,
    PRICE,
    STOCK,
    can_answer,
    details_for,
    is_asked_option,
)
from conversations.assistant.formatting import escaped, label_text
from conversations.assistant.offline.plan import Items, Search
from conversations.assistant.offline.quoter.labels import choice_label

MAX_COLUMNS = 2  # A phone has no room for more.
MAX_VARIANT_LINES = 12
MAX_DETAILS = 8
DESCRIPTION_LENGTH = 600
_BEST = {
    "cheapest": gettext_lazy("The lowest price:"),
    "dearest": gettext_lazy("The highest price:"),
    "soonest": gettext_lazy("The earliest start:"),
    "shortest": gettext_lazy("The shortest:"),
    "longest": gettext_lazy("The longest:"),
    "lightest": gettext_lazy("The lightest:"),
    "heaviest": gettext_lazy("The heaviest:"),
}


def describe(answer: Items, today: date) -> str:
    items = answer.records
    if len(items) == 1:
        return f"{_lead(answer)} {_single_item(answer, today)}".strip()
    is_table = answer.compare and len(items) <= MAX_COLUMNS
    body = _table(answer, today) if is_table else _numbered_list(answer, today)
    return "\n\n".join(filter(None, [_lead(answer), body, _arithmetic(answer)]))


def scope_of(search: Search) -> str:
    """Names the categories that a search was kept to, if the customer did not."""
    if not (search.goes_on and search.conditions.categories):
        return ""
    categories = formatting.joined(map(escaped, search.conditions.categories))
    return _("I looked in {categories}.").format(categories=categories)


def _lead(answer: Items) -> str:
    """Says how the items were chosen, so that they are not taken for all that the shop has."""
    search = answer.search
    if search is None:
        return _("That option isn't on offer.") if answer.lacks_the_variant else ""
    count = len(answer.records)
    sentences = []
    if search.keeps_budget:
        sentences.append(_("I kept to your budget."))
    if search.is_over_budget:
        sentences.append(_("I found no match within your budget."))
    if search.conditions.without:
        # A walnut cake does not mention "nuts".
        caution = _("I only left out what mentions “{words}”. If it matters, please ask our staff.")
        sentences.append(caution.format(words=escaped(", ".join(search.conditions.without))))
    if scope := scope_of(search):
        sentences.append(scope)
    elif search.order and (search.goes_on or search.sought):
        sentences.append(_("I compared only the closest matches."))
    if search.order:
        sentences.append(str(_BEST[search.order]))
    elif search.sought or (search.is_over_budget and search.total <= count):
        sentences.append(ngettext("The closest match:", "The closest matches:", count))
    elif search.conditions.excluded and search.goes_on:
        sentences.append(_("Here are more:"))
    elif search.total > count:
        lead = ngettext(
            "I found {count} match. Here is the first:", "I found {count} matches. Here are the first:", search.total
        )
        sentences.append(lead.format(count=localised.number(search.total)))
    elif count > 1:
        lead = ngettext("I found {count} match:", "I found {count} matches:", count)
        sentences.append(lead.format(count=localised.number(count)))
    return " ".join(sentences)


def _name(item: Record, always_with_sku: bool = False) -> str:
    name = f"**{escaped(formatting.full_name(item))}**"
    # Some shops' SKUs are whole phrases. The card under the reply shows those.
    if item.sku and item.sku != item.title and (always_with_sku or " " not in item.sku):
        return f"{name} ({escaped(item.sku)})"
    return name


def _single_item(answer: Items, today: date) -> str:
    """Describes one item: a sentence with its main facts, and bullets for the others."""
    item = answer.records[0]
    asks = tuple(ask for ask in answer.asks if ask == PRICE or can_answer(item, ask))
    if answer.excerpt and not asks:
        return _("Our catalogue says this of {name}: “{excerpt}”").format(
            name=_name(item), excerpt=escaped(answer.excerpt)
        )
    is_overview = not asks or ABOUT in asks or answer.search is not None
    details = list(item.details[:MAX_DETAILS]) if is_overview else []
    details += [detail for ask in asks for detail in details_for(item, ask)]
    paragraphs = [
        _opening(item, asks, is_overview),
        "\n".join(_bullets(item, list(dict.fromkeys(details)), asks, is_overview, today)),
    ]
    if answer.excerpt:
        paragraphs.append(_("Our catalogue also says: “{excerpt}”").format(excerpt=escaped(answer.excerpt)))
    return "\n\n".join(filter(None, paragraphs))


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


def _opening(item: Record, asks: tuple[str, ...], is_overview: bool) -> str:
    """The first paragraph about one item: its name, price and stock, and in an overview its description."""
    text = f"{_name(item)}:"
    if predicates := _price_and_stock(item, asks, is_overview):
        # Translators: {predicates} is a list of the messages whose context is "said of an item".
        text = _("{name} {predicates}.").format(name=_name(item), predicates=formatting.joined(predicates))
    if not is_overview:
        return text
    length = DESCRIPTION_LENGTH if ABOUT in asks else formatting.SUMMARY_LENGTH
    summary = escaped(formatting.summary(item.body, length))
    return f"{text} {summary}".strip() if summary or item.details else text.removesuffix(":")


def _price(item: Record) -> str:
    if not item.prices:
        return pgettext("said of an item", "has no price in our catalogue")
    return pgettext("said of an item", "costs {price}").format(price=escaped(formatting.price_text(item)))


def _built_in_lines(item: Record, asks: tuple[str, ...], is_overview: bool) -> list[tuple[str, str]]:
    """The label and value of each option, SKU and link that is wanted. These are not among the item's details."""
    shows_all_options = is_overview and not item.chosen
    names_variants = item.chosen or (PRICE in asks and len(item.prices) > 1)
    lines = []
    for name, values in formatting.option_lists(item):
        # A size or a colour explains itself in a variant's name. "In Hindi" does not say what is.
        needs_its_name = names_variants and not is_asked_option(name, ("size", "colour"))
        if shows_all_options or needs_its_name or is_asked_option(name, asks):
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


def _facts(item: Record, asks: tuple[str, ...], today: date) -> dict[str, str]:
    """The item's values for a list or a table, by label."""
    facts = {"Price": formatting.price_text(item)}
    if STOCK in asks or formatting.is_sold_out(item):
        facts["Stock"] = formatting.stock_text(item)
    details = [detail for ask in asks for detail in details_for(item, ask)]
    facts |= {detail.label: formatting.detail_text(detail, today) for detail in details}
    return facts | dict(_built_in_lines(item, asks, is_overview=False))


def _details_of(item: Record, today: date) -> dict[str, str]:
    return {detail.label: formatting.detail_text(detail, today) for detail in item.details[:MAX_DETAILS]}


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
    if answer.compare and not answer.asks:
        facts |= _details_of(item, today)
    price = facts.pop("Price")
    if not price and PRICE in answer.asks:
        price = _("no listed price")
    phrases = [price, facts.pop("Stock", "")]
    phrases += [f"{formatting.label_in_a_sentence(label)}: {value}" for label, value in facts.items()]
    sentences = [", ".join(filter(None, phrases))]
    if ABOUT in answer.asks or (answer.search and answer.search.sought):
        sentences.append(formatting.summary(item.body, 120))
    return ". ".join(filter(None, sentences))


def _table(answer: Items, today: date) -> str:
    columns = []
    for item in answer.records:
        facts = _facts(item, answer.asks or (STOCK, OPTIONS), today)
        if not answer.asks or answer.asks == (PRICE,):
            facts |= _details_of(item, today)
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
        return _("One of each comes to {total}.").format(total=localised.money(total))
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
