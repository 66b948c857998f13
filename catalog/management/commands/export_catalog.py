import json
from typing import Any

from catalog.entries.export import export_lines
from desk.commands import DeskCommand
from desk.models import DeskSettings


class Command(DeskCommand):
    help = "Writes the catalogue to standard output as JSON Lines, in a stable order."

    def handle(self, *args: Any, **options: Any) -> None:
        for line in export_lines(DeskSettings.load().wall_clock()):
            self.stdout.write(json.dumps(line))
