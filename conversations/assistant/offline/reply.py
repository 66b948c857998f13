"""The reply that the quoter writes from a plan."""

from dataclasses import replace
from datetime import date

from catalog.records import ITEM, Filter, Record
from conversations.assistant.check import CheckContext, Finding, check
from conversations.assistant.memory.buffer import Referents
from conversations.assistant.offline.plan import Categories, Chat, Clarify, Gap, Items, Missing, Plan, Quote
from conversations.assistant.offline.plan_entries import quoted_sources
from conversations.assistant.offline.quoter import compose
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
        excerpts={part.record.id: part.excerpt for part in plan.quotes},
        references=plan.references,
        is_a_guess=any(part.is_weak for part in plan.quotes),
        is_unhelpful=(asks_back_blindly and not plan.sources) or Chat("complaint") in plan.parts,
        answers_thanks=Chat("thanks") in plan.parts,
    )


def _marks_in(quoted: str, plan: Plan, today: date) -> tuple[Finding, ...]:
    """The figures of the quoter's text, each with its entry."""
    if not plan.sources:
        return ()
    records = tuple(quoted_sources(plan).values())
    context = CheckContext(records, tuple(record.id for record in records), today)
    marks = check(quoted[:LONGEST_MARKED], context).marks
    # A count of search results is no figure of an entry's, though one may have that number by chance.
    counts = {str(part.matches) for part in plan.item_parts if part.search}
    return tuple(mark for mark in marks if quoted[mark.start : mark.end] not in counts)


def _pointers_of(plan: Plan, sources: list[Record]) -> Referents:
    """Returns what the buffer keeps of a reply, so that later messages can refer to what it showed."""
    items = [record for record in sources if record.kind == ITEM]
    gaps = [part for part in plan.parts if isinstance(part, Missing)]
    subjects = items
    if not items and not any(part.alternatives for part in gaps):
        in_view = [part.item for part in plan.parts if isinstance(part, Quote | Missing) and part.item]
        subjects = in_view[:1]
    categories: list[str] = []
    asks: list[str] = []
    for part in plan.parts:
        if isinstance(part, Categories):
            categories += [name for name, _ in part.sizes]
        elif isinstance(part, Items | Clarify | Missing):
            asks += part.asks
    return Referents(
        items=tuple(record.ref for record in subjects),
        offered=tuple(record.ref for record in plan.suggestions),
        texts=tuple((part.record.id, part.section) for part in plan.quotes),
        categories=tuple(categories),
        asks=tuple(dict.fromkeys(asks)),
        next_page=_next_page(plan),
        price_labels=tuple((item.id, price.amount) for item in items for price in item.prices),
        drops_subject=not items and any(part.gap in (Gap.PRODUCT, Gap.NO_MATCH) for part in gaps),
    )


def _next_page(plan: Plan) -> Filter | None:
    """Returns the filter that continues the plan's last search, if it has one."""
    for part in reversed(plan.item_parts):
        if part.search:
            return replace(part.search, offset=part.search.offset + len(part.records))
    return None
