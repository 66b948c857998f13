"""PostgreSQL, Redis and Chroma on loopback, as processes that can be stopped, started and measured."""

import getpass
import os
import shutil
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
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


class PostgreSQL(Server):
    def __init__(self, folder: Path) -> None:
        self._programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
        user = "postgres" if os.getuid() == 0 else getpass.getuser()  # It refuses to run as root.
        folder.mkdir()
        shutil.chown(folder, user)
        create = [str(self._programs / "initdb"), "-A", "trust", "-U", "desk", "-E", "UTF8", str(folder)]
        subprocess.run(create, user=user, cwd="/", check=True, capture_output=True)
        listen = ("-h", "127.0.0.1", "-k", folder)
        super().__init__(self._programs / "postgres", "-D", folder, *listen, port_flag="-p", user=user)

    def kill(self) -> None:
        """An immediate shutdown, after which it recovers as from a crash."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def _answers(self) -> bool:
        ask = [str(self._programs / "pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(self.port)]
        return subprocess.run(ask).returncode == 0


@contextmanager
def servers(folder: Path) -> Iterator[tuple[dict[str, Server], dict[str, str]]]:
    """Yields them by name, and the variables that point a desk at them."""
    folder.chmod(0o755)
    chroma, parts = Path(sys.executable).with_name("chroma"), dict[str, Server]()
    try:
        parts["PostgreSQL"] = PostgreSQL(folder / "postgres")
        parts["Redis"] = Server("redis-server", "--bind", "127.0.0.1", "--save", "", "--dir", folder)
        parts["Chroma"] = Server(chroma, "run", "--host", "127.0.0.1", "--path", folder / "chroma")
        variables = {
            "DATABASE_URL": f"postgres://desk@127.0.0.1:{parts['PostgreSQL'].port}/postgres",
            "REDIS_URL": f"redis://127.0.0.1:{parts['Redis'].port}",
            "CHROMA_URL": f"http://127.0.0.1:{parts['Chroma'].port}",
        }
        yield parts, variables
    finally:
        for part in parts.values():
            part.kill()


def cpu_milliseconds(pid: int) -> float:
    """Of the process and its children, living or ended."""
    ticks = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = path.read_text().rpartition(")")[2].split()
            ticks += sum(map(int, fields[11:15])) if pid in (int(path.parent.name), int(fields[1])) else 0
    return 1000 * ticks / os.sysconf("SC_CLK_TCK")
