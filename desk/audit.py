"""Writes the audit log. It holds ids, numbers and staff's usernames, and nothing that a customer wrote."""

from typing import Any
from uuid import UUID

from django.db import connection

from desk.models import AuditEvent

CUSTOMER = "(customer)"
ASSISTANT = "(assistant)"
SYSTEM = "(system)"
COMMAND = "(command line)"


def record(
    actor: str,
    action: str,
    outcome: str = "done",
    conversation: UUID | None = None,
    task: int | None = None,
    **detail: Any,
) -> None:
    if not connection.in_atomic_block:
        raise RuntimeError("An audit event must be written in the transaction that makes the change.")
    AuditEvent.objects.create(
        actor=actor[:200], action=action, outcome=outcome, conversation=conversation, task=task, detail=detail
    )
