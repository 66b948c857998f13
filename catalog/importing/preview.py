"""Describes what a file holds and what importing it would change."""

import os
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from catalog.entries.snapshots import State, batches, differences, snapshot
from catalog.importing.advice import advised
from catalog.importing.diff import Change, ImportPlan
from catalog.importing.schema import Reading
from catalog.models import EntryVersion, ImportRun
from catalog.records import FAQ, ITEM, POLICY, Detail, Money

ROWS_SHOWN = 200
DIFFERENCES_SHOWN = 12
CHARACTERS_SHOWN = 160
VARIANTS_SHOWN = 3
HELD_BACK_NAMED = 12
MISSING_NAMED = 12
Difference = tuple[str, Any, Any]


def preview(plan: ImportPlan) -> dict[str, Any]:
    """The counts, and the first rows of each kind of change."""
    real = [change for change in plan.changes if change.is_real]
    rows: dict[str, list[dict[str, Any]]] = {group: [] for group in ("added", "repriced", "changed", "withdrawn")}
    for change in real:
        is_repriced = change.group == "changed" and _prices(change.before) != _prices(change.after)
        group = rows["repriced" if is_repriced else change.group]
        if len(group) < ROWS_SHOWN:
            before = {} if change.is_new else snapshot(change.before)
            all_differences = differences(before, snapshot(change.after))
            group.append(_row(change, [row for row in all_differences if _is_worth_showing(row, change)]))
    overwritten = [_row(change, lost) for change, lost in _admin_edits_lost(real)]
    return {
        "counts": plan.counts(),
        "rows": {"overwritten": overwritten[:ROWS_SHOWN], **rows},
        "overwritten": len(overwritten),
        "withdraws_most": plan.withdraws_most(),
    }


def describe(counts: dict[str, int]) -> str:
    return ", ".join(f"{counts.get(group, 0):,} {group}" for group in ("added", "changed", "unchanged", "withdrawn"))


def totals(reading: Reading) -> str:
    """What the files hold, in numbers that can be checked against the shop."""
    parts = []
    for kind, one, many in ((ITEM, "item", "items"), (POLICY, "policy", "policies"), (FAQ, "FAQ", "FAQs")):
        entries = [entry for entry in reading.entries if entry.kind == kind]
        if not entries:
            continue
        part = f"{len(entries):,} {one if len(entries) == 1 else many}"
        counts = {
            "not published": sum(entry.fields.get("active") is False for entry in entries),
            "unlisted": sum(bool(entry.fields.get("unlisted")) for entry in entries),
        }
        aside = ", ".join(f"{count:,} {state}" for state, count in counts.items() if count)
        if aside:
            part += f" ({aside})"
        variants = sum(len(entry.variants) for entry in entries)
        if variants > len(entries):
            part += f" with {variants:,} variants"
        parts.append(part)
    return ", ".join(parts)


def sample_item(reading: Reading, plan: ImportPlan) -> dict[str, Any] | None:
    """All that customers can hear of one published item after the import: the one with the most attributes."""
    keys = {entry.key for entry in reading.entries if entry.kind == ITEM}
    states = (change.after for change in plan.changes if change.after["kind"] == ITEM)
    items = [state for state in states if state["active"] and state["key"] in keys]
    if not items:
        return None
    item = max(items, key=lambda state: len(state["attributes"]))
    offered = [variant for variant in item["variants"].values() if variant["active"]]
    facts = [fact for variant in offered[:VARIANTS_SHOWN] for fact in _facts_of(variant)]
    if item["category"]:
        facts.append(("Category", item["category"]))
    for name, (kind, value) in item["attributes"].items():
        detail = Detail(name, kind, value)
        facts.append((detail.label, detail.shown))
    return {"title": item["title"], "description": item["body"][:1000], "facts": facts}


def _facts_of(variant: State) -> Iterator[tuple[str, str]]:
    options = " / ".join(value for _, value in variant["options"])
    for field, label in (("price", "Price"), ("sale_price", "Sale price"), ("former_price", "Former price")):
        if variant[field] is not None:
            amount = Money(Decimal(variant[field]), variant["currency"])
            name = f"{label} of {options}" if options else label
            yield name, f"{amount} {variant['price_note']}".strip()


