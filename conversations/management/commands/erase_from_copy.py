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
        owners = list(owner)
        for email in address:
            owners.extend(erasure.owners_with(email))
        for customer in set(owners):
            erasure.erase_customer(customer, audit.COMMAND)
        erased_words.purge()
