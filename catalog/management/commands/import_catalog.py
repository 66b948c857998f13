import dataclasses
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from catalog import demo
from catalog.importing import advice, runs
from catalog.importing.diff import Plan
from catalog.importing.files import read_paths
from catalog.importing.options import DECIMAL_MARKS, options_from
from catalog.importing.preview import describe, warnings_of
from catalog.importing.schema import BadValue, ImportRefused
from desk.commands import DeskCommand
from desk.models import DeskSettings

CHANGES_SHOWN = 10


class Command(DeskCommand):
    help = "Adds or updates items, policies and FAQs from files or folders. A bad row changes nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("paths", nargs="+", type=Path, metavar="PATH")
        add("--currency", default="", metavar="CODE", help="for files that name none")
        add("--replace", action="store_true", help="also withdraw what came from the same source and is now absent")
        add("--dry-run", action="store_true", help="say what would change, and change nothing")
        add("--source", default="", metavar="NAME", help="what --replace knows these files by; by default their paths")
        add("--column", action="append", default=[], metavar="HEADING=ROLE", help="says what a column of a table is")
        add(
            "--publish",
            action="append",
            default=[],
            metavar="NAME",
            help="a column, sheet or rows held back as private",
        )
        add("--replace-policies", action="store_true", help="withdraw older policies that have a new one's title")
        add("--decimal-mark", choices=DECIMAL_MARKS, default="", help="settles prices such as 1.299")
        add("--date-order", choices=["dmy", "mdy"], default="", help="settles dates such as 03/04/2028")
        add("--encoding", default="", help="for files in neither Unicode nor Windows-1252")
        add("--shop-url", default="", metavar="URL", help="a Shopify or Magento shop's address, for links to buy")
        add("--remove-demo", action="store_true", help="remove the demo's data once the import has worked")

    @advice.given_for(advice.COMMAND)
    def handle(self, *args: Any, dry_run: bool, replace: bool, **options: Any) -> None:
        try:
            chosen = runs.with_desk_choices(options_from(options))
            if options["remove_demo"] and demo.is_loaded() and "time_zone" in demo.settings_to_reset():
                chosen = dataclasses.replace(chosen, time_zone=DeskSettings().time_zone)  # The demo's goes with it.
            reading = runs.checked(read_paths(options["paths"], chosen))
            summary = runs.import_now(
                reading,
                "import_catalog",
                replace=replace,
                approve=lambda plan: not dry_run and self._approve(plan, replace),
            )
        except (BadValue, ImportRefused) as error:
            raise CommandError(f"Nothing was imported.\n{error}") from None
        for warning in warnings_of(reading):
            self.stderr.write(f"Warning: {warning}")
        self._report(summary, dry_run)
        if not dry_run and demo.is_loaded():
            self._offer_to_remove_demo(options["remove_demo"])

    def _ask(self, question: str) -> bool | None:
        """None where there is nobody to ask."""
        return (
            input(f"{question} [y/N] ").lower().startswith("y") if sys.stdin.isatty() and self.stdout.isatty() else None
        )

    def _approve(self, plan: Plan, replace: bool) -> bool:
        if replace and plan.withdraws_most():
            if self._ask("This withdraws most of what came from this source. Go on?") is False:
                raise ImportRefused("It would have withdrawn most of what came from this source.")
            self.stderr.write(
                "Warning: this withdraws most of what came from this source. It can be undone in the admin."
            )
        return True

    def _report(self, summary: dict[str, Any], dry_run: bool) -> None:
        headings = {"repriced": "New price", "withdrawn": "Withdrawn"} if dry_run else {}
        for group, heading in (headings | {"overwritten": "Overwrites an edit"}).items():
            for row in summary["rows"][group][:CHANGES_SHOWN]:
                changes = "; ".join(f"{name} {was} → {now}" for name, was, now in row["differences"][:3])
                more = len(row["differences"][3:]) + row["more"]
                self.stdout.write(f"{heading}: {row['title']} ({changes}{f'; and {more:,} more' * bool(more)})")
        self.stdout.write(f"{'Dry run, nothing was changed: ' * dry_run}{describe(summary['counts'])}.")
        self.stdout.write(f"Read: {summary['totals']}.")

    def _offer_to_remove_demo(self, is_wanted: bool) -> None:
        if is_wanted or self._ask("Remove the demo's courses, policies and samples?"):
            self.stdout.write(demo.remove())
        else:
            self.stdout.write("The demo's courses and policies are still being quoted. Remove them with remove_demo.")
