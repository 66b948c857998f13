"""Starting and answering tasks: requests about an order, and the summary of the chat. Code does the rest of a task."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

from pydantic import Field

from conversations.assistant.model.protocols import Ending
from conversations.assistant.outcome import Outcome
from conversations.assistant.task_intent import DOCUMENT, STATUS, STOP, WITHDRAW, OrderIntent
from conversations.assistant.tools.tool import (
    CUSTOMERS_WORDS,
    LANGUAGE,
    BadCall,
    Effect,
    Notice,
    Result,
    Tool,
    ToolContext,
    is_in,
)
from conversations.models import Conversation, Task
from conversations.orders import dialogue, refreshing, task_state

_ORDER_NUMBER = Field(default="", description="Only if the customer gave one. If not, the desk asks.")


@dataclass
class TaskStep(Effect):
    intent: OrderIntent
    question: str
    seq: int
    refreshed_orders: frozenset[str] = refreshing.NOTHING

    left_out_of_a_test = "A real chat would now begin a task, such as asking for the order number. A test begins none."

    async def prepare(self, conversation: Conversation) -> None:
        refresh = partial(dialogue.refresh_for_message, conversation, self.intent, self.question)
        self.refreshed_orders = await refreshing.within_the_deadline(refresh)

    def apply(self, conversation: Conversation) -> Notice:
        reply = dialogue.respond(conversation, self.intent, self.question, self.seq, self.refreshed_orders)
        return Notice(reply.text, reply.buttons, Outcome.HANDOFF if reply.has_called_a_person else None)


class ReadOrders(Tool):
    """Has the desk check who the customer is and give their order's status and tracking. It ends your turn."""

    name = "read_orders"

    order_number: str = _ORDER_NUMBER
    language: str = LANGUAGE

    @classmethod
    def is_offered(cls, context: ToolContext) -> bool:
        return context.has_orders

    def run(self, context: ToolContext) -> Result:
        return _step(STATUS, self.order_number, self.language, context)


class StartOrderTask(Tool):
    """Passes the customer's request to cancel or refund an order to the desk, and ends your turn.

    The desk checks who they are, applies the shop's rules and asks them to confirm, so ask nothing first.
    """

    name = "start_order_task"

    customers_words: str = CUSTOMERS_WORDS
    goal: Literal["refund", "cancel"]
    order_number: str = _ORDER_NUMBER
    language: str = LANGUAGE

    @classmethod
    def is_offered(cls, context: ToolContext) -> bool:
        return context.has_orders

    def run(self, context: ToolContext) -> Result:
        context.require_in_the_message(self.customers_words)
        return _step(self.goal, self.order_number, self.language, context)


class ContinueTask(Tool):
    """Passes the message to the customer's open task, and ends your turn."""

    name = "continue_task"

    customers_words: str = CUSTOMERS_WORDS
    step: Literal["go_on", "revise", "resend", "stop"] = Field(
        description="go_on: they agree, or give an order number or address. revise: they want other items in it. "
        "resend: they need a new code. stop: they call it off."
    )
    order_number: str = _ORDER_NUMBER
    language: str = LANGUAGE

    @classmethod
    def is_offered(cls, context: ToolContext) -> bool:
        return _open_task(context) is not None

    @classmethod
    def instruction(cls, context: ToolContext) -> str:
        task = _open_task(context)
        assert task is not None
        return (
            f"The customer has an open task: {task.get_goal_display()}. It waits for: {task.get_step_display()}. "
            "If the message answers, changes or calls off that task, call continue_task."
        )

    def run(self, context: ToolContext) -> Result:
        context.require_in_the_message(self.customers_words)
        if context.conversation.awaits:
            return _step(self.step, self.order_number, self.language, context)
        if self.step != STOP:
            raise BadCall("The task is with the shop now. It can only be called off.")
        return _step(WITHDRAW, "", self.language, context)


class SendSummary(Tool):
    """Gives the customer a Word document of this chat, to download or by e-mail, and ends your turn."""

    name = "send_summary"

    language: str = LANGUAGE

    def run(self, context: ToolContext) -> Result:
        return _step(DOCUMENT, "", self.language, context)


def _open_task(context: ToolContext) -> Task | None:
    """The task that waits for the customer, or else the latest that waits for the shop."""
    conversation = context.conversation
    if conversation.awaits:
        return task_state.under_way(conversation)
    if context.has_orders:
        return conversation.tasks.filter(step__in=Task.WITH_THE_SHOP).last()
    return None


def _step(goal: str, order_number: str, language: str, context: ToolContext) -> Result:
    number = order_number.lstrip("#")
    if number and not is_in(number, f"{context.earlier_words}\n{context.question}"):
        raise BadCall("The customer did not give that order number. Leave it out, and the desk will ask.")
    step = TaskStep(OrderIntent(goal, number), context.question, context.seq)
    return Result(effect=step, ending=Ending(Outcome.ACTION, language))
