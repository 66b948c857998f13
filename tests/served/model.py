"""A language model on loopback that speaks the OpenAI protocol."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Model(ThreadingHTTPServer):
    """Streams `draft` once `may_answer` is set.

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
        self.draft, self.fault, self.prompts, self.unexpected = None, "", [], []
        self.may_answer.set()

    @property
    def question(self):
        """The last message of the latest prompt: the evidence, then the customer's words."""
        return self.prompts[-1][-1]["content"]

    def handle_error(self, request, client_address):
        """The desk hangs up on calls that it no longer needs."""


class _ModelHandler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_POST(self):
        model = self.server
        model.prompts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"])
        if model.draft is None:
            model.unexpected.append(model.question)
            self.send_error(400)
            return
        model.may_answer.wait(120)
        draft = model.draft or ""  # The test may have ended meanwhile.
        chunks = [{"choices": [{"index": 0, "delta": {"content": piece}}]} for piece in re.findall("(?s).{1,4}", draft)]
        if model.fault != "cut":
            chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": model.fault or "stop"}]})
        chunks.append({"choices": [], "usage": {"prompt_tokens": 321, "completion_tokens": 9, "total_tokens": 330}})
        stream = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"
        body = {"html": "<h1>Proxy</h1>", "garbled": "data: {oops\n\n"}.get(model.fault, stream)
        self.send_response(int(model.fault) if model.fault.isdecimal() else 200)
        self.send_header("Content-Type", "text/html" if model.fault == "html" else "text/event-stream")
        self.end_headers()
        self.wfile.write(body.encode())
