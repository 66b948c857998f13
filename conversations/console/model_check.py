"""Tries a model as the desk will use it, for the admin's Test button and `doctor`."""

import time
from dataclasses import dataclass, replace
from decimal import Decimal

from django.conf import settings

from catalog.models import Faq, Item, Policy
from conversations.assistant.drafting.requests import Completion, Request
from conversations.assistant.drafting.search_tool import SEARCH
from conversations.console import dry_run
from conversations.llm import client, status
from conversations.llm.endpoint import Endpoint
from desk.models import DeskSettings

_LINES = [
    ("system", "You answer a shop's customers. Search the catalogue before you answer."),
    ("user", "Hello."),
    ("assistant", "Hello."),
    ("user", "Search the catalogue for gift cards."),
]


class Failed(Exception):
    def __init__(self, model: str, error: str) -> None:
        super().__init__(f"{model}: {error}")
        self.model, self.error, self.cause = model, error, status.cause_of(error)


@dataclass(frozen=True)
class Report:
    probe: Completion
    answer: dry_run.Answer
    seconds: float
    tokens: int
    cost_of_a_thousand: Decimal | None


def probe(endpoint: Endpoint) -> dict[str, Completion]:
    """Asks each of the two models for a tool call, and records whether they answer."""
    endpoint = replace(endpoint, is_for_customers=False)
    request = Request(tuple({"role": role, "content": text} for role, text in _LINES), (SEARCH,))
    found = {}
    for model, is_second in {endpoint.check_model: True, endpoint.model: False}.items():
        call = client.complete(endpoint, replace(request, is_second_opinion=is_second), settings.MODEL_TIMEOUT)
        found[model] = completion = client.run(call)
        status.record_call(endpoint, completion.error)
        if completion.error:
            raise Failed(model, completion.error)
    status.ask_for_shutdown(endpoint)
    return found


def try_a_turn(endpoint: Endpoint, desk: DeskSettings) -> Report:
    desk.policy_wording = DeskSettings.PolicyWording.CHECKED  # Or the model might not be called. This is not saved.
    probed, started = probe(endpoint)[endpoint.model], time.perf_counter()
    (answer,) = dry_run.ask([dry_run.Question(_question())], desk, endpoint)
    if error := answer.trace["model_error"]:
        raise Failed(endpoint.model, error)
    tokens = answer.trace["charged"]
    cost = desk.cost_of(*(1000 * count for count in tokens))
    return Report(probed, answer, time.perf_counter() - started, sum(tokens), cost)


def _question() -> str:
    for kind, wording in ((Item, "Tell me about {}"), (Faq, "{}"), (Policy, "Tell me about your {}")):
        if title := kind.objects.filter(active=True, unlisted=False).order_by("id").values_list("title").first():
            return wording.format(*title)
    return "What do you sell?"
