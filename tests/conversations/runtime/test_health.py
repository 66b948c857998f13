import asyncio
import threading

from conversations.runtime.health import healthz
from desk.db.threads import in_thread
from tests.support import run_in_a_loop


def test_the_health_check_answers_while_every_thread_for_turns_is_busy(engine, rf, monkeypatch):
    monkeypatch.setattr(
        "conversations.runtime.health.backlog", lambda: 0
    )  # Another thread cannot see this test's rows.

    async def check():
        may_end = threading.Event()
        turns = [asyncio.create_task(in_thread(may_end.wait)) for _ in range(20)]
        await asyncio.sleep(0)
        try:
            return await asyncio.wait_for(healthz(rf.get("/healthz")), 30)
        finally:
            may_end.set()
            await asyncio.gather(*turns)

    assert run_in_a_loop(check()).status_code == 200
