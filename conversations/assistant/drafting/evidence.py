"""The entries that the model is shown on one turn, each with its label. They are read now, and bounded in size."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date

from catalog.records import ITEM, POLICY, Record, Ref
from conversations.assistant.drafting.entries import entry_text
from conversations.assistant.drafting.requests import quoted
from conversations.assistant.memory.buffer import Memory
from conversations.assistant.plan import Missing, Plan, Quote
from conversations.assistant.planning.message import with_staff_mentions
from conversations.assistant.protocols import Catalogue, read_refs
from conversations.assistant.retrieval.cutting import cut_item, how_many_fit, sections_within
from conversations.assistant.retrieval.scoring import Query
from conversations.assistant.retrieval.search import Match, search_faqs_of, search_items, search_texts

# In characters.
FIRST_LENGTH, MAX_LENGTH = 18_000, 32_000
WHOLE, BRIEF = 3500, 800  # Of a description, a policy or an FAQ.
POLICY_LENGTH = 2400
TEXTS_LENGTH, NAMES_LENGTH, CATEGORIES_LENGTH = 8000, 6000, 1500
QUERY_LENGTH = 600

ITEMS_FOUND, TEXTS_FOUND, FAQS_OF_AN_ITEM, RECENT_REPLIES, RECENT_ENTRIES, FEW = 6, 10, 4, 3, 8, 2
SMALL_SHOP, SMALL_SHOPS_POLICIES = 400, 12
_CUT = "\n(Only part of this entry is shown.)"


class Evidence:
    def __init__(self, catalogue: Catalogue, today: date) -> None:
        self.catalogue, self.today = catalogue, today
        self.records: dict[int, Record] = {}  # As they were shown.
        self.subjects: tuple[int, ...] = ()
        self.discussed: set[int] = set()
        self.limit = FIRST_LENGTH
        self._sections: dict[int, set[int]] = {}
        self._texts: dict[int, str] = {}
        self._length = 0

    def add_item(self, item: Record, length: int, terms: Sequence[str] = ()) -> bool:
        """Says whether the entry is in the evidence now."""
        if not item.is_available:
            return item.was_published and self._put(item)
        cut = cut_item(item, length, terms)
        if (known := self.records.get(item.id)) and len(known.body) >= len(cut.body):
            cut = replace(known, chosen=known.chosen or item.chosen)
        return self._put(cut)

    def add_text(self, text: Record, best: Sequence[int], length: int) -> bool:
        if not (text.is_available and text.sections):
            return False
        numbers = sections_within(text, best, length) | self._sections.get(text.id, set())
        if is_in := self._put(replace(text, body="", sections=tuple(text.sections[n] for n in sorted(numbers)))):
            self._sections[text.id] = numbers
        return is_in

    def add(self, match: Match, length: int, terms: Sequence[str] = ()) -> bool:
        if match.record.kind == ITEM:
            return self.add_item(match.record, length, terms)
        return self.add_text(match.record, match.sections, length)

    def _put(self, record: Record) -> bool:
        (whole,) = self.catalogue.read([record.id])
        is_cut = (
            (record.body, record.details) != (whole.body, whole.details)
            if record.kind == ITEM
            else record.sections != whole.sections
        )
        text = entry_text(record, self.today) + _CUT * (is_cut and record.is_available)
        if (length := self._length + len(text) - len(self._texts.get(record.id, ""))) <= self.limit:
            self.records[record.id], self._texts[record.id], self._length = record, text, length
        return record.id in self.records

    def label_of(self, entry: int) -> str:
        return f"E{list(self.records).index(entry) + 1}"

    def entry_at(self, number: int) -> int | None:
        return list(self.records)[number - 1] if 0 < number <= len(self.records) else None

    def text_of(self, entry: int) -> str:
        return self._texts[entry]

    def shown(self, entries: Iterable[int]) -> str:
        blocks = (f"[{self.label_of(id_)}] {self.records[id_].kind}\n{quoted(self._texts[id_])}" for id_ in entries)
        return "\n\n".join(blocks)


def first_evidence(plan: Plan, memory: Memory, catalogue: Catalogue, today: date) -> Evidence:
    """What the message was resolved to, what the latest replies showed, and what a search finds for the rest."""
    # In lower case, as the planner searched, so that the turn need not make the same search twice.
    evidence, query = Evidence(catalogue, today), Query(plan.question[:QUERY_LENGTH].lower())
    memory = with_staff_mentions(memory, catalogue)
    in_view = [part.item for part in plan.parts if isinstance(part, Quote | Missing) and part.item]
    items = [*(record for record in plan.sources if record.kind == ITEM), *in_view]
    last = read_refs(catalogue, subject.shown if (subject := memory.subject()) else ())
    subjects = items or last
    for group in (items, last):
        for item in group:
            evidence.add_item(item, WHOLE if len({each.id for each in group}) <= FEW else BRIEF, query.terms)
    for part in plan.quotes:
        evidence.add_text(part.record, [part.section], WHOLE)
    recent = _recent(memory, catalogue)
    faqs = [match for item in subjects[:FEW] for match in search_faqs_of(catalogue, query, item)[:FAQS_OF_AN_ITEM]]
    offered = [Match(record, 0) for record in plan.suggestions]
    needs_a_search = not (plan.is_exact and items and all(map(_can_be_bought, items)))
    found = search_items(catalogue, query, ITEMS_FOUND).matches if needs_a_search else ()
    texts = _with_policies(search_texts(catalogue, query)[:TEXTS_FOUND] if needs_a_search else [], catalogue)
    # The best of each kind come first, so that a long list of one cannot crowd out the other.
    for match in (*faqs, *found[:FEW], *texts[:FEW], *recent, *offered, *texts[FEW:], *found[FEW:]):
        evidence.add(match, BRIEF if match.record.kind == ITEM else _length_of(match, texts), query.terms)
    meant = (*subjects, *(part.record for part in plan.quotes))
    evidence.subjects = tuple(dict.fromkeys(record.id for record in meant if record.id in evidence.records))
    evidence.discussed = {match.record.id for match in recent}
    evidence.limit = MAX_LENGTH
    return evidence


def _can_be_bought(item: Record) -> bool:
    return item.is_available and all(offer.in_stock is not False for offer in item.offers)


def _recent(memory: Memory, catalogue: Catalogue) -> list[Match]:
    replies = [message for message in reversed(memory.messages) if message.shown or message.pointers.texts]
    sections = {entry: section for reply in replies[:1] for entry, section in reply.pointers.texts}
    refs = [*(ref for reply in replies[:RECENT_REPLIES] for ref in reply.shown)][:RECENT_ENTRIES]
    records = read_refs(catalogue, [*map(Ref, sections), *refs])
    return [Match(record, 0, sections=(sections.get(record.id, 0),)) for record in records]


def _with_policies(found: list[Match], catalogue: Catalogue) -> list[Match]:
    """A small shop's other policies follow the texts that were found, since a search in another language is blind."""
    if len(policies := catalogue.policy_ids(SMALL_SHOPS_POLICIES + 1)) <= SMALL_SHOPS_POLICIES:
        known = {match.record.id for match in found}
        found = found + [Match(record, 0) for record in catalogue.read(policies) if record.id not in known]
    sizes = (match.record.body[: _length_of(match, found)] for match in found)
    return found[: how_many_fit(sizes, TEXTS_LENGTH)]


def _length_of(text: Match, ranked: list[Match]) -> int:
    is_best = any(text is each for each in ranked[:1])
    return WHOLE if is_best else POLICY_LENGTH if text.record.kind == POLICY else BRIEF


def overview(catalogue: Catalogue) -> str:
    """What the shop sells: every name if they are few, else the largest categories."""
    sizes = sorted(catalogue.lexicon.categories().items(), key=lambda each: -each[1])
    if 0 < len(catalogue.lexicon.names) <= SMALL_SHOP:
        lines = [f"{category or 'Other'}: {'; '.join(titles)}" for category, titles in catalogue.titles().items()]
        if lines and how_many_fit(lines, NAMES_LENGTH) == len(lines):
            return "Every item that the shop lists, by category. Some may be sold out:\n" + quoted("\n".join(lines))
    names = [f"{name} ({size}); " for name, size in sizes]
    count = how_many_fit(names, CATEGORIES_LENGTH)
    heading = f"{'The' if count == len(names) else 'The largest'} categories, each with its number of items:"
    return f"{heading}\n{quoted(''.join(names[:count]))}" if count else ""
