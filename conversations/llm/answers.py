"""Makes a Completion of what a model answered, whichever API it came by."""

import json
import re
import secrets
from dataclasses import dataclass, field, replace

from conversations.assistant.model.requests import CHARACTERS_PER_TOKEN, Completion, Json, Request, ToolCall
from conversations.validators import storable

MAX_DRAFT_LENGTH = 6000
_CALL_IN_TAGS = re.compile(r"<tool_call>(.*?)(?:</tool_call>|$)", re.S)
_AROUND_A_CALL = re.compile(r"^(?:```(?:json)?|\[TOOL_CALLS\])|```$")


@dataclass(frozen=True)
class Answer:
    """A server's response, read but not yet judged."""

    message: Json
    text: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    cut_off_by: str = ""  # The server's reason, if the model did not finish.
    usage: tuple[int, int] | None = None  # The tokens of the prompt and the reply, if the server counted them.


def completion_of(answer: Answer, request: Request, had_tools: bool) -> Completion:
    text = _without_thoughts(storable(answer.text))
    calls = answer.calls
    message = answer.message
    if had_tools and not calls:
        calls = _calls_written_in(text)
    if calls and not answer.calls:
        message = {"role": "assistant", "content": "", "tool_calls": [as_sent_back(call) for call in calls]}

    estimate = (request.tokens, len(answer.text) // CHARACTERS_PER_TOKEN)
    prompt_tokens, reply_tokens = answer.usage or estimate
    paid_for = Completion(
        prompt_tokens=max(0, prompt_tokens),
        reply_tokens=max(0, reply_tokens),
        is_counted=answer.usage is not None,
        had_tools=had_tools,
    )
    if answer.cut_off_by:
        return replace(paid_for, error=f"The draft was cut off ({storable(answer.cut_off_by)[:40]}).")
    if calls and had_tools:
        return replace(paid_for, calls=tuple(calls), message=message)
    if len(text) > MAX_DRAFT_LENGTH:
        return replace(paid_for, error=f"The draft ran past {MAX_DRAFT_LENGTH:,} characters.")
    if not text:
        return replace(paid_for, error="The draft was empty.")
    return replace(paid_for, text=_unquoted(text), message=message)


def tool_call(id_: object, name: object, arguments: object) -> ToolCall:
    """Some servers give a call no id, and some give its arguments as an object."""
    new_id = secrets.token_hex(5)[:9]  # Mistral's chat template accepts only nine letters and digits.
    written = arguments if isinstance(arguments, str) else json.dumps(arguments or {})
    return ToolCall(storable(str(id_ or new_id)), storable(str(name or ""))[:64], written)


def as_sent_back(call: ToolCall) -> Json:
    """The call in the form of Chat Completions. Some servers parse earlier calls' arguments, and refuse broken ones."""
    arguments = call.written if call.written and call.arguments is not None else "{}"
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}}


def _without_thoughts(text: str) -> str:
    """Local reasoning models put their thoughts in the text. Their template may have written the opening tag."""
    return text.rpartition("</think>")[2].partition("<think>")[0].strip()


def _unquoted(text: str) -> str:
    """Small models put the whole reply in quotation marks."""
    if text.count('"') == 2 and text[0] == text[-1] == '"' and text[1:-1].strip():
        return text[1:-1].strip()
    return text


def _calls_written_in(text: str) -> list[ToolCall]:
    """A server that does not parse its model's calls passes them on as JSON, in tags, in a code block or bare."""
    calls = []
    for written in _CALL_IN_TAGS.findall(text) or [_AROUND_A_CALL.sub("", text)]:
        try:
            found = json.loads(written)
        except (ValueError, RecursionError):
            continue
        for call in found if isinstance(found, list) else [found]:
            if isinstance(call, dict) and isinstance(call.get("name"), str):
                calls.append(tool_call("", call["name"], call.get("arguments", call.get("parameters"))))
    return calls
