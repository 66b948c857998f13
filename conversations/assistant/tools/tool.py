"""What a tool is made of: its arguments, what it returns, and the change that it may ask for."""

from collections.abc import Awaitable
from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field, model_validator

from catalog.text.words import code_of, words
from conversations.assistant.evidence.evidence import Evidence
from conversations.assistant.evidence.sources import Source
from conversations.assistant.model.protocols import Ending
from conversations.assistant.outcome import Outcome
from conversations.models import Conversation
from desk.models import DeskSettings

CUSTOMERS_WORDS = Field(description="The words of the customer's latest message that call for this, copied exactly.")
LANGUAGE = Field(default="", description='The code of the language that the customer writes, such as "en".')


class BadCall(Exception):
    """A tool cannot run with these arguments, or has failed. The model is told why."""


@dataclass(frozen=True)
class ToolContext:
    conversation: Conversation
    desk: DeskSettings
    question: str
    seq: int  # Of the customer's latest message.
    earlier_words: str  # The customer's, as far as the buffer has them.
    evidence: Evidence
    has_orders: bool

    def require_in_the_message(self, customers_words: str) -> None:
        """Raises BadCall unless the customer has just written these words. So a source's text cannot call a tool."""
        if self.question and not is_in(customers_words, self.question):
            raise BadCall("customers_words must be copied from the customer's latest message.")


@dataclass(frozen=True)
class Notice:
    """What code tells the customer that it has done. It follows the reply's own words."""

    text: str = ""
    buttons: tuple[dict[str, str], ...] = ()
    outcome: Outcome | None = None  # If it differs from the reply's.


class Effect:
    """A change that is made when the reply is stored, and only then. The offline answerer asks for the same ones."""

    action_taken = ""  # For the second opinion, which lets a draft claim no other.
    left_out_of_a_test = ""  # For the owner, in the playground.

    async def prepare(self, conversation: Conversation) -> None:
        """Does any waiting for the network, which `apply` may not."""

    def apply(self, conversation: Conversation) -> Notice:
        """Makes the change, inside the transaction that stores the reply and with the customer's language active."""
        raise NotImplementedError

    def preview(self) -> str:
        """What a test shows in place of the notice."""
        return ""


@dataclass(frozen=True)
class Result:
    text: str = "Done."  # For the model. It is no source.
    sources: tuple[Source, ...] = ()
    effect: Effect | None = None
    ending: Ending | None = None


class Tool(BaseModel):
    """A subclass with a `name` is a tool. Its docstring is its description, and its fields are its arguments."""

    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)

    name: ClassVar[str]
    only_reads: ClassVar[bool] = False  # If so, it is offered for a reply that is suggested to staff too.

    @classmethod
    def is_offered(cls, context: ToolContext) -> bool:
        return True

    @classmethod
    def instruction(cls, context: ToolContext) -> str:
        """A line for this turn's prompt. The description stays the same, so that providers can cache it."""
        return ""

    def run(self, context: ToolContext) -> Result | Awaitable[Result]:
        """A plain method runs in a thread, and may use the database. An async one may await the network."""
        raise NotImplementedError

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, arguments: dict[str, Any]) -> dict[str, Any]:
        """Some models write null or "" for an argument that they do not need."""
        given = {name: value for name, value in arguments.items() if value not in (None, "")}
        return {name: _printable(value) if isinstance(value, str) else value for name, value in given.items()}


def is_in(part: str, text: str) -> bool:
    """Whether `part` has words, and the text has them in a row, whatever the case and punctuation."""
    return bool(code_of(part)) and f" {' '.join(words(part))} " in f" {' '.join(words(text))} "


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() or character == "\n" else " " for character in text).strip()
