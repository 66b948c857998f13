"""What the model is shown before it searches: what the message names, what was shown lately, the page, one search."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from catalog.records import ITEM, POLICY, Record, Ref
from catalog.text.terms import text_terms
from catalog.text.words import code_of, name_words, words
from conversations.assistant.evidence.cutting import how_many_fit
from conversations.assistant.evidence.evidence import BRIEF, FEW, MAX_LENGTH, WHOLE, Evidence
from conversations.assistant.evidence.names import named_in
from conversations.assistant.evidence.scoring import Query
from conversations.assistant.evidence.search import Match, search_faqs_of, search_items, search_texts
from conversations.assistant.evidence.spelling import corrected
from conversations.assistant.memory.buffer import ON_SCREEN, Memory
from conversations.assistant.protocols import Catalogue, read_refs

# In characters.
POLICY_LENGTH = 2400
TEXTS_LENGTH = 8000
QUERY_LENGTH = 600

ITEMS_FOUND = 6
TEXTS_FOUND = 10
FAQS_OF_AN_ITEM = 4
RECENT_REPLIES = 3
RECENT_ENTRIES = 8
SMALL_SHOPS_POLICIES = 12


@dataclass(frozen=True)
class Page:
    """The shop's page that the customer has open."""

    items: Sequence[Ref] = ()
    is_new: bool = False  # They have come to it since their last message.


def first_evidence(question: str, memory: Memory, page: Page, catalogue: Catalogue, today: date) -> Evidence:
    evidence = Evidence(catalogue, today)
    query = _query_for(question[:QUERY_LENGTH].lower(), catalogue)
    memory = memory.with_staff_mentions(lambda text: named_in(text, catalogue.lexicon))
    item_matches = search_items(catalogue, query, ITEMS_FOUND).matches if question else ()
    text_matches = search_texts(catalogue, query)[:TEXTS_FOUND] if question else []

    named = read_refs(catalogue, named_in(question, catalogue.lexicon))
    surely_named = [item for item in named if not _is_named_by_a_word(item, question, catalogue)]
    on_the_page = read_refs(catalogue, page.items)
    last_shown = _last_shown(memory, catalogue)
    partly_named = _partly_named(query, item_matches, [*on_the_page, *last_shown])
    for group in (named, on_the_page, last_shown):
        _add_items(evidence, group, query)
    subjects = surely_named
    if not surely_named:
        _add_items(evidence, partly_named, query)
        subjects = [*named, *on_the_page, *([] if page.is_new else last_shown), *partly_named]

    faqs: list[Match] = []
    for item in subjects[:FEW]:
        faqs += search_faqs_of(catalogue, query, item)[:FAQS_OF_AN_ITEM]
    sure_texts = [match.record for match in text_matches[:1] if match.is_sure]
    recent = _recent(memory, catalogue)
    text_matches = _with_policies(text_matches, catalogue)
    # The best of each kind come first, so that a long list of one cannot crowd out the other.
    best_matches = [*item_matches[:FEW], *text_matches[:FEW]]
    other_matches = [*text_matches[FEW:], *item_matches[FEW:]]
    for match in (*faqs, *best_matches, *recent, *other_matches):
        length = BRIEF if match.record.kind == ITEM else _length_of(match, text_matches)
        evidence.add(match, length, query.terms)

    evidence.named = _ids_in(evidence, surely_named)
    evidence.subjects = _ids_in(evidence, [*subjects, *sure_texts])
    only_subject = subjects if len({item.id for item in subjects}) == 1 else []
    evidence.likeliest = _ids_in(evidence, surely_named or sure_texts or only_subject)
    evidence.discussed = {match.record.id for match in recent}
    evidence.origins = {ref.entry: message.seq for message in memory.messages for ref in message.shown}
    evidence.origins |= {item.id: ON_SCREEN for item in on_the_page if page.is_new or item.id not in evidence.origins}
    for item in named:
        evidence.origins.pop(item.id, None)
    evidence.limit = MAX_LENGTH
    return evidence


def _query_for(text: str, catalogue: Catalogue) -> Query:
    """The text, followed by the catalogue's spelling of any word that seems mistyped."""
    typed = words(text)
    spellings = [spelling for word in dict.fromkeys(typed) for spelling in corrected(word, catalogue)]
    mended = [word for word in spellings if word not in typed and catalogue.lexicon.knows(word)]
    return Query(" ".join([text, *mended]))


def _is_named_by_a_word(item: Record, question: str, catalogue: Catalogue) -> bool:
    """Whether the name may be there by chance, as a shop can call a bicycle "India", or give it the code 50."""
    title = name_words(item.title)
    if set(title) <= set(name_words(question)):
        return len(title) == 1 and catalogue.is_word(title[0])
    codes = [code_of(offer.sku) for offer in item.offers]
    return any(code.isdecimal() or code.isalpha() for code in codes)


def _partly_named(query: Query, matches: Sequence[Match], in_view: list[Record]) -> list[Record]:
    """The items found whose title has a word of the message. A word of an item that is in view means that item."""
    terms = set(query.terms).difference(*(text_terms(item.title) for item in in_view))
    return [match.record for match in matches if not terms.isdisjoint(text_terms(match.record.title))]


def _add_items(evidence: Evidence, items: list[Record], query: Query) -> None:
    length = WHOLE if len(items) <= FEW else BRIEF
    for item in items:
        evidence.add_item(item, length, query.terms)


def _ids_in(evidence: Evidence, records: list[Record]) -> tuple[int, ...]:
    return tuple(dict.fromkeys(record.id for record in records if record.id in evidence.sources))


def _last_shown(memory: Memory, catalogue: Catalogue) -> list[Record]:
    """The items of the latest message that showed any, unless the customer has moved on since."""
    for message in reversed(memory.messages):
        if message.shown or message.pointers.drops_subject:
            return read_refs(catalogue, message.shown)
    return []


def _recent(memory: Memory, catalogue: Catalogue) -> list[Match]:
    """Returns the policies and FAQs of the latest reply that showed any entry, and the items of the latest few."""
    replies = [message for message in reversed(memory.messages) if message.shown or message.pointers.texts]
    section_by_entry = dict(replies[0].pointers.texts) if replies else {}
    text_refs = [Ref(entry) for entry in section_by_entry]
    item_refs = [ref for reply in replies[:RECENT_REPLIES] for ref in reply.shown]
    records = read_refs(catalogue, text_refs + item_refs[:RECENT_ENTRIES])
    return [Match(record, 0, sections=(section_by_entry.get(record.id, 0),)) for record in records]


def _with_policies(matches: list[Match], catalogue: Catalogue) -> list[Match]:
    """Returns as many of the matches as fit, followed by the shop's other policies if it has only a few.

    They are added because a search in another language than the catalogue's would miss them.
    """
    policy_ids = catalogue.policy_ids(SMALL_SHOPS_POLICIES + 1)
    if len(policy_ids) <= SMALL_SHOPS_POLICIES:
        matched_ids = {match.record.id for match in matches}
        matches = matches + [Match(record, 0) for record in catalogue.read(policy_ids) if record.id not in matched_ids]
    bodies = (match.record.body[: _length_of(match, matches)] for match in matches)
    return matches[: how_many_fit(bodies, TEXTS_LENGTH)]


def _length_of(text: Match, ranked: list[Match]) -> int:
    """Returns how many characters of a policy or FAQ to show. The best match gets the most."""
    if ranked and text is ranked[0]:
        return WHOLE
    return POLICY_LENGTH if text.record.kind == POLICY else BRIEF
