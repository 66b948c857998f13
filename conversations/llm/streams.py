"""Reads a streamed completion: its text without the model's thoughts, and its tool calls however they are sent."""

import json
import re
import secrets
from dataclasses import dataclass, field, replace

from conversations.assistant.drafting.requests import CHARACTERS_PER_TOKEN, Completion, Json, ToolCall
from conversations.validators import storable

# In characters. Some servers ignore the limit in tokens, so the stream is also cut off here.
MAX_DRAFT_LENGTH, MAX_THOUGHTS_LENGTH = 6000, 40_000
_WRITTEN_CALL = re.compile(r"<tool_call>(.*?)(?:</tool_call>|$)", re.S)


@dataclass
class _Call:
    id: str = ""
    name: str = ""
    arguments: str = ""
    extra: Json = field(default_factory=dict)


class Stream:
    def __init__(self) -> None:
        self._text, self._ending, self._length = "", "", 0
        self._usage: tuple[int, int] | None = None
        self._calls: list[_Call] = []
        self._at_index: dict[object, _Call] = {}

    def add(self, chunk: Json) -> None:
        if (usage := chunk.get("usage")) and usage.get("prompt_tokens"):
            self._usage = (max(0, int(usage["prompt_tokens"])), max(0, int(usage.get("completion_tokens") or 0)))
        for choice in chunk.get("choices") or ():
            self._ending = choice.get("finish_reason") or self._ending
            if delta := choice.get("delta"):
                thoughts = delta.get("reasoning_content") or delta.get("reasoning") or ""
                self._text += (text := delta.get("content") or "")
                self._length += len(text) + len(thoughts)
                for fragment in delta.get("tool_calls") or ():
                    self._add_to_a_call(fragment)

    def _add_to_a_call(self, fragment: Json) -> None:
        name, arguments = ((fragment.get("function") or {}).get(each) or "" for each in ("name", "arguments"))
        call, id_ = self._at_index.get(fragment.get("index")), fragment.get("id") or ""
        # Some servers give every call the same index, or none. A second name or id then starts the next call.
        is_another = call and (id_ != call.id if id_ and call.id else name and call.arguments)
        if call is None or is_another:
            self._calls.append(call := _Call())
            self._at_index[fragment.get("index")] = call
        written = arguments if isinstance(arguments, str) else json.dumps(arguments)
        call.id, call.name, call.arguments = call.id or id_, call.name or name, call.arguments + written
        if extra := fragment.get("extra_content"):  # Gemini's signature of its thoughts.
            call.extra["extra_content"] = extra
        self._length += len(written) + 1

    @property
    def _reply(self) -> str:
        """Local reasoning models put their thoughts in the text. Their template may have written the opening tag."""
        return self._text.rpartition("</think>")[2].partition("<think>")[0]

    @property
    def is_too_long(self) -> bool:
        return self._length > MAX_THOUGHTS_LENGTH + MAX_DRAFT_LENGTH or (
            len(self._reply) > MAX_DRAFT_LENGTH and "</think>" in self._text
        )

    def completion(self, estimate: int, has_tools: bool, error: str = "") -> Completion:
        text = storable(self._reply).strip()
        if text.count('"') == 2 and text[0] == text[-1] == '"':
            text = text[1:-1].strip()
        calls = (self._calls or _written_calls(text)) if has_tools else []
        error = error or self._fault(text, bool(calls))
        tokens = self._usage or (estimate, self._length // CHARACTERS_PER_TOKEN)
        completion = Completion(error=error, tokens=tokens, is_counted=bool(self._usage), had_tools=has_tools)
        return completion if error else replace(completion, text="" if calls else text, calls=_with_ids(calls))

    def _fault(self, text: str, has_calls: bool) -> str:
        if self.is_too_long or len(text) > MAX_DRAFT_LENGTH:
            return f"The draft ran past {MAX_DRAFT_LENGTH:,} characters, or its thoughts past {MAX_THOUGHTS_LENGTH:,}."
        if self._ending not in ("stop", "tool_calls"):
            return f"The draft was cut off ({storable(str(self._ending or None))[:40]})."
        return "" if text or has_calls else "The draft was empty."


def _written_calls(text: str) -> list[_Call]:
    """A server that does not parse its model's calls passes them on as JSON, in tags, in a code block or bare."""
    calls = []
    for written in _WRITTEN_CALL.findall(text) or [re.sub(r"^(?:```(?:json)?|\[TOOL_CALLS\])|```$", "", text)]:
        try:
            found = json.loads(written)
        except (ValueError, RecursionError):
            continue
        for each in found if isinstance(found, list) else [found]:
            if isinstance(each, dict) and isinstance(each.get("name"), str):
                arguments = each.get("arguments", each.get("parameters", {}))
                calls.append(
                    _Call("", each["name"], arguments if isinstance(arguments, str) else json.dumps(arguments))
                )
    return calls


def _with_ids(calls: list[_Call]) -> tuple[ToolCall, ...]:
    # Mistral's chat template accepts only ids of nine letters and digits.
    return tuple(
        ToolCall(
            storable(str(call.id)) or secrets.token_hex(5)[:9],
            storable(str(call.name))[:64],
            call.arguments,
            call.extra,
        )
        for call in calls
    )
