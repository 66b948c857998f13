from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from catalog.models import Feed, Shop
from catalog.sources.feeds.sync import sync
from catalog.sources.shops.sync import sync_shop
from desk.commands import DeskCommand


class Command(DeskCommand):
    help = "Reads the enabled feeds and shops now, or those named. The server does this on each feed's schedule."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("names", nargs="*", metavar="NAME")
        parser.add_argument("--force", action="store_true", help="apply even a download that seems cut off or wrong")

    def handle(self, *args: Any, names: list[str], force: bool, **options: Any) -> None:
        feeds = list(Feed.objects.filter(name__in=names) if names else Feed.objects.filter(enabled=True))
        feeds = [Shop.objects.get(pk=feed.pk) if feed.platform else feed for feed in feeds]
        if unknown := set(names) - {feed.name for feed in feeds}:
            raise CommandError(f"There is no feed called “{min(unknown)}”.")
        for feed in feeds:
            if isinstance(feed, Shop):
                sync_shop(feed, force)
            else:
                sync(feed, force)
            self.stdout.write(f"{feed.name}: {feed.last_result}")
        if failing := [feed.name for feed in feeds if feed.is_failing]:
            raise CommandError(f"These feeds failed, and changed nothing: {', '.join(failing)}.")
