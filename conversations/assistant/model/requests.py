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


def tool(name: str, description: str, required: tuple[str, ...] = (), /, **parameters: Json) -> Json:
    schema = {"type": "object", "properties": parameters, "required": list(required)}
    return {"type": "function", "function": {"name": name, "description": description, "parameters": schema}}


def parameter(type_: str, description: str = "", choices: tuple[str, ...] = ()) -> Json:
    schema = {"type": type_, "description": description, "enum": list(choices)}
    return {name: value for name, value in schema.items() if value}


def quoted(text: str) -> str:
    """Every line of a customer's or the catalogue's text is marked, so none can pass for a line of the prompt's own."""
    return "\n".join(f"> {line}" for line in text.splitlines() if line.strip())


class BadCall(Exception):
    """A tool cannot run with these arguments. The model is told why."""


def text_in(arguments: Json, name: str) -> str:
    value = arguments.get(name)
    if isinstance(value, list | dict):
        raise BadCall(f"{name} must be a string.")
    if value is None:
        return ""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in str(value)).strip()


def flag_in(arguments: Json, name: str) -> bool:
    return str(arguments.get(name)).lower() == "true"
