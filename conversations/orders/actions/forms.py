"""The small forms of the actions. A field is JSON, so that the page, the API and the staff panel share it."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from conversations.customers.redaction import mask_secrets
from conversations.exceptions import Refused
from conversations.orders.ledger import Ledger
from conversations.orders.lines import Quantities
from conversations.validators import checked_number, storable

Field = dict[str, Any]
Values = Mapping[str, str]

QUANTITY = "quantity:"  # Before a SKU, it names a field.
LONGEST_REASON = 500
NOTHING_CHOSEN = gettext_lazy("Choose at least one item.")


def text_field(name: str, label: str, limit: int, value: str = "") -> Field:
    return {"name": name, "label": label, "type": "text", "limit": limit, "value": value}


def choice_field(name: str, label: str, options: dict[str, str]) -> Field:
    return {"name": name, "label": label, "type": "choice", "options": [list(option) for option in options.items()]}


def quantity_field(sku: str, label: str, most: int, value: int) -> Field:
    return {"name": QUANTITY + sku, "label": label, "type": "quantity", "limit": most, "value": value}


def quantity_fields(ledger: Ledger, lines: Quantities) -> list[Field]:
    """A field for each line. The only line of an order is chosen already."""
    value = 1 if len(lines) == 1 else 0
    return [quantity_field(sku, ledger.name_of(sku), count, value) for sku, count in lines.items()]


def reason_field() -> Field:
    return text_field("reason", _("Reason"), LONGEST_REASON)


def quantity_in(values: Values, sku: str, default: int = 0) -> int:
    return checked_number(values.get(QUANTITY + sku) or default, "A quantity", "a whole number")


def quantities_in(values: Values, ledger: Ledger) -> Quantities:
    quantities = {sku: quantity_in(values, sku) for sku in ledger.lines}
    chosen = {sku: count for sku, count in quantities.items() if count}
    if not chosen:
        raise Refused(NOTHING_CHOSEN)
    return chosen


def text_in(values: Values, name: str, limit: int) -> str:
    text = " ".join(storable(values.get(name, "")).split())
    if len(text) > limit:
        raise Refused(_("That is too long. The limit is {limit} characters.").format(limit=limit))
    return text


def reason_in(values: Values) -> str:
    return mask_secrets(text_in(values, "reason", LONGEST_REASON))[:LONGEST_REASON]
