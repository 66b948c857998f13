"""The figures that the customer has written. They are no evidence, but a draft may repeat them as the customer's."""

import re
from decimal import Decimal

from catalog.figures import Figure, Kind
from catalog.figures.languages import find_figures_in_any_language
from catalog.text.words import code_of
from conversations.assistant.check.claims import Claim
from conversations.assistant.check.passages import clause_spans, content_words, numbers_in, numbers_of
from conversations.assistant.check.plain import plain
from conversations.assistant.check.verdict import CheckContext
from conversations.assistant.language import LIGHT_ROOTS

MAX_FIGURES = 200
_NOT_NUMBERS = (Kind.CODE, Kind.LINK, Kind.EMAIL, Kind.PHONE)


class CustomerFigures:
    def __init__(self, context: CheckContext) -> None:
        self._context = context
        self._question = plain(context.question).text
        earlier_text = plain(context.earlier_questions).text
        self.in_the_question = find_figures_in_any_language(self._question)[-MAX_FIGURES:]
        self.earlier = find_figures_in_any_language(earlier_text)[-MAX_FIGURES:]
        self._without_units: set[Decimal] = set()
        for text, figures in ((self._question, self.in_the_question), (earlier_text, self.earlier)):
            for figure in figures:
                if figure.kind not in _NOT_NUMBERS:
                    self._without_units |= numbers_in(text[figure.start : figure.end])

    def have(self, claim: Claim) -> bool:
        """Whether the customer wrote this figure. Either of them may have left out its unit."""
        context = self._context
        if claim.figure.kind is Kind.CODE:
            return claim.figure.word in code_of(f"{context.names} {context.question} {context.earlier_questions}")
        figures = [*self.earlier, *self.in_the_question]
        if any(map(claim.figure.is_stated_by, figures)):
            return True
        numbers = numbers_in(claim.text)
        if claim.figure.kind is Kind.NUMBER:
            return not numbers.isdisjoint(self._without_units)
        digit_groups = set(map(Decimal, re.findall(r"\d+", claim.text)))  # 5'2" may stand for 5ft2.
        if claim.figure.kind is Kind.QUANTITY and digit_groups and digit_groups <= self._without_units:
            return True
        return not numbers.isdisjoint(numbers_of(figures, Kind.NUMBER))

    def words_beside(self, claim: Claim) -> frozenset[str]:
        """The words of the clause of the latest message that has the claim's figure, if any has."""
        figure = next(filter(claim.figure.is_stated_by, self.in_the_question), None)
        if figure is None:
            return frozenset()
        return content_words(_clause_round(figure, self._question)) - LIGHT_ROOTS


def _clause_round(figure: Figure, text: str) -> str:
    for start, end in clause_spans(text, 0, len(text)):
        if start <= figure.start < end:
            return text[start:end]
    return ""
