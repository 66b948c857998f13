import asyncio

import pytest

from conversations.turns import admission
from tests.support import run_in_a_loop


@pytest.fixture(autouse=True)
def two_places(monkeypatch):
    monkeypatch.setattr(admission, "_places", asyncio.Semaphore(2))


def order_of_starts(visitors):
    started = []

    async def turn(number, visitor):
        async with admission.place_for(number, visitor):
            started.append(number)
            await asyncio.sleep(0.01)

    async def crowd():
        await asyncio.gather(*(turn(number, visitor) for number, visitor in enumerate(visitors)))

    run_in_a_loop(crowd())
    return started


def test_a_visitor_with_many_turns_waiting_holds_up_nobody_else():
    assert order_of_starts(["192.0.2.1"] * 5 + ["192.0.2.2"])[:2] == [0, 5]


def test_visitors_who_cannot_be_told_apart_are_served_in_order():
    assert order_of_starts([""] * 6) == [0, 1, 2, 3, 4, 5]
