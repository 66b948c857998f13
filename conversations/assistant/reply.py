"""Chooses what the customer gets: the model's draft if it passes the check, else the quoter's answer."""

import re
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum, auto

from catalog.evidence import ITEM, Record
from conversations.assistant.attributes import PRICE, STOCK, details_for
from conversations.assistant.factcheck import Grounds, Mark, Verdict, Violation, check
from conversations.assistant.formatting import is_sold_out, stock_text
from conversations.assistant.memory.buffer import Pointers
from conversations.assistant.plan import Categories, Chat, Clarify, Gap, Items, Missing, Outcome, Plan, Quote, Remark
from conversations.assistant.prompt import EVIDENCE, NOTES, Voice
from conversations.assistant.quoter import compose
from conversations.assistant.quoter.items import describe

# The quoter's own words are true by construction, so for these a model adds only risk.
_SMALL_TALK_FOR_CODE = ("identity", "own_name")


class Author(StrEnum):
    QUOTER = auto()
    MODEL = auto()
    MODEL_AND_QUOTER = auto()  # The draft was true but left out what was asked.


@dataclass(frozen=True)
class Reply:
    text: str
    outcome: Outcome
    sources: tuple[Record, ...]
    suggestions: tuple[Record, ...]
    pointers: Pointers
    marks: tuple[Mark, ...]
    author: Author = Author.QUOTER
    violations: tuple[Violation, ...] = ()
    buttons: tuple[dict[str, str], ...] = ()


def wants_a_draft(plan: Plan, voice: Voice) -> bool:
    def suits_a_model(part: object) -> bool:
        if isinstance(part, Quote):
            return not (part.needs_code or voice.quotes_policies)
        if isinstance(part, Items):
            return not part.needs_code
        return isinstance(part, Chat) and part.intent not in _SMALL_TALK_FOR_CODE

    return all(map(suits_a_model, plan.parts))


def choose_reply(plan: Plan, evidence: list[Record], voice: Voice, today: date, draft: str = "") -> Reply:
    grounds = _grounds(plan, evidence, voice, today)
    verdict = check(draft, grounds) if draft else Verdict()
    violations = verdict.violations or _wrong_subject(plan, verdict, draft) or _leaked_prompt(draft)
    violations = violations or (_unsupported_answer(plan, verdict, draft) if draft else ())
    if not draft or violations:
        text = compose.compose(plan, today)
        return _reply(
            plan, text, plan.sources, check(text, grounds, figures_only=True).marks, Author.QUOTER, violations
        )
    completion = [describe(part, today) for part in plan.item_parts if not _is_covered(part, verdict)]
    completion += [compose.quoted(part) for part in plan.quotes if not _is_quoted(part, verdict)]
    if not completion:
        return _reply(plan, draft, _in_order_shown(plan, verdict), verdict.marks, Author.MODEL)
    if any(len(part.records) > 1 for part in plan.item_parts) and verdict.named:
        # Two lists in one reply would leave "the second one" with two meanings.
        gap = Violation("incomplete", 0, len(draft), "It leaves out items or figures that were asked for.")
        return replace(choose_reply(plan, evidence, voice, today), violations=(gap,))
    text = "\n\n".join([draft, *completion])
    return _reply(plan, text, plan.sources, check(text, grounds, figures_only=True).marks, Author.MODEL_AND_QUOTER)


def _grounds(plan: Plan, evidence: list[Record], voice: Voice, today: date) -> Grounds:
    counts = {count for part in plan.item_parts for count in (len(part.records), part.matches, part.count)}
    return Grounds(
        records=tuple(evidence),
        subjects=tuple(record.id for record in plan.sources),
        question=plan.question,
        asks=tuple(ask for part in plan.item_parts for ask in part.asks),
        counts=frozenset(counts - {0}),
        names=f"{voice.name} {plan.customer_name}",
        today=today,
        asks_of_description=any(part.excerpt for part in plan.item_parts),
        may_reword_terms=not voice.quotes_policies,
    )


def _wrong_subject(plan: Plan, verdict: Verdict, draft: str) -> tuple[Violation, ...]:
    asked = {record.id for record in plan.sources if record.kind == ITEM}
    if verdict.named and asked and asked.isdisjoint(verdict.named):
        titles = ", ".join(record.title for record in plan.sources)
        return (Violation("subject", 0, len(draft), f"The question was about {titles}."),)
    return ()


