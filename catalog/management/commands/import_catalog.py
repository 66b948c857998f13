import dataclasses
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from catalog import demo
from catalog.importing import advice, runs
from catalog.importing.diff import ImportPlan
from catalog.importing.files import read_paths
from catalog.importing.missing_rows import find_missing_rows
from catalog.importing.options import DECIMAL_MARKS, options_from
from catalog.importing.schema import BadValue, ImportRefused, Reading
from catalog.management.import_command import ImportCommand
from desk.models import DeskSettings


class Command(ImportCommand):
    help = "Adds or updates items, policies and FAQs from files or folders. A bad row changes nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        add = parser.add_argument
        add("paths", nargs="+", type=Path, metavar="PATH")
        add("--replace", action="store_true", help="also withdraw what came from the same source and is now absent")
        add("--source", default="", metavar="NAME", help="what --replace knows these files by; by default their paths")
        add("--column", action="append", default=[], metavar="HEADING=ROLE", help="says what a column of a table is")
        add("--decimal-mark", choices=DECIMAL_MARKS, default="", help="settles prices such as 1.299")
        add("--date-order", choices=["dmy", "mdy"], default="", help="settles dates such as 03/04/2028")
        add("--encoding", default="", help="for files in neither Unicode nor Windows-1252")
        add("--shop-url", default="", metavar="URL", help="a Shopify or Magento shop's address, for links to buy")

    @advice.given_for(advice.COMMAND)
    def handle(self, *args: Any, dry_run: bool, replace: bool, **options: Any) -> None:
        try:
            chosen = runs.with_desk_choices(options_from(options))
            reading = runs.checked(read_paths(options["paths"], chosen))
            removes_demo = self.wants_the_demo_removed(reading, options["remove_demo"])
            if removes_demo and "time_zone" in demo.settings_to_reset():
                # Removing the demo resets the time zone, so the files are read again in the default one.
                chosen = dataclasses.replace(chosen, time_zone=DeskSettings().time_zone)
                reading = runs.checked(read_paths(options["paths"], chosen))
            if not replace:
                _warn_of_missing_rows(reading)
            summary = runs.import_now(
                reading,
                "import_catalog",
                replace=replace,
                approve=lambda plan: not dry_run and self._approve(plan, replace),
            )
        except (BadValue, ImportRefused) as error:
            raise CommandError(f"Nothing was imported.\n{error}") from None
        self.report(reading, summary, dry_run)
        if not dry_run:
            self.remove_or_mention_demo(removes_demo)

    def _approve(self, plan: ImportPlan, replace: bool) -> bool:
        if replace and plan.withdraws_most():
            if self.ask("This withdraws most of what came from this source. Go on?") is False:
                raise ImportRefused("It would have withdrawn most of what came from this source.")
            self.stderr.write(
                "Warning: this withdraws most of what came from this source. It can be undone in the admin."
            )
        return True


def _warn_of_missing_rows(reading: Reading) -> None:
    if names := find_missing_rows(reading).names:
        examples = ", ".join(f"“{name}”" for name in names[:3])
        message = f"Imported earlier, not in this import, and still published: {len(names):,}, such as {examples}."
        reading.warnings.append(advice.advised(message, "missing"))
