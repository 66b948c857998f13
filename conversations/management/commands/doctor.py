import logging
from typing import Any

from django.core.management import CommandError

from conversations.console.diagnostics import checks
from desk.commands import DeskCommand


class Command(DeskCommand):
    help = "Tries each configured part, and says how to mend those that fail."
    migrates_first = False

    def handle(self, *args: Any, **options: Any) -> None:
        logging.disable(logging.WARNING)
        failed = []
        for check in checks():
            if check.needs_the_database and "Database" in failed:
                self.stdout.write(f"-     {check.part}: Not tried, as it needs the database.")
                continue
            try:
                self.stdout.write(f"ok    {check.part}: {check.attempt()}")
            except Exception as error:  # Each part has errors of its own.
                failed.append(check.part)
                cause = str(error).partition("\n")[0] or type(error).__name__
                self.stdout.write(f"FAIL  {check.part}: {cause}\n      {check.remedy}")
        if failed:
            raise CommandError(f"Needs mending: {', '.join(failed)}.")