def _unsupported_answer(plan: Plan, verdict: Verdict, draft: str) -> tuple[Violation, ...]:
    """A missing figure can be added. But what rests on no passage may be its opposite, and must not stand beside it."""
    backed = verdict.supported_by | {mark.entry for mark in verdict.marks}
    unbacked = [part.excerpt for part in plan.quotes if part.record.id not in backed]
    for part in plan.item_parts:
        unbacked += [part.excerpt] if part.excerpt and part.records[0].id not in backed else []
        if part.asks == (STOCK,) and not _is_covered(part, verdict):
            unbacked.append("; ".join(f"{item.title}: {stock_text(item)}" for item in part.records))
    return tuple(Violation("terms", 0, len(draft), says[:300]) for says in unbacked[:1])


def _leaked_prompt(draft: str) -> tuple[Violation, ...]:
    """Small models sometimes write tags or [placeholders], or echo the prompt's headings."""
    leak = re.search(rf"</?[a-z_|]+>|\[[a-z][a-z /]*\](?!\()|{EVIDENCE[:-1]}|{NOTES}|The customer writes", draft)
    return (Violation("format", *leak.span(), "This is not meant for a customer."),) if leak else ()


def _is_covered(part: Items, verdict: Verdict) -> bool:
    """Whether the draft gives every figure that was asked for."""
    given = {(mark.entry, mark.attribute) for mark in verdict.marks}
    if part.add_up or part.count > 1:
        return any(attribute == "total" for _, attribute in given)
    for item in part.records:
        wanted = [f"price {price}" for price in (*item.prices[:1], *item.prices[-1:])] if PRICE in part.asks else []
        if is_sold_out(item) or (STOCK in part.asks and any(offer.in_stock is not None for offer in item.offers)):
            wanted.append(STOCK)
        details = [detail for ask in part.asks for detail in details_for(item, ask)]
        if any((item.id, name) not in given for name in wanted) or not all(
            (item.id, detail.name) in given or verdict.repeats(detail.shown) for detail in details
        ):
            return False
        is_search = len(part.records) > 1 or part.search or part.remark is not Remark.NONE
        if is_search and item.id not in verdict.named and not wanted:
            return False
    return bool(part.asks) or verdict.says_something_of(part.records)


def _is_quoted(part: Quote, verdict: Verdict) -> bool:
    """Terms that come with figures, such as a time limit, are not answered without one."""
    has_figure = any(mark.entry == part.record.id for mark in verdict.marks)
    return has_figure or (part.record.id in verdict.supported_by and not verdict.drops_figures)


def _in_order_shown(plan: Plan, verdict: Verdict) -> list[Record]:
    place = {entry: number for number, entry in enumerate(verdict.named)}
    return sorted(plan.sources, key=lambda record: place.get(record.id, -1 if record.kind == ITEM else len(place)))


def _reply(
    plan: Plan,
    text: str,
    sources: list[Record],
    marks: tuple[Mark, ...],
    author: Author,
    violations: tuple[Violation, ...] = (),
) -> Reply:
    shown = {record.id for record in sources}
    marks = tuple(mark for mark in marks if mark.entry in shown)
    pointers = _pointers(plan, sources)
    return Reply(text, plan.outcome, tuple(sources), tuple(plan.suggestions), pointers, marks, author, violations)


def _pointers(plan: Plan, sources: list[Record]) -> Pointers:
    items = [record for record in sources if record.kind == ITEM]
    gaps = [part for part in plan.parts if isinstance(part, Missing)]
    in_view = [part.item for part in plan.parts if isinstance(part, Quote | Missing) and part.item]
    has_alternatives = any(part.alternatives for part in gaps)
    listing = next((part for part in reversed(plan.item_parts) if part.search), None)
    return Pointers(
        items=tuple(record.ref for record in items or ([] if has_alternatives else in_view[:1])),
        offered=tuple(record.ref for record in plan.suggestions),
        texts=tuple((part.record.id, part.section) for part in plan.quotes),
        categories=tuple(name for part in plan.parts if isinstance(part, Categories) for name, _ in part.sizes),
        asks=tuple(
            dict.fromkeys(
                ask for part in plan.parts if isinstance(part, Items | Clarify | Missing) for ask in part.asks
            )
        ),
        next_page=replace(listing.search, offset=listing.search.offset + len(listing.records))
        if listing and listing.search
        else None,
        price_labels=tuple((item.id, price.amount) for item in items for price in item.prices),
        drops_subject=not items and any(part.gap in (Gap.PRODUCT, Gap.NO_MATCH) for part in gaps),
    )
