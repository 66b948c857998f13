"""An entry's whole stored state as plain JSON values, with no time applied. Versions, imports and exports use it."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import islice
from typing import Any, TypeVar

from catalog.models import Attribute, Entry, Variant
from catalog.records import ITEM, Money
from desk.db import sql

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
    ids = (
        conditions["id__in"]
        if conditions.keys() == {"id__in"}
        else Entry.objects.filter(**conditions).values_list("id", flat=True)
    )
    return {id_: state for batch in batches(ids) for id_, state in _states_of(batch).items()}


def _states_of(ids: list[int]) -> dict[int, State]:
    # Entries first: if a change lands between the queries, the version is the old one and the caller notices.
    states: dict[int, State] = {
        row[0]: {**dict(zip(_ENTRY_COLUMNS, row, strict=True)), "attributes": {}, "variants": {}}
        for row in sql.values(Entry, _ENTRY_COLUMNS, f"WHERE id IN {sql.marks(ids)} ORDER BY id", *ids)
    }
    hosts = [state["about_id"] for state in states.values() if state["about_id"]]
    keys = dict(Entry.objects.filter(id__in=hosts).values_list("id", "key")) if hosts else {}
    for state in states.values():
        state["about"] = keys.get(state["about_id"])
    if items := [id_ for id_, state in states.items() if state["kind"] == ITEM]:
        of_the_items = f"WHERE entry_id IN {sql.marks(items)} ORDER BY id"
        for entry, key, *row in sql.values(Variant, ("entry_id", "key", *_VARIANT_COLUMNS), of_the_items, *items):
            variant = dict(zip(_VARIANT_COLUMNS, row, strict=True))
            states[entry]["variants"][key] = variant | {n: amount_text(variant[n], variant["currency"]) for n in PRICES}
        for entry, name, *typed in sql.values(Attribute, ("entry_id", "name", "kind", "value"), of_the_items, *items):
            states[entry]["attributes"][name] = typed
    return states


def snapshot(state: State) -> State:
    """The part of the state that a version stores."""
    return _facts(state) | {"variants": {key: _facts(variant) for key, variant in state["variants"].items()}}


def _facts(state: State) -> State:
    return {
        name: value for name, value in state.items() if name not in _BOOKKEEPING and (value or name not in _OPTIONAL)
    }


def differences(old: State, new: State) -> list[tuple[str, Any, Any]]:
    """(what, from, to) for each value that differs between two snapshots."""
    before, after = _flatten(old), _flatten(new)
    changes = ((name, before.get(name), after.get(name)) for name in before | after)
    return [(name, was, now) for name, was, now in changes if was != now and {was, now} - {None, ""}]


def _flatten(facts: State) -> State:
    flat = {name: value for name, value in facts.items() if not isinstance(value, dict) and name != "kind"}
    flat |= {f"attribute {name}": value for name, (_, value) in facts.get("attributes", {}).items()}
    for key, variant in facts.get("variants", {}).items():
        values = variant | {name: variant[name] and f"{variant[name]} {variant['currency']}" for name in PRICES}
        values["options"] = " / ".join(value for _, value in variant["options"])
        where = f" of {key}" if key != facts["key"] else ""
        flat |= {
            f"{'offered' if n == 'active' else n.replace('_', ' ')}{where}": v
            for n, v in values.items()
            if n != "image"
        }
        flat[f"variant image{where}"] = variant["image"]
    return flat
