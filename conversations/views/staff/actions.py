"""What staff do to a conversation."""

import uuid
from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from conversations.analytics.scenarios import save_as_scenario
from conversations.chat import handoff, transcript
from conversations.customers import erasure, notes
from conversations.customers.redaction import mask_cards
from conversations.inbox import annotations
from conversations.inbox.fact_lookup import doubtful_figures
from conversations.models import Conversation
from conversations.realtime import broadcast
from conversations.validators import checked_text
from conversations.views.staff import inbox
from conversations.views.staff.auth import CHANGE, VIEW, render_page, staff_required, staff_user
from conversations.views.staff.decorators import posted


def action(change: Callable[[HttpRequest, Conversation], object]) -> Any:
    """A refused reply comes back on the page, with its text."""

    def afterwards(request: HttpRequest, reason: str, id_: uuid.UUID) -> HttpResponse:
        if reason:
            return inbox.conversation(request, id_, request.POST.get("text", ""), reason)
        return redirect("staff:conversation", id_)

    @posted(afterwards, VIEW, CHANGE)
    def view(request: HttpRequest, id_: uuid.UUID) -> None:
        change(request, get_object_or_404(Conversation, pk=id_))

    return view


@action
def reply(request: HttpRequest, conversation: Conversation) -> None:
    text = mask_cards(checked_text(request.POST.get("text", "")))
    warnings = doubtful_figures(conversation, text)
    transcript.reply_as_staff(conversation, staff_user(request), text, request.POST.get("client_id", ""), warnings)


@action
def add_note(request: HttpRequest, conversation: Conversation) -> None:
    annotations.add_note(conversation, staff_user(request), request.POST.get("text", ""))


@action
def take_over(request: HttpRequest, conversation: Conversation) -> None:
    transcript.take_over(conversation, staff_user(request), from_a_colleague="from_a_colleague" in request.POST)


@action
def hand_back(request: HttpRequest, conversation: Conversation) -> None:
    transcript.hand_back(conversation, staff_user(request))


@action
def release(request: HttpRequest, conversation: Conversation) -> None:
    handoff.release(conversation, staff_user(request))


@action
def close(request: HttpRequest, conversation: Conversation) -> None:
    handoff.close(conversation, staff_user(request))


@action
def tag(request: HttpRequest, conversation: Conversation) -> None:
    if "remove" in request.POST:
        annotations.remove_tag(conversation, request.POST["remove"])
    else:
        annotations.add_tag(conversation, request.POST.get("name", ""))


@action
def customer_note(request: HttpRequest, conversation: Conversation) -> None:
    fields, owner = request.POST, conversation.owner
    if "pin" in fields:
        notes.pin(owner, fields.get("note"), fields["pin"] == "yes")
    elif "remove" in fields:
        notes.erase(owner, staff_user(request).username, fields.get("note") or "none")
    else:
        notes.write_as_staff(
            owner, staff_user(request), fields.get("category"), fields.get("text", ""), fields.get("note")
        )
    broadcast.announce_change(conversation, to_customer=False)


@staff_required(VIEW, "conversations.erase_customer")
def erase(request: HttpRequest, id_: uuid.UUID) -> HttpResponse:
    conversation = get_object_or_404(Conversation, pk=id_)
    if request.method != "POST":
        count = Conversation.objects.filter(owner=conversation.owner, last_seq__gt=0).count()
        return render_page(request, "erase", {"conversation": conversation, "count": count})
    erasure.erase_customer(conversation.owner, staff_user(request).username)
    messages.success(request, "The customer has been erased.")
    return redirect("staff:conversations")


@staff_required(VIEW, "conversations.add_scenario")
@require_POST
def save_scenario(request: HttpRequest, id_: uuid.UUID) -> HttpResponse:
    scenario = save_as_scenario(get_object_or_404(Conversation, pk=id_))
    messages.success(
        request, "Saved as a scenario. Its replies are now the expected ones: correct any that were wrong."
    )
    if request.user.is_staff and request.user.has_perm("conversations.change_scenario"):
        return redirect("admin:conversations_scenario_change", scenario.pk)
    return redirect("staff:conversation", id_)
