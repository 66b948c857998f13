"""The reply that the quoter writes from a plan."""

from datetime import date

from django.utils.translation import gettext as _

from catalog.records import ITEM, Filter, Record
from conversations.assistant.check import CheckContext, Finding, check
from conversations.assistant.memory.buffer import Referents
from conversations.assistant.offline.plan import Categories, Chat, Clarify, Items, Missing, Plan, Quote
from conversations.assistant.offline.plan_entries import quoted_sources
from conversations.assistant.offline.quoter import compose
from conversations.assistant.offline.quoter.labels import choice_label, choice_message
from conversations.assistant.outcome import Outcome
from conversations.assistant.reply import Reply

LONGEST_MARKED = 20_000


def quoted_reply(plan: Plan, today: date) -> Reply:
    text = compose.compose(plan, today)
    asks_back_blindly = any(isinstance(part, Clarify) and not part.candidates for part in plan.parts)
    return Reply(
        text,
        plan.outcome,
        sources=tuple(plan.sources),
        suggestions=tuple(plan.suggestions),
        pointers=_pointers_of(plan, plan.sources),
        marks=_marks_in(text, plan, today),
        shortcuts=_shortcuts(plan, is_lost=plan.outcome is Outcome.UNKNOWN or asks_back_blindly),
        excerpts={part.record.id: part.excerpt for part in plan.quotes},
        references=plan.references,
        is_unhelpful=(asks_back_blindly and not plan.sources) or Chat("complaint") in plan.parts,
        answers_thanks=Chat("thanks") in plan.parts,
    )


def _shortcuts(plan: Plan, is_lost: bool) -> dict[str, str]:
    """The ways on from this reply: each message that a button sends, with its label."""
    shortcuts = {}
    for part in plan.item_parts:
        if search := part.search:
            for record in search.others:
                shortcuts[choice_message(record, search.others)] = choice_label(record, search.others)
            if search.total > len(part.records):
                shortcuts["Show more"] = _("Show more")
            if search.total > len(part.records) and search.conditions == Filter():
                shortcuts["Browse products"] = _("Browse products")
            if search.keeps_budget:
                shortcuts["Any price"] = _("Any price")
    if is_lost:
        shortcuts["Browse products"] = _("Browse products")
        shortcuts["Help topics"] = _("Help topics")
    return shortcuts


def _marks_in(quoted: str, plan: Plan, today: date) -> tuple[Finding, ...]:
    """The figures of the quoter's text, each with its entry."""
    if not plan.sources:
        return ()
    records = tuple(quoted_sources(plan).values())
    context = CheckContext(records, tuple(record.id for record in records), today)
    marks = check(quoted[:LONGEST_MARKED], context).marks
    # A count of search results is no figure of an entry's, though one may have that number by chance.
    counts = {str(part.search.total) for part in plan.item_parts if part.search}
    return tuple(mark for mark in marks if quoted[mark.start : mark.end] not in counts)


def _pointers_of(plan: Plan, sources: list[Record]) -> Referents:
    """Returns what the buffer keeps of a reply, so that later messages can refer to what it showed."""
    items = [record for record in sources if record.kind == ITEM]
    in_view = [part.item for part in plan.parts if isinstance(part, Quote | Missing) and part.item]
    alternatives = [each for part in plan.parts if isinstance(part, Missing) for each in part.alternatives]
    categories: list[str] = []
    asks: list[str] = []
    search = None
    for part in plan.parts:
        if isinstance(part, Categories):
            categories += [name for name, _size in part.sizes]
        if isinstance(part, Items | Clarify | Missing):
            asks += part.asks
        if isinstance(part, Items | Missing) and part.search:
            search = part.search
    next_page = search.conditions.narrowed_by(Filter(excluded=tuple(item.id for item in items))) if search else None
    return Referents(
        items=tuple(record.ref for record in items or in_view[:1]),
        offered=tuple(record.ref for record in plan.suggestions),
        texts=tuple((part.record.id, part.section) for part in plan.quotes),
        offered_sections=tuple((each.record.id, each.section) for each in alternatives if each.section),
        categories=tuple(categories),
        asks=tuple(dict.fromkeys(asks)),
        next_page=next_page,
        sought=search.sought if search else "",
        price_labels=tuple((item.id, price.amount) for item in (*items, *plan.suggestions) for price in item.prices),
        drops_subject=search is not None and not items,
    )
