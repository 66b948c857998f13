"""E-mails the owner, once a day, when the model's budget is nearly spent."""

from django.db import transaction
from django.urls import reverse

from conversations.llm import token_budget
from conversations.models import TokenUse
from conversations.notifications import alerts
from desk.address import root_url
from desk.models import DeskSettings


def warning_for(desk: DeskSettings) -> str:
    return (
        f"The AI model's budget is nearly spent. {token_budget.describe(desk)} "
        "Past that, replies are plain quotations from the catalogue until midnight."
    )


def report_nearly_spent() -> None:
    desk = DeskSettings.load()
    unreported = TokenUse.objects.filter(day=desk.today(), was_reported=False)
    if not (token_budget.is_nearly_spent(desk) and unreported.exists()):
        return
    text = f"{warning_for(desk)}\n\n{root_url()}{reverse('admin:settings', args=['spending'])}"
    with transaction.atomic():
        if unreported.update(was_reported=True):
            alerts.mail_staff(
                desk, None, "budget alert", "desk.change_desksettings", "The budget is nearly spent", text
            )
