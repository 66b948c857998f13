import gc
import ipaddress
import socket
from argparse import ArgumentParser
from contextlib import ExitStack, suppress
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.db import DatabaseError, InterfaceError
from filelock import Timeout

from catalog.search import index
from catalog.search.engine import search_engine
from conversations.llm.endpoint import current_endpoint
from conversations.runtime import startup
from conversations.runtime.jobs import periodic_jobs
from desk import claims, scheduler
from desk.address import adopt, public_url, root_url
from desk.commands import MIGRATION_WAIT_SECONDS, DeskCommand
from desk.db.locks import exclusive


class Command(DeskCommand):
    help = "Serves the chat, the staff pages and the admin. The first start creates an administrator and a demo desk."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--no-demo", action="store_true", help="start with an empty catalogue")

    def handle(self, *args: Any, host: str, port: int, no_demo: bool, **options: Any) -> None:
        gc.disable()  # Starting makes millions of objects and next to no garbage.
        with ExitStack() as held:
            try:
                held.enter_context(index.ownership())
            except Timeout:
                raise CommandError(
                    f"Another server, or rebuild_index, is using the data folder {settings.DATA_DIR}. "
                    "Several servers need DATABASE_URL, REDIS_URL and CHROMA_URL."
                ) from None
            listener = held.enter_context(_listening_socket(host, port))
            with exclusive("first start", MIGRATION_WAIT_SECONDS):
                is_first_start = startup.is_first_start()
                if is_first_start and not no_demo:
                    startup.load_demo()
                startup.warm_up()
                self._announce(host, listener, startup.create_admin() if is_first_start else "")
            _serve(listener)

    def _announce(self, host: str, listener: socket.socket, password: str) -> None:
        address, port = listener.getsockname()[:2]
        is_everywhere = ipaddress.ip_address(address).is_unspecified
        if is_everywhere:
            name = "localhost"
        elif ":" in host:
            name = f"[{host}]"
        else:
            name = host
        settings.ALLOWED_HOSTS.append(name)
        settings.LOCAL_URL = f"http://{name}:{port}"
        adopt()
        root = root_url()
        is_semantic = search_engine().index.embedder.is_semantic
        endpoint = current_endpoint()
        lines = [
            f"Chat     {root}/",
            f"Staff    {root}/staff/",
            f"Admin    {root}/admin/",
            f"Replies  {endpoint.model if endpoint else 'quoted from the catalogue, as no model is configured'}",
            f"Search   {'by meaning and keyword' if is_semantic else 'by keyword only: no embedding model'}",
            f"Data     {settings.DATA_DIR}",
        ]
        if is_everywhere and not public_url():
            lines.append(
                "\n  To be reached by another name, enter it under Address in the admin, or set DESK_PUBLIC_URL."
            )
        if password:
            lines.append(f"\n  Sign in as {startup.ADMIN} with the password {password}\n  It is shown only this once.")
        self.stdout.write("\nFactdesk is running. Stop it with Ctrl+C.\n\n" + "".join(f"  {line}\n" for line in lines))
        self.stdout.flush()


def _listening_socket(host: str, port: int) -> socket.socket:
    """Bound here, because Daphne would only log a port that is taken, and exit as if all were well."""
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
        )
    except (OSError, OverflowError) as error:
        raise CommandError(
            f"Cannot listen on {host} port {port}: {error}. Choose another with --port or --host."
        ) from None


def _serve(listener: socket.socket) -> None:
    from conversations.runtime.server import DeskServer  # isort: skip  (Twisted's reactor is chosen by the first import)
    from desk.asgi import application

    server = DeskServer(application, listener)
    # What is loaded by now stays for good. Left in view, it would make each full collection a visible pause.
    gc.freeze()
    gc.set_threshold(20_000, 20, 20)  # Thousands of open sockets make each collection dear.
    gc.enable()
    _allow_many_sockets()
    if settings.IS_CLUSTER:
        claims.record_heartbeat()
    try:
        with scheduler.running(periodic_jobs()):
            server.run()
    finally:
        with suppress(DatabaseError, InterfaceError):
            claims.release_all()


def _allow_many_sockets() -> None:
    """The usual limit of 1,024 open files is only a soft one."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 2 * settings.MAX_SOCKETS if hard == resource.RLIM_INFINITY else min(2 * settings.MAX_SOCKETS, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
