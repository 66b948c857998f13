"""Looks orders up in the connected shop, at the moment when they are needed.

A task moves on inside a transaction, which must never wait for a shop. So `require` raises, which rolls the step back.
The caller asks the shop, stores what it says, and runs the step again.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

from catalog.models import Shop
from conversations.models import Order
from conversations.orders import shop_orders
from desk.db import sql
from desk.db.threads import in_thread, in_waiting_thread

T = TypeVar("T")
SECONDS = 8


@dataclass(frozen=True)
class Query:
    """For one order by its number, or else for the latest orders of the addresses."""

    number: str
    emails: tuple[str, ...]  # Proven to be the customer's.


class Needed(Exception):
    def __init__(self, shop: Shop, query: Query) -> None:
        self.shop, self.query = shop, query


class Unavailable(Exception):
    """The shop did not answer, so nothing is known of the order. Not even that there is none."""


_answers: ContextVar[dict[Query, bool] | None] = ContextVar("answers", default=None)


def are_possible() -> bool:
    """Whether the desk can know of any order."""
    return bool(sql.values(Order, ("id",), "LIMIT 1")) or Shop.with_orders() is not None


def require(number: str, emails: list[str]) -> None:
    """Returns once the stored orders are up to date with the shop, as far as this query goes."""
    if not (number or emails) or not (shop := Shop.with_orders()):
        return
    query = Query(number, tuple(emails))
    if (has_answered := (_answers.get() or {}).get(query)) is None:
        raise Needed(shop, query)
    if not has_answered:
        raise Unavailable


def run(step: Callable[[], T]) -> T:
    """For a caller that has a thread of its own, and no transaction."""
    answers: dict[Query, bool] = {}
    while True:
        try:
            return _knowing(answers, step)
        except Needed as need:
            answers[need.query] = _ask(need.shop, need.query)


async def run_in_threads(step: Callable[[], T], thread: Callable[..., Awaitable[T]] = in_thread) -> T:
    """A slow shop holds up none of the threads that take turns."""
    answers: dict[Query, bool] = {}
    while True:
        try:
            return await thread(_knowing, answers, step)
        except Needed as need:
            try:
                asking = in_waiting_thread(_ask, need.shop, need.query)
                answers[need.query] = await asyncio.wait_for(asking, SECONDS + 2)
            except TimeoutError:
                answers[need.query] = False


def _knowing(answers: dict[Query, bool], step: Callable[[], T]) -> T:
    token = _answers.set(answers)
    try:
        return step()
    finally:
        _answers.reset(token)


def _ask(shop: Shop, query: Query) -> bool:
    return shop_orders.refresh(shop, query.number, list(query.emails), SECONDS)
