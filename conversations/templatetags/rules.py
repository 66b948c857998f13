from typing import Any

from django import template

from conversations.orders.policy_check import disagreements
from desk.models import DeskSettings

register = template.Library()


@register.simple_tag
def rule_disagreements(user: Any) -> list[str]:
    may_mend = user.has_perm("desk.change_desksettings") or user.has_perm("catalog.change_policy")
    return disagreements(DeskSettings.load()) if may_mend else []
