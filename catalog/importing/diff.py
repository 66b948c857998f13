"""Works out what an import would change, without changing it."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from catalog.entries.snapshots import (
    BLANK_VARIANT,
    PRICES,
    State,
    amount_text,
    batches,
    blank_state,
    read_states,
    snapshot,
)
from catalog.evidence import FAQ, ITEM, POLICY
from catalog.importing.advice import advised
from catalog.importing.schema import Assumed, BadValue, IfStored, ImportRefused, IncomingEntry, Question, Reading
from catalog.models import CatalogueState, Entry, Variant
from catalog.models.sources import FEED_SOURCE
from catalog.search.queries import items_known_as

_DROPPED = {"active": False, "is_dropped": True}
Progress = Callable[[float], None]


@dataclass(frozen=True, slots=True)
class Change:
    before: State  # Blank, with id 0, for a new entry.
    after: State

    @property
    def is_new(self) -> bool:
        return not self.before["id"]

    @property
    def is_real(self) -> bool:
        """False if the entry only moves to another source."""
        return snapshot(self.before) != snapshot(self.after)

    @property
    def group(self) -> str:
        return "added" if self.is_new else "withdrawn" if self.before["active"] > self.after["active"] else "changed"


@dataclass
class Plan:
    revision: int  # Of the catalogue that it was worked out against.
    changes: list[Change] = field(default_factory=list)
    entries_read: int = 0
    replaced: Counter[str] = field(default_factory=Counter)  # The published entries of the replaced sources, by kind.
    superseded: int = 0  # Policies that give way to a new one of the same title.
    likely_source: str = ""  # Where most of the entries came from, if the source to replace has none.

    def counts(self) -> Counter[str]:
        real = [change for change in self.changes if change.is_real]
        counts = Counter(change.group for change in real)
        counts["unchanged"] = self.entries_read - len(real)
        return counts

    def withdraws_most(self) -> bool:
        """Whether most entries of one kind go: of the sources that are replaced, else of the whole catalogue."""
        withdrawn = Counter(change.after["kind"] for change in self.changes if change.group == "withdrawn")
        withdrawn[POLICY] -= self.superseded
        published = Entry.objects.filter(active=True).exclude(source="demo")
        return any(
            2 * count > (self.replaced[kind] or published.filter(kind=kind).count())
            for kind, count in (+withdrawn).items()
        )

    def digest(self) -> str:
        """A hash that is equal only for the same changes to the same versions."""
        digest = hashlib.sha256()
        for change in self.changes:
            digest.update(repr((change.before["version"], snapshot(change.after))).encode())
        return digest.hexdigest()


def plan_import(reading: Reading, replace: bool = False, progress: Progress = lambda share: None) -> Plan:
    plan, refused = Plan(CatalogueState.load().revision, entries_read=len(reading.entries)), Reading()
    seen: dict[int, str] = {}  # The stored entries that the files have, with their sources.
    item_keys = _item_keys(reading)
    done = 0
    for kind in (ITEM, POLICY, FAQ):
        for batch in batches(entry for entry in reading.entries if entry.kind == kind):
            stored = {s["key"]: s for s in read_states(kind=kind, key__in=[entry.key for entry in batch]).values()}
            seen |= {state["id"]: state["source"] for state in stored.values()}
            for entry in batch:
                before = stored.get(entry.key) or blank_state(kind)
                try:
                    after = _merged(before, entry, item_keys, reading.sources if replace else [])
                    plan.changes += [Change(before, after)] if after != before else []
                except BadValue as error:
                    refused.add_problem(entry.where, error)
            done += len(batch)
            progress(done / len(reading.entries))
    if refused.problems:
        raise ImportRefused(*refused.problems)
    reading.warnings += _skus_already_in_use(plan)
    published = _published_from(reading.sources) if replace else {}
    plan.replaced.update(published.values())
    _withdraw(plan, published.keys() - seen.keys(), _DROPPED)
    _supersede_policies(plan, reading, seen.keys() | published.keys())
    others = Counter(
        source for source in seen.values() if source not in ("", "demo") and not source.startswith(FEED_SOURCE)
    )
    if replace and others and not published:
        plan.likely_source = others.most_common(1)[0][0]
        message = f"This source is new, so nothing is withdrawn. Some entries came from “{plan.likely_source}”."
        reading.warnings.append(advised(message, "source", source=plan.likely_source))
    return plan


def _withdraw(plan: Plan, ids: Iterable[int], fields: State) -> None:
    for batch in batches(sorted(ids)):
        plan.changes += (Change(state, state | fields) for state in read_states(id__in=batch).values())
        plan.entries_read += len(batch)


def _supersede_policies(plan: Plan, reading: Reading, settled: set[int]) -> None:
    """A revised policy often comes under a new file name. With both in force, either might be quoted."""
    added = (change.after for change in plan.changes if change.is_new and change.after["kind"] == POLICY)
    if not (new := {policy["title"].casefold(): policy for policy in added if policy["active"]}):
        return
    for older in Entry.objects.filter(kind=POLICY, active=True).exclude(source="demo").defer("body"):
        policy = new.get(older.title.casefold())
        if (
            not policy
            or older.id in settled
            or "" < older.ends < policy["starts"]
            or "" < policy["ends"] < older.starts
        ):
            continue
        # One that holds only for a time must leave the other in place.
        is_for_good = not (policy["starts"] or policy["ends"])
        if reading.replaces_policies and is_for_good:
            _withdraw(plan, [older.id], {"active": False})
            plan.superseded += 1
        else:
            message = f"An older policy, “{older.key}”, is also titled “{older.title}”, and both will be quoted."
            reading.warnings.append(advised(message, "older_policy") if is_for_good else message)


def _item_keys(reading: Reading) -> dict[str, set[str]]:
    """How this import's FAQs may name its items."""
    names: dict[str, set[str]] = {}
    if any(entry.fields.get("about") for entry in reading.entries):
        items = [entry for entry in reading.entries if entry.kind == ITEM]
        for item in items:
            for name in (item.fields.get("title", ""), *(variant.get("sku", "") for variant in item.variants.values())):
                names.setdefault(name, set()).add(item.key)
        names |= {item.key: {item.key} for item in items}
    return names


