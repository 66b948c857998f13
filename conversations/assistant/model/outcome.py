"""Turns the model's work into the reply, with its sources, and into the plan whose side effects are applied."""

from dataclasses import replace

from django.utils.translation import gettext

from catalog.records import ITEM, Record
from conversations.assistant.attributes import PRICE, STOCK, details_for
from conversations.assistant.check import Level
from conversations.assistant.check.figures import TOTAL
from conversations.assistant.check.passages import content_words, is_english
from conversations.assistant.check.wording import COURTESY
from conversations.assistant.formatting import is_sold_out
from conversations.assistant.model.prompt import Voice
from conversations.assistant.model.writer import Attempt, Writer
from conversations.assistant.offline.plan import Chat, Clarify, Gap, Handoff, Items, Missing, Outcome, Part, Plan, Quote
from conversations.assistant.offline.quoter.compose import OFFER, compose
from conversations.assistant.reply import Author, Reply, marks_in, pointers_of, quoted_reply

MAX_SOURCES = 12


def needs_the_model(plan: Plan, voice: Voice) -> bool:
    asks_for_a_person = any(isinstance(part, Handoff) and not part.is_complaint for part in plan.parts)
    return not (plan.order_intent or asks_for_a_person or (voice.quotes_policies and plan.quotes))


def reply_of(writer: Writer) -> tuple[Plan, Reply]:
    """Returns the plan to apply and the reply to send, which is the quoter's if no draft passed.

    Call it with the conversation's language active.
    """
    plan = replace(writer.plan, noticed=(*writer.plan.noticed, *writer.noticed))
    attempt = writer.passed
    if attempt is None:
        if writer.action:
            plan = replace(plan, parts=(writer.action,))
        objections = writer.attempts[0].objections if writer.attempts else []
        return plan, replace(quoted_reply(plan, writer.today), violations=tuple(objections))
    entries = _entries(attempt, writer)
    if not (attempt.draft.text or (entries and writer.voice.quotes_policies)):
        return plan, quoted_reply(plan, writer.today)

    parts = _parts(attempt, entries, writer)
    additions = replace(plan, parts=tuple(_additions(attempt, parts, writer)))
    new_parts = [part for part in additions.parts if part not in parts]
    plan = replace(plan, parts=(*parts, *new_parts))
    text = attempt.draft.text
    marks = attempt.verdict.marks
    if additions.parts:
        added_text = compose(additions, writer.today)
        text = f"{text}\n\n{added_text}".lstrip()
        shift = len(text) - len(added_text)
        for mark in marks_in(added_text, additions, writer.today):
            marks.append(replace(mark, start=mark.start + shift, end=mark.end + shift))
    elif attempt.draft.outcome is Outcome.UNKNOWN and not writer.completions[0].had_tools:
        # A model without tools cannot act on a "yes" to its offer of a person, and code knows only its own offer.
        text = f"{text}\n\n{gettext(OFFER)}"

    sources_by_id = {record.id: record for record in reversed(plan.sources)}
    sources = list(reversed(sources_by_id.values()))
    reply = Reply(
        text,
        plan.outcome,
        tuple(sources),
        tuple(plan.suggestions),
        pointers_of(plan, sources),
        tuple(mark for mark in marks if mark.entry in sources_by_id),
        Author.MODEL_AND_QUOTER if additions.parts else Author.MODEL,
        quotes=tuple(plan.quotes),
    )
    return plan, reply


def _entries(attempt: Attempt, writer: Writer) -> list[Record]:
    """Returns the entries that the draft names, in order, then those it cites, or if none, those that bore it out."""
    verdict = attempt.verdict
    entry_ids = [entry for _, entry in verdict.named]
    if attempt.draft.citations:
        entry_ids += [entry for _, entry in attempt.draft.citations]
    else:
        entry_ids += [
            finding.entry for finding in verdict.findings if finding.entry and finding.level is Level.SUPPORTED
        ]
    records = [writer.evidence.records[entry] for entry in dict.fromkeys(entry_ids)]
    return [record for record in records if record.is_available][:MAX_SOURCES]


