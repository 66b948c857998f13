"""What a customer wants done about a task, as either answerer understood it."""

from dataclasses import dataclass

STATUS = "status"
REFUND = "refund"
CANCEL = "cancel"
WITHDRAW = "withdraw"
DOCUMENT = "document"
OWN_NOTES = "notes"

# What the customer may say to a task that is under way.
GO_ON = "go_on"
REVISE = "revise"
STOP = "stop"
RESEND = "resend"

ABOUT_ORDERS = (STATUS, REFUND, CANCEL)


@dataclass(frozen=True)
class OrderIntent:
    """A request to do something, such as a refund. Its reply is written when the turn is stored."""

    goal: str
    order: str = ""
