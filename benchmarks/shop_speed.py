"""Connects a large fake shop to a running desk while a customer chats, reads it again, and times a webhook."""

import argparse
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from benchmarks.import_speed import chatting
from benchmarks.shop import peak_megabytes
from tests.fake_shops.shopify import FakeShopify
from tests.fake_shops.woocommerce import FakeWooCommerce
from tests.served.harness import EMBEDDED, MANAGE, Chat, Desk, eventually

ABOUT = "<p>Poured in small batches from rapeseed wax, with a cotton wick. It burns for about forty hours.</p>" * 4
_WRITTEN = """SELECT (SELECT count(*) FROM catalog_entryversion), (SELECT coalesce(max(id), 0) FROM catalog_passage),
    (SELECT coalesce(max(revision), 0) FROM catalog_cataloguestate)"""


def written(desk: Desk) -> tuple[int, ...]:
    with closing(sqlite3.connect(desk.folder / "data" / "desk.sqlite3")) as database:
        return tuple(database.execute(_WRITTEN).fetchone())


def megabytes(pid: int) -> int:
    """Its proportional set size, so that a library that two processes share counts once."""
    with suppress(ProcessLookupError, IndexError):
        return int(Path(f"/proc/{pid}/smaps_rollup").read_text().partition("Pss:")[2].split()[0]) // 1024
    return 0


def measure(name: str, desk: Desk, shop: Any, *args: str) -> None:
    before = written(desk)
    shop.requests.clear()
    with chatting(desk) as turns:
        start = time.perf_counter()
        command = subprocess.Popen([sys.executable, MANAGE, *args], env=desk.env, stdout=subprocess.DEVNULL)
        together = 0
        while command.poll() is None:
            together = max(together, megabytes(command.pid) + megabytes(desk.process.pid))
            time.sleep(0.2)
        if command.returncode:
            raise SystemExit("The read failed.")
        seconds = time.perf_counter() - start
        eventually(desk.is_ready, 3600)
    versions, passages, revisions = (now - then for now, then in zip(written(desk), before, strict=True))
    print(
        f"  {name}: {seconds:.0f} s, {len(shop.requests)} requests; wrote {versions:,} versions, {passages:,} passages "
        f"to embed and {revisions} revisions; peak memory {together} MB for the read and the server together, "
        f"{peak_megabytes(desk)} MB for the server alone; turns meanwhile: median {statistics.median(turns):.2f} s, "
        f"slowest {max(turns):.1f} s",
        flush=True,
    )


def seconds_to_a_new_price(desk: Desk, shop: Any, price: int) -> float:
    shop.set_price(1, f"{price}.00")
    start = time.perf_counter()
    shop.send_webhook(1)
    eventually(lambda: f"£{price}" in Chat(desk).say("How much is the Stone Mug?")["text"])
    return time.perf_counter() - start


def run(shop: Any, size: int) -> None:
    shop.add_goods(size - len(shop.on_sale()))
    for goods in shop.goods.values():
        goods.about = f"<p>{goods.title} is in scent number {goods.id % 97}.</p>{ABOUT}"
    with tempfile.TemporaryDirectory() as folder:
        keys = {"DESK_SHOP_KEY": shop.keys.key, "DESK_SHOP_SECRET": shop.keys.secret, "DESK_FEED_NETWORKS": "127.0.0.1"}
        desk = Desk(Path(folder), OPENAI_API_KEY="", OPENAI_BASE_URL="", DESK_RATE_LIMITS="off", **keys, **EMBEDDED)
        desk.env["DESK_PUBLIC_URL"] = desk.url
        print(f"{size:,} products from {shop.platform}:", flush=True)
        try:
            desk.start([*desk.serve, "--no-demo"])
            measure("first read", desk, shop, "connect", shop.url, f"--{shop.platform}")
            measure("unchanged", desk, shop, "sync_feeds")
            times = [seconds_to_a_new_price(desk, shop, price) for price in range(20, 30)]
            print(f"  webhook to a reply with the new price: median {statistics.median(times):.1f} s", flush=True)
        finally:
            desk.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--products", type=int, default=10_000)
    size = parser.parse_args().products
    for fake in (FakeShopify, FakeWooCommerce):
        with fake() as shop:
            run(shop, size)


if __name__ == "__main__":
    main()
