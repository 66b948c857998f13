"""The demo desk's scenarios and sample conversations. All of them are model-written and model-labelled."""

import csv
import tomllib
from datetime import timedelta
from importlib.resources import files
from typing import Any

from django.db import transaction

from catalog.importing.schema import Options
from catalog.importing.tables import table_of_records
from conversations.chat import owners, transcript
from conversations.models import Conversation, LabRun, Order, Scenario, ScenarioTurn
from conversations.orders.importing.parser import read_orders
from conversations.orders.samples import remove_sample_orders
from conversations.turns import offline_answerer
from conversations.turns.context import load
from conversations.turns.delivery import deliver
from desk.models import DeskSettings


@transaction.atomic
def load_samples() -> None:
    for script in tomllib.loads(_read_file("scenarios.toml"))["scenario"]:
        scenario = Scenario.objects.create(name=script["name"], is_sample=True)
        ScenarioTurn.objects.bulk_create(
            ScenarioTurn(scenario=scenario, message=message, outcome=outcome, entries="\n".join(keys))
            for message, outcome, *keys in script["turns"]
        )
        if script.get("sample"):
            _play([message for message, *_ in script["turns"]])
    _load_orders()


def remove_samples(**signal: Any) -> None:
    Conversation.objects.filter(is_sample=True).delete()
    Scenario.objects.filter(is_sample=True).delete()
    LabRun.objects.all().delete()
    remove_sample_orders()


def _read_file(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _load_orders() -> None:
    """Adds the sample orders, unless the desk has orders.

    The file says how many days ago each was placed and delivered, so the demo never goes out of date.
    """
    if Order.objects.exists():
        return
    rows = list(csv.DictReader(_read_file("orders.csv").splitlines()))
    for row in rows:
        for column in filter(row.get, ("placed_on", "delivered_on")):
            row[column] = str(DeskSettings.load().today() - timedelta(days=int(row[column])))
    for order in read_orders([table_of_records("demo", rows, "row")], Options()):
        order.is_sample = True
        order.refunded = 0
        order.save()


def _play(messages: list[str]) -> None:
    """Creates a sample conversation from a customer's messages. Its replies and traces are real, made with no model."""
    conversation = Conversation.objects.create(owner=owners.owner_of(owners.new_secret()), is_sample=True)
    for number, text in enumerate(messages):
        message, _ = transcript.accept(conversation, str(number), text)
        if message.turn_id and (context := load(message.turn_id, endpoint=None)):
            deliver(context, offline_answerer.answer(context))
