"""Stores a data folder as this checkout writes it: `python -m tests.releases.freeze NAME`."""

import json
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.served.harness import Chat, Desk

GARDEN = Path(__file__).parents[1] / "shops" / "garden"


def freeze(release):
    release.mkdir()
    with tempfile.TemporaryDirectory() as folder:
        desk = Desk(Path(folder))
        desk.manage("import_catalog", GARDEN, "--currency", "GBP")
        settings = json.loads(desk.manage("configure", "max_memory_messages=14", "name=The Yard"))
        desk.start()
        chat, waiting = Chat(desk), Chat(desk)
        for text in ("what seeds do you sell?", "do you sell pianos?", "How much is the Teak Bench?"):
            chat.say(text)
        for text in ("Do you take PayPal?", "I want to talk to a human"):
            waiting.say(text)
        expected = {"token": chat.token, "path": chat.path, "messages": chat.messages(), "settings": settings}
        desk.run("backup", release / "backup.zip")
        desk.process.terminate()
        desk.process.wait()
        with closing(sqlite3.connect(desk.folder / "data" / "desk.sqlite3")) as database:
            counts = (f"SELECT count(*) FROM catalog_{name}" for name in ("entry", "entryversion", "variant"))
            expected["catalogue"] = [database.execute(query).fetchone()[0] for query in counts]
        (release / "expected.json").write_text(json.dumps(expected, ensure_ascii=False, indent=1) + "\n")
        shutil.make_archive(str(release / "data"), "xztar", folder, "data")


if __name__ == "__main__":
    freeze(Path(__file__).parent / sys.argv[1])
