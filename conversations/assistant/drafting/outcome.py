"""Turns the model's work into the reply, with its sources, and into the plan whose side effects are applied."""

from dataclasses import replace

from django.utils.translation import gettext

from catalog.records import ITEM, Record
from conversations.assistant.attributes import PRICE, STOCK, details_for
from conversations.assistant.drafting.prompt import Voice
from conversations.assistant.drafting.writer import Attempt, Writer
from conversations.assistant.factcheck import Level
from conversations.assistant.factcheck.figures import TOTAL
from conversations.assistant.factcheck.passages import content_words, is_english
from conversations.assistant.factcheck.wording import COURTESY
from conversations.assistant.formatting import is_sold_out
from conversations.assistant.plan import Chat, Clarify, Gap, Handoff, Items, Missing, Outcome, Part, Plan, Quote
from conversations.assistant.quoter.compose import OFFER, compose
from conversations.assistant.reply import Author, Reply, marks_in, pointers_of, quoted_reply

MAX_SOURCES = 12


def needs_the_model(plan: Plan, voice: Voice) -> bool:
    asks_for_a_person = any(isinstance(part, Handoff) and not part.is_complaint for part in plan.parts)
    return not (plan.order_intent or asks_for_a_person or (voice.quotes_policies and plan.quotes))


def reply_of(writer: Writer) -> tuple[Plan, Reply]:
    """Call it in the conversation's language."""
    plan, attempt = replace(writer.plan, noticed=(*writer.plan.noticed, *writer.noticed)), writer.passed
    if attempt is None:
        plan = replace(plan, parts=(writer.action,)) if writer.action else plan
        objections = writer.attempts[0].objections if writer.attempts else []
        return plan, replace(quoted_reply(plan, writer.today), violations=tuple(objections))
    entries = _entries(attempt, writer)
    if not (attempt.draft.text or (entries and writer.voice.quotes_policies)):
        return plan, quoted_reply(plan, writer.today)
    parts = _parts(attempt, entries, writer)
    added = replace(plan, parts=tuple(_additions(attempt, parts, writer)))
    plan = replace(plan, parts=(*parts, *(part for part in added.parts if part not in parts)))
    text, marks = attempt.draft.text, attempt.verdict.marks
    if added.parts:
        quoted = compose(added, writer.today)
        text = f"{text}\n\n{quoted}".lstrip()
        shift = len(text) - len(quoted)
        marks += [replace(m, start=m.start + shift, end=m.end + shift) for m in marks_in(quoted, added, writer.today)]
    elif attempt.draft.outcome is Outcome.UNKNOWN and not writer.completions[0].had_tools:
        text = f"{text}\n\n{gettext(OFFER)}"  # Such a model cannot act on a "yes", and code knows only its own offer.
    sources = list({record.id: record for record in reversed(plan.sources)}.values())[::-1]
    reply = Reply(
        text,
        plan.outcome,
        tuple(sources),
        tuple(plan.suggestions),
        pointers_of(plan, sources),
        tuple(mark for mark in marks if mark.entry in {record.id for record in sources}),
        Author.MODEL_AND_QUOTER if added.parts else Author.MODEL,
        quotes=tuple(plan.quotes),
    )
    return plan, reply


def _entries(attempt: Attempt, writer: Writer) -> list[Record]:
    """What the draft names, in its order, then what it cites. If it cites nothing, what bore it out."""
    verdict, records = attempt.verdict, writer.evidence.records
    found = [(each.start, each.entry) for each in verdict.findings if each.entry and each.level is Level.SUPPORTED]
    places = [*verdict.named, *(attempt.draft.citations or found)]
    entries = (records[entry] for entry in dict.fromkeys(entry for _, entry in places))
    return [record for record in entries if record.is_available][:MAX_SOURCES]


def _parts(attempt: Attempt, entries: list[Record], writer: Writer) -> list[Part]:
    plan, outcome = writer.plan, attempt.draft.outcome
    items = tuple(record for record in entries if record.kind == ITEM)
    asked = next((part for part in plan.item_parts if _is_about(part, items)), Items(()))
    if outcome is Outcome.CHAT:
        return [next((part for part in plan.parts if isinstance(part, Chat)), Chat("acknowledgement"))]
    if outcome is Outcome.CLARIFY:
        return [Clarify(items, asked.asks)]
    if outcome is Outcome.UNKNOWN:
        searched = tuple(item for item in items if item.id in writer.evidence.subjects)
        others = tuple(item for item in items if item not in searched)
        return [Missing(Gap.DETAIL, alternatives=others, searched=searched)]
    if not entries:
        return [] if writer.action else [part for part in plan.parts if not isinstance(part, Handoff)] or [Chat("")]
    is_the_plans_list = [item.id for item in items] == [item.id for item in asked.records]
    listed = Items(items, asked.asks, search=asked.search if is_the_plans_list else None)
    quotes = [_quote(record, attempt, writer) for record in entries if record.kind != ITEM]
    return [*[listed] * bool(items), *quotes]


def _is_about(part: Items, items: tuple[Record, ...]) -> bool:
    return not {record.id for record in part.records}.isdisjoint(item.id for item in items)


def _quote(shown: Record, attempt: Attempt, writer: Writer) -> Quote:
    """The section that has most of the draft's words, for the card."""
    said, (whole,) = content_words(f"{attempt.draft.text} {writer.plan.question}"), writer.catalogue.read([shown.id])
    best = max(shown.sections, key=lambda section: len(said & content_words(f"{section.heading} {section.text}")))
    in_view = (writer.evidence.records[entry] for entry in writer.evidence.subjects)
    return Quote(whole, whole.sections.index(best), best.text, next((r for r in in_view if r.kind == ITEM), None))


def _additions(attempt: Attempt, parts: list[Part], writer: Writer) -> list[Part]:
    """What code says after the draft: a figure that it left out, the shop's own words, or that a person is called."""
    plan, verdict = writer.plan, attempt.verdict
    added: list[Part] = [part for part in parts if isinstance(part, Quote) and writer.voice.quotes_policies]
    # A model without tools cannot hand a complaint over.
    complaints = [part for part in plan.parts if isinstance(part, Handoff) and not writer.completions[0].had_tools]
    if writer.action or complaints:
        return [*added, Handoff(note=writer.action.note if isinstance(writer.action, Handoff) else "")]
    if attempt.draft.outcome:
        return added
    if attempt.draft.text and all(each.kind == COURTESY for each in verdict.findings) and not attempt.draft.citations:
        return [part for part in plan.parts if isinstance(part, Items | Quote)]
    shown = tuple(record for part in parts if isinstance(part, Items) for record in part.records)
    return added + [part for part in plan.item_parts if _is_about(part, shown) and _lacks_a_figure(part, attempt)]


def _lacks_a_figure(part: Items, attempt: Attempt) -> bool:
    if len(part.records) > 1 or part.search:
        return False
    item, marks = part.records[0], attempt.verdict.marks
    given = {mark.attribute for mark in marks if mark.entry == item.id or mark.attribute == TOTAL}
    details = (detail for ask in part.asks for detail in details_for(item, ask) if detail.kind in ("date", "duration"))
    lacks_the_price = PRICE in part.asks and bool(item.prices) and given.isdisjoint({PRICE, TOTAL})
    # Code reads stock only in English, so in other languages the second opinion sees to it.
    is_read = not attempt.opinion or is_english(attempt.draft.text)
    hides_its_stock = is_sold_out(item) and is_read and all(each.kind != STOCK for each in attempt.verdict.findings)
    return lacks_the_price or hides_its_stock or any(detail.name not in given for detail in details)
