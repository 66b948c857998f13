"""Checks that hold for every format: lengths, and keys or SKUs that repeat."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.db.models import Model

from catalog.importing.schema import ANY, IncomingEntry, Reading
from catalog.models import Attribute, Entry, Variant

EXAMPLES = 5
NOT_TEXT = re.compile("[\x00\ud800-\udfff]")
_LIMITS: dict[type[Model], dict[str, int]] = {
    model: {field.name: field.max_length for field in model._meta.fields if field.max_length}
    for model in (Entry, Variant, Attribute)
}


def validate(reading: Reading) -> Reading:
    first: dict[tuple[str, str], IncomingEntry] = {}
    for entry in reading.entries:
        reading.problems += (f"{entry.where}: {problem}" for problem in _unstorable(entry))
        earlier = first.setdefault((entry.kind, entry.key), entry)
        if earlier != entry:
            reading.problems.append(
                f"{entry.where}: “{entry.key}” is also at {earlier.where}, with other values. "
                "Remove one, or give each a SKU."
            )
    reading.entries = list(first.values())
    reading.warnings = list(dict.fromkeys(reading.warnings))
    if repeated := _repeated_skus(reading.entries):
        examples = ", ".join(f"“{sku}”" for sku in repeated[:EXAMPLES])
        if len(repeated) > EXAMPLES:
            examples += ", …"
        reading.warnings.append(
            f"SKUs used more than once: {len(repeated)} ({examples}). "
            "A customer who gives one will be asked which item they mean."
        )
    return reading


def _unstorable(entry: IncomingEntry) -> Iterator[str]:
    """Yields a problem for each value that is too long for its field, or that is not text."""
    rows: list[tuple[type[Model], dict[str, Any]]] = [(Entry, {"key": entry.key, **entry.fields})]
    rows += [(Variant, {"key": key, **fields}) for key, fields in entry.variants.items()]
    rows += [(Attribute, {"name": name, "value": typed[1]}) for name, typed in entry.attributes.items() if typed]
    for model, fields in rows:
        for name, value in fields.items():
            if not isinstance(value, str):
                continue
            limit = _LIMITS[model].get(name)
            if limit is not None and len(value) > limit:
                yield f"the {name} “{value[:30]}…” has {len(value):,} characters, and the limit is {limit:,}."
            elif NOT_TEXT.search(value):
                yield f"the {name} has a character that is not text."


def _repeated_skus(entries: list[IncomingEntry]) -> list[str]:
    uses: defaultdict[str, int] = defaultdict(int)
    for entry in entries:
        for key, variant in entry.variants.items():
            # The copies of a variation for "any size" share its SKU.
            uses[variant.get("sku", "")] += 0 if ANY in key else 1
    return [sku for sku, count in uses.items() if sku and count > 1]
