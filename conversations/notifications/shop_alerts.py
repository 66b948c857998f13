"""E-mails the owner when a shop has not been read for too long. The warning in the admin needs someone to look."""

from datetime import timedelta

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from catalog.models import Feed, Shop
from catalog.models.sources import OVERDUE_AFTER
from conversations.notifications import alerts
from desk.address import root_url
from desk.models import DeskSettings

# A desk that has just started gets this long to catch up.
_GRACE = timedelta(minutes=5)
_started = timezone.now()


def report_overdue() -> None:
    """Mails the owner about each overdue shop, once until that shop works again."""
    for shop in Shop.objects.filter(enabled=True):
        is_late = shop.is_overdue or _has_failed_again(shop)
        if is_late == shop.was_reported or (is_late and timezone.now() < _started + _GRACE):
            continue
        with transaction.atomic():
            has_changed = Feed.objects.filter(pk=shop.pk, was_reported=not is_late).update(was_reported=is_late)
            if has_changed and is_late:
                _mail(shop)


def _has_failed_again(shop: Shop) -> bool:
    """Whether the shop's reads have been failing for longer than its interval. One failure may be a passing fault."""
    if not (shop.is_failing and shop.last_success_at and shop.last_read_at):
        return False
    return shop.last_read_at - shop.last_success_at > timedelta(minutes=shop.minutes) + OVERDUE_AFTER


def _mail(shop: Shop) -> None:
    desk = DeskSettings.load()
    link = root_url() + reverse("admin:catalog_shop_change", args=[shop.pk])
    cause = shop.last_result if shop.is_failing else shop.update_problem
    text = f"The shop “{shop}” is overdue, so customers may be told old prices. {cause}".strip()
    alerts.mail_staff(desk, None, "shop alert", "catalog.change_shop", "Your shop cannot be read", f"{text}\n\n{link}")
