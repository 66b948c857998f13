import asyncio
import threading
import time

import pytest

from conversations.channels.web.updates import update_for
from conversations.turns import turn_queue
from conversations.turns.turn_queue import Steps, TurnQueue
from tests.support import run_in_a_loop


def test_past_capacity_a_turn_is_deferred_and_those_admitted_later_do_not_wait_behind_all_of_them(monkeypatch):
    monkeypatch.setattr(turn_queue, "MAX_WAITING", 3)
    queue, served, deferred, later = TurnQueue(places=1), [], [], []

    async def turn(name):
        async def defer():
            deferred.append(name)

        async with queue.place(defer):
            served.append(name)
            if name == 2:
                later.append(asyncio.create_task(turn("late")))
            await asyncio.sleep(0)

    async def crowd():
        await asyncio.gather(*map(turn, range(10)))
        await asyncio.gather(*later)

    run_in_a_loop(crowd())
    assert deferred == [4, 5, 6, 7, 8, 9] and served == [0, 1, 2, 3, 4, "late", 5, 6, 7, 8, 9]


@pytest.mark.parametrize("has_the_place", [False, True])
def test_a_cancelled_turn_takes_no_place_with_it(has_the_place):
    queue = TurnQueue(places=1)

    async def turn():
        async with queue.place(None):
            return "served"

    async def cancel_the_second():
        async with queue.place(None):
            second, third = asyncio.create_task(turn()), asyncio.create_task(turn())
            await asyncio.sleep(0)
            if not has_the_place:
                second.cancel()
        second.cancel()
        return await asyncio.wait_for(third, 30)

    assert run_in_a_loop(cancel_the_second()) == "served"


def thread_of(visitor, work=lambda: None):
    def step():
        work()
        return threading.current_thread().name.rpartition("_")[0]

    return Steps(0, visitor, lambda: None).first(step)


def test_a_visitor_who_has_used_much_of_the_processor_goes_to_the_costly_thread():
    def spin():
        end = time.thread_time() + 2 * turn_queue.ALLOWANCE
        while time.thread_time() < end:
            pass

    async def turns():
        return [await thread_of("192.0.2.1", spin), await thread_of("192.0.2.1"), await thread_of("192.0.2.2")]

    assert run_in_a_loop(turns()) == ["desk", "desk-costly", "desk"]


def test_one_visitors_many_turns_leave_a_place_for_another():
    async def turns():
        may_end = threading.Event()
        flood = asyncio.gather(*(thread_of("192.0.2.3", may_end.wait) for _ in range(100)))
        await asyncio.sleep(0)
        try:
            return await asyncio.wait_for(thread_of("192.0.2.4"), 30)
        finally:
            may_end.set()
            await flood

    assert run_in_a_loop(turns()) == "desk"


def test_a_short_question_does_not_wait_for_a_long_one_from_its_address_and_a_long_wait_is_announced(monkeypatch):
    announced = []
    monkeypatch.setattr(turn_queue, "BUSY_AFTER_SECONDS", 0.05)
    monkeypatch.setattr(turn_queue, "note_deferral", announced.append)
    monkeypatch.setattr(turn_queue, "end_deferral", announced.remove)

    async def turns():
        may_end, long = threading.Event(), [Steps(id_, "192.0.2.5", lambda: None) for id_ in (1, 2)]
        long[0].is_long = long[1].is_long = True
        waiting = asyncio.gather(*(each.first(may_end.wait) for each in long))
        try:
            async with asyncio.timeout(30):
                while announced != [2]:
                    await asyncio.sleep(0.01)
                return await thread_of("192.0.2.5")
        finally:
            may_end.set()
            await waiting

    assert run_in_a_loop(turns()) == "desk" and not announced


@pytest.mark.cluster
def test_a_deferred_turns_page_says_that_the_desk_is_busy_until_the_reply(customer):
    message, owner = customer.send("How much is the Teak Bench?"), customer.conversation.owner
    assert update_for(owner)["stage"] == "reading"
    turn_queue.note_deferral(message.turn_id)
    assert update_for(owner)["stage"] == "busy"
    assert "£320" in customer.say("please").text and not update_for(owner)["stage"]
