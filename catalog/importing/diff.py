"""Works out what an import would change, without changing it."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Callable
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
    differences,
    read_states,
    snapshot,
)
from catalog.evidence import FAQ, ITEM, POLICY
from catalog.importing.schema import Assumed, BadValue, ImportRefused, IncomingEntry, Reading
from catalog.models import CatalogueState, Entry, EntryVersion, Variant
from catalog.search.queries import items_known_as

ROWS_SHOWN = 200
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

    def counts(self) -> Counter[str]:
        real = [change for change in self.changes if change.is_real]
        counts = Counter(change.group for change in real)
        counts["unchanged"] = self.entries_read - len(real)
        return counts

    def withdraws_most(self) -> bool:
        """Whether the plan withdraws most items, or most entries if the catalogue has no items."""
        published = Entry.objects.filter(active=True).exclude(source="demo")
        kinds = [ITEM] if published.filter(kind=ITEM).exists() else [POLICY, FAQ]
        withdrawn = sum(change.group == "withdrawn" and change.after["kind"] in kinds for change in self.changes)
        return 2 * withdrawn > published.filter(kind__in=kinds).count()

    def digest(self) -> str:
        """A hash that is equal only for the same changes to the same versions."""
        digest = hashlib.sha256()
        for change in self.changes:
            digest.update(repr((change.before["version"], snapshot(change.after))).encode())
        return digest.hexdigest()


def plan_import(reading: Reading, replace: bool = False, progress: Progress = lambda share: None) -> Plan:
    plan, problems = Plan(CatalogueState.load().revision, entries_read=len(reading.entries)), []
    seen: set[int] = set()
    item_keys = _item_keys(reading)
    done = 0
    for kind in (ITEM, POLICY, FAQ):
        for batch in batches(entry for entry in reading.entries if entry.kind == kind):
            stored = {s["key"]: s for s in read_states(kind=kind, key__in=[entry.key for entry in batch]).values()}
            seen.update(state["id"] for state in stored.values())
            for entry in batch:
                before = stored.get(entry.key) or blank_state(kind)
                try:
                    after = _merged(before, entry, item_keys, reading.sources if replace else [])
                    plan.changes += [Change(before, after)] if after != before else []
                except BadValue as error:
                    problems.append(f"{entry.where}: {error}")
            done += len(batch)
            progress(done / len(reading.entries))
    if problems:
        raise ImportRefused(*problems)
    reading.warnings += _skus_already_in_use(plan)
    for ids in batches(_published_from(reading.sources) - seen if replace else ()):
        plan.changes += (Change(state, state | _DROPPED) for state in read_states(id__in=ids).values())
        plan.entries_read += len(ids)
    return plan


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
    attributes = before["attributes"] | {name: typed and list(typed) for name, typed in entry.attributes.items()}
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
    if not after["currency"] and any(after[name] for name in PRICES):
        raise BadValue("the file names no currency. Give one, as in --currency USD.")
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


def _published_from(sources: list[str]) -> set[int]:
    known = Entry.objects.filter(active=True).order_by().values_list("source", flat=True).distinct()
    same = [source for source in known if _is_from(source, sources)]
    return {
        id_
        for batch in batches(same)
        for id_ in Entry.objects.filter(active=True, source__in=batch).values_list("id", flat=True)
    }


def preview(plan: Plan) -> dict[str, Any]:
    """The counts, and the first rows of each kind of change."""
    real = [change for change in plan.changes if change.is_real]
    rows: dict[str, list[dict[str, Any]]] = {group: [] for group in ("added", "repriced", "changed", "withdrawn")}
    for change in real:
        is_repriced = change.group == "changed" and _prices(change.before) != _prices(change.after)
        if len(group := rows["repriced" if is_repriced else change.group]) < ROWS_SHOWN:
            found = differences(snapshot(change.before) if change.before["id"] else {}, snapshot(change.after))
            group.append(_row(change, [row for row in found if "price" in row[0] or not change.is_new]))
    overwritten = [_row(change, lost) for change, lost in _admin_edits_lost(real)]
    return {
        "counts": plan.counts(),
        "rows": {"overwritten": overwritten[:ROWS_SHOWN], **rows},
        "overwritten": len(overwritten),
        "withdraws_most": plan.withdraws_most(),
    }


def _prices(state: State) -> list[tuple[Any, ...]]:
    return [(key, v["price"], v["sale_price"], v["currency"]) for key, v in state["variants"].items()]


def _row(change: Change, found: list[tuple[str, Any, Any]]) -> dict[str, Any]:
    shown = [[name, *(None if value is None else str(value)[:160] for value in values)] for name, *values in found[:12]]
    return {
        "kind": change.after["kind"],
        "key": change.after["key"],
        "title": change.after["title"],
        "differences": shown,
    }


def _admin_edits_lost(changes: list[Change]) -> list[tuple[Change, list[tuple[str, Any, Any]]]]:
    """The values that were edited since an entry was last imported, and that this import would replace."""
    lost = []
    for batch in batches(change for change in changes if not change.is_new):
        by_id = {change.before["id"]: change for change in batch}
        versions = EntryVersion.objects.filter(entry_id__in=by_id)
        edited = set(versions.filter(import_run=None).values_list("entry_id", flat=True))
        imported = versions.filter(entry_id__in=edited).exclude(import_run=None).order_by("number")
        last_import = dict(imported.values_list("entry_id", "snapshot"))
        for id_ in sorted(edited):
            current = snapshot(by_id[id_].before)
            edits = {name for name, _, _ in differences(last_import.get(id_, {}), current)}
            if found := [row for row in differences(current, snapshot(by_id[id_].after)) if row[0] in edits]:
                lost.append((by_id[id_], found))
    return lost
