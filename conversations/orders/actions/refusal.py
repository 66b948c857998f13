"""Why the rules do not allow an action."""

from datetime import date

from django.utils import translation
from django.utils.functional import Promise

from catalog.records import Money
from conversations.assistant import localised
from desk.languages import ENGLISH


class Refusal(Exception):
    """The reason is kept as a lazy text with its values, as the customer, staff and the model each read it."""

    def __init__(self, rule: str, reason: Promise, **values: object) -> None:
        super().__init__(rule)
        self.rule = rule
        self._reason = reason
        self._values = values

    @property
    def reason(self) -> str:
        """In the active language. It is a clause, with no full stop."""
        return str(self._reason).format(**{name: _localised(value) for name, value in self._values.items()})

    @property
    def english_reason(self) -> str:
        with translation.override(ENGLISH):
            return self.reason


def _localised(value: object) -> str:
    if isinstance(value, Money):
        return localised.money(value)
    if isinstance(value, date):
        return localised.day(value)
    return str(value)
