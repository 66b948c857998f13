import json
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.photos import PDF
from tests.served.harness import EMBEDDED, Chat, Desk, free_port

PRICE = "How much is the Teak Bench?"


@pytest.mark.cluster
def test_a_backup_made_while_customers_chat_is_whole(desk, new_desk):
    (chat := Chat(desk)).say(PRICE)
    receipt = chat.send_file("receipt.pdf", PDF)
    stop = threading.Event()

    def converse():
        while not stop.is_set():
            Chat(desk).say("hello")

    with ThreadPoolExecutor() as pool:
        pool.submit(converse)
        try:
            desk.manage("backup", file := new_desk.folder / "desk.zip")
        finally:
            stop.set()
    assert file.stat().st_mode & 0o077 == 0 and "Stop it first" in desk.run("restore", file, "--replace").stderr
    new_desk.manage("restore", file)
    assert "--replace" in new_desk.run("restore", file).stderr
    assert (
        new_desk.execute("print(sum(c.last_seq for c in Conversation.objects.all()) - Message.objects.count())") == "0"
    )
    new_desk.start()
    before, chat.desk = chat.messages(), new_desk
    assert chat.messages() == before and "28 kg" in chat.say("how heavy is it?")["text"]
    assert chat.fetch(receipt["url"]).content == PDF
    assert new_desk.manage("export_catalog") == desk.manage("export_catalog")


@pytest.mark.cluster
def test_a_damaged_backup_changes_nothing(new_desk):
    new_desk.import_text("name,price\nLamp,$5\n")
    new_desk.manage("backup", whole := new_desk.folder / "whole.zip")
    new_desk.import_text("name,price\nLamp,$6\n")
    (cut := new_desk.folder / "cut.zip").write_bytes(whole.read_bytes()[:-200])
    with zipfile.ZipFile(whole) as source, zipfile.ZipFile(gappy := new_desk.folder / "gappy.zip", "w") as target:
        for name in source.namelist():
            target.writestr(name, b"" if "catalog_variant" in name else source.read(name))
    for file in (cut, gappy):
        assert "is damaged" in new_desk.run("restore", file, "--replace").stderr
    assert json.loads(new_desk.manage("export_catalog"))["price"] == "6.00"


@pytest.mark.cluster
def test_the_doctor_tries_each_part_and_says_how_to_mend_it(desk, model, receiver):
    model.draft, model.shutdown_date = "OK", "2031-12-11"
    done = desk.run("doctor", DESK_WEBHOOK_URL=receiver.url)
    assert done.returncode == 0 and receiver.events[0]["event"] == "ping" and "2031-12-11" in done.stdout
    nobody = f"127.0.0.1:{free_port()}"
    done = desk.run("doctor", OPENAI_BASE_URL=f"http://{nobody}/v1", EMAIL_URL=f"smtp://{nobody}")
    assert done.returncode == 1 and "Model, E-mail" in done.stderr and "Check OPENAI_BASE_URL" in done.stdout


def test_a_half_configured_cluster_is_refused(new_desk):
    done = Desk.run(new_desk, "serve", **EMBEDDED | {"REDIS_URL": f"redis://127.0.0.1:{free_port()}"})
    assert done.returncode == 1 and "needs DATABASE_URL and CHROMA_URL" in done.stderr


def test_the_documented_production_settings_pass_djangos_deployment_check(new_desk):
    manual = (Path(__file__).parents[2] / "docs" / "deployment.md").read_text()
    production = dict(line.split("=", 1) for line in manual.split("```ini\n")[1].split("```")[0].splitlines())
    assert new_desk.run("check", "--deploy", "--fail-level", "WARNING", **production).returncode == 0
    assert new_desk.run("check", "--deploy", "--fail-level", "WARNING").returncode == 1
