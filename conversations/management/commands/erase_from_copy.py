from argparse import ArgumentParser
from typing import Any

from conversations.customers import erased_words, erasure
from desk import audit
from desk.commands import DeskCommand


class Command(DeskCommand):
    help = "Repeats an erasure in a database that a restore has set aside. The desk runs this itself."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--owner", action="append", default=[])
        parser.add_argument("--address", action="append", default=[])

    def handle(self, *args: Any, owner: list[str], address: list[str], **options: Any) -> None:
        owners = [*owner, *(each for known in address for each in erasure.owners_with(known))]
        for each in set(owners):
            erasure.erase_customer(each, audit.COMMAND)
        erased_words.purge()
