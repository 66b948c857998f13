"""Enforces the daily token budget. Tokens are reserved before a call, so parallel and cancelled calls count too."""

from datetime import datetime, time

from django.db.models import F, Sum

from conversations.models import TokenUse, Turn
from desk.models import DeskSettings


def reserve(desk: DeskSettings, tokens: int) -> bool:
    if desk.daily_token_budget is None:
        return True
    today = TokenUse.objects.filter(day=desk.today())
    if not today.exists():
        TokenUse.objects.get_or_create(day=desk.today(), defaults={"tokens": _spent_before_counting(desk)})
    return bool(today.filter(tokens__lte=desk.daily_token_budget - tokens).update(tokens=F("tokens") + tokens))


def settle(desk: DeskSettings, difference: int) -> None:
    if desk.daily_token_budget is not None and difference:
        TokenUse.objects.filter(day=desk.today()).update(tokens=F("tokens") + difference)


def _spent_before_counting(desk: DeskSettings) -> int:
    turns = Turn.objects.filter(created_at__gte=datetime.combine(desk.today(), time(), desk.zone))
    return turns.aggregate(tokens=Sum(F("prompt_tokens") + F("reply_tokens"), default=0))["tokens"]
