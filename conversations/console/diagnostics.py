"""The checks that `doctor` runs. Each returns a description of what it found, or raises."""

import asyncio
import shutil
import socket
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from django.conf import settings
from django.core.mail import get_connection
from django.db import connection, transaction
from redis import Redis

from catalog.entries import privacy
from catalog.importing.privacy import look_private
from catalog.models import Entry, Feed, Shop
from catalog.search import index
from catalog.search.embeddings import load_embedder
from conversations.assistant.drafting.requests import Request
from conversations.assistant.drafting.search_tool import SEARCH
from conversations.llm import client
from conversations.models import Outgoing
from conversations.notifications import webhooks
from desk.commands import migrate_if_needed, share_the_secret_key
from desk.models import Job

LEAST_FREE_BYTES = 200 * 1024**2
_TRIGGERS = {
    "sqlite": (
        "SELECT name FROM sqlite_master WHERE type = 'trigger'",
        {"audit_no_update", "audit_no_delete", "message_search_add", "catalog_item_search_add"},
    ),
    "postgresql": ("SELECT tgname FROM pg_trigger WHERE tgenabled <> 'D'", {"audit_append_only"}),
}


class Fault(Exception):
    pass


@dataclass(frozen=True)
class Trial:
    part: str
    attempt: Callable[[], str]
    remedy: str
    needs_the_database: bool = False


def trials() -> Iterator[Trial]:
    yield Trial("Data folder", _data_folder, "Free some space, or move DESK_DATA_DIR.")
    where = "DATABASE_URL, and that PostgreSQL runs" if settings.IS_CLUSTER else "the disk, or restore a backup"
    yield Trial("Database", _database, f"Check {where}.")
    yield Trial("Embeddings", _embeddings, "Allow one download from huggingface.co, or set DESK_EMBEDDING_DIR.")
    if settings.IS_CLUSTER:
        yield Trial("Redis", _redis, "Check REDIS_URL, and that Redis runs.")
        yield Trial("Chroma", _chroma, "Check CHROMA_URL, and that `chroma run` is running.")
    yield Trial("Catalogue", _catalogue, "Open the feed or shop in the admin to see why.", True)
    yield Trial("Model", _model, "Check OPENAI_BASE_URL, OPENAI_API_KEY and DESK_MODEL.")
    yield Trial("E-mail", _mail, "Check the host, port, name and password in EMAIL_URL.")
    if settings.WEBHOOK_URL:
        yield Trial("Webhook", _webhook, "Check DESK_WEBHOOK_URL. The receiver must answer 2xx.", True)
    if settings.SHOP_WEBHOOK_URL:
        yield Trial("Shop webhook", _shop, "Check DESK_SHOP_WEBHOOK_URL.")
    yield Trial("Deliveries", _deliveries, "See “Undelivered messages” in the admin.", True)


def _data_folder() -> str:
    if (free := shutil.disk_usage(settings.DATA_DIR).free) < LEAST_FREE_BYTES:
        raise Fault(f"Only {free // 1024**2} MB are free.")
    return f"{settings.DATA_DIR}, with {free / 1024**3:.1f} GB free."


def _database() -> str:
    migrate_if_needed()
    share_the_secret_key()
    query, needed = _TRIGGERS[connection.vendor]
    with connection.cursor() as cursor:
        cursor.execute(query)
        if missing := needed - {name for (name,) in cursor.fetchall()}:
            raise Fault(f"Triggers are missing: {', '.join(sorted(missing))}. A backup and restore makes them again.")
        if connection.vendor == "sqlite" and (verdict := cursor.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise Fault(verdict)
    with transaction.atomic():
        Job.objects.create(name=uuid.uuid4().hex).delete()
    return f"{connection.display_name} is up to date and can be written to."


def _embeddings() -> str:
    if not load_embedder().is_semantic:
        raise Fault("The model could not be loaded, so search is by keyword only.")
    return "The model loads."


def _redis() -> str:
    with Redis.from_url(settings.REDIS_URL, socket_timeout=5, socket_connect_timeout=5, retry=None) as redis:
        redis.ping()
    return "It answers."


def _chroma() -> str:
    index.ask_the_server()
    return "It answers."


def _catalogue() -> str:
    if failing := Feed.objects.filter(enabled=True, is_failing=True).first():
        raise Fault(f"The {failing.kind} “{failing.name}” is failing, so prices may be out of date.")
    published = Entry.objects.filter(active=True).count()
    if not published:
        return "Empty. Fill it with connect or import_catalog."
    found = [f"{published:,} entries, of which the server has {index.backlog():,} still to index."]
    if overdue := [f"“{feed.name}”" for feed in Feed.objects.all() if feed.is_overdue]:
        found.append(f"WARNING: these feeds are overdue, so prices may be out of date: {', '.join(overdue)}.")
    if (shop := Shop.with_orders()) and shop.order_problem:
        found.append(f"WARNING: orders cannot be looked up in “{shop}”. {shop.order_problem}")
    if private := look_private(privacy.stored_names(), privacy.decisions()):
        found.append(
            f"WARNING: customers can ask about attributes that look private: {', '.join(private)}. "
            "Decide on them under Attributes in the admin."
        )
    return " ".join(found)


def _model() -> str:
    if not client.is_configured():
        return "None is configured, so the catalogue is quoted."
    return asyncio.run(_try_the_models())


async def _try_the_models() -> str:
    roles = [("system", "Be brief."), ("user", "Hello."), ("assistant", "Hello."), ("user", "Say OK.")]
    request = Request(tuple({"role": role, "content": text} for role, text in roles), (SEARCH,))
    found = []
    try:
        for model, is_second in {settings.CHECK_MODEL_NAME: True, settings.MODEL_NAME: False}.items():
            completion = await client.complete(replace(request, is_second_opinion=is_second), settings.MODEL_TIMEOUT)
            if completion.error:
                raise Fault(f"{model}: {completion.error}")
            found.append(f"{model} answers{'' if completion.had_tools else ', but takes no tools'}.")
            if day := await client.shutdown_date(model):
                found.append(f"WARNING: its provider will shut it down on {day}. Name another model before then.")
    finally:
        await client.close()
    return " ".join(found)


def _mail() -> str:
    if not settings.SENDS_MAIL:
        return f"No EMAIL_URL is set, so mail is written to {settings.DATA_DIR / 'mail'} and reaches nobody."
    with get_connection():
        return f"{settings.EMAIL_HOST} accepts the connection."


def _webhook() -> str:
    answer = webhooks.post(settings.WEBHOOK_URL, uuid.uuid4(), {"event": "ping", "text": "A test from Factdesk."})
    if not 200 <= answer.status < 300:
        raise Fault(f"The receiver answered {answer.status}.")
    return "A signed ping was accepted."


def _shop() -> str:
    address = urlsplit(settings.SHOP_WEBHOOK_URL)
    socket.create_connection((address.hostname, address.port or (443 if address.scheme == "https" else 80)), 5).close()
    return "It accepts connections. Nothing was sent, as it moves money."


def _deliveries() -> str:
    if stuck := Outgoing.objects.filter(attempts__gte=3).order_by("id").first():
        raise Fault(f"{stuck} has failed {stuck.attempts} times. {stuck.last_error}")
    return "Nothing is stuck."
