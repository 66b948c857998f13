"""The optional parameters of a call. Servers disagree about them, so what one refuses is changed, and remembered."""

import re
import time

from django.conf import settings

from conversations.assistant.drafting.requests import Json, Request

# A refusal is found again after this, in case it was misread or the server has been replaced.
REMEMBERED_SECONDS = 3600
# For this long after a model took tools, an error is put down to the one request.
TOOLS_TRUSTED_SECONDS = 600
_EXTRAS = ("reasoning_effort", "max_completion_tokens", "stream_options", "store", "tool_choice")
_NO_TOOLS = {"tools": None, "tool_choice": None}

_changes: dict[str, tuple[float, Json]] = {}
_takes_tools_until: dict[str, float] = {}


def changes_for(model: str) -> Json:
    until, changes = _changes.get(model, (0, {}))
    return changes if time.monotonic() < until else {}


def remember(model: str, changes: Json, sent: Json) -> None:
    """Call it once a request with these changes was accepted."""
    if "tools" in sent:
        _takes_tools_until[model] = time.monotonic() + TOOLS_TRUSTED_SECONDS
    if changes != changes_for(model):
        _changes[model] = (time.monotonic() + REMEMBERED_SECONDS, changes)


def parameters_of(request: Request, reasoning_effort: str, changes: Json) -> Json:
    wanted = {
        "stream_options": {"include_usage": True},
        "store": False,
        "max_completion_tokens": settings.MODEL_MAX_TOKENS,
        "reasoning_effort": reasoning_effort or None,
        # Reasoning models refuse any temperature but their own, so none is sent unless the operator sets one.
        "temperature": settings.MODEL_TEMPERATURE,
        "tools": list(request.tools) or None,
        "tool_choice": request.tool_choice or None,
    }
    return {name: value for name, value in (wanted | changes).items() if value is not None}


def further_changes(model: str, sent: Json, changes: Json, status: int, message: str) -> Json:
    """What to change after this refusal. Empty if no change could help."""
    if status not in (400, 404, 422, 500, 501):  # OpenRouter refuses tools with 404, and llama.cpp with 500.
        return {}
    if re.search(r"context|too long|too large", message, re.I) and "max_completion_tokens" not in message:
        return {}
    if "reasoning_effort" in message and "reasoning_effort" not in changes and sent.get("reasoning_effort") != "none":
        return {"reasoning_effort": "none"}  # OpenAI's later models take tools on this route only so.
    if named := [name for name in _EXTRAS if name in sent and re.search(rf"\b{name}\b", message)]:
        return dict.fromkeys(named)
    no_tools = _NO_TOOLS if "tools" in sent and time.monotonic() > _takes_tools_until.get(model, 0) else {}
    if re.search(r"\btools?\b|function.call", message, re.I):
        return no_tools
    return ({name: None for name in _EXTRAS if name in sent} or no_tools) if status in (400, 422) else {}
