"""A desk in a process of its own, and a customer of its API."""

import email.policy
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
import uuid
from pathlib import Path

import httpx
import psycopg

from tests.served.forked import ForkedProcess

EMBEDDED = dict.fromkeys(("DATABASE_URL", "REDIS_URL", "CHROMA_URL"), "")
MANAGE = Path(__file__).parents[2] / "manage.py"
_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


def new_database(template="template1"):
    address, name = os.environ["DATABASE_URL"], f"desk_{uuid.uuid4().hex}"
    with psycopg.connect(address, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
    return f"{address.rpartition('/')[0]}/{name}"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Desk:
    def __init__(self, folder, **env):
        self.port = free_port()
        self.url, self.folder, self.process = f"http://127.0.0.1:{self.port}", folder, None
        self.env = {**os.environ, "DESK_DATA_DIR": str(folder / "data"), "PYTHONDONTWRITEBYTECODE": "", **env}
        if self.env.get("DATABASE_URL") and "DATABASE_URL" not in env:
            self.env["DATABASE_URL"] = new_database()
        self.serve = ["serve", "--port", str(self.port)]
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

    def mails(self, to):
        files = sorted((self.folder / "data" / "mail").glob("*.eml"))
        mails = (email.message_from_bytes(file.read_bytes(), policy=email.policy.default) for file in files)
        return [mail for mail in mails if mail["To"] == to]

    def mailed_code(self, to):
        return re.search(r"\d{6}", eventually(lambda: self.mails(to))[0].get_content())[0]

    def import_text(self, text):
        (path := self.folder / "change.csv").write_text(text, encoding="utf-8")
        self.manage("import_catalog", path)

    def start(self, command=None):
        self.launch(command)
        eventually(self.is_ready, 300)

    def launch(self, command=None):
        with (self.folder / "log").open("a") as log:
            command = [*self.program, *(command or self.serve)]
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


class ForkedDesk(Desk):
    """Starts commands several times faster: see `forked`."""

    def run(self, *args, seconds=300, **env):
        with tempfile.NamedTemporaryFile("r") as stdout, tempfile.NamedTemporaryFile("r") as stderr:
            process = ForkedProcess(list(map(str, args)), self.env | env, stdout.name, stderr.name)
            try:
                return subprocess.CompletedProcess(args, process.wait(seconds), stdout.read(), stderr.read())
            finally:
                process.kill()

    def launch(self, command=None):
        (log := self.folder / "log").touch()
        self.process = ForkedProcess(command or self.serve, self.env, log, log)

    def copy(self, folder, **env):
        """Another desk with this one's data. This one must not be running."""
        if address := self.env["DATABASE_URL"]:
            env["DATABASE_URL"] = new_database(template=address.rpartition("/")[2])
        else:
            shutil.copytree(self.folder / "data", folder / "data")
        other = ForkedDesk(folder, **env)
        other.passwords = dict(self.passwords)
        return other


class Chat:
    def __init__(self, desk):
        opened = desk.request("/api/v1/conversations", {})[1]
        self.desk, self.token, self.path = desk, opened["token"], f"/api/v1/conversations/{opened['id']}/messages"

    @property
    def id(self):
        return self.path.split("/")[-2]

    def post(self, text, client_id=None):
        return self.desk.request(self.path, {"client_id": client_id or str(uuid.uuid4()), "text": text}, self.token)

    def say(self, text):
        return self.post(text)[1]["reply"]

    def send_file(self, name, content):
        """Uploads it, and sends it as a message. Returns the attachment."""
        address = self.desk.url + self.path.replace("/messages", "/attachments")
        file = httpx.post(address, files={"file": (name, content)}, **self._access).raise_for_status().json()
        assert (
            self.desk.request(self.path, {"client_id": file["id"], "attachments": [file["id"]]}, self.token)[0] == 200
        )
        return file

    def fetch(self, path):
        return httpx.get(self.desk.url + path, **self._access)

    @property
    def _access(self):
        return {"headers": {"Authorization": f"Bearer {self.token}"}, "trust_env": False, "timeout": 60}

    def act(self, action, **fields):
        return self.desk.request(self.path.replace("/messages", "/actions"), {"action": action, **fields}, self.token)

    def messages(self):
        return self.desk.request(self.path, token=self.token)[1]["messages"]

    def roles(self):
        return [message["role"] for message in self.messages()]