def warnings_of(reading: Reading) -> list[str]:
    """Returns the warnings, led by one on what was held back. A command or a feed has no table to show that in."""
    if not reading.held_back:
        return reading.warnings
    labels = [f"“{held['label']}”" for held in reading.held_back.values()]
    listed = ", ".join(labels[:HELD_BACK_NAMED])
    if len(labels) > HELD_BACK_NAMED:
        listed += f" and {len(labels) - HELD_BACK_NAMED} more"
    first_name = next(iter(reading.held_back))
    return [advised(f"Held back as private: {listed}.", "publish", name=first_name), *reading.warnings]


def _is_worth_showing(difference: Difference, change: Change) -> bool:
    """Whether to show a difference. A new entry shows only its prices, and what keeps it from customers."""
    name, _, now = difference
    return not change.is_new or "price" in name or (name, now) in (("active", False), ("unlisted", True))


def _prices(state: State) -> list[tuple[Any, ...]]:
    return [
        (key, variant["price"], variant["sale_price"], variant["currency"], variant["price_note"])
        for key, variant in state["variants"].items()
    ]


def _row(change: Change, all_differences: list[Difference]) -> dict[str, Any]:
    """Returns a change as a row of the preview. The largest changes of price come first, so that a slip is seen."""
    first = sorted(all_differences, key=_size_of, reverse=True)[:DIFFERENCES_SHOWN]
    return {
        "kind": change.after["kind"],
        "key": change.after["key"],
        "title": change.after["title"],
        "differences": [[name, *_excerpts(was, now)] for name, was, now in first],
        "more": len(all_differences) - len(first),
    }


def _size_of(difference: Difference) -> Decimal:
    """Returns a change of price as a share of the higher price. Any other difference has size 0."""
    name, was, now = difference
    is_a_price = name.startswith(("price", "sale price")) and not name.startswith("price note")
    if not (is_a_price and was and now):
        return Decimal(0)
    low, high = sorted(Decimal(price.split()[0]) for price in (was, now))
    return (high - low) / high if high else Decimal(0)


def _excerpts(was: Any, now: Any) -> list[str | None]:
    """Both values, from shortly before the place where they first differ."""
    texts = ["" if value is None else str(value) for value in (was, now)]
    same = len(os.path.commonprefix(texts))  # noqa: RUF071
    start = texts[0].rfind(" ", 0, same - 40) + 1 if same > CHARACTERS_SHOWN // 2 else 0
    start = max(start, same - CHARACTERS_SHOWN // 2)
    return [None if value is None else _excerpt(str(value), start) for value in (was, now)]


def _excerpt(text: str, start: int) -> str:
    end = start + CHARACTERS_SHOWN
    excerpt = text[start:end]
    if start:
        excerpt = f"… {excerpt}"
    if len(text) > end:
        excerpt += " …"
    return excerpt


def _admin_edits_lost(changes: list[Change]) -> list[tuple[Change, list[Difference]]]:
    """The values that were edited since an entry was last imported, and that this import would replace."""
    lost = []
    for batch in batches(change for change in changes if not change.is_new):
        by_id = {change.before["id"]: change for change in batch}
        versions = EntryVersion.objects.filter(entry_id__in=by_id)
        edited = set(versions.filter(import_run=None).values_list("entry_id", flat=True))
        imported = versions.filter(entry_id__in=edited).exclude(import_run=None).order_by("number")
        imported = imported.exclude(import_run__state=ImportRun.State.UNDONE)  # Undoing one is no edit.
        last_import = dict(imported.values_list("entry_id", "snapshot"))
        for id_ in sorted(edited):
            change = by_id[id_]
            current = snapshot(change.before)
            edits = {name for name, _, _ in differences(last_import.get(id_, {}), current)}
            overwritten = [row for row in differences(current, snapshot(change.after)) if row[0] in edits]
            if overwritten:
                lost.append((change, overwritten))
    return lost
