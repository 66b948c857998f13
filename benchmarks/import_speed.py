"""Imports a generated catalogue into a running desk while a customer chats, then changes every price."""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.shop import SHOP_POLICIES, peak_megabytes, write_catalogue
from tests.served.harness import MANAGE, Chat, Desk

AFTERMATH_SECONDS = 3  # The first turn after the import has to learn the new names.


@contextmanager
def chatting(desk: Desk) -> Iterator[list[float]]:
    """Yields the times of turns taken meanwhile, two a second."""
    times: list[float] = []
    stop = threading.Event()

    def chat() -> None:
        while not stop.wait(0.5):
            start = time.perf_counter()
            Chat(desk).say("Can I return it?")
            times.append(time.perf_counter() - start)

    thread = threading.Thread(target=chat)
    thread.start()
    try:
        yield times
    finally:
        stop.set()
        thread.join()


def measure(name: str, desk: Desk, path: Path, waits_for_the_index: bool) -> None:
    with chatting(desk) as turns:
        start = time.perf_counter()
        command = subprocess.Popen(
            [sys.executable, MANAGE, "import_catalog", path], env=desk.env, stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(command.pid, 0)
        if status:
            raise SystemExit("The import failed.")
        imported = time.perf_counter() - start
        backlog = desk.request("/healthz")[1]["index_backlog"]
        time.sleep(AFTERMATH_SECONDS)
        while waits_for_the_index and desk.request("/healthz")[1]["index_backlog"]:
            time.sleep(1)
        indexed = f", done by {time.perf_counter() - start:.0f} s" if waits_for_the_index else ""
    print(
        f"  {name}: live in {imported:.0f} s; {backlog:,} left to embed{indexed}; "
        f"peak memory {usage.ru_maxrss // 1024} MB importing and {peak_megabytes(desk)} MB serving; "
        f"turns meanwhile: median {statistics.median(turns):.2f} s, slowest {max(turns):.1f} s, "
        f"{sum(each > 1 for each in turns)} of {len(turns)} over 1 s",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=10_000)
    parser.add_argument("--no-wait", action="store_true", help="do not wait for the new items to be embedded")
    options = parser.parse_args()
    size = options.items
    waits = not options.no_wait
    with tempfile.TemporaryDirectory() as folder:
        desk = Desk(Path(folder), OPENAI_API_KEY="", OPENAI_BASE_URL="", DESK_RATE_LIMITS="off")
        path = Path(folder) / "items.csv"
        write_catalogue(path, size, random.Random(1))
        print(f"Importing {size:,} items:", flush=True)
        try:
            desk.manage("import_catalog", SHOP_POLICIES)
            desk.start()
            measure("new", desk, path, waits)
            measure("unchanged", desk, path, waits)
            path.write_text(path.read_text(encoding="utf-8").replace(",GBP,", ".50,GBP,"), encoding="utf-8")
            measure("every price changed", desk, path, waits)
        finally:
            desk.kill()


if __name__ == "__main__":
    main()
