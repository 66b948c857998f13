import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

from desk.db.threads import in_single_thread, in_thread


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

    with ThreadPoolExecutor(1) as pool:  # A browser test may have left an event loop running in this thread.
        assert pool.submit(asyncio.run, run()).result() == ["first"]
    assert started == ["first", "second"]
