"""What the in-process tests share."""

import uuid
from decimal import Decimal
from pathlib import Path

import pytest
from django.conf import settings

from catalog.history import record_changes
from catalog.importing.files import read_paths
from catalog.importing.incoming import Options
from catalog.importing.runs import checked, import_now, with_desk_zone
from catalog.models import Variant
from conversations import transcript, turns
from conversations.llm import Draft
from conversations.models import Conversation
from conversations.trace import Stopwatch
from desk.models import DeskSettings

GARDEN = Path(__file__).parent / "shops" / "garden"
embedded_only = pytest.mark.skipif(settings.IS_CLUSTER, reason="It is about SQLite or embedded Chroma.")


def import_files(*paths, replace=False, dry_run=False, **options):
    reading = checked(read_paths(paths, with_desk_zone(Options(**options))))
    return import_now(reading, "test", replace=replace, approve=lambda plan: not dry_run)["counts"]


def set_price(sku, amount):
    variants = Variant.objects.filter(sku=sku)
    variants.update(price=Decimal(amount))
    record_changes(variants.values_list("entry_id", flat=True), "test")


def configure(**values):
    DeskSettings.objects.update_or_create(pk=1, defaults=values)


def keys(reply):
    return [card["key"] for card in reply.sources]


class Customer:
    """Holds a conversation through the real steps of a turn. `draft` stands for what a model wrote."""

    def __init__(self):
        self.conversation = Conversation.objects.create(owner=transcript.owner_of(transcript.new_secret()))

    def send(self, text):
        return transcript.accept(self.conversation, str(uuid.uuid4()), text)[0]

    def prepare(self, text, has_model=True):
        return turns.prepare(self.send(text).turn_id, Stopwatch(), has_model)

    def say(self, text, draft=None):
        work = self.prepare(text, has_model=draft is not None)
        assert turns.conclude(work, Draft(draft if work.prompt else ""))
        return self.last_message()

    def last_message(self):
        return self.conversation.messages.latest("seq")

    def stored(self):
        return Conversation.objects.get(pk=self.conversation.pk)

    @property
    def page(self):
        return f"/staff/conversations/{self.conversation.pk}/"
