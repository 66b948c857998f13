"""An entry's whole stored state as plain JSON values, with no time applied. Versions, imports and exports use it."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import islice
from typing import Any, TypeVar

from catalog.models import Attribute, Entry, Variant
from catalog.records import ITEM, Money

State = dict[str, Any]
T = TypeVar("T")

ENTRY_FIELDS = (
    "key",
    "title",
    "body",
    "category",
    "keywords",
    "url",
    "image",
    "active",
    "unlisted",
    "starts",
    "ends",
    "source",
    "is_dropped",
    "is_withheld",
)
PRICES = ("price", "former_price", "sale_price")
BLANK_VARIANT: State = {
    **dict.fromkeys(("sku", "currency", "price_note", "sale_starts", "sale_ends", "image", "source"), ""),
    **dict.fromkeys((*PRICES, "in_stock")),
    "options": [],
    "active": True,
    "is_dropped": False,
    "is_withheld": False,
}
# Kept beside an entry's facts, but no part of them: a change in these makes no new version.
_ROW = ("id", "version", "was_published", "about_id")
_BOOKKEEPING = (*_ROW, "source", "is_dropped", "is_withheld")
# Stored in a version only when set, so that versions from before these fields existed still compare equal.
_OPTIONAL = ("unlisted", "price_note")
_ENTRY_COLUMNS = (*_ROW, "kind", *ENTRY_FIELDS)
_VARIANT_COLUMNS = ("id", *BLANK_VARIANT)


def batches(values: Iterable[T], size: int = 500) -> Iterator[list[T]]:
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch


def blank_state(kind: str) -> State:
    blank = {
        "kind": kind,
        "id": 0,
        "version": 0,
        "was_published": False,
        "is_dropped": False,
        "is_withheld": False,
        "unlisted": False,
        "about": None,
        "about_id": None,
    }
    return dict.fromkeys(ENTRY_FIELDS, "") | blank | {"active": True, "attributes": {}, "variants": {}}


def amount_text(amount: Decimal | None, currency: str) -> str | None:
    return None if amount is None else Money(amount, currency).decimal_string


def read_states(**conditions: Any) -> dict[int, State]:
    """The entries that meet the conditions."""
    if conditions.keys() == {"id__in"}:
        ids = conditions["id__in"]
    else:
        ids = Entry.objects.filter(**conditions).values_list("id", flat=True)
    states: dict[int, State] = {}
    for batch in batches(ids):
        states |= _states_of(batch)
    return states


def _states_of(ids: list[int]) -> dict[int, State]:
    # Entries first: if a change lands between the queries, the version is the old one and the caller notices.
    states: dict[int, State] = {}
    for entry in Entry.objects.filter(id__in=ids).order_by("id").values(*_ENTRY_COLUMNS):
        states[entry["id"]] = {**entry, "attributes": {}, "variants": {}, "about": None}
    if faqs_of_items := [id_ for id_, state in states.items() if state["about_id"]]:
        for id_, item_key in Entry.objects.filter(id__in=faqs_of_items).values_list("id", "about__key"):
            states[id_]["about"] = item_key
    items = [id_ for id_, state in states.items() if state["kind"] == ITEM]
    if not items:
        return states
    variants = Variant.objects.filter(entry_id__in=items).order_by("id")
    for variant in variants.values("entry_id", "key", *_VARIANT_COLUMNS):
        state = states[variant.pop("entry_id")]
        key = variant.pop("key")
        prices = {name: amount_text(variant[name], variant["currency"]) for name in PRICES}
        state["variants"][key] = variant | prices
    attributes = Attribute.objects.filter(entry_id__in=items).order_by("id")
    for entry_id, name, kind, value in attributes.values_list("entry_id", "name", "kind", "value"):
        states[entry_id]["attributes"][name] = [kind, value]
    return states


def snapshot(state: State) -> State:
    """The part of the state that a version stores."""
    return _facts(state) | {"variants": {key: _facts(variant) for key, variant in state["variants"].items()}}


def _facts(state: State) -> State:
    """The state of an entry or a variant, without its bookkeeping and without optional fields that are not set."""
    return {
        name: value for name, value in state.items() if name not in _BOOKKEEPING and (value or name not in _OPTIONAL)
    }


def differences(old: State, new: State) -> list[tuple[str, Any, Any]]:
    """(what, from, to) for each value that differs between two snapshots."""
    before = _flatten(old)
    after = _flatten(new)
    changes = []
    for name in before | after:
        old_value = before.get(name)
        new_value = after.get(name)
        are_both_empty = old_value in (None, "") and new_value in (None, "")
        if old_value != new_value and not are_both_empty:
            changes.append((name, old_value, new_value))
    return changes


def _flatten(facts: State) -> State:
    """A snapshot with no nesting, each value under a label for people to read, such as "sale price of mug/large"."""
    flat = {name: value for name, value in facts.items() if not isinstance(value, dict) and name != "kind"}
    flat |= {f"attribute {name}": value for name, (_, value) in facts.get("attributes", {}).items()}
    for key, variant in facts.get("variants", {}).items():
        values = dict(variant)
        for name in PRICES:
            if variant[name]:
                values[name] = f"{variant[name]} {variant['currency']}"
        values["options"] = " / ".join(value for _, value in variant["options"])
        suffix = f" of {key}" if key != facts["key"] else ""
        for name, value in values.items():
            if name != "image":
                label = "offered" if name == "active" else name.replace("_", " ")
                flat[f"{label}{suffix}"] = value
        flat[f"variant image{suffix}"] = variant["image"]
    return flat
