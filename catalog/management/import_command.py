"""What the commands that import into the catalogue share."""

import sys
from argparse import ArgumentParser
from typing import Any

from catalog import demo
from catalog.importing.preview import describe, warnings_of
from catalog.importing.schema import Reading
from desk.commands import DeskCommand

CHANGES_SHOWN = 10


class ImportCommand(DeskCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--currency", default="", metavar="CODE", help="for prices that name none")
        add("--dry-run", action="store_true", help="say what would change, and change nothing")
        add("--publish", action="append", default=[], metavar="NAME", help="something that is held back as private")
        add("--replace-policies", action="store_true", help="withdraw older policies that have a new one's title")
        add("--remove-demo", action="store_true", help="remove the demo's data once the import has worked")

    def ask(self, question: str) -> bool | None:
        """None where there is nobody to ask."""
        return (
            input(f"{question} [y/N] ").lower().startswith("y") if sys.stdin.isatty() and self.stdout.isatty() else None
        )

    def report(self, reading: Reading, summary: dict[str, Any], dry_run: bool) -> None:
        for warning in warnings_of(reading):
            self.stderr.write(f"Warning: {warning}")
        headings = {"repriced": "New price", "withdrawn": "Withdrawn"} if dry_run else {}
        for group, heading in (headings | {"overwritten": "Overwrites an edit"}).items():
            for row in summary["rows"][group][:CHANGES_SHOWN]:
                changes = "; ".join(f"{name} {was} → {now}" for name, was, now in row["differences"][:3])
                more = len(row["differences"][3:]) + row["more"]
                self.stdout.write(f"{heading}: {row['title']} ({changes}{f'; and {more:,} more' * bool(more)})")
        self.stdout.write(f"{'Dry run, nothing was changed: ' * dry_run}{describe(summary['counts'])}.")
        self.stdout.write(f"Read: {summary['totals']}.")

    def offer_to_remove_demo(self, is_wanted: bool) -> None:
        if not demo.is_loaded():
            return
        if is_wanted or self.ask("Remove the demo's courses, policies and samples?"):
            self.stdout.write(demo.remove())
        else:
            self.stdout.write("The demo's courses and policies are still being quoted. Remove them with remove_demo.")
