"""Redis and Chroma on loopback, as processes that can be killed and started again."""

import socket
import subprocess
import sys
from pathlib import Path

from tests.served.harness import eventually, free_port


class Server:
    def __init__(self, *command: object, port_flag: str = "--port", user: str | None = None) -> None:
        self.port, self._user = free_port(), user
        self._command = [*map(str, command), port_flag, str(self.port)]
        self.start()

    def start(self) -> None:
        quiet = subprocess.DEVNULL
        self.process = subprocess.Popen(self._command, stdout=quiet, stderr=quiet, user=self._user, cwd="/")
        eventually(self._answers)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def _answers(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


def redis_server(folder: Path) -> Server:
    return Server("redis-server", "--bind", "127.0.0.1", "--save", "", "--dir", folder)


def chroma_server(folder: Path) -> Server:
    return Server(Path(sys.executable).with_name("chroma"), "run", "--host", "127.0.0.1", "--path", folder / "chroma")
