"""Lays what was read from a shop beside what the desk has from it, and gives the import that follows."""

from dataclasses import replace
from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from catalog.entries.snapshots import batches
from catalog.importing import runs
from catalog.importing.advice import advised
from catalog.importing.options import options_from
from catalog.importing.schema import ChoiceNeeded, Reading
from catalog.importing.validation import validate
from catalog.models import Entry, Shop, ShopProduct
from catalog.models.sources import FEED_SOURCE
from catalog.records import ITEM
from catalog.sources.connectors.base import EVERY_PAGE
from catalog.sources.connectors.shop_data import Contents, Page, Product
from catalog.sources.shops import entries
from desk import clock

NAMED = 3


class Comparison:
    """Make and use it under the shop's lock."""

    def __init__(self, shop: Shop, chosen: dict[str, Any], is_attended: bool) -> None:
        self._shop, self._chosen, self._is_attended = shop, chosen, is_attended
        self._options = runs.with_desk_choices(
            replace(options_from(chosen), source=shop.source, is_unattended=not is_attended)
        )
        self.reading = Reading(sources=[shop.source], replaces_policies=is_attended and self._options.replace_policies)
        self.has_a_key_clash = False
        self._known: dict[str, Any] = {}
        self._now: dict[str, tuple[str, list[str]] | None] = {}  # Each product's key and attributes, by its id.

    def of_the_whole(self, contents: Contents, read_at: datetime) -> Reading:
        """It uses up the products of `contents`, to save memory."""
        self._known = _by_id(self._stored())
        # A webhook may have brought something newer while this was being read.
        now = timezone.now() + clock.SLACK
        newer = {id_ for id_, each in self._known.items() if each.refreshed_at and read_at < each.refreshed_at <= now}
        spared = {self._known[id_].key for id_ in newer}
        products = [product for product in contents.products if product.id not in newer]
        self._now = dict.fromkeys(self._known.keys() - newer)
        self.reading.formats[self._shop.location] = contents.found
        self.reading.warnings += contents.warnings + ["No products were found."] * (not contents.products)
        self._check_the_currency(contents)
        if free := [each.title for each in products if each.is_published and any(o.price == 0 for o in each.offers)]:
            self.reading.warnings.append(
                f"Customers will be told that these are free: {len(free):,}, such as “{free[0]}”."
            )
        contents.products.clear()
        self._add_items(products, taken=set(spared))
        self._add_pages(contents.pages)
        if not (self.reading.entries or spared or self.reading.problems):
            self.reading.problems.append(
                "Nothing was found: no product, and no page that is ticked. Check the address."
            )
        own = self._own().values_list("id", "kind", "key")
        self.reading.absent = {id_ for id_, kind, key in own if not (kind == ITEM and key in spared)}
        if self._is_attended:
            self._note_other_items(spared)
        return self._finished()

    def of_some(self, products: dict[str, Product | None]) -> Reading:
        self._known = _by_id(self._stored().filter(remote_id__in=products))
        self._now, present = dict.fromkeys(products), [product for product in products.values() if product]
        others = self._stored().exclude(remote_id__in=products)
        wanted = [entries.key_text(product.key) for product in present]
        self._add_items(present, taken=set(others.filter(key__in=wanted).values_list("key", flat=True)))
        earlier = self._own().filter(kind=ITEM, key__in=[each.key for each in self._known.values()])
        self.reading.absent = set(earlier.values_list("id", flat=True))
        return self._finished()

    def remember(self, refreshed_at: datetime | None = None) -> None:
        """Call it once the import is applied. It writes only what differs."""
        new, gone = [], []
        for id_, now in self._now.items():
            known = self._known.get(id_)
            # A deleted product keeps its row until the next whole read, which may have begun before the deletion.
            key, attributes = now or ("", [])
            if not (now or refreshed_at):
                gone += [known.pk] if known else []
            elif not known:
                new.append(
                    ShopProduct(
                        shop=self._shop, remote_id=id_, key=key, attributes=attributes, refreshed_at=refreshed_at
                    )
                )
            elif refreshed_at or (known.key, known.attributes) != now:
                self._stored().filter(pk=known.pk).update(key=key, attributes=attributes, refreshed_at=refreshed_at)
        for batch in batches(new):
            ShopProduct.objects.bulk_create(batch)
        for ids in batches(gone):
            self._stored().filter(pk__in=ids).delete()

    def _stored(self) -> QuerySet[ShopProduct]:
        return ShopProduct.objects.filter(shop_id=self._shop.pk or 0)

    def _own(self) -> QuerySet[Entry]:
        return Entry.objects.filter(source=self._shop.source, active=True).order_by()

    def _check_the_currency(self, contents: Contents) -> None:
        unstated = any(o.price is not None and not o.currency for product in contents.products for o in product.offers)
        given, shown = self._options.currency, contents.shown_currency
        if unstated and not given:
            hint = f" Its home page is in {shown}." * bool(shown)
            question = ChoiceNeeded(f"the shop does not say which currency its prices are in.{hint}", "its_currency")
            self.reading.add_problem(self._shop.location, question)
        elif unstated and shown not in ("", given):
            self.reading.problems.append(
                f"The shop shows this server its prices in {shown}, not {given}. Correct the currency, "
                "or connect the shop with its keys."
            )

    def _add_items(self, products: list[Product], taken: set[str]) -> None:
        """Shops repeat SKUs. The product that has had a key keeps it."""
        held = {(each.remote_id, each.key) for each in self._known.values()}
        products.sort(key=lambda each: (each.id, entries.key_text(each.key)) not in held)
        products.reverse()
        while products:
            if not (product := products.pop()).is_published:
                continue
            if (key := entries.key_text(product.key)) in taken:
                key = f"{key}/{entries.key_text(product.id).strip('/')[-90:]}"
                self.has_a_key_clash |= (product.id, key) not in held
            taken.add(key)
            item, known = entries.item_of(product, key, self._options, self.reading), self._known.get(product.id)
            self._now[product.id] = key, sorted(name for name, typed in item.attributes.items() if typed)
            # An attribute that the shop has dropped goes. One that the owner added stays.
            item.attributes = dict.fromkeys(known.attributes if known else ()) | item.attributes
            self.reading.entries.append(item)

    def _add_pages(self, pages: list[Page]) -> None:
        choices: dict[str, bool] = self._chosen.get("pages", {})
        for page in pages:
            is_read = choices.get(page.path, not page.left_out_because and choices.get(EVERY_PAGE, True))
            found = entries.texts_of(page, self._options, self.reading if is_read else Reading())
            self.reading.entries += found if is_read else []
            if found:
                self.reading.pages[page.path] = {
                    "title": page.title[:200],
                    "url": page.url if page.url.startswith(("http://", "https://")) else "",
                    "is_read": is_read,
                    "about": "" if is_read or page.path in choices else page.left_out_because,
                }
        for path in (path for path, is_read in choices.items() if not is_read and path != EVERY_PAGE):
            self.reading.pages.setdefault(path, {"title": "", "url": "", "is_read": False})

    def _note_other_items(self, spared: set[str]) -> None:
        """Such as those of the export that was imported before the shop was connected."""
        keys = spared | {entry.key for entry in self.reading.entries if entry.kind == ITEM}
        others = Entry.objects.filter(kind=ITEM, active=True).exclude(source="demo")
        rows = others.exclude(source__startswith=FEED_SOURCE).values_list("id", "key", "title")
        left = {id_: title for id_, key, title in rows if key not in keys}
        if self._chosen.get("replace_items"):
            self.reading.absent |= left.keys()
        elif left:
            named = ", ".join(f"“{title}”" for title in list(left.values())[:NAMED])
            message = f"Items that the shop does not have stay on offer: {len(left):,}, such as {named}."
            self.reading.warnings.append(advised(message, "other_items"))

    def _finished(self) -> Reading:
        """Only the owner moves an entry from one shop to another. Otherwise the two would take turns at it."""
        sources = [shop.source for shop in Shop.objects.filter(enabled=True).exclude(pk=self._shop.pk)]
        theirs = set(Entry.objects.filter(source__in=sources, active=True).values_list("kind", "key"))
        if shared := [entry for entry in self.reading.entries if (entry.kind, entry.key) in theirs]:
            fate = "are taken over" if self._is_attended else "were left to it"
            self.reading.warnings.append(
                f"Entries that another connected shop has too {fate}: {len(shared):,}, such as {shared[0].where}."
            )
        if not self._is_attended:
            self.reading.entries = [entry for entry in self.reading.entries if (entry.kind, entry.key) not in theirs]
        return validate(self.reading)


def _by_id(products: QuerySet[ShopProduct]) -> dict[str, Any]:
    rows = products.values_list("pk", "remote_id", "key", "attributes", "refreshed_at", named=True)
    return {row.remote_id: row for row in rows.iterator()}
