"""Calls the language model through the openai SDK. A failure is returned in the Completion, and never raised."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime
from email.utils import parsedate_to_datetime
from typing import Any
from weakref import WeakKeyDictionary

from django.conf import settings
from django.utils import timezone

from conversations import metrics
from conversations.assistant.drafting.requests import Completion, Request
from conversations.llm import parameters
from conversations.llm.circuit_breaker import Breaker
from conversations.llm.streams import Stream
from conversations.validators import storable

logger = logging.getLogger(__name__)
_breakers = {name: Breaker() for name in (settings.MODEL_NAME, settings.CHECK_MODEL_NAME)}
_clients: WeakKeyDictionary[asyncio.AbstractEventLoop, Any] = WeakKeyDictionary()  # Connections belong to one loop.
metrics.BREAKER.set_function(lambda: any(breaker.is_open for breaker in list(_breakers.values())))


def is_configured() -> bool:
    return bool(settings.MODEL_NAME)


def new_client() -> Any:
    from openai import AsyncOpenAI

    # Local servers need no key, but the SDK refuses an empty one. The address is always given, because
    # the SDK would take an empty OPENAI_BASE_URL from the environment at its word.
    address = settings.MODEL_BASE_URL or "https://api.openai.com/v1"
    # The SDK's own retries would sleep for as long as Retry-After says, while the customer waits.
    return AsyncOpenAI(api_key=settings.MODEL_API_KEY or "unused", base_url=address, max_retries=0, timeout=None)


def _client() -> Any:
    if (loop := asyncio.get_running_loop()) not in _clients:
        _clients[loop] = new_client()
    return _clients[loop]


async def close() -> None:
    """Call it before a loop other than the server's ends."""
    if client := _clients.pop(asyncio.get_running_loop(), None):
        await client.close()


async def complete(request: Request, seconds: float) -> Completion:
    model = settings.CHECK_MODEL_NAME if request.is_second_opinion else settings.MODEL_NAME
    breaker = _breakers.setdefault(model, Breaker())
    if not breaker.allows(seconds):
        metrics.MODEL_CALLS.labels("skipped").inc()
        return Completion(
            error="Not called, because its last calls failed. It will be tried again shortly.", was_sent=False
        )
    stream, is_down, rest = Stream(), False, 0.0
    try:
        async with asyncio.timeout(seconds):
            has_tools = await _read(model, request, stream)
        completion = stream.completion(request.tokens, has_tools)
    except TimeoutError:
        late = f"No answer within {settings.MODEL_TIMEOUT:g} seconds."
        completion, is_down = stream.completion(request.tokens, True, late), True
    except Exception as error:  # Besides its own errors, the SDK lets those of its parser and transport through.
        completion = stream.completion(request.tokens, True, f"{type(error).__name__}: {storable(str(error))[:300]}")
        if _is_unanswered(error):
            completion = replace(completion, tokens=(0, 0))
        # One customer's overlong prompt says nothing about the server.
        is_down, rest = getattr(error, "status_code", None) not in (400, 413, 422), _retry_after(error)
    breaker.record(is_down, rest)
    metrics.MODEL_CALLS.labels("failed" if completion.error else "answered").inc()
    if completion.error:  # Past the colon, a server's words may quote the prompt.
        logger.warning("The model %s failed, so the catalogue is quoted. %s", model, completion.error.partition(":")[0])
    return completion


async def _read(model: str, request: Request, stream: Stream) -> bool:
    """Says whether the server took the tools."""
    changes, may_repeat = parameters.changes_for(model), True
    while True:
        sent = parameters.parameters_of(request, changes)
        try:
            chunks = await _client().chat.completions.create(
                model=model, messages=request.messages, stream=True, **sent
            )
            break
        except Exception as error:
            status = getattr(error, "status_code", 0)
            if further := parameters.further_changes(model, sent, changes, status, str(error)):
                changes = changes | further
            elif may_repeat and _is_unanswered(error) and not 400 <= status < 500 and not _retry_after(error):
                may_repeat = False  # A kept connection may have been closed, or one server of many be down.
            else:
                raise
    parameters.remember(model, changes, sent)
    async with chunks:
        async for chunk in chunks:
            stream.add(chunk)
            if stream.is_too_long:
                break
    return "tools" in sent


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


async def shutdown_date(model: str) -> date | None:
    """The day on which the provider will withdraw the model, if it says."""
    with suppress(Exception):  # Many servers do not have this route.
        async with asyncio.timeout(settings.MODEL_TIMEOUT):
            day = (await _client().models.retrieve(model)).shutdown_date
        return datetime.fromisoformat(str(day)).date()
    return None
