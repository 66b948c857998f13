"""The reply to a question that nothing answers well: it says so, and offers the closest entries."""

from dataclasses import replace

from catalog.records import FAQ, ITEM
from conversations.assistant import localised
from conversations.assistant.attributes import PRICE
from conversations.assistant.evidence.search import Match
from conversations.assistant.evidence.spelling import is_word
from conversations.assistant.examples import CLEAR
from conversations.assistant.formatting import summary
from conversations.assistant.offline.excerpts import nearest_sentence
from conversations.assistant.offline.plan import Alternative, Gap, Missing
from conversations.assistant.offline.planning import about_items, finding
from conversations.assistant.offline.planning.inquiry import Inquiry
from conversations.assistant.offline.planning.scope import search_for

HINT_LENGTH = 120


def not_sure(inquiry: Inquiry, closest: list[Match], is_another_thing: bool) -> Missing:
    if inquiry.resembles("off_topic", CLEAR) and not inquiry.is_about_the_subject:
        closest = []
    item = inquiry.item
    is_foreign = may_be_foreign(inquiry)
    if item and item.is_available and inquiry.is_about_the_subject and not is_another_thing:
        others = [match for match in closest if match.record.id != item.id][: finding.FEW - 1]
        alternatives = tuple(_alternative(match, inquiry) for match in others)
        is_new = not any(summary(item.body)[:40] in message.text for message in inquiry.memory.messages)
        return Missing(Gap.DETAIL, item, alternatives, describes_item=is_new, may_be_foreign=is_foreign)
    if item and PRICE in inquiry.asks and about_items.other_thing(inquiry):
        # If it were offered for "how much is the Java course?", the next "it" would get its price.
        closest = [match for match in closest if match.record.id != item.id]
    alternatives = tuple(_alternative(match, inquiry) for match in closest[: finding.FEW])
    asks = tuple(ask for ask in inquiry.asks if ask != PRICE)  # The list gives the prices.
    missing = Missing(Gap.UNSURE, alternatives=alternatives, asks=asks, may_be_foreign=is_foreign)
    has_moved_on = is_another_thing or not inquiry.items or any(match.record.kind == ITEM for match in closest[:1])
    return replace(missing, search=search_for(inquiry)) if has_moved_on else missing


def _alternative(match: Match, inquiry: Inquiry) -> Alternative:
    """A policy gets no sentence as its hint, because the next one may hold the condition."""
    record = match.record
    if record.kind == ITEM:
        sentence = nearest_sentence(inquiry.catalogue, inquiry.question.text, record)
        return Alternative(record, hint=summary(sentence, HINT_LENGTH))
    if record.kind == FAQ:
        return Alternative(record)
    heading = record.sections[match.sections[0]].own_heading
    return Alternative(record, match.sections[0], "" if heading == record.title else heading)


def may_be_foreign(inquiry: Inquiry) -> bool:
    """Whether the chat is in another language, or most of the words are unknown."""
    words = [token.text for token in inquiry.question.tokens if token.tag != "name" and token.text.isalpha()]
    unknown = [word for word in words if not (is_word(word, inquiry.catalogue) and word.isascii())]
    return not localised.is_english() or 2 * len(unknown) > len(words)
