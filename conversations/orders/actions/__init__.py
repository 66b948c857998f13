"""The actions on an order. The model's tools, the customer's forms and the staff panel all go through them."""

from conversations.orders.actions.action import Action
from conversations.orders.actions.address import ChangeAddress
from conversations.orders.actions.cancel import Cancel
from conversations.orders.actions.refund import Refund, RefundAmount
from conversations.orders.actions.replace import Replace
from conversations.orders.actions.return_items import ReturnItems
from conversations.orders.actions.swap import SwapItems

__all__ = ["Action", "Cancel", "ChangeAddress", "Refund", "ReturnItems", "SwapItems"]

FOR_CUSTOMERS: tuple[type[Action], ...] = (ChangeAddress, SwapItems, ReturnItems, Refund, Cancel)
FOR_STAFF: tuple[type[Action], ...] = (*FOR_CUSTOMERS, RefundAmount, Replace)
BY_GOAL: dict[str, type[Action]] = {action.goal: action for action in FOR_STAFF if action is not RefundAmount}
