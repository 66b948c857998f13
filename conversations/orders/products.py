"""Finds in the catalogue what the lines of an order are."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from catalog.entries.queries import read_records
from catalog.models import Variant
from catalog.records import Offer, Record
from catalog.text.words import code_of


@dataclass(frozen=True)
class Product:
    record: Record
    offer: Offer  # The variant that was ordered. It may no longer be on offer.

    @property
    def variant_name(self) -> str:
        return self.offer.label if len(self.record.all_offers) > 1 else ""

    @property
    def name(self) -> str:
        return ", ".join(filter(None, [self.record.title, self.variant_name]))

    @property
    def variants(self) -> tuple[Offer, ...]:
        """Those that are on offer now, sold out or not."""
        return self.record.offers if self.record.active else ()

    def variant_called(self, name: str) -> Offer | None:
        """The one variant that has this code, or else these options."""
        by_code = [offer for offer in self.variants if code_for(offer) == name]
        by_options = [offer for offer in self.variants if offer.label and code_of(offer.label) == code_of(name)]
        matches = by_code or by_options
        return matches[0] if len(matches) == 1 else None


def code_for(offer: Offer) -> str:
    """What a variant is called in a request to the shop."""
    return offer.sku or offer.key


def products_of(skus: Iterable[str], now: str) -> dict[str, list[Product]]:
    """The products that have each SKU. There may be none, and shops do repeat SKUs."""
    variants = list(Variant.objects.filter(sku__in=list(skus)).values_list("sku", "entry_id", "id"))
    records = read_records({entry for _, entry, _ in variants}, now)
    products: defaultdict[str, list[Product]] = defaultdict(list)
    for sku, entry, id_ in variants:
        if record := records.get(entry):
            products[sku] += [Product(record, offer) for offer in record.all_offers if offer.id == id_]
    return products
