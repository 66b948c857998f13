"""A generated shop, what its customers ask, and a desk that serves it."""

import csv
import itertools
import random
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.served.harness import EMBEDDED, Desk

Item = tuple[str, str, str]
SHOP_POLICIES = Path(__file__).parents[1] / "tests" / "shops" / "garden" / "policies"
MAKERS = "Alder Birch Cedar Dune Ember Fjord Glen Harbor Isle Juniper Kestrel Lark Moss Nomad Opal Pike Ridge Tarn"
STYLES = (
    "Compact Classic Alpine Urban Coastal Rugged Featherlight Thermal Folding Heritage Everyday Touring Storm Summit"
)
THINGS = (
    "Tent Backpack Jacket Stove Lantern Boot Kayak Hammock Flask Compass Helmet Glove Blanket Chair Rope Tarp Knife Mug"
)
USES = ["wet weather", "long hikes", "family camping", "winter nights", "city commutes", "river trips", "festivals"]


def write_catalogue(path: Path, size: int, chance: random.Random) -> list[Item]:
    kinds = list(itertools.product(MAKERS.split(), STYLES.split(), THINGS.split()))
    items = []
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["sku", "name", "category", "description", "price", "currency", "weight"])
        for number, (maker, style, thing) in zip(range(size), itertools.cycle(kinds)):
            sku = f"SK-{number:06}"
            name = f"{maker} {style} {thing} {100 + number // len(kinds)}"
            about = f"A {style.lower()} {thing.lower()} for {chance.choice(USES)} and {chance.choice(USES)}."
            table.writerow(
                [sku, name, f"{thing}s", about, chance.randrange(5, 900), "GBP", f"{chance.randrange(90, 9000)} g"]
            )
            items.append((sku, name, thing.lower()))
    return items


def conversation(items: list[Item], chance: random.Random) -> dict[str, str]:
    sku, name, thing = chance.choice(items)
    return {
        "by name": f"How much is the {name}?",
        "pronoun": "what does it weigh?",
        "price range": f"show me {thing}s under £{chance.randrange(100, 800)}",
        "place in list": "how much is the second one?",
        "policy": f"can I return it after {chance.randrange(2, 60)} days?",
        "by code": f"price of {sku.lower()}",
        "need": f"I need something {chance.choice(STYLES.split()).lower()} for {chance.choice(USES)}",
        "whole shop": "what is your cheapest item?",
        "not sold": f"do you sell {chance.choice(['pianos', 'laptops', 'saddles', 'perfume'])}?",
    }


@contextmanager
def serving(size: int, model_url: str, cache: Path | None, **env: str) -> Iterator[tuple[Desk, list[Item]]]:
    """The desk is indexed beforehand, so its start is a warm one."""
    with tempfile.TemporaryDirectory() as folder:
        model = {"OPENAI_BASE_URL": model_url, "OPENAI_API_KEY": "", "DESK_MODEL": "stub"}
        desk = Desk(Path(folder), **model | EMBEDDED | {"DESK_RATE_LIMITS": "off"} | env)
        items = write_catalogue(desk.folder / "items.csv", size, random.Random(1))
        if cache and (cache / str(size)).is_dir():
            shutil.copytree(cache / str(size), desk.folder / "data")
        else:
            desk.manage("import_catalog", desk.folder / "items.csv", SHOP_POLICIES, seconds=3600)
            desk.manage("rebuild_index", seconds=3600)
            if cache:
                shutil.copytree(desk.folder / "data", cache / str(size))
        try:
            desk.start()
            yield desk, items
        finally:
            desk.kill()


def seconds_to_start(desk: Desk) -> float:
    desk.kill()
    start = time.perf_counter()
    desk.start()
    return time.perf_counter() - start


def peak_megabytes(desk: Desk) -> int:
    return megabytes(desk, "VmHWM")


def megabytes(desk: Desk, measure: str) -> int:
    return int(Path(f"/proc/{desk.process.pid}/status").read_text().partition(f"{measure}:")[2].split()[0]) // 1024
