"""Resolves pointing words to entries, from the buffer alone. Where more than one could be meant, it asks."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from catalog.evidence import Record, Ref
from conversations.assistant.language import root, roots
from conversations.assistant.memory.buffer import Memory, Remembered
from conversations.assistant.plan import Reference
from conversations.assistant.protocols import Catalogue, read_refs
from conversations.assistant.understanding.clause import DEFINITE, Clause, Token, take
from conversations.assistant.understanding.pointing import MIDDLE, Pointing

REPLIES_SEARCHED = 12


@dataclass(frozen=True)
class Resolved:
    records: tuple[Record, ...]
    is_sure: bool = True  # If not, the records are candidates to ask about.
    origin: Remembered | None = None


UNRESOLVED = Resolved((), is_sure=False)


@dataclass
class References:
    memory: Memory
    catalogue: Catalogue
    used: list[Reference] = field(default_factory=list)

    def note(self, clause: Clause, entries: Sequence[int], origin: Remembered | None) -> None:
        if origin and origin.seq:
            self.used.append(Reference(clause.typed, tuple(entries), origin.seq))

    def subject(self, pointing: Pointing) -> Resolved:
        """What "it", "they" or a bare "price?" means."""
        message = self.memory.subject()
        if pointing.at_product and pointing.back:
            message = next((m for m in self.memory.showing_items() if m.pointers.items), None)
        if message is None:
            latest = next(self.memory.showing_items(), None)
            return self._from(latest, latest.shown, is_sure=False) if latest else UNRESOLVED
        return self._from(message, message.shown, is_sure=len(message.shown) == 1 or not pointing.one or pointing.many)

    def by_place(self, places: list[int]) -> Resolved:
        message, refs = self._list_in_view()
        if not refs or (len(refs) == 1 and places not in ([1], [-1])):
            return self._from(message, refs, is_sure=False)
        indexes = [len(refs) // 2 if place == MIDDLE else place - 1 if place > 0 else place for place in places]
        is_sure = all(-len(refs) <= i < len(refs) for i in indexes) and (MIDDLE not in places or len(refs) % 2 == 1)
        return self._from(message, [refs[i] for i in indexes] if is_sure else refs, is_sure)

    def other(self, pointing: Pointing) -> Resolved:
        subject = self.memory.subject()
        message, refs = self.group()
        if subject is None or (len(subject.shown) > 1 and subject is message):
            return self._from(message, refs, is_sure=False)
        rest = [ref for ref in refs if not any(_same(ref, mine) for mine in subject.shown)]
        return self._from(message, rest, is_sure=len(rest) == 1 or (bool(rest) and pointing.many))

    def previous(self) -> Resolved:
        discussed = self.memory.discussed()
        if not discussed:
            return self._from(*self.group(), is_sure=False)
        subject = self.memory.subject()
        ref, message = discussed[1] if len(discussed) > 1 and subject is discussed[0][1] else discussed[0]
        return self._from(message, [ref])

    def both(self) -> Resolved:
        message, refs = self.group()
        discussed = self.memory.discussed()[:2]
        if len(refs) > 2 and message and len(discussed) == 2 and discussed[1][1].seq > message.seq:
            message, refs = discussed[1][1], [discussed[1][0], discussed[0][0]]
        return self._from(message, refs, is_sure=len(refs) == 2)

    def group(self) -> tuple[Remembered | None, list[Ref]]:
        """The items being weighed: the list that the subject came from, else the last two subjects."""
        listing, subject = self.memory.latest_list(), self.memory.subject()
        if listing and (subject is None or all(ref.entry in {r.entry for r in listing.shown} for ref in subject.shown)):
            return listing, list(listing.shown)
        if listing and len(self.memory.discussed()) < 2:
            return listing, list(listing.shown)
        discussed = self.memory.discussed()[:2]
        return discussed[-1][1] if discussed else None, [ref for ref, _ in reversed(discussed)]

    def by_price_label(self, amounts: Sequence[Decimal]) -> Resolved | None:
        """The items that were shown at this price, whatever they cost now."""
        found: dict[int, Remembered] = {}
        for message in self.memory.showing_items():
            labelled = [entry for entry, amount in message.pointers.price_labels if amount in amounts]
            if len(set(labelled)) > 1 and not found:
                return self._from(message, [Ref(entry) for entry in labelled])
            found |= dict.fromkeys(labelled, message)
        return self._from([*found.values()][-1], [Ref(entry) for entry in reversed(found)]) if found else None

    def by_description(self, clause: Clause) -> Resolved | None:
        """ "The design one", "that helmet", "the one for beginners". Takes the words if they fit the buffer."""
        for run in clause.topic_runs():
            following = clause.after(run[-1])
            is_one_for = (clause.before(run[0], 3), clause.before(run[0], 2)) == ("the", "one")
            is_loose = is_one_for or bool(following and following.word in ("one", "ones"))
            is_plural = (following if following and following.is_product_noun else run[-1]).is_plural
            # "The helmets" may be all that the shop has; "those helmets" are the ones shown.
            is_general = is_plural and clause.before(run[0]) == "the" and not is_loose
            is_definite = is_one_for or (clause.before(run[0]) in DEFINITE and not is_general)
            if is_definite and (resolved := self._described(run, is_loose, is_plural)):
                take(run)
                return resolved
        return None

    def _described(self, run: list[Token], is_loose: bool, is_plural: bool) -> Resolved | None:
        said = {root(token.word) for token in run}
        for message in list(self.memory.showing_items())[:REPLIES_SEARCHED]:
            records = [record for record in read_refs(self.catalogue, message.shown) if record.kind == "item"]
            for wording in (_title, _name, _all_about) if is_loose else (_title, _name):
                if fitting := [record for record in records if said <= roots(wording(record))]:
                    return Resolved(tuple(fitting), len(fitting) == 1 or is_plural, message)
        return None

    def _list_in_view(self) -> tuple[Remembered | None, list[Ref]]:
        if listing := self.memory.latest_list():
            return listing, list(listing.shown)
        in_order = {m.shown[0].entry: m for m in reversed(list(self.memory.showing_items()))}
        first = min(self.memory.showing_items(), key=lambda message: message.seq, default=None)
        return first, [message.shown[0] for message in in_order.values()]

    def _from(self, message: Remembered | None, refs: Sequence[Ref], is_sure: bool = True) -> Resolved:
        return Resolved(tuple(read_refs(self.catalogue, refs)), is_sure and bool(refs), message)


def _same(a: Ref, b: Ref) -> bool:
    return a.entry == b.entry and (not a.offers or not b.offers or a.offers == b.offers)


def _title(item: Record) -> str:
    return item.title


def _name(item: Record) -> str:
    return f"{item.title} {item.category}"


def _all_about(item: Record) -> str:
    extras = [*(detail.shown for detail in item.details), *(offer.label for offer in item.offers)]
    return " ".join([_name(item), item.body, item.keywords, *extras])
