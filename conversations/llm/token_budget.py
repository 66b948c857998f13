"""The day's token budget, and each visitor's share. Tokens are reserved before a call, so cancelled calls count too."""

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet

from conversations.models import TokenUse, VisitorTokenUse
from desk.models import DeskSettings
from desk.models.settings import DEFAULT_TOKEN_BUDGET
from desk.secrets import derived

VISITORS_SHARE = 0.1
LEAST_SHARE = 200_000  # So that a small budget still allows one long chat.
NEARLY_SPENT = 0.8


def share_of_a_visitor(desk: DeskSettings) -> int:
    return max(LEAST_SHARE, int(desk.token_budget * VISITORS_SHARE))


def is_in_force(desk: DeskSettings) -> bool:
    """A load test lifts the default budget, but not one that the owner chose."""
    return settings.RATE_LIMITS or desk.token_budget != DEFAULT_TOKEN_BUDGET


def reserve(desk: DeskSettings, visitor: str, tokens: int) -> str:
    """Takes the tokens from the budget, or returns why it cannot. Staff have no `visitor`, and so no share."""
    if not is_in_force(desk):
        return ""
    with transaction.atomic():
        if not _take(TokenUse, {"day": desk.today()}, tokens, desk.token_budget):
            return "Today's token budget is used up."
        has_a_share = bool(visitor) and settings.RATE_LIMITS
        if has_a_share and not _take(VisitorTokenUse, _key_of(desk, visitor), tokens, share_of_a_visitor(desk)):
            _today(desk).update(tokens=F("tokens") - tokens)
            VisitorTokenUse.objects.filter(**_key_of(desk, visitor)).update(was_refused=True)
            return "This visitor's share of today's token budget is used up."
    return ""


def settle(desk: DeskSettings, visitor: str, difference: int) -> None:
    """Corrects a reservation, once the call's real cost is known."""
    if not (is_in_force(desk) and difference):
        return
    with transaction.atomic():
        _today(desk).update(tokens=F("tokens") + difference)
        VisitorTokenUse.objects.filter(**_key_of(desk, visitor)).update(tokens=F("tokens") + difference)


def spent_today(desk: DeskSettings) -> int:
    return _today(desk).values_list("tokens", flat=True).first() or 0


def is_nearly_spent(desk: DeskSettings) -> bool:
    return spent_today(desk) > NEARLY_SPENT * desk.token_budget


def visitors_refused_today(desk: DeskSettings) -> int:
    return VisitorTokenUse.objects.filter(day=desk.today(), was_refused=True).count()


def describe(desk: DeskSettings) -> str:
    if not is_in_force(desk):
        return "It has no budget, as DESK_RATE_LIMITS is off."
    return (
        f"Today it has used {spent_today(desk):,} of its {desk.token_budget:,} tokens, the units that providers bill."
    )


def forget_old_visitors() -> None:
    VisitorTokenUse.objects.filter(day__lt=DeskSettings.load().today()).delete()


def _take(model: type[TokenUse] | type[VisitorTokenUse], key: dict[str, object], tokens: int, limit: int) -> bool:
    model.objects.get_or_create(defaults={}, **key)
    return bool(model.objects.filter(tokens__lte=limit - tokens, **key).update(tokens=F("tokens") + tokens))


def _today(desk: DeskSettings) -> QuerySet[TokenUse]:
    return TokenUse.objects.filter(day=desk.today())


def _key_of(desk: DeskSettings, visitor: str) -> dict[str, object]:
    """Identifies the visitor's row for today, by a hash that gives no IP address away."""
    return {"day": desk.today(), "visitor": derived(f"visitor {desk.today()} {visitor}")}
