"""The Chat Completions API, which every server but OpenAI's is called by."""

import json
from typing import Any

from conversations.assistant.model.requests import Json, Request
from conversations.llm.answers import Answer, as_sent_back, tool_call
from conversations.llm.dialects import Options
from conversations.llm.failures import Failure

_FINISHED = ("stop", "tool_calls")


async def ask(sdk: Any, request: Request, options: Options) -> Answer:
    response = await sdk.chat.completions.create(**_parameters(request, options))
    if error := getattr(response, "error", None):  # OpenRouter has sent 200 by the time that its provider fails.
        code = error.get("code")
        raise Failure(code if isinstance(code, int) else 500, json.dumps(error, ensure_ascii=False))
    choice = response.choices[0]
    # Unchanged, as providers want their own fields back: reasoning_content, reasoning_details, extra_content.
    message = {"role": "assistant"} | choice.message.to_dict(warnings=False)
    calls = []
    for sent in message.get("tool_calls") or ():
        call = tool_call(sent.get("id"), sent["function"].get("name"), sent["function"].get("arguments"))
        sent.update(as_sent_back(call))
        calls.append(call)
    cut_off_by = "" if choice.finish_reason in _FINISHED else str(choice.finish_reason)
    return Answer(message, _text_of(message.get("content")), calls, cut_off_by, _usage_of(response.usage))


def _parameters(request: Request, options: Options) -> Json:
    parameters = {
        "model": options.model,
        "messages": request.messages,
        options.name_of_the_cap: options.max_tokens,
        "store": options.store,
        "reasoning_effort": options.reasoning_effort,
        "temperature": options.temperature,
        "tools": options.tools,
        "tool_choice": options.tool_choice,
    }
    return {name: value for name, value in parameters.items() if value is not None}


def _text_of(content: Any) -> str:
    """Mistral's reasoning models give a list of chunks, of which some are thoughts."""
    if isinstance(content, list):
        return "".join(chunk["text"] for chunk in content if chunk.get("type") == "text")
    return content or ""


def _usage_of(usage: Any) -> tuple[int, int] | None:
    if not (usage and usage.prompt_tokens):
        return None
    prompt = int(usage.prompt_tokens)
    # Gemini bills its thinking, but counts it only in the total.
    return prompt, max(int(usage.completion_tokens or 0), int(usage.total_tokens or 0) - prompt)
