"""What the in-process tests share."""

import asyncio
import json
import re
import threading
import uuid
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from datetime import date, timedelta
from decimal import Decimal
from functools import cache
from pathlib import Path
from queue import SimpleQueue
from unittest.mock import patch

import pytest
from bs4 import BeautifulSoup
from django.conf import settings

from catalog.entries.versions import record_changes
from catalog.importing import advice
from catalog.importing.files import read_paths
from catalog.importing.runs import checked, import_now, with_desk_choices
from catalog.importing.schema import Options
from catalog.models import Variant
from conversations.assistant.model.requests import ToolCall
from conversations.channels.buttons import perform
from conversations.chat import owners, transcript
from conversations.llm.endpoint import Endpoint
from conversations.models import Conversation
from conversations.orders import dialogue
from conversations.orders.api import read_posted_order
from conversations.orders.importing.upsert import store_orders
from conversations.turns.turn import take_turn
from desk.models import DeskSettings
from tests.served.model import Model, answered, calling, function_call, is_second_opinion

GARDEN = Path(__file__).parent / "shops" / "garden"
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


HOME = {"name": "Fern Moss", "line1": "4 Mill Lane", "city": "Ludlow", "postcode": "SY8 1AA", "country": "GB"}


def report_order(number, status="delivered", lines=(("PJ-L-OL", 2, "138"), ("TL-040", 1, "44.50")), **fields):
    """Reports an order of Fern's as the API takes it. A line is its SKU, quantity, total and any other fields."""
    order = {"order": number, "email": "fern@example.com", "status": status, "currency": "GBP", "address": HOME}
    order |= {"placed_on": str(date.today() - timedelta(9))}
    if status == "delivered":
        order["delivered_on"] = str(date.today() - timedelta(4))
    order["lines"] = [
        {"sku": sku, "quantity": count, "total": total, **(more[0] if more else {})}
        for sku, count, total, *more in lines
    ]
    store_orders([read_posted_order(json.dumps(order | fields).encode())], "shop")


def keys(reply):
    return [card["key"] for card in reply.sources]


def call(name, **arguments):
    return ToolCall("call_1", name, json.dumps(arguments))


class _OnThisThread(Executor):
    """Hands the desk's database work to the test's thread, whose connection alone sees the test's transaction."""

    def __init__(self):
        self.jobs = SimpleQueue()

    def submit(self, work):
        future = Future()
        self.jobs.put((work, future))
        return future

    def work_until(self, finished):
        finished.add_done_callback(lambda _: self.jobs.put(None))
        while job := self.jobs.get():
            work, future = job
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)
        return finished.result()


@cache
def _loop():
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


@cache
def _model():
    return Model()


def take_the_turn(turn_id):
    """Runs a real turn, with the model that is configured, if any."""
    _take_the_turn(turn_id, _OnThisThread())


def _take_the_turn(turn_id, executor):
    async def until_it_is_over():
        while not await take_turn(turn_id, "", 0, asyncio.Event()):
            pass

    with patch.multiple("desk.db.threads", _pool=executor, _waiting=executor):
        executor.work_until(asyncio.run_coroutine_threadsafe(until_it_is_over(), _loop()))


def script_the_turn(turn_id, *answers, approves=False, meanwhile=None):
    """Runs a real turn, and returns the model's requests. With no `answers` there is no model.

    An answer is a text, a tool call, a list of calls or a whole response. The last is repeated. `meanwhile` is called
    each time that the model is asked for a draft.
    """
    answers, executor, model = list(answers), _OnThisThread(), _model()

    def respond(path, request):
        if is_second_opinion(request) and "tools" not in request:
            return answered("yes" if approves else "no")
        if is_second_opinion(request):
            return calling("verdict", supported=approves, reason="" if approves else "No entry says so.")
        if meanwhile:
            executor.submit(meanwhile).result()
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        if isinstance(answer, str):
            return answered(answer)
        if isinstance(answer, tuple):
            return answer
        tool_calls = answer if isinstance(answer, list) else [answer]
        return answered(tool_calls=[function_call(each.name, each.written) for each in tool_calls], ending="tool_calls")

    model.reset()
    model.provider = respond
    endpoint = Endpoint(model.env["OPENAI_BASE_URL"], "", "scripted", "scripted") if answers else None
    with (
        patch("conversations.turns.turn.current_endpoint", lambda: endpoint),
        patch.multiple("conversations.llm.dialects", _learned={}, _takes_tools_until={}),
        patch("conversations.llm.circuit_breaker._breakers", {}),
    ):
        _take_the_turn(turn_id, executor)
    return model.requests


def tools_in(request):
    return [tool["function"]["name"] for tool in request.get("tools", ())]


def last_of(request):
    """The request's last message: the evidence and the customer's words, a tool's result, or why a draft failed."""
    return request["messages"][-1]["content"]


class Customer:
    """Holds a conversation through real turns. `answers` are what a model says, if there is to be one."""

    def __init__(self, owner=None, **identity):
        owner = owner or owners.owner_of(owners.new_secret())
        self.conversation = Conversation.objects.create(owner=owner, identity=identity)

    def returning(self):
        return Customer(self.conversation.owner)

    def press(self, label, message=None, **values):
        buttons = (message or self.last_message()).buttons
        button = next(button for button in buttons if label in button["label"])
        return self.post(button | values)

    def post(self, fields):
        is_current = fields["action"] not in ("order", "task") or dialogue.refresh(self.stored(), fields)
        perform(self.conversation, fields, is_current)
        return self.last_message()

    def ask_for(self, name, number, lines=None, /, **values):
        """Sends the form of an action, and returns the proposal. With no `lines` it is for all that are left."""
        button = {"action": "order", "order": number, "form": name}
        reply = self.post(button | {"choice": "form"})
        if "fields" not in reply.buttons[0]:
            return reply
        limits = {field["name"]: field["limit"] for field in reply.buttons[0]["fields"] if field["type"] == "quantity"}
        quantities = limits if lines is None else {f"quantity:{sku}": count for sku, count in lines.items()}
        return self.post(button | {"choice": "submit"} | quantities | values)

    def request(self, name, number, lines=None, /, **values):
        self.ask_for(name, number, lines, **values)
        return self.press("Confirm")

    def mailed_code(self):
        return re.search(r"\d{6}", self.conversation.outgoing.filter(purpose="code").latest("id").payload["body"])[0]

    def send(self, text, *files):
        return transcript.accept(self.conversation, str(uuid.uuid4()), text, attachments=[each.pk for each in files])[0]

    def say(self, text, *answers, files=(), viewing="", **options):
        message, _ = transcript.accept(
            self.conversation, str(uuid.uuid4()), text, viewing, attachments=[each.pk for each in files]
        )
        self.requests = script_the_turn(message.turn_id, *answers, **options)
        return self.last_message()

    def prompt_for(self, text, **options):
        """The messages that a model is sent for this one."""
        self.say(text, "[chat] Let me see.", approves=True, **options)
        return self.requests[0]["messages"]

    def shown_for(self, text, **options):
        """The last message of the prompt: the evidence, then the customer's words."""
        return self.prompt_for(text, **options)[-1]["content"]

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
