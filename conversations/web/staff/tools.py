"""The helpers of the reply box."""

import uuid

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST

from conversations.inputs import MAX_MESSAGE_LENGTH, storable
from conversations.models import Conversation, SavedReply
from conversations.staff_facts import doubtful_figures, look_up
from conversations.web.staff.access import CHANGE, VIEW, needs, show

MAX_QUERY_LENGTH = 200
REPLIES_SHOWN = 30


def _query(request: HttpRequest) -> str:
    return storable(request.GET.get("q", ""))[:MAX_QUERY_LENGTH].strip()


@needs(VIEW, CHANGE)
def catalogue(request: HttpRequest) -> HttpResponse:
    empty = "Nothing in the catalogue matches." if _query(request) else "Type a name, a SKU or a question."
    return show(request, "choices", {"choices": look_up(_query(request)), "empty": empty})


@needs(VIEW, CHANGE)
def saved_replies(request: HttpRequest) -> HttpResponse:
    found = SavedReply.objects.filter(Q(title__icontains=_query(request)) | Q(text__icontains=_query(request)))
    empty = "No saved reply matches." if _query(request) else "None yet. A supervisor adds them in the admin."
    return show(request, "choices", {"choices": found.values_list("title", "text")[:REPLIES_SHOWN], "empty": empty})


@needs(VIEW, CHANGE)
@require_POST
def check_figures(request: HttpRequest, id_: uuid.UUID) -> HttpResponse:
    text = storable(request.POST.get("text", ""))[:MAX_MESSAGE_LENGTH]
    return show(request, "warnings", {"warnings": doubtful_figures(get_object_or_404(Conversation, pk=id_), text)})
