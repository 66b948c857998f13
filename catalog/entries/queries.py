"""Reads entries from SQL, and applies sales and validity periods. Nothing is cached, so every fact is current."""

from collections.abc import Iterable
from decimal import Decimal

from catalog.entries.snapshots import State, batches, read_states
from catalog.models import Entry
from catalog.records import FAQ, POLICY, SALE_ENDS, Detail, Money, Offer, Record, Section
from catalog.text.sections import split_answer, split_sections

_COPIED_FIELDS = "id kind key title version body category keywords url image was_published".split()


def read_records(ids: Iterable[int], now: str) -> dict[int, Record]:
    """The entries that still exist, withdrawn ones included. `now` is the desk's wall clock."""
    return {id_: record_of(state, now) for id_, state in read_states(id__in=ids).items()}


def current_versions(ids: Iterable[int]) -> dict[int, int]:
    versions: dict[int, int] = {}
    for batch in batches(ids):
        versions.update(Entry.objects.filter(id__in=batch).values_list("id", "version"))
    return versions


def record_of(state: State, now: str) -> Record:
    variants = state["variants"]
    details = [Detail(name, kind, value) for name, (kind, value) in state["attributes"].items()]
    sale_ends = {
        variant["sale_ends"][:10] for variant in variants.values() if variant["active"] and _is_on_sale(variant, now)
    }
    if len(sale_ends) == 1 and "" not in sale_ends:
        details.append(Detail(SALE_ENDS, "date", sale_ends.pop()))
    return Record(
        **{name: state[name] for name in _COPIED_FIELDS},
        active=state["active"] and _is_between(state["starts"], now, state["ends"]),
        about=state["about_id"],
        all_offers=tuple(_offer(key, variant, now) for key, variant in variants.items()),
        details=tuple(details),
        sections=sections_of(state),
        holds_until=_next_change(state, now),
    )


def sections_of(state: State) -> tuple[Section, ...]:
    if state["kind"] == POLICY:
        return split_sections(state["body"])
    if state["kind"] == FAQ:
        return split_answer(state["body"])
    return ()


def _next_change(state: State, now: str) -> str:
    """When the entry or one of its sales next starts or ends, or "" if never."""
    periods = [(state["starts"], state["ends"])]
    periods += [(variant["sale_starts"], variant["sale_ends"]) for variant in state["variants"].values()]
    moments = []
    for start, end in periods:
        moments.append(start)
        if end:
            moments.append(f"{end}.5")  # An end's own second still counts, so the change comes just after it.
    return min((moment for moment in moments if moment > now), default="")


def _is_between(start: str, now: str, end: str) -> bool:
    return start <= now and (not end or now <= end)


def _is_on_sale(variant: State, now: str) -> bool:
    """Whether a sale is running at a price below the regular one. `catalog.search.filters` has the same rule in SQL."""
    sale = variant["sale_price"]
    regular = variant["price"]
    is_lower = sale is not None and (regular is None or Decimal(sale) < Decimal(regular))
    return is_lower and _is_between(variant["sale_starts"], now, variant["sale_ends"])


def _offer(key: str, variant: State, now: str) -> Offer:
    if _is_on_sale(variant, now):
        price = _money(variant, "sale_price")
        former = _money(variant, "price")
    else:
        price = _money(variant, "price")
        former = _money(variant, "former_price")
    return Offer(
        id=variant.get("id", 0),
        key=key,
        sku=variant["sku"],
        options=tuple((name, value) for name, value in variant["options"]),
        price=price,
        former_price=former if price and former and former.amount > price.amount else None,
        price_note=variant["price_note"],
        in_stock=variant["in_stock"],
        image=variant["image"],
        active=variant["active"],
    )


def _money(variant: State, field: str) -> Money | None:
    amount = variant[field]
    return Money(Decimal(amount), variant["currency"]) if amount else None
