"""What the in-process tests share."""

import asyncio
import json
import re
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from django.conf import settings

from catalog.entries.versions import record_changes
from catalog.importing import advice
from catalog.importing.files import read_paths
from catalog.importing.runs import checked, import_now, with_desk_choices
from catalog.importing.schema import Options
from catalog.models import Variant
from conversations.assistant.model.requests import Completion, ToolCall
from conversations.channels.buttons import perform
from conversations.chat import owners, transcript
from conversations.llm.answers import as_sent_back
from conversations.llm.endpoint import Endpoint
from conversations.models import Conversation
from conversations.orders import dialogue, refreshing
from conversations.turns.context import load
from conversations.turns.delivery import deliver
from conversations.turns.model_calls import ModelCalls
from desk.models import DeskSettings

GARDEN = Path(__file__).parent / "shops" / "garden"
SCRIPTED = Endpoint("http://model.invalid/v1", "", "scripted", "scripted")  # `answer` stands in for its server.
embedded_only = pytest.mark.skipif(settings.IS_CLUSTER, reason="It is about SQLite or embedded Chroma.")


@advice.given_for(advice.COMMAND)
def import_files(*paths, replace=False, dry_run=False, **options):
    reading = checked(read_paths(paths, with_desk_choices(Options(**options))))
    return import_now(reading, "test", replace=replace, approve=lambda plan: not dry_run)["counts"]


def set_price(sku, amount):
    variants = Variant.objects.filter(sku=sku)
    variants.update(price=Decimal(amount))
    record_changes(variants.values_list("entry_id", flat=True), "test")


def configure(**values):
    DeskSettings.objects.update_or_create(pk=1, defaults=values)


def orders_csv():
    recent, old = date.today() - timedelta(days=3), date.today() - timedelta(days=60)
    return f"""order,email,placed_on,status,sku,quantity,total,currency,carrier,tracking
1001,fern@example.com,{recent},paid,SD-001,2,4.98,GBP,,
1001,fern@example.com,{recent},paid,TL-040,1,44.50,GBP,,
1002,fern@example.com,{recent},shipped,FN-300,1,320,GBP,Example Post,EP-42
1003,fern@example.com,{old},delivered,SD-002,1,4.99,GBP,,
1004,fern@example.com,{old},delivered,SD-001,1,2.49,GBP,,
2001,moss@example.com,{recent},paid,TL-020,1,34,GBP,,
"""


def keys(reply):
    return [card["key"] for card in reply.sources]


def call(name, **arguments):
    return ToolCall("call_1", name, json.dumps(arguments))


def answer(context, *answers, approves=False):
    """Answers the writer's requests, and returns them. An answer is a text or a tool call. The last is repeated."""
    answers, requests = list(answers), []
    if context.writer:
        calls = ModelCalls(context.writer, context.desk, context.endpoint)
        calls.advance()
        while request := calls.next_request:
            requests.append(request)
            if request.is_second_opinion:
                reply = call("verdict", supported=approves, reason="" if approves else "No entry says so.")
            else:
                reply = answers.pop(0) if len(answers) > 1 else answers[0]
            if isinstance(reply, str):
                said = {"text": reply, "message": {"role": "assistant", "content": reply}}
            else:
                said = {"calls": (reply,), "message": {"role": "assistant", "tool_calls": [as_sent_back(reply)]}}
            calls.advance(Completion(**said, prompt_tokens=request.tokens, reply_tokens=10))
    return requests


class Customer:
    """Holds a conversation through the real steps of a turn. `draft` and `later` stand for what a model answers."""

    def __init__(self, owner=None, **identity):
        owner = owner or owners.owner_of(owners.new_secret())
        self.conversation = Conversation.objects.create(owner=owner, identity=identity)

    def returning(self):
        return Customer(self.conversation.owner)

    def press(self, label, message=None):
        buttons = (message or self.last_message()).buttons
        button = next(button for button in buttons if label in button["label"])
        refreshed = dialogue.refresh_for_button(self.stored(), button) if "task" in button else refreshing.NOTHING
        perform(self.conversation, button, refreshed)
        return self.last_message()

    def mailed_code(self):
        return re.search(r"\d{6}", self.conversation.outgoing.filter(purpose="code").latest("id").payload["body"])[0]

    def send(self, text, *files):
        return transcript.accept(self.conversation, str(uuid.uuid4()), text, attachments=[each.pk for each in files])[0]

    def prepare(self, text, has_model=True, files=()):
        return load(self.send(text, *files).turn_id, SCRIPTED if has_model else None)

    def say(self, text, draft=None, *later, approves=False, files=()):
        context = self.prepare(text, has_model=draft is not None, files=files)
        self.requests = answer(context, draft, *later, approves=approves)
        if intent := context.order_intent:
            context.refreshed_orders = dialogue.refresh_for_message(
                context.turn.conversation, intent, context.plan.question
            )
        assert deliver(context)
        return self.last_message()

    def last_message(self):
        return self.conversation.messages.latest("seq")

    def stored(self):
        return Conversation.objects.get(pk=self.conversation.pk)

    @property
    def page(self):
        return f"/staff/conversations/{self.conversation.pk}/"


def play(messages):
    customer = Customer()
    return [customer.say(message) for message in messages][-1]


def misses(cases):
    """Each case is (messages..., keys expected, text expected)."""
    replies = [(case, play(case[:-2])) for case in cases]
    return [(case, reply.text) for case, reply in replies if keys(reply) != case[-2] or case[-1] not in reply.text]


def form_on(page, selector):
    """What a browser would post from a form that nobody has touched."""
    form, values = BeautifulSoup(page.text, "html.parser").select_one(selector), {}
    for field in form.select("input[name]:not([type=submit]), textarea, select"):
        if field.name == "select":
            values[field["name"]] = (field.select_one("[selected]") or field.option)["value"]
        elif field.name == "textarea":
            values[field["name"]] = field.text.removeprefix("\n").replace("\n", "\r\n")
        elif field.get("type") != "checkbox" or field.has_attr("checked"):
            values[field["name"]] = field.get("value", "on" * (field.get("type") == "checkbox"))
    return values


def run_in_a_loop(work):
    with ThreadPoolExecutor(1) as pool:  # A browser test may have left an event loop running in this thread.
        return pool.submit(asyncio.run, work).result()
