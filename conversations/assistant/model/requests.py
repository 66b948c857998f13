"""A request to the model, and what came back."""

import json
from dataclasses import dataclass, field
from typing import Any

CHARACTERS_PER_TOKEN = 4
TOKENS_PER_MESSAGE = 4

Json = dict[str, Any]


@dataclass(frozen=True)
class Request:
    messages: tuple[Json, ...]
    tools: tuple[Json, ...] = ()
    tool_choice: str = ""
    is_second_opinion: bool = False

    @property
    def tokens(self) -> int:
        """An estimate of the prompt's size."""
        parts = [str(message.get("content") or "") for message in self.messages]
        parts += [json.dumps(tool) for tool in self.tools]
        return sum(len(part) // CHARACTERS_PER_TOKEN + TOKENS_PER_MESSAGE for part in parts)


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    written: str  # The arguments, which should be a JSON object.

    @property
    def arguments(self) -> Json | None:
        try:
            arguments = json.loads(self.written or "{}")
        except (ValueError, RecursionError):
            return None
        return arguments if isinstance(arguments, dict) else None


@dataclass(frozen=True)
class Completion:
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    error: str = ""
    message: Json = field(default_factory=dict)  # To go back in the next request as it came, reasoning and all.
    prompt_tokens: int = 0
    reply_tokens: int = 0
    is_counted: bool = False  # Whether the server counted the tokens. If not, they are estimates.
    was_sent: bool = True
    had_tools: bool = True  # False if the server takes none.

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.reply_tokens


def function_tool(name: str, description: str, parameters: Json) -> Json:
    return {"type": "function", "function": {"name": name, "description": description, "parameters": parameters}}
