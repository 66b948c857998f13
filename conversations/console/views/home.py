"""The admin's home page: the set-up checklist, and what needs attention."""

from dataclasses import replace
from datetime import timedelta

from django.db.models import OuterRef, Subquery
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from conversations.console import attention, checklist
from conversations.console.views.pages import admin_page, render_page
from conversations.inbox.views.auth import VIEW
from conversations.models import Message, Miss

RECENT = timedelta(days=7)
QUESTIONS_SHOWN = 8
MISSES_READ = 200


@admin_page()
def home(request: HttpRequest) -> HttpResponse:
    may = request.user.has_perm
    steps, notices = checklist.items(), attention.notices()
    own = [replace(step, actions=tuple(each for each in step.actions if may(each.permission))) for step in steps]
    own = [step for step in own if step.actions]
    # Everyone is told that prices may be out of date. The rest may name a customer, and is for those who can mend it.
    shown = [each for each in notices if may(each.permission) or each.permission.startswith("catalog.")]
    context = {
        "steps": own,
        "done": sum(step.is_done for step in own),
        "next_step": next((step for step in own if not step.is_done), None),
        "is_set_up": all(step.is_done for step in steps),
        "notices": [(notice, may(notice.permission)) for notice in shown],
        "withheld": len(notices) - len(shown),
        "unanswered": _unanswered() if may(VIEW) else [],
    }
    return render_page(request, "home", context)


def _unanswered() -> list[Miss]:
    """The latest, each wording once."""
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
