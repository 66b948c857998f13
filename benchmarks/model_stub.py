"""An OpenAI-compatible server in a process of its own. It waits as long as it is told to, and then states the facts."""

import asyncio
import json
import multiprocessing
import re
import socket
from typing import Any


class ModelStub:
    def __init__(self) -> None:
        processes = multiprocessing.get_context("spawn")
        self.delay, self.calls = processes.RawValue("d"), processes.RawValue("q")
        self.prompt_length = processes.RawValue("q")
        with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
            self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
            processes.Process(target=self._run, args=[listener], daemon=True).start()

    def _run(self, listener: socket.socket) -> None:
        async def serve() -> None:
            await (await asyncio.start_server(self._answer, sock=listener, backlog=1024)).serve_forever()

        asyncio.run(serve())

    async def _answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        try:
            while head := (await reader.readuntil(b"\r\n\r\n")).lower():
                request = json.loads(await reader.readexactly(int(head.split(b"content-length:")[1].split()[0])))
                self.calls.value += 1
                self.prompt_length.value = sum(len(message["content"]) for message in request["messages"])
                await asyncio.sleep(self.delay.value)
                kind, body = _response(_draft(request), request.get("stream"))
                writer.write(
                    f"HTTP/1.1 200 OK\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
                )
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()


def _draft(request: dict[str, Any]) -> str:
    prompt = request["messages"][-1]["content"]
    if request.get("tool_choice") == "required":  # A second opinion.
        return "yes"
    if question := re.search("Follow Up Input: (.*)", prompt):  # The peer asks for the question to be rewritten.
        return question[1]
    # The likeliest entry comes last.
    entries = re.findall(r"^(\[E\d+\]) (\w+)\n> (.*)\n((?:>.*\n)+)", prompt, re.M)[::-1]
    prices = [
        f"{title} costs {price[1]} {label}."
        for label, _, title, lines in entries
        if (price := re.search(r"> Price: (\S*\d)", lines))
    ]
    if not entries:
        return "Here is what I found in our catalogue."
    if entries[0][1] != "item" or not prices:
        return f"{entries[0][3].splitlines()[-1][2:]} {entries[0][0]}"
    if "> show me" in prompt:
        return "\n".join(f"{number}. {line}" for number, line in enumerate(prices[:8], 1))
    return prices[0]


def _response(text: str, is_streamed: bool) -> tuple[str, str]:
    common: dict[str, Any] = {"id": "stub", "created": 0, "model": "stub"}
    if not is_streamed:
        choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        return "application/json", json.dumps(common | {"object": "chat.completion", "choices": [choice]})
    choices = [{"index": 0, "delta": {"content": text}}, {"index": 0, "delta": {}, "finish_reason": "stop"}]
    chunks = (json.dumps(common | {"object": "chat.completion.chunk", "choices": [choice]}) for choice in choices)
    return "text/event-stream", "".join(f"data: {chunk}\n\n" for chunk in (*chunks, "[DONE]"))
