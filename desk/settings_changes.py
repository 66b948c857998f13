"""Saves the desk's settings, with an audit event that says what changed."""

from typing import Any

from django.db import transaction
from django.forms import model_to_dict
from django.utils import timezone

from desk import audit
from desk.models import DeskSettings, Job, MailSettings, ModelSettings

# Free text could name a person, and the audit log can never be erased.
_FREE_TEXT = {"greeting", "suggested_questions", "extra_instructions", "alert_emails", "return_instructions"}
_UNSHOWN = {"key", "password", "username", "sender"}


@transaction.atomic
def save_settings(desk: DeskSettings, actor: str) -> None:
    changes = _changes(desk)
    if "model_reads_orders" in changes:
        desk.offers_order_reading = False
    desk.save()
    if "retention_days" in changes:
        Job.objects.update(due_at=timezone.now())
    if changes:
        audit.record(actor, "settings", "changed", **changes)


@transaction.atomic
def save_service(chosen: ModelSettings | MailSettings, actor: str) -> None:
    changes = _changes(chosen)
    chosen.save()
    if changes:
        audit.record(actor, str(chosen._meta.verbose_name), "changed", **changes)


def _changes(edited: DeskSettings | ModelSettings | MailSettings) -> dict[str, Any]:
    """Returns, by field, what the audit log says of each value that differs from the stored one."""
    before = model_to_dict(edited.load())
    after = model_to_dict(edited)
    return {name: _describe_change(name, before[name], value) for name, value in after.items() if value != before[name]}


def _describe_change(name: str, before: object, after: object) -> str:
    if name in _UNSHOWN:
        return "replaced" if after else "removed"
    return "edited" if name in _FREE_TEXT else f"{before!s} → {after!s}"
