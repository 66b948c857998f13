import asyncio
import sys
import threading
import time

from desk.db import step_queue, thread_priority
from desk.db.threads import in_single_thread, in_thread
from tests.support import run_in_a_loop


def test_costly_work_waits_for_its_like_and_holds_up_no_other():
    may_end, started = threading.Event(), []

    def costly(name):
        started.append(name)
        may_end.wait(60)

    async def run():
        both = asyncio.gather(in_single_thread(costly, "first"), in_single_thread(costly, "second"))
        while not await in_thread(list, started):
            pass
        meanwhile = await in_thread(list, started)
        may_end.set()
        await both
        return meanwhile

    assert run_in_a_loop(run()) == ["first"]
    assert started == ["first", "second"]


def test_only_costly_work_yields_and_not_for_ever(monkeypatch):
    pauses = []
    monkeypatch.setattr(thread_priority.time, "sleep", pauses.append)
    with thread_priority.ordinary(), thread_priority.ordinary() as step:
        step.run(thread_priority.yield_if_costly)
        assert not pauses
        thread_priority.Step(is_costly=True).run(thread_priority.yield_if_costly)
        assert pauses


def test_an_ordinary_step_that_goes_on_for_long_yields_too(monkeypatch):
    def spin():
        end = time.thread_time() + thread_priority.COSTLY_AFTER
        while time.thread_time() < end:
            pass
        thread_priority.yield_if_costly()

    pauses = []
    monkeypatch.setattr(thread_priority.time, "sleep", pauses.append)
    with thread_priority.ordinary(), thread_priority.ordinary() as step:
        step.run(spin)
    assert pauses and sys.getswitchinterval() == thread_priority.USUAL_SWITCH


def test_a_visitors_burst_of_steps_lets_another_visitors_step_go_ahead(monkeypatch):
    monkeypatch.setattr(step_queue, "SLOW_STEP_SECONDS", 60)
    monkeypatch.setattr(thread_priority, "LONGEST_YIELD", 60)
    done = []

    async def step(address):
        step_queue.visitor.set(address)
        await in_thread(done.append, address)

    async def run():
        await asyncio.gather(*map(step, ["192.0.2.1"] * 20 + ["192.0.2.2"]))

    run_in_a_loop(run())
    assert len(done) == 21 and done.index("192.0.2.2") == 1


def test_a_step_that_waits_holds_up_the_next_only_briefly():
    async def run():
        may_end = threading.Event()
        return await asyncio.gather(in_thread(may_end.wait, 30), in_thread(may_end.set))

    assert run_in_a_loop(run()) == [True, None]


def test_a_step_that_began_as_an_ordinary_one_yields_only_so_long_in_all(monkeypatch):
    monkeypatch.setattr(thread_priority, "COSTLY_AFTER", 0)
    monkeypatch.setattr(thread_priority, "SLICE", 0)
    monkeypatch.setattr(thread_priority.time, "sleep", (pauses := []).append)

    def pauses_of_the_third_yield():
        for _ in range(3):
            pauses.clear()
            thread_priority.yield_if_costly()
        return len(pauses)

    with thread_priority.ordinary(), thread_priority.ordinary() as step:
        assert not step.run(pauses_of_the_third_yield)
        assert thread_priority.Step(is_costly=True).run(pauses_of_the_third_yield)


def test_on_a_desk_that_is_never_idle_a_burst_does_not_wait_before_every_step(monkeypatch):
    monkeypatch.setattr(step_queue, "BURST_SLICE_SECONDS", 60)
    waits = []

    async def wait(wait=thread_priority.wait_for_others):
        waits.append(await wait())
        return waits[-1]

    async def run():
        step_queue.visitor.set("192.0.2.1")
        with thread_priority.ordinary():
            await asyncio.gather(*(in_thread(list) for _ in range(40)))

    monkeypatch.setattr(thread_priority, "wait_for_others", wait)
    run_in_a_loop(run())
    assert waits == [False]
