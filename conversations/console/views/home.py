"""The admin's home page: the set-up checklist, and what needs attention."""

from dataclasses import replace
from datetime import timedelta

from django.db import transaction
from django.db.models import OuterRef, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_POST

from conversations.console import attention, checklist
from conversations.console.attention import MAY_CHANGE_SETTINGS
from conversations.console.views.pages import admin_page, render_page
from conversations.inbox.views.auth import VIEW
from conversations.models import Message, Miss
from desk.models import DeskSettings
from desk.settings_changes import save_settings

RECENT = timedelta(days=7)
QUESTIONS_SHOWN = 8
MISSES_READ = 200


@admin_page()
def home(request: HttpRequest) -> HttpResponse:
    user = request.user
    all_steps = checklist.items()
    notices = attention.notices()
    steps = []
    for step in all_steps:
        allowed_actions = tuple(action for action in step.actions if user.has_perm(action.permission))
        if allowed_actions:
            steps.append(replace(step, actions=allowed_actions))
    steps_left = [step for step in steps if not step.is_done]
    # Everyone is told that prices may be out of date. The rest may name a customer, and is for those who can mend it.
    shown = [
        notice for notice in notices if user.has_perm(notice.permission) or notice.permission.startswith("catalog.")
    ]
    context = {
        "steps": steps,
        "done": len(steps) - len(steps_left),
        "next_step": steps_left[0] if steps_left else None,
        "is_set_up": all(step.is_done for step in all_steps),
        "notices": [(notice, user.has_perm(notice.permission)) for notice in shown],
        "offers_order_reading": user.has_perm(MAY_CHANGE_SETTINGS) and DeskSettings.load().offers_order_reading,
        "withheld": len(notices) - len(shown),
        "unanswered": _unanswered() if user.has_perm(VIEW) else [],
    }
    return render_page(request, "home", context)


@admin_page(MAY_CHANGE_SETTINGS)
@require_POST
@transaction.atomic
def choose_order_reading(request: HttpRequest) -> HttpResponse:
    """Takes the owner's answer to the offer that an upgrade left on the home page."""
    desk = DeskSettings.objects.select_for_update().first()
    if desk and desk.offers_order_reading:
        desk.offers_order_reading = False
        if "on" in request.POST:
            desk.model_reads_orders = DeskSettings.ModelReadsOrders.ON
        save_settings(desk, request.user.get_username())
    return redirect("admin:index")


def _unanswered() -> list[Miss]:
    """Returns the latest unanswered questions, with each wording only once."""
    replies = Message.objects.filter(turn=OuterRef("question__turn"), role=Message.Role.ASSISTANT)
    misses = (
        Miss.objects.filter(kind=Miss.Kind.UNANSWERED, question__created_at__gte=timezone.now() - RECENT)
        .filter(question__conversation__is_sample=False, is_fixed=False)
        .annotate(reply_id=Subquery(replies.values("pk")[:1]))
        .select_related("question")
        .defer("vector")
    )
    latest: dict[str, Miss] = {}
    for miss in misses.order_by("-id")[:MISSES_READ]:
        latest.setdefault(miss.question.text.lower(), miss)
    return list(latest.values())[:QUESTIONS_SHOWN]
