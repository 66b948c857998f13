"""A cluster's turns a second and the processor time of each part, then a soak in which each part is restarted."""

import argparse
import itertools
import json
import random
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.client import HTTPException
from pathlib import Path
from typing import Any

from websockets.sync.client import connect

from benchmarks.customers import Customer
from benchmarks.model_stub import ModelStub
from benchmarks.servers import cpu_milliseconds, servers
from benchmarks.shop import SHOP_POLICIES, Item, conversation, megabytes, write_catalogue
from tests.served.harness import Desk
from tests.served.servers import Server

CUSTOMERS = 16
WARM_UP_SECONDS = 8
MEASURED_SECONDS = 30
SECONDS_DOWN = 5
SECONDS_BETWEEN_RESTARTS = 60
PAUSE_SECONDS = 1


@contextmanager
def customers(chat: Callable[[int, threading.Event], None]) -> Iterator[None]:
    stop = threading.Event()
    with ThreadPoolExecutor(CUSTOMERS) as pool:
        chats = [pool.submit(chat, number, stop) for number in range(CUSTOMERS)]
        try:
            yield
        finally:
            stop.set()
        for each in chats:
            each.result()


def throughput(desks: list[Desk], parts: dict[str, Server], items: list[Item]) -> None:
    """Each customer has a socket open, and writes again as soon as they are answered."""
    replies: list[object] = []

    def chat(number: int, stop: threading.Event) -> None:
        port = desks[number % len(desks)].port
        chance = random.Random(f"{len(desks)} {number}")
        while not stop.is_set():
            customer = Customer(port)
            headers = {"Cookie": f"factdesk_customer={customer.token}", "Origin": f"http://127.0.0.1:{port}"}
            with connect(
                f"ws://127.0.0.1:{port}/ws/chat", additional_headers=headers, proxy=None, max_queue=None
            ) as ws:
                ws.send(json.dumps({"conversation": customer.id, "after": 0}))
                for question in conversation(items, chance).values():
                    replies.append(customer.say(question))

    def used() -> dict[str, float]:
        own = sum(cpu_milliseconds(desk.process.pid) for desk in desks)
        return {"the desk": own} | {name: cpu_milliseconds(part.process.pid) for name, part in parts.items()}

    with customers(chat):
        time.sleep(WARM_UP_SECONDS)
        before = used()
        start = len(replies)
        time.sleep(MEASURED_SECONDS)
        after = used()
        turns = len(replies) - start
    shares = ", ".join(f"{name} {(after[name] - before[name]) / turns:.1f}" for name in after)
    print(f"Desk processes: {len(desks)}. {turns / MEASURED_SECONDS:.1f} turns a second. CPU ms for a turn: {shares}")


@dataclass
class Soak:
    desks: list[Desk]
    items: list[Item]
    failures: list[tuple[float, float]] = field(default_factory=list)  # When each failed request began and ended.
    outages: list[tuple[float, float]] = field(default_factory=list)
    chats: list[tuple[dict[str, str], list[str]]] = field(default_factory=list)  # Each with what was acknowledged.

    def chat(self, number: int, stop: threading.Event) -> None:
        chance = random.Random(number)
        while not stop.is_set():
            opened = self._insist(chance, "", {})
            acknowledged: list[str] = []
            self.chats.append((opened, acknowledged))
            for text in conversation(self.items, chance).values():
                body = {"client_id": uuid.uuid4().hex, "text": text}
                self._insist(chance, f"/{opened['id']}/messages", body, opened["token"])
                acknowledged.append(text)
                if stop.wait(PAUSE_SECONDS):
                    break

    def _insist(self, chance: random.Random, path: str, body: object, token: str = "") -> Any:
        """Like a load balancer and a client that retries, it sends the same request to any process."""
        while True:
            start = time.monotonic()
            with suppress(OSError, HTTPException, ValueError):
                status, answer = chance.choice(self.desks).request(f"/api/v1/conversations{path}", body, token)
                if status < 300:
                    return answer
            self.failures.append((start, time.monotonic()))
            time.sleep(0.5)

    def restart(self, part: Desk | Server) -> None:
        start = time.monotonic()
        part.kill()
        time.sleep(SECONDS_DOWN)
        part.start()
        self.outages.append((start, time.monotonic()))

    def is_whole(self, opened: dict[str, str], acknowledged: list[str]) -> bool:
        _, stored = self.desks[0].request(f"/api/v1/conversations/{opened['id']}/messages", token=opened["token"])
        roles, texts = ([message[name] for message in stored["messages"]] for name in ("role", "text"))
        return texts[::2] == acknowledged and roles == ["customer", "assistant"] * len(acknowledged)


def soak(desks: list[Desk], parts: dict[str, Server], items: list[Item], minutes: int) -> None:
    """The second desk process is never restarted, so that its memory can be watched."""
    run = Soak(desks, items)
    memory = []
    start = time.monotonic()
    in_turn: Iterator[Desk | Server] = itertools.cycle([desks[0], *parts.values()])
    with customers(run.chat):
        for minute in range(1, minutes + 1):
            run.restart(next(in_turn))
            time.sleep(max(0, start + minute * SECONDS_BETWEEN_RESTARTS - time.monotonic()))
            memory.append(megabytes(desks[1], "VmRSS"))
    late = sum(not any(began < back and down < ended for down, back in run.outages) for began, ended in run.failures)
    print(
        f"Soak: {len(run.outages)} restarts, {sum(len(said) for _, said in run.chats):,} messages acknowledged; "
        f"{sum(not run.is_whole(*chat) for chat in run.chats)} of {len(run.chats)} conversations lost or doubled one; "
        f"{len(run.failures) - late} requests failed in an outage and {late} outside; MB each minute: {memory}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=10_000)
    parser.add_argument("--minutes", type=int, default=10, help="of the soak; 0 skips it")
    options = parser.parse_args()
    model = ModelStub()
    with tempfile.TemporaryDirectory() as name, servers(Path(name)) as (parts, variables):
        folder = Path(name)
        variables |= {"OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "", "DESK_MODEL": "stub"}
        desks = [Desk(Path(tempfile.mkdtemp(dir=folder)), **variables, DESK_RATE_LIMITS="off") for _ in range(2)]
        items = write_catalogue(folder / "items.csv", options.items, random.Random(1))
        desks[0].manage("import_catalog", folder / "items.csv", SHOP_POLICIES, seconds=3600)
        desks[0].manage("rebuild_index", seconds=3600)
        try:
            for count, desk in enumerate(desks, 1):
                desk.start()
                throughput(desks[:count], parts, items)
            if options.minutes:
                model.delay.value = 1
                soak(desks, parts, items, options.minutes)
        finally:
            for desk in desks:
                desk.kill()


if __name__ == "__main__":
    main()
