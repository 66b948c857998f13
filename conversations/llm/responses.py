"""OpenAI's Responses API. Its larger models take tools by no other."""

from typing import Any

from conversations.assistant.model.requests import Json, Request
from conversations.llm.answers import Answer, tool_call
from conversations.llm.dialects import Options


async def ask(sdk: Any, request: Request, options: Options) -> Answer:
    response = await sdk.responses.create(**_parameters(request, options))
    items = [item.to_dict(warnings=False) for item in response.output]
    calls = [
        tool_call(item["call_id"], item["name"], item["arguments"]) for item in items if item["type"] == "function_call"
    ]
    cut_off_by = ""
    if response.status != "completed":
        cut_off_by = str(response.incomplete_details.reason if response.incomplete_details else response.status)
    usage = (response.usage.input_tokens, response.usage.output_tokens) if response.usage else None
    # Nothing is stored at OpenAI, so the items go back whole, with their encrypted reasoning.
    return Answer({"role": "assistant", "output": items}, _text_of(items), calls, cut_off_by, usage)


def _parameters(request: Request, options: Options) -> Json:
    parameters = {
        "model": options.model,
        "input": [item for message in request.messages for item in _items_of(message)],
        "max_output_tokens": options.max_tokens,
        "store": False,
        "reasoning": {"effort": options.reasoning_effort} if options.reasoning_effort else None,
        "temperature": options.temperature,
        # In strict mode, the default here, a model must give every optional argument.
        "tools": [{"type": "function", "strict": False, **tool["function"]} for tool in options.tools or ()] or None,
        "tool_choice": options.tool_choice,
    }
    return {name: value for name, value in parameters.items() if value is not None}


def _items_of(message: Json) -> list[Json]:
    """The input items for a message in the form of Chat Completions."""
    if "output" in message:
        return list(message["output"])
    if message["role"] == "tool":
        return [{"type": "function_call_output", "call_id": message["tool_call_id"], "output": message["content"]}]
    if calls := message.get("tool_calls"):
        return [{"type": "function_call", "call_id": call["id"], **call["function"]} for call in calls]
    return [{"role": message["role"], "content": message["content"]}]


def _text_of(items: list[Json]) -> str:
    """The answer, without the commentary that a model may write before it."""
    messages = [item for item in items if item["type"] == "message" and item.get("phase") != "commentary"]
    return "".join(part["text"] for item in messages for part in item["content"] if part["type"] == "output_text")
