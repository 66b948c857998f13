"""Answers the buttons by which a customer browses: categories, one category, help topics, and one entry of a list."""

from collections.abc import Sequence

from catalog.records import ITEM, Filter, Record
from catalog.text.words import words
from conversations.assistant.examples import CLEAR
from conversations.assistant.memory.buffer import BufferMessage, Referents
from conversations.assistant.offline.plan import Categories, Clarify, Gap, Items, Missing, Part
from conversations.assistant.offline.planning import finding, texts
from conversations.assistant.offline.planning.inquiry import CERTAIN, Candidate, Inquiry
from conversations.assistant.offline.quoter.labels import choice_message

MENU_LENGTH = finding.MOST_BUTTONS
SAME_WORDS = 0.95  # The similarity of a message that is an example, give or take its punctuation.


def pressed(message: str, records: Sequence[Record]) -> Record | None:
    """The one of the records whose button sends exactly this message."""
    matching = [record for record in records if choice_message(record, records) == message]
    return matching[0] if len(matching) == 1 else None


def opened(record: Record, reply: BufferMessage | None) -> Part:
    """The entry that was chosen from the reply. If it was only offered, the question is still to be answered."""
    if not record.is_available:
        return Missing(Gap.WITHDRAWN, record)
    offer = reply.pointers if reply and reply.pointers.offered else Referents()
    if record.kind == ITEM:
        return Items((record,), offer.asks)
    return texts.quote_from(record, dict(offer.offered_sections).get(record.id, 0))


def browse(inquiry: Inquiry) -> Candidate | None:
    question = inquiry.question
    categories = inquiry.catalogue.lexicon.categories()
    typed = words(question.typed)
    category = inquiry.subject.category or next((name for name in categories if words(name) == typed), "")
    if category:
        return finding.listed(Filter(categories=(category,)), inquiry)
    if inquiry.is_picked:
        records = inquiry.subject.records
        record = records[0] if len(records) == 1 and not inquiry.items else None
        if len(records) > 1:
            record = pressed(question.typed, records)  # A namesake's button works with no memory too.
        return Candidate(CERTAIN, [opened(record, inquiry.subject.origin)]) if record else None
    if inquiry.conditions != Filter() or inquiry.order or question.tagged("more"):
        return None

    similarity = SAME_WORDS if question.topic else CLEAR
    if inquiry.resembles("topics", similarity):
        return _topics(inquiry)
    names_no_goods = not question.topic and inquiry.is_seeking and not (inquiry.asks or inquiry.is_about_the_subject)
    if not (names_no_goods or inquiry.resembles("browse", similarity)):
        return None
    asks_for_items = not question.topic and any(token.is_product_noun for token in question.tokens)
    if len(categories) < 2 or asks_for_items:
        return finding.listed(Filter(), inquiry)
    largest = sorted(categories.items(), key=lambda name_and_size: -name_and_size[1])[:MENU_LENGTH]
    return Candidate(CERTAIN, [Categories(tuple(sorted(largest)), len(categories))])


def _topics(inquiry: Inquiry) -> Candidate | None:
    """The policies, then the FAQs. Those with the same text count once."""
    distinct: dict[str, Record] = {}
    for record in inquiry.catalogue.read(inquiry.catalogue.shop_text_ids(10 * MENU_LENGTH)):
        if record.active:
            distinct.setdefault(record.body, record)
    topics = tuple(distinct.values())[:MENU_LENGTH]
    return Candidate(CERTAIN, [Clarify(topics, lists_topics=True)]) if topics else None
