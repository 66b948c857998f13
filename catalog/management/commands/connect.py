import os
import sys
from argparse import ArgumentParser, BooleanOptionalAction
from getpass import getpass
from typing import Any

from django.core.management import CommandError

from catalog.importing import advice, runs
from catalog.importing.options import options_from
from catalog.importing.schema import BadValue, ImportRefused, Reading
from catalog.management.import_command import ImportCommand
from catalog.models import Shop
from catalog.sources.connectors.base import Keys
from catalog.sources.connectors.registry import CONNECTORS, WEBSITE
from catalog.sources.feeds import guards
from catalog.sources.shops import configuration, connections, sync
from catalog.sources.shops.comparison import Comparison
from desk.audit import COMMAND


class Command(ImportCommand):
    help = (
        "Adds a shop by its web address, or changes the one at that address, and reads it at once. "
        "Keys come from DESK_SHOP_KEY and DESK_SHOP_SECRET, or DESK_SHOP_TOKEN, or are asked for."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        add = parser.add_argument
        platforms = parser.add_mutually_exclusive_group()
        add("address", metavar="URL")
        for name, connector in CONNECTORS.items():
            how = "use no key, as a new shop does by default" if name == WEBSITE else f"use {connector.label}'s API"
            platforms.add_argument(f"--{name}", dest="platform", action="store_const", const=name, help=how)
        add("--name", default="", help="what the admin and sync_feeds call it; by default its host")
        add("--skip", action="append", default=[], metavar="PATH", help="a page to leave out, or * for all")
        add("--include", action="append", default=[], metavar="PATH", help="a page to read that would be left out")
        add("--orders", action=BooleanOptionalAction, help="look orders up in this shop; on with a new key")
        add("--refunds", action=BooleanOptionalAction, help="carry out approved changes to orders in it; off at first")
        add("--replace-items", action="store_true", help="withdraw imported items that the shop does not have")
        add("--force", action="store_true", help="apply even a read that seems wrong")

    @advice.given_for(advice.COMMAND)
    def handle(self, *args: Any, dry_run: bool, **options: Any) -> None:
        try:
            shop = self._shop(options)
            had_orders = Shop.objects.filter(pk=shop.pk, looks_up_orders=True).exists()
            reading = self._read(shop, _reading_options(shop, options), dry_run, options["force"])
        except (BadValue, ImportRefused) as error:
            raise CommandError(f"Nothing was changed.\n{error}") from None
        if not dry_run:
            sync.set_up(shop, is_new=not (had_orders or options["orders"]))
            for part, state in configuration.describe(shop):
                self.stdout.write(f"{part}: {state}")
            self.remove_or_mention_demo(self.wants_the_demo_removed(reading, options["remove_demo"]))

    def _shop(self, options: dict[str, Any]) -> Shop:
        """The shop at the address, or a new one, with the options applied. Unsaved, so a failure changes nothing."""
        address = connections.checked_address(options["address"])
        shop = Shop.objects.filter(location=address).first() or Shop(location=address, enabled=False)
        platform = options["platform"] or shop.platform or WEBSITE
        keeps_its_keys = platform == shop.platform
        configuration.set_platform(shop, platform)
        shop.name = configuration.checked_name(shop, options["name"] or shop.name)
        keys = Keys(*(os.environ.get(f"DESK_SHOP_{name}", "").strip() for name in ("KEY", "SECRET", "TOKEN")))
        if keys != Keys():
            connections.set_keys(shop, keys)
        elif not keeps_its_keys:
            connections.set_keys(shop, self._ask_for_keys(shop))
        if not connections.has_an_api(shop) and (options["orders"] or options["refunds"]):
            raise BadValue("Orders and refunds need the shop's keys. Add --shopify or --woocommerce.")
        if options["orders"] is not None:
            shop.looks_up_orders = options["orders"]
        if options["refunds"] is not None:
            shop.moves_money = options["refunds"]
        if options["refunds"] and not shop.looks_up_orders:
            raise BadValue("Refunds need the shop's orders. Add --orders.")
        return shop

    def _ask_for_keys(self, shop: Shop) -> Keys:
        if not (missing := CONNECTORS[shop.platform].missing_keys(Keys())):
            return Keys()
        if not sys.stdin.isatty():
            raise BadValue(f"Give {missing}, in DESK_SHOP_KEY and DESK_SHOP_SECRET. A token goes in DESK_SHOP_TOKEN.")
        return Keys(getpass("Client ID or consumer key: ").strip(), getpass("Its secret: ").strip())

    def _read(self, shop: Shop, chosen: dict[str, Any], dry_run: bool, force: bool) -> Reading:
        snapshot = sync.read_shop(shop, chosen, trusts_changes=force or dry_run)
        is_new = shop.pk is None
        # A new shop is saved first, as its entries need its id, and is deleted again if the import fails.
        is_provisional = is_new and not dry_run
        if is_provisional:
            shop.save()
        try:
            with sync.locked(shop):
                comparison = Comparison(shop, chosen, is_attended=True)
                reading = runs.checked(comparison.of_the_whole(snapshot.contents, snapshot.read_at))
                guard = guards.unless_most_is_withdrawn(force or (is_new and chosen["replace_items"]))
                summary = runs.import_now(
                    reading, "connect", approve=lambda plan: not dry_run and guard(plan), shop=shop
                )
                if not dry_run:
                    is_provisional = False
                    configuration.save(shop, COMMAND)
                    sync.turn_on(shop, chosen, snapshot, comparison, summary["counts"])
        finally:
            if is_provisional:
                shop.delete()
        self.stdout.write(f"Found: {snapshot.contents.found}.")
        for path, page in reading.pages.items():
            reason = f". {page['about']}" if page.get("about") else ""
            label = "Page" if page["is_read"] else "Page left out"
            self.stdout.write(f"{label}: {path} {page['title']}{reason}".rstrip())
        self.report(reading, summary, dry_run)
        return reading


def _reading_options(shop: Shop, options: dict[str, Any]) -> dict[str, Any]:
    """The shop's saved options for reading it, updated by those on the command line."""
    pages = {configuration.page_path(page): False for page in options["skip"]}
    pages |= {configuration.page_path(page): True for page in options["include"]}
    chosen = {
        "currency": options["currency"] or shop.options.get("currency", ""),
        "publish": sorted({*shop.options.get("publish", ()), *options["publish"]}),
        "pages": shop.options.get("pages", {}) | pages,
        "replace_policies": options["replace_policies"],
        "replace_items": options["replace_items"],
    }
    return chosen | {"currency": options_from(chosen).currency}
