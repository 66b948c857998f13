"""The supervisors' queue, the to-dos, and what staff write on a task."""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import OuterRef, Subquery
from django.http import HttpRequest, HttpResponse

from conversations.actions import decisions, payouts
from conversations.actions.policy_check import disagreements
from conversations.models import Message, Payout, Task
from conversations.web.staff.access import CHANGE, VIEW, member, needs, show
from conversations.web.staff.posting import back_to, posted
from desk.models import DeskSettings

APPROVE = "conversations.approve_task"
SHOWN = 100


def count_for(user: User) -> int:
    approvals = Task.objects.filter(step=Task.Step.APPROVAL).count() if user.has_perm(APPROVE) else 0
    return approvals + Payout.objects.filter(state=Payout.State.TO_DO).count()


@needs(VIEW)
def queue(request: HttpRequest) -> HttpResponse:
    request_text = Message.objects.filter(conversation=OuterRef("conversation"), seq=OuterRef("asked_in")).values(
        "text"
    )
    approvals = Task.objects.filter(step=Task.Step.APPROVAL).annotate(request=Subquery(request_text))
    owed = Payout.objects.select_related("task")
    context: dict[str, Any] = {
        "approvals": approvals.select_related("conversation").order_by("id")[:SHOWN],
        "owed": owed.filter(state__in=[Payout.State.TO_DO, Payout.State.SENDING]).order_by("-state", "id")[:SHOWN],
        "settled": owed.filter(state__in=[Payout.State.DONE, Payout.State.DROPPED]).order_by("-id")[:10],
        "disagreements": disagreements(DeskSettings.load()),
    }
    return show(request, "tasks", context)


@posted(back_to("staff:tasks"), VIEW, APPROVE)
def decide(request: HttpRequest, id_: int) -> None:
    (decisions.approve if "approve" in request.POST else decisions.turn_down)(id_, member(request))


@posted(back_to("staff:tasks"), VIEW, CHANGE)
def write(request: HttpRequest, id_: int) -> None:
    if "call_off" in request.POST:
        decisions.call_off(id_, member(request))
    else:
        decisions.annotate(id_, member(request), request.POST.get("text", ""), "is_next_action" in request.POST)


@posted(back_to("staff:tasks"), VIEW, CHANGE)
def settle(request: HttpRequest, id_: int) -> None:
    payouts.settle_by_hand(id_, member(request).username, "done" in request.POST)
