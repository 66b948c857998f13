"""Many open sockets, and some customers who chat. A turn is timed until its reply arrives over the socket."""

import asyncio
import json
import random
import re
import resource
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from websockets.asyncio.client import connect

from benchmarks.customers import Customer
from benchmarks.servers import cpu_milliseconds
from benchmarks.shop import Item, conversation

SOCKETS = 2000
PAUSE_SECONDS = 5
MODEL_SECONDS = 1


@dataclass
class Result:
    overheads: list[float] = field(default_factory=list)  # Milliseconds on top of the model's time.
    lost_or_doubled: int = 0
    closed: int = 0
    told_busy: int = 0  # Turns.
    cpu_milliseconds: float = 0  # The server's, while the customers chat.


def run_crowd(port: int, pid: int, items: list[Item], chatting: int) -> Result:
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    return asyncio.run(_run(port, pid, items, chatting))


async def _run(port: int, pid: int, items: list[Item], chatting: int) -> Result:
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(chatting))
    result = Result()
    visitors = [await _arrive(port) for _ in range(SOCKETS)]
    before = cpu_milliseconds(pid)
    await asyncio.gather(*(_chat(*visitors[n], items, random.Random(n), result) for n in range(chatting)))
    result.cpu_milliseconds = cpu_milliseconds(pid) - before
    result.closed = sum(socket.close_code is not None for _, socket in visitors)
    await asyncio.gather(*(socket.close() for _, socket in visitors))
    return result


async def _arrive(port: int) -> tuple[Customer, Any]:
    customer = Customer(port)
    customer.hang_up()
    headers = {"Cookie": f"factdesk_customer={customer.token}", "Origin": f"http://127.0.0.1:{port}"}
    socket = await connect(f"ws://127.0.0.1:{port}/ws/chat", additional_headers=headers, proxy=None, ping_interval=None)
    await socket.send(json.dumps({"conversation": customer.id, "after": 0}))
    await socket.recv()
    return customer, socket


async def _chat(customer: Customer, socket: Any, items: list[Item], chance: random.Random, result: Result) -> None:
    questions = list(conversation(items, chance).values())
    seen = list[int]()
    first = chance.choice([0, 2, 4, 5, 6, 7, 8])  # A crowd does not ask in step. Follow-ups keep their place.
    questions = questions[first:] + questions[:first]
    await asyncio.sleep(chance.uniform(0, PAUSE_SECONDS + MODEL_SECONDS))
    for number, question in enumerate(questions, 1):
        start = time.perf_counter()
        calls = 0
        was_told_busy = False
        sending = asyncio.create_task(asyncio.to_thread(customer.say, question))
        while 2 * number not in seen:
            frame = await asyncio.wait_for(socket.recv(), 120)
            seen += map(int, re.findall(r'data-seq="(\d+)"', frame))
            calls += len(re.findall('data-stage="(?:writing|checking)"', frame))  # Each call is announced.
            was_told_busy = was_told_busy or 'data-stage="busy"' in frame
        if was_told_busy:
            result.told_busy += 1
        result.overheads.append(1000 * (time.perf_counter() - start - MODEL_SECONDS * calls))
        await sending
        await asyncio.sleep(PAUSE_SECONDS)
    stored = [message["role"] for message in await asyncio.to_thread(customer.messages)]
    is_whole = seen == list(range(1, 2 * len(questions) + 1)) and stored == ["customer", "assistant"] * len(questions)
    if not is_whole:
        result.lost_or_doubled += 1
