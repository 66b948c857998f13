"""The quoter's evidence: the entries that answer, and those of the latest replies, all read now."""

from dataclasses import replace

from catalog.records import Record
from conversations.assistant.evidence.cutting import sections_within
from conversations.assistant.memory.buffer import Memory
from conversations.assistant.offline.plan import Missing, Plan, Quote
from conversations.assistant.protocols import Catalogue, read_refs

RECENT_ITEMS = 3
TEXT_LENGTH = 3000  # characters of one entry


def quoted_sources(plan: Plan) -> dict[int, Record]:
    """The plan's sources, cut to the parts round what is quoted."""
    sources: dict[int, Record] = {}
    for item_part in plan.item_parts:
        for record in item_part.records:
            # An item that is in two parts may be there for different variants, so it keeps them all.
            item = record.narrowed(()) if record.id in sources else record
            sources[item.id] = replace(item, body=f"{item_part.excerpt}\n{item.body[:TEXT_LENGTH]}".strip())
    for part in plan.quotes:
        numbers = sorted(sections_within(part.record, [part.section], TEXT_LENGTH))
        earlier = sources[part.record.id].sections if part.record.id in sources else ()
        sections = dict.fromkeys([*earlier, *(part.record.sections[number] for number in numbers)])
        sources[part.record.id] = replace(part.record, body="", sections=tuple(sections))
    return sources


def gather_evidence(plan: Plan, memory: Memory, catalogue: Catalogue) -> list[Record]:
    """The plan's sources, then the other entries that it mentions, then the items of the last two replies."""
    evidence = {record.id: record for record in plan.sources}
    subjects = [part.item for part in plan.parts if isinstance(part, Quote | Missing) and part.item]
    latest_replies = list(memory.showing_items())[:2]
    recent_refs = {ref.entry: ref for reply in latest_replies for ref in reply.shown}
    recent_items = read_refs(catalogue, list(recent_refs.values())[:RECENT_ITEMS])
    for record in (*subjects, *plan.suggestions, *recent_items):
        evidence.setdefault(record.id, record)
    return list(evidence.values())
