from typing import Any

from catalog import demo
from desk.commands import DeskCommand


class Command(DeskCommand):
    help = "Removes the demo's catalogue, sample conversations and wording. Your own data stays."

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(demo.remove())
