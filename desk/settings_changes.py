"""Saves the desk's settings, with an audit event that says what changed."""

from typing import Any

from django.db import transaction
from django.forms import model_to_dict
from django.utils import timezone

from desk import audit
from desk.models import DeskSettings, Job, MailSettings, ModelSettings

# Free text could name a person, and the audit log can never be erased.
_FREE_TEXT = {"greeting", "suggested_questions", "extra_instructions", "alert_emails"}
_UNSHOWN = {"key", "password", "username", "sender"}


@transaction.atomic
def save_settings(desk: DeskSettings, actor: str) -> None:
    before = model_to_dict(DeskSettings.load())
    changes: dict[str, Any] = {
        name: "edited" if name in _FREE_TEXT else f"{before[name]!s} → {value!s}"
        for name, value in model_to_dict(desk).items()
        if value != before[name]
    }
    desk.save()
    if "retention_days" in changes:
        Job.objects.update(due_at=timezone.now())
    if changes:
        audit.record(actor, "settings", "changed", **changes)


@transaction.atomic
def save_service(chosen: ModelSettings | MailSettings, actor: str) -> None:
    before = model_to_dict(chosen.load())
    changes: dict[str, Any] = {
        name: ("replaced" if value else "removed") if name in _UNSHOWN else f"{before[name]!s} → {value!s}"
        for name, value in model_to_dict(chosen).items()
        if value != before[name]
    }
    chosen.save()
    if changes:
        audit.record(actor, str(chosen._meta.verbose_name), "changed", **changes)
