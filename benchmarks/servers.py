"""PostgreSQL, Redis and Chroma on loopback, as processes that can be stopped, started and measured."""

import getpass
import os
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.served.servers import Server, chroma_server, redis_server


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
    parts: dict[str, Server] = {}
    try:
        parts["PostgreSQL"] = PostgreSQL(folder / "postgres")
        parts["Redis"] = redis_server(folder)
        parts["Chroma"] = chroma_server(folder)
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
