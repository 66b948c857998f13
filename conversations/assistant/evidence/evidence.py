"""The entries that the model is shown on one turn, each with its label. They are read now, and bounded in size."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date

from catalog.records import ITEM, POLICY, Record, Ref
from conversations.assistant.evidence.cutting import cut_item, how_many_fit, sections_within
from conversations.assistant.evidence.entries import entry_text
from conversations.assistant.evidence.scoring import Query
from conversations.assistant.evidence.search import Match, search_faqs_of, search_items, search_texts
from conversations.assistant.memory.buffer import Memory
from conversations.assistant.model.requests import quoted
from conversations.assistant.offline.plan import Missing, Plan, Quote
from conversations.assistant.offline.planning.message import with_staff_mentions
from conversations.assistant.protocols import Catalogue, read_refs

# In characters.
FIRST_LENGTH = 18_000  # All the entries, before the model searches.
MAX_LENGTH = 32_000  # All the entries, with those that its searches add.
WHOLE = 3500  # A description, a policy or an FAQ that is likely to hold the answer.
BRIEF = 800  # One that is less likely to.
POLICY_LENGTH = 2400
TEXTS_LENGTH = 8000
NAMES_LENGTH = 6000
CATEGORIES_LENGTH = 1500
QUERY_LENGTH = 600

ITEMS_FOUND = 6
TEXTS_FOUND = 10
FAQS_OF_AN_ITEM = 4
RECENT_REPLIES = 3
RECENT_ENTRIES = 8
FEW = 2
SMALL_SHOP = 400
SMALL_SHOPS_POLICIES = 12
_CUT = "\n(Only part of this entry is shown.)"


class Evidence:
    def __init__(self, catalogue: Catalogue, today: date) -> None:
        self.catalogue = catalogue
        self.today = today
        self.records: dict[int, Record] = {}  # As they were shown.
        self.subjects: tuple[int, ...] = ()
        self.discussed: set[int] = set()
        self.limit = FIRST_LENGTH
        self._sections: dict[int, set[int]] = {}
        self._texts: dict[int, str] = {}
        self._length = 0

    def add_item(self, item: Record, length: int, terms: Sequence[str] = ()) -> bool:
        """Adds an item with its description cut to `length`. Returns whether it is in the evidence now."""
        if not item.is_available:
            return item.was_published and self._put(item)
        cut = cut_item(item, length, terms)
        earlier = self.records.get(item.id)
        if earlier and len(earlier.body) >= len(cut.body):
            cut = replace(earlier, chosen=earlier.chosen or item.chosen)
        return self._put(cut)

    def add_text(self, text: Record, best: Sequence[int], length: int) -> bool:
        """Adds the sections of a policy or FAQ that fit, the `best` first. Returns whether it is in the evidence."""
        if not (text.is_available and text.sections):
            return False
        numbers = sections_within(text, best, length) | self._sections.get(text.id, set())
        sections = tuple(text.sections[number] for number in sorted(numbers))
        if not self._put(replace(text, body="", sections=sections)):
            return False
        self._sections[text.id] = numbers
        return True

    def add(self, match: Match, length: int, terms: Sequence[str] = ()) -> bool:
        if match.record.kind == ITEM:
            return self.add_item(match.record, length, terms)
        return self.add_text(match.record, match.sections, length)

    def _put(self, record: Record) -> bool:
        """Stores the record if the limit allows. Returns whether this or an earlier cut of it is in the evidence."""
        (whole,) = self.catalogue.read([record.id])
        if record.kind == ITEM:
            is_cut = record.body != whole.body or record.details != whole.details
        else:
            is_cut = record.sections != whole.sections
        text = entry_text(record, self.today)
        if is_cut and record.is_available:
            text += _CUT
        new_length = self._length + len(text) - len(self._texts.get(record.id, ""))
        if new_length <= self.limit:
            self.records[record.id] = record
            self._texts[record.id] = text
            self._length = new_length
        return record.id in self.records

    def label_of(self, entry: int) -> str:
        return f"E{list(self.records).index(entry) + 1}"

    def entry_at(self, number: int) -> int | None:
        """Returns the id of the entry whose label has this number, such as 2 for "E2"."""
        return list(self.records)[number - 1] if 0 < number <= len(self.records) else None

    def text_of(self, entry: int) -> str:
        return self._texts[entry]

    def shown(self, entries: Iterable[int]) -> str:
        """Returns the entries as the model sees them, each quoted under its label."""
        blocks = (f"[{self.label_of(id_)}] {self.records[id_].kind}\n{quoted(self._texts[id_])}" for id_ in entries)
        return "\n\n".join(blocks)


def first_evidence(plan: Plan, memory: Memory, catalogue: Catalogue, today: date) -> Evidence:
    """Gathers what the message was resolved to, what the latest replies showed, and what a search finds besides."""
    evidence = Evidence(catalogue, today)
    # In lower case, as the planner searched, so that the turn need not make the same search twice.
    query = Query(plan.question[:QUERY_LENGTH].lower())
    memory = with_staff_mentions(memory, catalogue)

    items = [record for record in plan.sources if record.kind == ITEM]
    items += [part.item for part in plan.parts if isinstance(part, Quote | Missing) and part.item]
    last_reply = memory.subject()
    last_items = read_refs(catalogue, last_reply.shown if last_reply else ())
    subjects = items or last_items
    for group in (items, last_items):
        length = WHOLE if len({item.id for item in group}) <= FEW else BRIEF
        for item in group:
            evidence.add_item(item, length, query.terms)
    for part in plan.quotes:
        evidence.add_text(part.record, [part.section], WHOLE)

    recent = _recent(memory, catalogue)
    faqs: list[Match] = []
    for item in subjects[:FEW]:
        faqs += search_faqs_of(catalogue, query, item)[:FAQS_OF_AN_ITEM]
    suggestions = [Match(record, 0) for record in plan.suggestions]
    item_matches: Sequence[Match] = ()
    text_matches: list[Match] = []
    needs_a_search = not (plan.is_exact and items and all(map(_can_be_bought, items)))
    if needs_a_search:
        item_matches = search_items(catalogue, query, ITEMS_FOUND).matches
        text_matches = search_texts(catalogue, query)[:TEXTS_FOUND]
    text_matches = _with_policies(text_matches, catalogue)
    # The best of each kind come first, so that a long list of one cannot crowd out the other.
    best_matches = [*item_matches[:FEW], *text_matches[:FEW]]
    other_matches = [*text_matches[FEW:], *item_matches[FEW:]]
    for match in (*faqs, *best_matches, *recent, *suggestions, *other_matches):
        length = BRIEF if match.record.kind == ITEM else _length_of(match, text_matches)
        evidence.add(match, length, query.terms)

    subject_records = [*subjects, *(part.record for part in plan.quotes)]
    evidence.subjects = tuple(dict.fromkeys(record.id for record in subject_records if record.id in evidence.records))
    evidence.discussed = {match.record.id for match in recent}
    evidence.limit = MAX_LENGTH
    return evidence


def _can_be_bought(item: Record) -> bool:
    return item.is_available and all(offer.in_stock is not False for offer in item.offers)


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


def overview(catalogue: Catalogue) -> str:
    """What the shop sells: every name if they are few, else the largest categories."""
    sizes = sorted(catalogue.lexicon.categories().items(), key=lambda name_and_size: -name_and_size[1])
    if 0 < len(catalogue.lexicon.names) <= SMALL_SHOP:
        lines = [f"{category or 'Other'}: {'; '.join(titles)}" for category, titles in catalogue.titles().items()]
        if lines and how_many_fit(lines, NAMES_LENGTH) == len(lines):
            return "Every item that the shop lists, by category. Some may be sold out:\n" + quoted("\n".join(lines))
    names = [f"{name} ({size}); " for name, size in sizes]
    count = how_many_fit(names, CATEGORIES_LENGTH)
    if not count:
        return ""
    opening = "The" if count == len(names) else "The largest"
    return f"{opening} categories, each with its number of items:\n{quoted(''.join(names[:count]))}"
