"""Gives each column of a plain table its role, from the ordinary names that people use for it."""

import re
from collections.abc import Sequence

from catalog.importing.schema import BadValue
from catalog.text.figures import currencies

ATTRIBUTE, IGNORE = "attribute", "ignore"
_THINGS = "product item course class service article tour event plan room hotel package programme program model".split()
# These mean what customers pay. Two of the other names for a price at once are a riddle.
_SURE_PRICES = """price selling_price our_price price_amount price_value regular_price retail_price unit_price
selling_rate our_rate""".split()
# Earlier names win over later ones.
_NAMES = {
    "name": ["name", "title", *(f"{thing}_{word}" for word in ("name", "title") for thing in _THINGS), *_THINGS],
    "sale_price": "sale_price special_price offer_price discounted_price discount_price promo_price".split(),
    "sale_starts": "sale_starts sale_start sale_start_date sale_from sale_price_from offer_starts".split(),
    "sale_ends": "sale_ends sale_end sale_end_date sale_to sale_until sale_price_to offer_ends".split(),
    "price": [*_SURE_PRICES, "fee", "fees"]
    + [f"{thing}_{word}" for word in ("price", "fee") for thing in (*_THINGS, "ticket")]
    + "tuition tuition_fee rate amount cost mrp list_price rrp msrp preis prix precio prezzo".split(),
    "former_price": "former_price compare_at_price was_price old_price original_price mrp list_price rrp msrp".split(),
    "sku": [
        "sku",
        "sku_code",
        "code",
        *(f"{t}_{w}" for w in ("code", "id", "no", "number") for t in _THINGS),
        "ref",
        "id",
    ],
    "category": "category categories product_category product_type department".split(),
    "description": "description product_description long_description desc details summary short_description".split(),
    "currency": "currency currency_code price_currency curr cur ccy".split(),
    "active": "active published enabled is_active".split(),
    "stock": "in_stock stock availability stock_status qty quantity inventory".split(),
    "url": "url link product_url product_link web_page".split(),
    "image": "image image_url image_link photo picture".split(),
    "keywords": "keywords tags".split(),
}
_FAQ_NAMES = {
    "question": "question questions q faq".split(),
    "answer": "answer answers a response reply".split(),
    "phrasings": "phrasings other_questions alternative_questions other_ways_to_ask".split(),
    "id": "id key".split(),
    "item": "item sku product".split(),
    "active": _NAMES["active"],
}
ROLES = [*dict.fromkeys([*_NAMES, *_FAQ_NAMES]), ATTRIBUTE, IGNORE]
_PRIVATE = re.compile(
    r"(?:^|_)(?:(?:cost|purchase|buy|buying|dealer|trade|distributor|landed)_(?:price|rate|cost)"
    r"|wholesale|margin|markup|supplier|internal)s?(?:_|$)"
)
_PRICE_WITH_NOTE = re.compile(r"(.+?)_(?:in_)?((?:per|incl?|including|excl?|excluding)_.+|[a-z]{2,3})")


def is_header(columns: Sequence[str], chosen: dict[str, str]) -> bool:
    roles = {chosen.get(column) or role for column in columns for role in _possible_roles(column) or [ATTRIBUTE]}
    return len(columns) > 1 and (
        roles >= {"name", "price"} or roles >= {"name", "sale_price"} or roles >= {"question", "answer"}
    )


def looks_private(name: str) -> bool:
    return bool(_PRIVATE.search(name))


def names_a_currency(column: str) -> bool:
    return column in _NAMES["currency"]


def _possible_roles(column: str) -> list[str]:
    base = without_note(column)
    return [role for role, names in (_NAMES | _FAQ_NAMES).items() if base in names]


def without_note(column: str) -> str:
    """ "price" for "Price (USD)" and "Price per night"."""
    parts = _PRICE_WITH_NOTE.fullmatch(column)
    is_noted = (
        parts
        and parts[1] in _NAMES["price"] + _NAMES["sale_price"]
        and ("_" in parts[2] or currencies.currencies_of(parts[2]))
    )
    return parts[1] if parts and is_noted else column


def assign_roles(columns: Sequence[str], chosen: dict[str, str]) -> dict[str, str]:
    """Column to role. What the operator chose stands; the rest is recognised."""
    roles = {column: chosen[column] for column in columns if column in chosen}
    possible = {
        role for column in columns for role in ([chosen[column]] if column in chosen else _possible_roles(column))
    }
    is_faq = possible >= {"question", "answer"} and not possible >= {"name", "price"}
    # In the plain format the key is the SKU, else the name, and `id` or `code` is an attribute like any other.
    is_plain_format = {"name", "price"} <= set(columns)
    for role, names in (_FAQ_NAMES if is_faq else _NAMES).items():
        names = ["sku"] if role == "sku" and is_plain_format else names
        found = [column for name in names for column in columns if without_note(column) == name and column not in roles]
        if found and role not in roles.values():
            if role == "price":
                _refuse_two_prices(found, [column for column in columns if column not in (*roles, *found)])
            roles[found[0]] = role
    # Once the price has its column, these hold what someone other than the customer pays.
    passed_over = ("price", "cost", "cost_per_item", "unit_cost") if "price" in roles.values() else ()
    for column in columns:
        is_private = looks_private(column) or column in passed_over
        roles.setdefault(column, IGNORE if is_faq or is_private else ATTRIBUTE)
    given = [role for role in roles.values() if role not in (ATTRIBUTE, IGNORE)]
    if twice := next((role for role in given if given.count(role) > 1), ""):
        raise BadValue(f"two columns have been given the role “{twice}”.")
    return {column: roles[column] for column in columns}


def _refuse_two_prices(found: list[str], others: list[str]) -> None:
    best, list_prices = without_note(found[0]), _NAMES["former_price"]
    # Beside a list price, "Cost" may be what the shop paid.
    no_rivals = () if best == "cost" else (*list_prices, "cost")
    rivals = [column for column in found[1:] if without_note(column) not in no_rivals]
    # "MRP" or "Price per 100 g" is the price only for want of another, such as "Net price".
    if best in (*list_prices, "cost", "rate", "amount") or "_per_" in found[0]:
        priced = [column for column in others if {"price", "rate"} & set(column.split("_"))]
        rivals += [column for column in priced if not looks_private(column) and not _possible_roles(column)]
    is_sure = found[0] in _SURE_PRICES
    if rivals and (not is_sure or without_note(rivals[0]) == found[0] != "price"):
        raise BadValue(
            f"either “{found[0]}” or “{rivals[0]}” could be the price. "
            f"Say which, with --column {found[0]}=price or --column {rivals[0]}=price."
        )
