"""A language model on loopback that speaks the OpenAI protocol."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

JSON = {"Content-Type": "application/json"}


def answered(content=None, ending="stop", usage=(321, 9), **fields):
    """A response: its status, headers and body. `fields` are those of the assistant's message."""
    choice = {"index": 0, "message": {"role": "assistant", "content": content, **fields}, "finish_reason": ending}
    body = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "stub", "choices": [choice]}
    if usage:
        body["usage"] = {"prompt_tokens": usage[0], "completion_tokens": usage[1], "total_tokens": sum(usage)}
    return 200, JSON, json.dumps(body)


def function_call(name, arguments, id_="call_1", **fields):
    return {"id": id_, "type": "function", "function": {"name": name, "arguments": arguments}, **fields}


def calling(name, **arguments):
    return answered(tool_calls=[function_call(name, json.dumps(arguments))], ending="tool_calls")


def refusal(status, message, **headers):
    return status, JSON | headers, json.dumps({"error": {"message": message}})


def is_second_opinion(request):
    return request["messages"][0]["content"].startswith("You check a draft")


class Model(ThreadingHTTPServer):
    """Once `may_answer` is set, sends the responses in `script`, and after them `draft`, which it `approves`.

    A test that sets `provider` has that function answer each request instead, given its path and its body.

    There is no default draft. The desk hides a useless one behind the quoter's answer, so a test would pass whatever
    the model was sent or said. A call with no draft set fails the test.
    """

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _ModelHandler)
        self.may_answer = threading.Event()
        self.reset()
        self.env = {"OPENAI_BASE_URL": f"http://127.0.0.1:{self.server_port}/v1", "DESK_MODEL": "stub"}
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def reset(self):
        self.draft, self.fault, self.shutdown_date, self.provider = None, "", None, None
        self.script, self.requests, self.unexpected, self.keys = [], [], [], []
        self.approves = True
        self.may_answer.set()

    @property
    def prompts(self):
        return [request["messages"] for request in self.requests]

    @property
    def question(self):
        """The last message of the latest prompt: the evidence, then the customer's words."""
        return self.prompts[-1][-1]["content"]

    def response(self, request):
        if self.script:
            return self.script.pop(0)
        if is_second_opinion(request) and not self.fault:
            return answered("yes" if self.approves else "no")
        if self.fault.isdecimal():
            return refusal(int(self.fault), "A scripted fault.")
        broken = {
            "html": (200, {"Content-Type": "text/html"}, "<h1>Proxy</h1>"),
            "garbled": (200, JSON, "{"),
            "cut": answered(self.draft, ending=None),
        }
        return broken.get(self.fault) or answered(self.draft, ending=self.fault or "stop")

    def handle_error(self, request, client_address):
        """The desk hangs up on calls that it no longer needs."""


class _ModelHandler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_GET(self):
        described = {"id": self.path.rpartition("/")[2], "shutdown_date": self.server.shutdown_date}
        listed = {"object": "list", "data": [{"id": name, "object": "model"} for name in ("stub", "another")]}
        self.server.keys.append(self.headers["Authorization"])
        self._send(
            200, {"Content-Type": "application/json"}, json.dumps(listed if described["id"] == "models" else described)
        )

    def do_POST(self):
        model = self.server
        model.keys.append(self.headers["Authorization"])
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        model.requests.append(request)
        if model.provider:
            self._send(*model.provider(self.path, request))
            return
        if model.draft is None and not model.script:
            model.unexpected.append(model.question)
            self.send_error(400)
            return
        own_test = model.requests
        model.may_answer.wait(120)
        if model.requests is own_test:  # Else it would take the next test's script.
            self._send(*model.response(request))

    def _send(self, status, headers, body):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())