def _merged(before: State, entry: IncomingEntry, item_keys: dict[str, set[str]], replacing: list[str]) -> State:
    after: State = (
        before | _returned(before) | entry.fields | {"key": entry.key, "source": entry.source or before["source"]}
    )
    if about := entry.fields.get("about"):
        after["about"] = _key_of_item(about, item_keys)
    attributes = before["attributes"] | {
        name: typed and list(typed)
        for name, typed in entry.attributes.items()
        if name in before["attributes"] or not isinstance(typed, IfStored)
    }
    after["attributes"] = {
        name: _typed_as(before["attributes"].get(name), typed) for name, typed in attributes.items() if typed
    }
    after["variants"] = {
        key: variant | _DROPPED if key not in entry.variants and _has_gone(variant, entry, replacing) else variant
        for key, variant in before["variants"].items()
    }
    for key, given in entry.variants.items():
        after["variants"][key] = _merged_variant(before["variants"].get(key, BLANK_VARIANT), given, entry.source)
    if not after["title"] or not (after["variants"] if entry.kind == ITEM else after["body"]):
        raise BadValue(
            f"“{entry.key}” is new, so it needs a {'name and a price' if entry.kind == ITEM else 'title and a text'}."
        )
    return after


def _merged_variant(before: State, given: dict[str, Any], source: str) -> State:
    currency = given.get("currency")
    if not currency or (isinstance(currency, Assumed) and before["currency"] in currency.possible):
        currency = before["currency"]
    after = before | _returned(before) | given | {"currency": str(currency), "source": source or before["source"]}
    after |= {name: amount_text(given[name], after["currency"]) for name in PRICES if name in given}
    if before["currency"] not in ("", after["currency"]) and before["price"] and "price" not in given:
        raise BadValue("a new currency needs a new price with it.")
    # A file that gives a new price and knows nothing of sales must not be undercut by an old one.
    if "price" in given and (after["price"], after["currency"]) != (before["price"], before["currency"]):
        after |= {name: None for name in ("sale_price", "former_price") if name not in given}
        # The source that gave the note, such as "excl. VAT", no longer does.
        after |= {"price_note": ""} if "price_note" not in given and source and source == before["source"] else {}
    if not after["currency"] and any(after[name] for name in PRICES):
        raise Question("the file names no currency. Which are its prices in?", "currency")
    return after


def _returned(before: State) -> State:
    """The fields that publish an entry again if `--replace` had withdrawn it. Other entries stay as they are."""
    return {"active": True, "is_dropped": False} if before["is_dropped"] else {}


def _has_gone(variant: State, entry: IncomingEntry, replacing: list[str]) -> bool:
    """Whether to withdraw a variant. Renamed options give a new key, and the old price must not stay on sale."""
    is_renamed = bool(variant["sku"]) and any(variant["sku"] == given.get("sku") for given in entry.variants.values())
    return variant["active"] and (is_renamed or _is_from(variant["source"], replacing))


def _typed_as(before: list[str] | None, typed: list[str]) -> list[str]:
    """A bare number keeps the currency that the attribute had."""
    if before and (before[0], typed[0]) == ("money", "number") and re.fullmatch(r"\d+(?:\.\d\d?)?", typed[1]):
        currency = before[1].split()[1]
        return ["money", f"{amount_text(Decimal(typed[1]), currency)} {currency}"]
    return typed


def _skus_already_in_use(plan: Plan) -> list[str]:
    new = {v["sku"] for change in plan.changes if change.is_new for v in change.after["variants"].values() if v["sku"]}
    offered = Variant.objects.filter(active=True, entry__active=True).values_list("sku", flat=True)
    used = sorted({sku for skus in batches(new) for sku in offered.filter(sku__in=skus)})
    return [
        f"New items have the SKU of an item with another key, and both will be on offer: {', '.join(used[:5])}."
    ] * bool(used)


def _key_of_item(name: str, item_keys: dict[str, set[str]]) -> str:
    if name not in item_keys:
        item_keys[name] = set(Entry.objects.filter(id__in=items_known_as(name)).values_list("key", flat=True))
    if len(item_keys[name]) != 1:
        raise BadValue(f"{'several items have' if item_keys[name] else 'no item has'} the SKU “{name}”.")
    return min(item_keys[name])


def _is_from(source: str, sources: list[str]) -> bool:
    return any(source == named or source.startswith(named + os.sep) for named in sources)


def _published_from(sources: list[str]) -> dict[int, str]:
    """Their ids, with their kinds."""
    published = Entry.objects.filter(active=True).order_by()
    same = [source for source in published.values_list("source", flat=True).distinct() if _is_from(source, sources)]
    return dict(row for batch in batches(same) for row in published.filter(source__in=batch).values_list("id", "kind"))
