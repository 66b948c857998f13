from argparse import ArgumentParser
from typing import Any
from uuid import UUID

from django.core.management import CommandError

from conversations.chat import transcript
from conversations.customers import erasure
from conversations.models import Conversation
from desk import audit
from desk.commands import DeskCommand


class Command(DeskCommand):
    help = "Erases a customer's conversations, traces, notes and mail for good. The audit log stays whole."

    def add_arguments(self, parser: ArgumentParser) -> None:
        known_by = parser.add_mutually_exclusive_group(required=True)
        known_by.add_argument("--email", help="an address that they left, proved or were signed in with")
        known_by.add_argument("--id", help="the `sub` of their signed identity")
        known_by.add_argument("--conversation", type=UUID, help="the id of any of their conversations")

    def handle(self, *args: Any, email: str | None, conversation: UUID | None, **options: Any) -> None:
        if options["id"]:
            owners = [transcript.owner_known_as(options["id"])]
        elif conversation:
            owners = list(Conversation.objects.filter(pk=conversation).values_list("owner", flat=True))
        else:
            owners = erasure.owners_with(email or "")
        if not (count := sum(erasure.erase_customer(owner, audit.COMMAND) for owner in owners)):
            raise CommandError("No conversation of such a customer was found.")
        self.stdout.write(f"Erased {count:,} conversation{'s' * (count != 1)}, with the customer's notes and mail.")
