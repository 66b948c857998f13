"""What a restore must not undo: customers stay erased, and money that was paid back is not paid again."""

from dataclasses import dataclass
from uuid import UUID

from django.db import DatabaseError, transaction

from catalog.entries.snapshots import batches
from catalog.models import Shop
from conversations.customers import erasure
from conversations.models import Conversation, Payout, Task
from conversations.orders import task_state
from conversations.orders.approvals import editing_task
from desk import audit
from desk.commands import share_the_secret_key
from desk.models import AuditEvent

State = Payout.State


@dataclass(frozen=True)
class LastingRecords:
    erased: list[UUID]
    payouts: list[Payout]


def read() -> LastingRecords | None:
    """From the data that is about to be replaced. None if there is none, or it cannot be read."""
    try:
        erasures = AuditEvent.objects.filter(action="erasure", outcome="erased")
        erased = [id_ for id_ in erasures.values_list("conversation", flat=True) if id_]
        records = LastingRecords(erased, list(Payout.objects.all()))
        share_the_secret_key()  # By which the backup is known to be this desk's.
    except DatabaseError:
        return None
    return records


def apply_again(records: LastingRecords) -> str:
    """Returns a sentence on what was done."""
    payouts = sum(map(_keep, records.payouts))
    conversations = 0
    for ids in batches(records.erased):
        for owner in set(Conversation.objects.filter(pk__in=ids).values_list("owner", flat=True)):
            conversations += erasure.erase_customer(owner, audit.COMMAND)
    return (
        f"Since the backup: {conversations:,} erased conversations stay erased, and {payouts:,} refunds stay on record."
    )


@transaction.atomic
def _keep(payout: Payout) -> bool:
    """Says whether the backup lacked it, or had it in an earlier state."""
    restored = Payout.objects.filter(key=payout.key).first()
    if restored and (restored.state, restored.sent_at) == (payout.state, payout.sent_at):
        return False
    task = Task.objects.filter(pk=payout.task_id or 0, offer__order=payout.order_key).first()
    if task and Payout.objects.filter(task=task).exclude(key=payout.key).exists():
        task = None
    approved_at = payout.created_at
    payout.pk = restored.pk if restored else None
    payout.task, payout.worker = task, ""
    payout.shop = Shop.objects.filter(pk=payout.shop_id or 0).first()
    payout.save()
    Payout.objects.filter(pk=payout.pk).update(created_at=approved_at)  # Saving a new row sets it to now.
    if task:
        steps = {State.DONE.value: Task.Step.DONE, State.DROPPED.value: Task.Step.DECLINED}
        with editing_task(task.pk) as task:
            step = steps.get(payout.state, Task.Step.EXECUTION)
            task_state.move(task, step, audit.SYSTEM, "Brought up to date after a restore.")
    return True
