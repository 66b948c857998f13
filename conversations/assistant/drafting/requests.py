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
        """An estimate."""
        parts = [*(each.get("content") or "" for each in self.messages), *map(json.dumps, self.tools)]
        return sum(len(part) // CHARACTERS_PER_TOKEN + TOKENS_PER_MESSAGE for part in parts)


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    written: str  # The arguments, which should be a JSON object.
    extra: Json = field(default_factory=dict)  # What the server wants back with the call.

    @property
    def arguments(self) -> Json | None:
        try:
            arguments = json.loads(self.written or "{}")
        except (ValueError, RecursionError):
            return None
        return arguments if isinstance(arguments, dict) else None

    def as_json(self) -> Json:
        # Some servers parse the arguments of earlier calls, and refuse broken ones.
        function = {"name": self.name, "arguments": json.dumps(self.arguments or {})}
        return {"id": self.id, "type": "function", "function": function, **self.extra}


@dataclass(frozen=True)
class Completion:
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    error: str = ""
    tokens: tuple[int, int] = (0, 0)  # Of the prompt and the reply. Estimated, if the server gave no count.
    is_counted: bool = False
    was_sent: bool = True
    had_tools: bool = True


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
    return "" if value is None else "".join(c if c.isprintable() or c == "\n" else " " for c in str(value)).strip()


def flag_in(arguments: Json, name: str) -> bool:
    return str(arguments.get(name)).lower() == "true"
