import asyncio
import threading

from desk.db import priority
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
    monkeypatch.setattr(priority.time, "sleep", pauses.append)
    with priority.ordinary():
        priority.yield_if_costly()
        assert not pauses
        with priority.costly():
            priority.yield_if_costly()
        assert pauses
