"""Calls the language model through the openai SDK. A failure is returned in the Completion, and never raised."""

import asyncio
import json
import logging
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import date, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from django.conf import settings
from django.utils import timezone

from conversations import metrics
from conversations.assistant.model.requests import Completion, Request
from conversations.llm import chat_completions, dialects, responses
from conversations.llm.answers import completion_of
from conversations.llm.circuit_breaker import breaker_of
from conversations.llm.endpoint import OPENAI, Endpoint
from conversations.llm.failures import Failure, cause_in, error_text
from conversations.validators import storable

T = TypeVar("T")

MAX_LISTED = 2000
SMALLEST_CAP = 250  # Tokens. Enough for an ordinary reply.

logger = logging.getLogger(__name__)
# Connections belong to one loop. Each has a client for every address and key that it has used.
_clients: WeakKeyDictionary[asyncio.AbstractEventLoop, dict[tuple[str, str], Any]] = WeakKeyDictionary()


class ListingFailed(Exception):
    pass


async def complete(endpoint: Endpoint, request: Request, seconds: float) -> Completion:
    """Asks the model, unless its breaker is open, and waits so long at most."""
    model = endpoint.check_model if request.is_second_opinion else endpoint.model
    breaker = breaker_of(endpoint, model)
    if not breaker.allows(seconds):
        metrics.MODEL_CALLS.labels("skipped").inc()
        error = "Not called, because its last calls failed. It will be tried again shortly."
        return Completion(error=error, was_sent=False)
    try:
        async with asyncio.timeout(seconds):
            completion = await _ask(endpoint, model, request)
        breaker.record(has_failed=False)
    except Failure as failure:
        completion = Completion(error=_described(failure, endpoint))
        breaker.record(failure.is_an_outage, failure.retry_after)
    except Exception as error:  # Besides a timeout, the SDK lets the errors of its parser through.
        completion = Completion(error=_described(error, endpoint), prompt_tokens=request.tokens)
        breaker.record(has_failed=True)
    metrics.MODEL_CALLS.labels("failed" if completion.error else "answered").inc()
    if completion.error:
        logger.warning("The model %s failed, so the catalogue is quoted. %s", model, cause_in(completion.error))
    return completion


async def _ask(endpoint: Endpoint, model: str, request: Request) -> Completion:
    """Sends the request, and sends it again for as long as a refusal suggests something else to try."""
    dialect = dialects.dialect_of(endpoint, model)
    max_tokens = settings.MODEL_MAX_TOKENS
    may_repeat = True
    while True:
        options = dialects.options_for(request, endpoint, model, dialect, max_tokens)
        api = responses if dialect.uses_responses_api else chat_completions
        try:
            with _as_a_failure():
                answer = await api.ask(_client(endpoint), request, options)
        except Failure as failure:
            another = dialects.after_failure(dialect, failure, endpoint, options)
            if another != dialect:
                dialect = another
            elif failure.is_about_size and max_tokens > SMALLEST_CAP:
                max_tokens = max(max_tokens // 4, SMALLEST_CAP)
            elif may_repeat and _may_pass_next_time(failure):
                may_repeat = False
            else:
                raise
        else:
            completion = completion_of(answer, request, dialect.takes_tools)
            if completion.calls and request.tool_choice == "none":
                dialect = replace(dialect, ignores_tool_choice=True)
            dialects.remember(endpoint, options, dialect)
            return completion


def _may_pass_next_time(failure: Failure) -> bool:
    """A kept connection may have been closed, one server of many be down, or the model have slipped."""
    if failure.retry_after:
        return False
    return not failure.status or failure.status >= 500 or failure.is_about_a_bad_call


async def list_models(endpoint: Endpoint) -> list[str]:
    try:
        async with asyncio.timeout(settings.MODEL_TIMEOUT):
            with _as_a_failure():
                listed = await _client(endpoint).models.list()
        return sorted({storable(model.id) for model in listed.data if model.id})[:MAX_LISTED]
    except Exception as error:  # A server that is not an API makes the SDK's parser raise anything.
        raise ListingFailed(_described(error, endpoint)) from None


async def shutdown_date(endpoint: Endpoint, model: str) -> date | None:
    """The day on which the provider will withdraw the model, if it says."""
    with suppress(Exception):  # Many servers do not have this route.
        async with asyncio.timeout(settings.MODEL_TIMEOUT):
            described = await _client(endpoint).models.retrieve(model)
        return datetime.fromisoformat(str(described.shutdown_date)).date()
    return None


def run(calls: Coroutine[Any, Any, T]) -> T:
    """Makes calls from a thread that has no event loop."""
    with asyncio.Runner() as runner:
        try:
            return runner.run(calls)
        finally:
            runner.run(close())


async def close() -> None:
    """Closes this loop's connections. Call it before a loop other than the server's ends."""
    for client in _clients.pop(asyncio.get_running_loop(), {}).values():
        await client.close()


@cache
def load_sdk() -> None:
    """Imports the SDK and its two APIs. That takes a second or two, so call this off the event loop beforehand."""
    client = _new_client(OPENAI, "")
    _ = client.chat.completions, client.responses


def _client(endpoint: Endpoint) -> Any:
    clients = _clients.setdefault(asyncio.get_running_loop(), {})
    access = (endpoint.address, endpoint.key)
    if access not in clients:
        clients[access] = _new_client(*access)
    return clients[access]


def _new_client(address: str, key: str) -> Any:
    from openai import AsyncOpenAI

    # Local servers need no key, but the SDK refuses an empty one. The address is always given, because
    # the SDK would take an empty OPENAI_BASE_URL from the environment at its word.
    # The SDK's own retries would sleep for as long as Retry-After says, while the customer waits.
    return AsyncOpenAI(api_key=key or "unused", base_url=address, max_retries=0, timeout=None)


@contextmanager
def _as_a_failure() -> Iterator[None]:
    """Turns the SDK's errors into a Failure. Their own text leaves out Gemini's and Mistral's reasons."""
    from openai import APIConnectionError, APIStatusError

    try:
        yield
    except APIConnectionError:
        raise Failure(0, "") from None
    except APIStatusError as error:
        body = json.dumps(error.body, ensure_ascii=False) if error.body else ""
        raise Failure(error.status_code, body, _seconds_in(error.response.headers.get("retry-after", ""))) from None


def _seconds_in(retry_after: str) -> float:
    """The header is a number of seconds, or a date."""
    with suppress(ValueError):
        return float(retry_after)
    with suppress(ValueError, TypeError):
        return (parsedate_to_datetime(retry_after) - timezone.now()).total_seconds()
    return 0


def _described(error: Exception, endpoint: Endpoint) -> str:
    if isinstance(error, Failure):
        return error_text(error.cause, error.body, endpoint.key)
    if isinstance(error, TimeoutError):
        return f"No answer within {settings.MODEL_TIMEOUT:g} seconds."
    return f"The answer could not be read ({type(error).__name__}). Check the server's address."
