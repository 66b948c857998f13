"""The health check for load balancers, and the metrics for Prometheus."""

from django.conf import settings
from django.db import DatabaseError, InterfaceError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from catalog.search.engine import search_engine
from catalog.search.index import backlog
from conversations import metrics
from conversations.chat import handoff
from conversations.http.errors import as_json, handle_errors
from conversations.models import Outgoing
from desk.db.threads import in_monitoring_thread
from desk.security import bearer_token


async def healthz(request: HttpRequest) -> JsonResponse:
    try:
        waiting = await in_monitoring_thread(backlog)
    except (DatabaseError, InterfaceError):
        return JsonResponse({"status": "the database does not answer"}, status=503)
    index = search_engine().index
    report = {"status": "ok", "index_backlog": waiting}
    if not (index.embedder.is_semantic and index.vector_store):
        report["search"] = "keyword"
    return JsonResponse(report)


@handle_errors(as_json, "GET")
async def prometheus(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        return as_json("Metrics are off. Set DESK_METRICS_TOKEN.", 404)
    if not constant_time_compare(bearer_token(request), settings.METRICS_TOKEN):
        return as_json("This needs DESK_METRICS_TOKEN as a bearer token.", 401)
    return HttpResponse(await in_monitoring_thread(_readings), CONTENT_TYPE_LATEST)


def _readings() -> bytes:
    metrics.WAITING.set(handoff.waiting().count())
    metrics.UNDELIVERED.set(Outgoing.objects.exclude(due_at=None).count())
    metrics.INDEX_BACKLOG.set(backlog())
    return generate_latest()
