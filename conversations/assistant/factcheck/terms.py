"""A statement of terms ("we accept X") needs a sentence of the evidence with its words and its polarity."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from catalog.text.figures import Kind
from catalog.text.figures.scanner import BLANK, blank
from catalog.text.words import words
from conversations.assistant.factcheck.draft import Draft, Statement
from conversations.assistant.factcheck.support import (
    FREE,
    NEGATION,
    Passage,
    clauses,
    content_words,
    passages_of,
    spare_words,
)
from conversations.assistant.factcheck.verdict import Grounds, Violation
from conversations.assistant.language import ATTRIBUTE_WORDS, SCOPE, TERMS, UNITS_OF_SALE, any_phrase, roots

MAX_SPARE_WORDS = 3
LONGEST_PLAIN_QUESTION = 14  # words; a longer one may carry a claim.
_LIST_JOINT = re.compile(r",| (?:and|or|as well as) ", re.I)
_NOT_A_STATEMENT = re.compile(rf"\W*(?:please )?{any_phrase('offers_of_help')}\b", re.I)
_BARE_ANSWER = re.compile(rf"\s*(?:{any_phrase('yes')}|(?P<no>no|nope))\s*(?:[,.!:–—-]|$)", re.I)
_YES_OR_NO_QUESTION = re.compile(
    r"(?:^|[.,?!] *)(?:so |and |but )?(?:can|could|may|do|does|is|are|will|would|am)\b"
    r"(?! you (?:please )?(?:tell|give|show|explain|help))|\b(?:right|correct)\?",
    re.I,
)
_PERIODS = frozenset("daily weekly monthly quarterly yearly".split())
_PAYER = re.compile(
    r"\b(?:(?P<shop>we)|you|customers?|buyers?)(?:'ll|'d| will| would| must)? (?:pays?|covers?)\b", re.I
)
_COMES_WITH = re.compile(r"\b(?:comes? with|throw in|in the box|bundled)\b", re.I)
_SAYS_WHAT_IT_HELPS_WITH = re.compile(
    r"\W*I(?: can|'m here to|'m happy to|'d be happy to) (?:help|assist|answer)\b", re.I
)
_UNIVERSAL = roots("any all every worldwide")
_OF_ITEMS = roots(" ".join(UNITS_OF_SALE | ATTRIBUTE_WORDS)) - TERMS


@dataclass(frozen=True)
class Support:
    entry: int
    has_figure: bool
    copied_at: int | None = None  # Where the draft has one of the entry's sentences, word for word.


def check_terms(draft: Draft, grounds: Grounds) -> Iterator[Support | Violation]:
    text = blank(draft.unnamed, ((f.start, f.end) for f in draft.figures if f.kind is not Kind.FREE))
    for number, statement in enumerate(draft.statements):
        items = {item.id: item for item in (*statement.carried, *(mention.item for mention in statement.mentions))}
        passages = [passage for record in (*grounds.texts, *items.values()) for passage in passages_of(record)]
        if number == 0 and (grounds.is_policy_question or grounds.asks_of_description):
            yield from _bare_answer(draft, grounds, passages)
        sentence = draft.text[statement.start : statement.end]
        said = words(sentence)
        if copied := next((passage for passage in passages if words(passage.text) == said), None):
            yield Support(copied.entry, has_figure=False, copied_at=statement.start)
        elif _SAYS_WHAT_IT_HELPS_WITH.match(sentence):
            continue
        elif not sentence.rstrip().endswith("?") or len(said) > LONGEST_PLAIN_QUESTION:
            for offset, clause in clauses(text[statement.start : statement.end]):
                yield from _reworded(clause, statement.start + offset, statement, passages, grounds)


def _reworded(
    clause: str, start: int, statement: Statement, passages: list[Passage], grounds: Grounds
) -> Iterator[Support | Violation]:
    said = content_words(clause) - roots(grounds.names) - (frozenset() if grounds.is_policy_question else _OF_ITEMS)
    is_negative = bool(NEGATION.search(clause) or (not statement.is_cell and NEGATION.search(statement.heading)))
    if not _states_terms(clause, said, is_negative, passages, grounds):
        return
    supporting = _support(clause, said, is_negative, passages, content_words(grounds.question))
    rewords_a_policy = any(passage.entry == record.id for passage in supporting for record in grounds.texts)
    if supporting and (grounds.may_reword_terms or not rewords_a_policy):
        yield from (Support(passage.entry, any(map(str.isdigit, passage.text))) for passage in supporting)
    else:
        yield Violation("terms", start, start + len(clause), _nearest(said, passages))


def _states_terms(
    clause: str, said: frozenset[str], is_negative: bool, passages: list[Passage], grounds: Grounds
) -> bool:
    has_scope, said = bool(said & SCOPE), said - SCOPE
    if not said or _NOT_A_STATEMENT.match(clause):
        return False
    # "You pay ₹500" has been checked as a figure.
    has_terms = bool(roots(clause) & TERMS - (roots("pay offer") if BLANK in clause else frozenset()))
    affirmed, denied = (
        frozenset().union(*sides) for sides in ([p.affirmed for p in passages], [p.denied for p in passages])
    )
    if not is_negative and said & denied - affirmed:
        return True  # The evidence says the opposite.
    if grounds.is_policy_question or (grounds.asks_of_description and said & content_words(grounds.question)):
        # A sentence that only carries checked figures, such as how to call, states nothing more.
        only_frames_figures = BLANK in clause and not (has_terms or has_scope or is_negative)
        return has_terms or (
            not only_frames_figures and bool(said & (content_words(grounds.question) | affirmed | denied))
        )
    has_terms |= bool(_COMES_WITH.search(clause))
    if is_negative and said == FREE:
        return False  # "It is not free" is checked against the price.
    undescribed = said.difference(*(passage.affirmed | passage.setting for passage in passages))
    only_describes = not undescribed & TERMS and not is_negative and 2 * len(undescribed) < len(said)
    return has_terms and not only_describes


def _support(
    clause: str, said: frozenset[str], is_negative: bool, passages: list[Passage], asked: frozenset[str]
) -> list[Passage]:
    """One sentence for the whole clause, or one for each part of a list such as "UPI and cards"."""
    # A word that the customer asked about, or that stands elsewhere in the evidence, is there for a reason.
    spare = spare_words(clause).difference(asked, *(passage.stated for passage in passages))
    passages = [passage for passage in passages if _agrees_in_plain_words(clause, passage.text, is_negative)]
    parts = [part for piece in _LIST_JOINT.split(clause) if (part := content_words(piece) & said)]
    for attempt, allowed in (([said], frozenset()), (parts, spare if len(spare) <= MAX_SPARE_WORDS else frozenset())):
        found = [next((p for p in passages if p.supports(part, is_negative, allowed)), None) for part in attempt]
        if found and all(found):
            return [passage for passage in found if passage]
    return []


def _agrees_in_plain_words(clause: str, passage: str, is_negative: bool) -> bool:
    """Words too plain to count as content can still reverse terms: used or unused, weekly or monthly, we or you."""
    said, stated = set(words(clause)), set(words(passage))
    if not is_negative and stated & {f"un{word}" for word in said} - said - {"unless"}:
        return False
    claimed, actual = _PAYER.search(clause), _PAYER.search(passage)
    says_shop_pays = bool(claimed and claimed["shop"])
    return said & _PERIODS <= stated and (not claimed or says_shop_pays == bool(actual and actual["shop"]))


def _bare_answer(draft: Draft, grounds: Grounds, passages: list[Passage]) -> Iterator[Violation]:
    """A leading "Yes" or "No" states whatever the customer asked."""
    answer = _BARE_ANSWER.match(draft.text)
    asked = content_words(grounds.question) - SCOPE - roots(" ".join(item.title for item in grounds.items))
    if not answer or not asked or not _YES_OR_NO_QUESTION.search(grounds.question):
        return
    is_negative = bool(answer["no"])
    if any(passage.supports(part, is_negative) for passage in passages for part in (asked, asked - roots("accept"))):
        return
    # "We deliver worldwide" answers for any country that no passage rules out.
    is_general = any(_UNIVERSAL & p.affirmed and asked & (p.affirmed | p.setting) for p in passages)
    if is_negative or not is_general or any(asked & passage.denied - TERMS for passage in passages):
        yield Violation("terms", *answer.span(), _nearest(asked, passages))


def _nearest(said: frozenset[str], passages: list[Passage]) -> str:
    best = max(passages, key=lambda passage: len(said & passage.stated), default=None)
    return best.text if best and said & best.stated else "Nothing on this."
