"""The helpers of the reply box."""

import uuid

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST

from conversations.inbox.fact_lookup import doubtful_figures, look_up
from conversations.models import Conversation, SavedReply
from conversations.validators import MAX_MESSAGE_LENGTH, storable
from conversations.views.staff.auth import CHANGE, VIEW, render_page, staff_required

MAX_QUERY_LENGTH = 200
REPLIES_SHOWN = 30


def _query(request: HttpRequest) -> str:
    return storable(request.GET.get("q", ""))[:MAX_QUERY_LENGTH].strip()


@staff_required(VIEW, CHANGE)
def catalogue(request: HttpRequest) -> HttpResponse:
    empty = "Nothing in the catalogue matches." if _query(request) else "Type a name, a SKU or a question."
    return render_page(request, "choices", {"choices": look_up(_query(request)), "empty": empty})


@staff_required(VIEW, CHANGE)
def saved_replies(request: HttpRequest) -> HttpResponse:
    found = SavedReply.objects.filter(Q(title__icontains=_query(request)) | Q(text__icontains=_query(request)))
    empty = "No saved reply matches." if _query(request) else "None yet. A supervisor adds them in the admin."
    return render_page(
        request, "choices", {"choices": found.values_list("title", "text")[:REPLIES_SHOWN], "empty": empty}
    )


@staff_required(VIEW, CHANGE)
@require_POST
def check_figures(request: HttpRequest, id_: uuid.UUID) -> HttpResponse:
    text = storable(request.POST.get("text", ""))[:MAX_MESSAGE_LENGTH]
    return render_page(
        request, "warnings", {"warnings": doubtful_figures(get_object_or_404(Conversation, pk=id_), text)}
    )
