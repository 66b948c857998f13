"""A desk in a process of its own, and a model on loopback."""

import email.policy
import json
import os
import re
import socket
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psycopg

EMBEDDED = dict.fromkeys(("DATABASE_URL", "REDIS_URL", "CHROMA_URL"), "")
MANAGE = Path(__file__).parents[2] / "manage.py"
_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


def new_database():
    address, name = os.environ["DATABASE_URL"], f"desk_{uuid.uuid4().hex}"
    with psycopg.connect(address, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
    return f"{address.rpartition('/')[0]}/{name}"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Desk:
    def __init__(self, folder, **env):
        self.port = free_port()
        self.url, self.folder, self.process = f"http://127.0.0.1:{self.port}", folder, None
        self.env = {**os.environ, "DESK_DATA_DIR": str(folder / "data"), **env}
        if self.env.get("DATABASE_URL") and "DATABASE_URL" not in env:
            self.env["DATABASE_URL"] = new_database()
        self.passwords, self.program = {}, [sys.executable, MANAGE]

    def run(self, *args, seconds=300, **env):
        command = [*self.program, *map(str, args)]
        return subprocess.run(
            command, env=self.env | env, capture_output=True, text=True, stdin=subprocess.DEVNULL, timeout=seconds
        )

    def manage(self, *args, **options):
        done = self.run(*args, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def hire(self, name, role):
        self.passwords[name] = self.manage("create_staff", name, "--role", role).strip()

    def execute(self, code):
        """Runs Python on the desk's data, in another process."""
        return self.manage("shell", "--verbosity", "0", "--command", code).strip()

    def letters(self, to):
        files = sorted((self.folder / "data" / "mail").glob("*.eml"))
        letters = (email.message_from_bytes(file.read_bytes(), policy=email.policy.default) for file in files)
        return [letter for letter in letters if letter["To"] == to]

    def import_text(self, text):
        (path := self.folder / "change.csv").write_text(text, encoding="utf-8")
        self.manage("import_catalog", path)

    def start(self, *flags):
        self.launch(*flags)
        eventually(self.is_ready, 300)

    def launch(self, *flags):
        with (self.folder / "log").open("a") as log:
            command = [*self.program, "serve", "--port", str(self.port), *flags]
            self.process = subprocess.Popen(command, env=self.env, stdout=log, stderr=log)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    @property
    def log(self):
        return (self.folder / "log").read_text()

    @property
    def password(self):
        return re.search(r"with the password (\S+)", self.log)[1]

    def request(self, path, body=None, token="", method=None):
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, {"Authorization": f"Bearer {token}"}, method=method)
        try:
            response = _direct.open(request, timeout=120)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return response.status, json.load(response)

    def is_ready(self):
        assert self.process.poll() is None, self.log
        try:
            return self.request("/healthz")[1]["index_backlog"] == 0
        except OSError:
            return False


class Chat:
    def __init__(self, desk):
        opened = desk.request("/api/v1/conversations", {})[1]
        self.desk, self.token, self.path = desk, opened["token"], f"/api/v1/conversations/{opened['id']}/messages"

    def post(self, text, client_id=None):
        return self.desk.request(self.path, {"client_id": client_id or str(uuid.uuid4()), "text": text}, self.token)

    def say(self, text):
        return self.post(text)[1]["reply"]

    def act(self, action, **fields):
        return self.desk.request(self.path.replace("/messages", "/actions"), {"action": action, **fields}, self.token)

    def messages(self):
        return self.desk.request(self.path, token=self.token)[1]["messages"]

    def roles(self):
        return [message["role"] for message in self.messages()]


class Model(ThreadingHTTPServer):
    """Streams `draft` in the OpenAI format, once `may_answer` is set."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _ModelHandler)
        self.may_answer = threading.Event()
        self.reset()
        self.env = {"OPENAI_BASE_URL": f"http://127.0.0.1:{self.server_port}/v1", "DESK_MODEL": "stub"}
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def reset(self):
        self.draft, self.fault, self.prompts = "Here you are.", "", []
        self.may_answer.set()

    def handle_error(self, request, client_address):
        """The desk hangs up on calls that it no longer needs."""


class _ModelHandler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_POST(self):
        model = self.server
        model.prompts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"])
        model.may_answer.wait(120)
        chunks = [
            {"choices": [{"index": 0, "delta": {"content": piece}}]} for piece in re.findall("(?s).{1,4}", model.draft)
        ]
        if model.fault != "cut":
            chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": model.fault or "stop"}]})
        chunks.append({"choices": [], "usage": {"prompt_tokens": 321, "completion_tokens": 9, "total_tokens": 330}})
        stream = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"
        body = {"html": "<h1>Proxy</h1>", "garbled": "data: {oops\n\n"}.get(model.fault, stream)
        self.send_response(int(model.fault) if model.fault.isdecimal() else 200)
        self.send_header("Content-Type", "text/html" if model.fault == "html" else "text/event-stream")
        self.end_headers()
        self.wfile.write(body.encode())
