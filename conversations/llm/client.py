"""Calls the language model through the openai SDK. A failure is returned in the Draft, and never raised."""

import asyncio
import logging
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.conf import settings

from conversations import metrics
from conversations.llm.circuit_breaker import Breaker
from conversations.validators import storable

# Servers disagree about the parameter that limits length, so the stream is cut off here.
MAX_DRAFT_LENGTH = 6000

logger = logging.getLogger(__name__)
_breaker = Breaker()
metrics.BREAKER.set_function(lambda: _breaker.is_open)


@dataclass(frozen=True)
class Draft:
    text: str = ""
    error: str = ""
    prompt_tokens: int | None = None
    reply_tokens: int | None = None


def is_configured() -> bool:
    return bool(settings.MODEL_NAME)


@cache
def openai_client() -> Any:
    from openai import AsyncOpenAI

    # Local servers need no key, but the SDK refuses an empty one. The address is always given, because
    # the SDK would take an empty OPENAI_BASE_URL from the environment at its word.
    address = settings.MODEL_BASE_URL or "https://api.openai.com/v1"
    return AsyncOpenAI(api_key=settings.MODEL_API_KEY or "unused", base_url=address, max_retries=1)


async def write(prompt: list[dict[str, str]]) -> Draft:
    if not _breaker.allows(settings.MODEL_TIMEOUT):
        metrics.MODEL_CALLS.labels("skipped").inc()
        return Draft(error="Not called, because its last calls failed. It will be tried again shortly.")
    is_down = False
    try:
        async with asyncio.timeout(settings.MODEL_TIMEOUT):
            draft = await _stream(prompt)
    except TimeoutError:
        draft, is_down = Draft(error=f"No answer within {settings.MODEL_TIMEOUT:g} seconds."), True
    except Exception as error:  # Besides its own errors, the SDK lets those of its parser and transport through.
        draft = Draft(error=f"{type(error).__name__}: {storable(str(error))[:300]}")
        # One customer's overlong prompt says nothing about the server.
        is_down = getattr(error, "status_code", None) not in (400, 413, 422)
    _breaker.record(is_down)
    metrics.MODEL_CALLS.labels("failed" if draft.error else "answered").inc()
    if draft.error:  # Past the colon, a server's words may quote the prompt.
        logger.warning("The model failed, so the catalogue is quoted. %s", draft.error.partition(":")[0])
    return draft


async def _stream(prompt: list[dict[str, str]]) -> Draft:
    text, ending, usage = "", None, None
    # Reasoning models refuse any temperature but their own, so none is sent unless the operator sets one.
    tuning = {} if settings.MODEL_TEMPERATURE is None else {"temperature": settings.MODEL_TEMPERATURE}
    stream = await openai_client().chat.completions.create(
        model=settings.MODEL_NAME, messages=prompt, stream=True, stream_options={"include_usage": True}, **tuning
    )
    async with stream:
        async for chunk in stream:
            usage = chunk.usage or usage
            for choice in chunk.choices or ():
                text += (choice.delta and choice.delta.content) or ""
                ending = choice.finish_reason or ending
            if len(text) > MAX_DRAFT_LENGTH:
                return Draft(error=f"The draft ran past {MAX_DRAFT_LENGTH:,} characters.")
    tokens = (usage.prompt_tokens, usage.completion_tokens) if usage else (None, None)
    # Some local reasoning models put their thoughts in the text.
    text = storable(text.rpartition("</think>")[2]).strip()
    if text.count('"') == 2 and text[0] == text[-1] == '"':
        text = text[1:-1].strip()
    if ending != "stop" or not text:
        return Draft("", f"The draft was {'empty' if ending == 'stop' else f'cut off ({ending})'}.", *tokens)
    return Draft(text, "", *tokens)
