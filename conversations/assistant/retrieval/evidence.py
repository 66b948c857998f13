"""Gathers this turn's evidence: the entries that answer, and those of the latest replies, all read now."""

from dataclasses import replace

from catalog.evidence import ITEM, Record, Section
from conversations.assistant.memory.buffer import Memory
from conversations.assistant.plan import Missing, Plan, Quote
from conversations.assistant.protocols import Catalogue, read_refs

RECENT_ITEMS = 3
TEXT_BUDGET = 1600  # characters of one policy


def gather_evidence(plan: Plan, memory: Memory, catalogue: Catalogue) -> list[Record]:
    evidence: dict[int, Record] = {}
    for record in plan.sources:
        if record.kind == ITEM:
            evidence[record.id] = record.narrowed(()) if record.id in evidence else record
    for part in plan.quotes:
        earlier = evidence[part.record.id].sections if part.record.id in evidence else ()
        evidence[part.record.id] = replace(part.record, sections=tuple(dict.fromkeys(earlier + _sections_around(part))))
    in_view = [part.item for part in plan.parts if isinstance(part, Quote | Missing) and part.item]
    recent = list({ref.entry: ref for reply in list(memory.showing_items())[:2] for ref in reply.shown}.values())
    for record in (*in_view, *plan.suggestions, *read_refs(catalogue, recent[:RECENT_ITEMS])):
        evidence.setdefault(record.id, record if record.kind == ITEM else replace(record, sections=()))
    return list(evidence.values())


def _sections_around(part: Quote) -> tuple[Section, ...]:
    """The section that answers, with as many of its neighbours as fit."""
    sections = part.record.sections
    kept: list[int] = []
    length = 0
    for number in sorted(range(len(sections)), key=lambda number: (abs(number - part.section), -number)):
        length += len(sections[number].text)
        if kept and length > TEXT_BUDGET:
            break
        kept.append(number)
    return tuple(sections[number] for number in sorted(kept))
