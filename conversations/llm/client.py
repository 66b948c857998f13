"""Calls the language model through the openai SDK. A failure is returned in the Completion, and never raised."""

import asyncio
import logging
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from django.conf import settings
from django.utils import timezone

from conversations import metrics
from conversations.assistant.drafting.requests import Completion, Json, Request
from conversations.llm import parameters
from conversations.llm.circuit_breaker import Breaker
from conversations.llm.endpoint import OPENAI, Endpoint
from conversations.llm.streams import Stream
from conversations.validators import storable

T = TypeVar("T")
MAX_LISTED = 2000

logger = logging.getLogger(__name__)
_breakers: dict[tuple[Endpoint, str], Breaker] = {}
# Connections belong to one loop. Each has a client for every address and key that it has used.
_clients: WeakKeyDictionary[asyncio.AbstractEventLoop, dict[tuple[str, str], Any]] = WeakKeyDictionary()
metrics.BREAKER.set_function(lambda: any(breaker.is_open for breaker in list(_breakers.values())))


class NotListed(Exception):
    pass


@cache
def load_sdk() -> None:
    """It takes about a second, so call this off the event loop before the first call."""
    _new_client(OPENAI, "")


def _new_client(address: str, key: str) -> Any:
    from openai import AsyncOpenAI

    # Local servers need no key, but the SDK refuses an empty one. The address is always given, because
    # the SDK would take an empty OPENAI_BASE_URL from the environment at its word.
    # The SDK's own retries would sleep for as long as Retry-After says, while the customer waits.
    return AsyncOpenAI(api_key=key or "unused", base_url=address, max_retries=0, timeout=None)


def _client(endpoint: Endpoint) -> Any:
    clients, access = _clients.setdefault(asyncio.get_running_loop(), {}), (endpoint.address, endpoint.key)
    if access not in clients:
        clients[access] = _new_client(*access)
    return clients[access]


async def close() -> None:
    """Call it before a loop other than the server's ends."""
    for client in _clients.pop(asyncio.get_running_loop(), {}).values():
        await client.close()


def run(calls: Coroutine[Any, Any, T]) -> T:
    """Makes calls from a thread that has no event loop."""
    with asyncio.Runner() as runner:
        try:
            return runner.run(calls)
        finally:
            runner.run(close())


def _breaker(endpoint: Endpoint, model: str) -> Breaker:
    if not endpoint.is_for_customers:
        return Breaker()
    for replaced in [each for each in list(_breakers) if each[0] != endpoint]:
        _breakers.pop(replaced, None)
    return _breakers.setdefault((endpoint, model), Breaker())


async def complete(endpoint: Endpoint, request: Request, seconds: float) -> Completion:
    model = endpoint.check_model if request.is_second_opinion else endpoint.model
    breaker = _breaker(endpoint, model)
    if not breaker.allows(seconds):
        metrics.MODEL_CALLS.labels("skipped").inc()
        return Completion(
            error="Not called, because its last calls failed. It will be tried again shortly.", was_sent=False
        )
    stream, is_down, rest = Stream(), False, 0.0
    try:
        async with asyncio.timeout(seconds):
            has_tools = await _read(endpoint, model, request, stream)
        completion = stream.completion(request.tokens, has_tools)
    except TimeoutError:
        late = f"No answer within {settings.MODEL_TIMEOUT:g} seconds."
        completion, is_down = stream.completion(request.tokens, True, late), True
    except Exception as error:  # Besides its own errors, the SDK lets those of its parser and transport through.
        completion = stream.completion(request.tokens, True, _described(error, endpoint))
        if _is_unanswered(error):
            completion = replace(completion, tokens=(0, 0))
        # One customer's overlong prompt says nothing about the server.
        is_down, rest = getattr(error, "status_code", None) not in (400, 413, 422), _retry_after(error)
    breaker.record(is_down, rest)
    metrics.MODEL_CALLS.labels("failed" if completion.error else "answered").inc()
    if completion.error:  # Past the colon, a server's words may quote the prompt.
        logger.warning("The model %s failed, so the catalogue is quoted. %s", model, completion.error.partition(":")[0])
    return completion


async def _read(endpoint: Endpoint, model: str, request: Request, stream: Stream) -> bool:
    """Says whether the server took the tools."""
    served = f"{endpoint.address} {model}"
    changes, may_repeat = parameters.changes_for(served), True
    while True:
        sent = parameters.parameters_of(request, endpoint.reasoning_effort, changes)
        try:
            chunks = await _post(endpoint, {"model": model, "messages": request.messages, "stream": True, **sent})
            break
        except Exception as error:
            status = getattr(error, "status_code", 0)
            if further := parameters.further_changes(served, sent, changes, status, str(error)):
                changes = changes | further
            elif may_repeat and _is_unanswered(error) and not 400 <= status < 500 and not _retry_after(error):
                may_repeat = False  # A kept connection may have been closed, or one server of many be down.
            else:
                raise
    parameters.remember(served, changes, sent)
    async with chunks:
        async for chunk in chunks:
            stream.add(chunk)
            if stream.is_too_long:
                break
    return "tools" in sent


async def _post(endpoint: Endpoint, body: Json) -> Any:
    """Plain JSON both ways. The typed method would hold the loop to check each message and build each chunk."""
    from openai import AsyncStream

    return await _client(endpoint).post(
        "/chat/completions",
        body=body,
        options={"security": {"bearer_auth": True}},  # As the typed method has it: never OPENAI_ADMIN_KEY.
        cast_to=object,
        stream=True,
        stream_cls=AsyncStream[object],
    )


def _described(error: Exception, endpoint: Endpoint) -> str:
    """A server may repeat the key that it refuses."""
    words = str(error).replace(endpoint.key, "[the key]") if endpoint.key else str(error)
    return f"{type(error).__name__}: {storable(words)[:300]}"


def _is_unanswered(error: Exception) -> bool:
    from openai import APIConnectionError, APIStatusError

    return isinstance(error, APIConnectionError | APIStatusError)


def _retry_after(error: Exception) -> float:
    """The header is a number of seconds, or a date."""
    written = getattr(getattr(error, "response", None), "headers", {}).get("retry-after", "")
    with suppress(ValueError):
        return float(written)
    with suppress(ValueError, TypeError):
        return (parsedate_to_datetime(written) - timezone.now()).total_seconds()
    return 0


async def list_models(endpoint: Endpoint) -> list[str]:
    try:
        async with asyncio.timeout(settings.MODEL_TIMEOUT):
            listed = (await _client(endpoint).models.list()).data
        return sorted({storable(each.id) for each in listed if each.id})[:MAX_LISTED]
    except TimeoutError:
        raise NotListed(f"No answer within {settings.MODEL_TIMEOUT:g} seconds.") from None
    except Exception as error:  # A server that is not an API makes the SDK's parser raise anything.
        raise NotListed(_described(error, endpoint)) from None


async def shutdown_date(endpoint: Endpoint, model: str) -> date | None:
    """The day on which the provider will withdraw the model, if it says."""
    with suppress(Exception):  # Many servers do not have this route.
        async with asyncio.timeout(settings.MODEL_TIMEOUT):
            day = (await _client(endpoint).models.retrieve(model)).shutdown_date
        return datetime.fromisoformat(str(day)).date()
    return None
