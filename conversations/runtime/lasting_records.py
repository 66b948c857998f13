"""What a restore must not undo: customers stay erased, and money that was paid back is not paid again."""

from dataclasses import dataclass
from datetime import datetime

from django.core.management import CommandError
from django.db import DatabaseError, transaction

from catalog.entries.snapshots import batches
from catalog.models import Shop
from conversations.customers import erasure
from conversations.models import Conversation, Payout, Task
from conversations.orders import task_state
from conversations.orders.approvals import editing_task
from desk import audit
from desk.commands import migrate_if_needed
from desk.models import AuditEvent

State = Payout.State


@dataclass(frozen=True)
class LastingRecords:
    began_at: datetime | None  # The audit log's first event, which every backup of this desk has too.
    erasures: list[AuditEvent]
    payouts: list[Payout]


def read() -> LastingRecords | None:
    """Reads the erasures and payouts from the data that is about to be replaced. None if that cannot be read."""
    try:
        migrate_if_needed()
        erasures = AuditEvent.objects.filter(action="erasure", outcome="erased").order_by("id")
        return LastingRecords(_began_at(), list(erasures), list(Payout.objects.all()))
    except (DatabaseError, CommandError):
        return None


def apply_again(records: LastingRecords | None) -> str:
    """Repeats the erasures and keeps the payouts in the restored data. Returns what was done, in words."""
    if records is None:
        return (
            "Warning: the earlier data could not be read, so its erasures and refunds since the backup are lost. "
            "Repeat those erasures, and import your orders with their refunded column."
        )
    is_this_desks = records.began_at == _began_at()
    erased = f"Erased since the backup, and again now: {_erase_again(records.erasures):,} conversations."
    if is_this_desks:
        kept = 0
        for payout in records.payouts:
            if _keep(payout):
                kept += 1
        return f"{erased} Made since, and still on record: {kept:,} refunds."
    return f"{erased} The backup is another desk's, so this one's {len(records.payouts):,} refunds were not kept."


def _began_at() -> datetime | None:
    return AuditEvent.objects.order_by("id").values_list("at", flat=True).first()


def _erase_again(erasures: list[AuditEvent]) -> int:
    """Erases these conversations' customers again, and returns how many conversations that deleted.

    Each erasure stays in the log, as a later restore may bring back a conversation that this backup lacks.
    """
    logged = set(AuditEvent.objects.filter(action="erasure", outcome="erased").values_list("conversation", flat=True))
    unlogged = [event for event in erasures if event.conversation not in logged]
    for event in unlogged:
        event.pk = None
    AuditEvent.objects.bulk_create(unlogged)
    count = 0
    for ids in batches(event.conversation for event in erasures):
        for owner in set(Conversation.objects.filter(pk__in=ids).values_list("owner", flat=True)):
            count += erasure.erase_customer(owner, audit.COMMAND)
    return count


@transaction.atomic
def _keep(payout: Payout) -> bool:
    """Saves the payout in the restored data if the backup lacked it or had an earlier state. Returns whether it did."""
    restored = Payout.objects.filter(key=payout.key).first()
    if restored and (restored.state, restored.sent_at) == (payout.state, payout.sent_at):
        return False
    task = Task.objects.filter(pk=payout.task_id or 0, offer__order=payout.order_key).first()
    if task and Payout.objects.filter(task=task).exclude(key=payout.key).exists():
        task = None
    approved_at = payout.created_at
    payout.pk = restored.pk if restored else None
    payout.task = task
    payout.worker = ""
    payout.shop = Shop.objects.filter(pk=payout.shop_id or 0).first()
    payout.save()
    Payout.objects.filter(pk=payout.pk).update(created_at=approved_at)  # Saving a new row sets it to now.
    if task:
        steps = {State.DONE.value: Task.Step.DONE, State.DROPPED.value: Task.Step.DECLINED}
        with editing_task(task.pk) as task:
            step = steps.get(payout.state, Task.Step.EXECUTION)
            task_state.move(task, step, audit.SYSTEM, "Brought up to date after a restore.")
    return True
