"""The Tasks page: approvals for supervisors, refunds to carry out by hand, and notes on a task."""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import OuterRef, Prefetch, Subquery
from django.http import HttpRequest, HttpResponse

from conversations.attachments import store
from conversations.inbox.views.auth import CHANGE, VIEW, is_htmx, render_page, staff_required, staff_user
from conversations.inbox.views.decorators import back_to, staff_action
from conversations.inbox.views.forms import DecisionForm, SettlementForm, TaskLineForm
from conversations.models import Message, Payout, Task
from conversations.orders import approvals, payouts
from conversations.orders.policy_check import disagreements
from desk.models import DeskSettings

APPROVE = "conversations.approve_task"
SHOWN = 100


def count_for(user: User) -> int:
    waiting = Task.objects.filter(step=Task.Step.APPROVAL).count() if user.has_perm(APPROVE) else 0
    return waiting + Payout.objects.filter(state=Payout.State.TO_DO).count()


def with_files(tasks: list[Task]) -> list[Task]:
    """Gives each open refund or cancellation its customer's files. A photo often comes before the request."""
    for task in tasks:
        if task.is_open and task.goal in Task.PAYING:
            task.files = list(store.sent_by_the_customer(task.conversation).select_related("message"))
    return tasks


@staff_required(VIEW)
def queue(request: HttpRequest) -> HttpResponse:
    request_text = Message.objects.filter(conversation=OuterRef("conversation"), seq=OuterRef("asked_in"))
    tasks = Task.objects.annotate(request=Subquery(request_text.values("text"))).select_related("conversation")
    unsettled = Payout.objects.filter(state__in=[Payout.State.TO_DO, Payout.State.SENDING])
    owed = list(unsettled.prefetch_related(Prefetch("task", tasks)).order_by("-state", "id")[:SHOWN])
    with_files([payout.task for payout in owed if payout.task])
    context: dict[str, Any] = {
        "approvals": with_files(list(tasks.filter(step=Task.Step.APPROVAL).order_by("id")[:SHOWN])),
        "owed": owed,
        "settled": Payout.objects.filter(state__in=[Payout.State.DONE, Payout.State.DROPPED]).order_by("-id")[:10],
        "disagreements": disagreements(DeskSettings.load()),
    }
    return render_page(request, "task_lists" if is_htmx(request) else "tasks", context)


@staff_action(DecisionForm, back_to("staff:tasks"), VIEW, APPROVE)
def decide(request: HttpRequest, id_: int, data: dict[str, Any]) -> None:
    if data["approve"]:
        approvals.approve(id_, staff_user(request))
    else:
        approvals.turn_down(id_, staff_user(request))


@staff_action(TaskLineForm, back_to("staff:tasks"), VIEW, CHANGE)
def write(request: HttpRequest, id_: int, data: dict[str, Any]) -> None:
    if data["call_off"]:
        approvals.call_off(id_, staff_user(request))
    else:
        approvals.annotate(id_, staff_user(request), data["text"], data["is_next_action"])


@staff_action(SettlementForm, back_to("staff:tasks"), VIEW, CHANGE)
def settle(request: HttpRequest, id_: int, data: dict[str, Any]) -> None:
    payouts.settle_by_hand(id_, staff_user(request).username, data["done"])