def _parts(attempt: Attempt, entries: list[Record], writer: Writer) -> list[Part]:
    """Describes what the draft says as the parts of a plan."""
    plan = writer.plan
    outcome = attempt.draft.outcome
    items = tuple(record for record in entries if record.kind == ITEM)
    planned_part = next((part for part in plan.item_parts if _is_about(part, items)), Items(()))
    if outcome is Outcome.CHAT:
        chats = [part for part in plan.parts if isinstance(part, Chat)]
        return [chats[0] if chats else Chat("acknowledgement")]
    if outcome is Outcome.CLARIFY:
        return [Clarify(items, planned_part.asks)]
    if outcome is Outcome.UNKNOWN:
        searched = tuple(item for item in items if item.id in writer.evidence.subjects)
        others = tuple(item for item in items if item not in searched)
        return [Missing(Gap.DETAIL, alternatives=others, searched=searched)]
    if not entries:
        if writer.action:
            return []
        return [part for part in plan.parts if not isinstance(part, Handoff)] or [Chat("")]
    parts: list[Part] = []
    if items:
        is_the_plans_list = [item.id for item in items] == [item.id for item in planned_part.records]
        parts.append(Items(items, planned_part.asks, search=planned_part.search if is_the_plans_list else None))
    parts += [_quote(record, attempt, writer) for record in entries if record.kind != ITEM]
    return parts


def _is_about(part: Items, items: tuple[Record, ...]) -> bool:
    return not {record.id for record in part.records}.isdisjoint(item.id for item in items)


def _quote(record: Record, attempt: Attempt, writer: Writer) -> Quote:
    """Quotes, for the source card, the section that has most of the words of the draft and the question."""
    words = content_words(f"{attempt.draft.text} {writer.plan.question}")
    (whole,) = writer.catalogue.read([record.id])  # The evidence may have only some of its sections.
    best = max(record.sections, key=lambda section: len(words & content_words(f"{section.heading} {section.text}")))
    subjects = (writer.evidence.records[entry] for entry in writer.evidence.subjects)
    item = next((subject for subject in subjects if subject.kind == ITEM), None)
    return Quote(whole, whole.sections.index(best), best.text, item)


def _additions(attempt: Attempt, parts: list[Part], writer: Writer) -> list[Part]:
    """What code says after the draft: a figure that it left out, the shop's own words, or that a person is called."""
    plan = writer.plan
    draft = attempt.draft
    additions: list[Part] = []
    if writer.voice.quotes_policies:
        additions += [part for part in parts if isinstance(part, Quote)]
    # A model without tools cannot hand a complaint over.
    has_a_complaint = any(isinstance(part, Handoff) for part in plan.parts)
    if writer.action or (has_a_complaint and not writer.completions[0].had_tools):
        note = writer.action.note if isinstance(writer.action, Handoff) else ""
        return [*additions, Handoff(note=note)]
    if draft.outcome:
        return additions
    is_only_courtesy = all(finding.kind == COURTESY for finding in attempt.verdict.findings)
    if draft.text and is_only_courtesy and not draft.citations:
        return [part for part in plan.parts if isinstance(part, Items | Quote)]
    shown_items = tuple(record for part in parts if isinstance(part, Items) for record in part.records)
    additions += [part for part in plan.item_parts if _is_about(part, shown_items) and _lacks_a_figure(part, attempt)]
    return additions


def _lacks_a_figure(part: Items, attempt: Attempt) -> bool:
    """Whether a draft about one item omits a price, date or duration that was asked for, or that it is sold out."""
    if len(part.records) > 1 or part.search:
        return False
    item = part.records[0]
    verdict = attempt.verdict
    given_attributes = {mark.attribute for mark in verdict.marks if mark.entry == item.id or mark.attribute == TOTAL}
    if PRICE in part.asks and item.prices and given_attributes.isdisjoint({PRICE, TOTAL}):
        return True
    # Code reads stock only in English, so in other languages the second opinion sees to it.
    code_checks_stock = not attempt.opinion or is_english(attempt.draft.text)
    if is_sold_out(item) and code_checks_stock and all(finding.kind != STOCK for finding in verdict.findings):
        return True
    details = (detail for ask in part.asks for detail in details_for(item, ask))
    return any(detail.kind in ("date", "duration") and detail.name not in given_attributes for detail in details)
