"""Decides which items a question is about, from its own words and from what the buffer's replies showed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import pairwise

from catalog.records import ITEM, Filter, Record, Ref
from catalog.text.words import code_of, name_words
from conversations.assistant.attributes import PRICE
from conversations.assistant.evidence import listing
from conversations.assistant.memory.buffer import BufferMessage, Memory
from conversations.assistant.offline.references.names import INDEFINITE, tag_partial_names
from conversations.assistant.offline.references.places import index_of, read_places
from conversations.assistant.offline.references.questions import Question, Token
from conversations.assistant.protocols import Catalogue, read_refs

REPLIES_IN_VIEW = 8


class Link(Enum):
    """How the question is tied to its subject."""

    PICKED = auto()  # By a name, a code, a place or "the other one".
    PRICED = auto()  # By a price.
    POINTED = auto()  # By "it" or "those".
    ASSUMED = auto()  # By nothing but the last reply.
    LOST = auto()  # It picks something that is not there. The subject is what it might have picked from.


@dataclass(frozen=True)
class Subject:
    link: Link
    records: tuple[Record, ...] = ()  # Items, unless a policy or FAQ was picked from a list.
    origin: BufferMessage | None = None  # The message that was needed to tell.
    category: str = ""  # If that is what was picked from a list.
    is_deleted: bool = False  # What was shown has left the catalogue without a trace.


def find_subject(question: Question, memory: Memory, catalogue: Catalogue) -> Subject:
    replies = list(memory.showing_items())[:REPLIES_IN_VIEW]
    in_view = [read_refs(catalogue, reply.shown) for reply in replies]
    current = _current(memory, catalogue)
    picked = _by_place(question, memory, catalogue)
    tag_partial_names(question, in_view, catalogue)
    picked = picked or _by_contrast(question, current, memory, catalogue)

    named = tuple(dict.fromkeys(read_refs(catalogue, _named_refs(question))))
    name = " ".join(token.text for token in question.tagged("name"))
    if len(named) > 1 and catalogue.lexicon.with_code(code_of(name)):
        return Subject(Link.LOST, named)  # Several items share this code, which is meant to tell them apart.
    if picked and not (named and picked.link is Link.LOST):
        is_the_noun = bool(set(named) & set(picked.records)) or len(named) > 1  # "The other mower".
        if not is_the_noun:
            picked = replace(picked, records=(*picked.records, *named))
        return _compared(picked, current, question)
    if named:
        origin = _origin_of_a_name(question, replies, catalogue)
        return _compared(Subject(Link.PICKED, named, origin), current, question)
    if priced := _by_price(question, current, replies, catalogue):
        return priced
    if len(current.records) < 2 and (several := _several(question, current, memory, catalogue)):
        return several
    is_pointed = _has_a_pronoun(question) or _says_the_thing(question)
    return replace(current, link=Link.POINTED if is_pointed else Link.ASSUMED)


def _compared(picked: Subject, current: Subject, question: Question) -> Subject:
    """Adds the item under discussion to the only one picked, in "how does it compare with the third?"."""
    joins_it = question.tagged("it") and question.tagged("comparative", "both") and not question.tagged("seek")
    if (question.tagged("compare") or joins_it) and len(picked.records) == len(current.records) == 1:
        records = tuple(dict.fromkeys([*current.records, *picked.records]))
        return replace(picked, records=records, origin=picked.origin or current.origin)
    return picked


def _named_refs(question: Question) -> list[Ref]:
    """The items named. A code that follows a name says which of that name is meant: "Rioja (R-2)"."""
    refs: list[Ref] = []
    for token in question.tagged("name"):
        following = {ref.entry for ref in question.next(token).refs}
        if not (following and following <= {ref.entry for ref in token.refs}):
            refs += token.refs
    return refs


def _current(memory: Memory, catalogue: Catalogue) -> Subject:
    """The items of the latest reply that had any, unless the customer has moved on since."""
    for message in reversed(memory.messages):
        shown = read_refs(catalogue, message.shown)
        items = tuple(record for record in shown if record.kind == ITEM)
        if items and (shown[0].kind == ITEM or message.pointers.drops_subject):
            return Subject(Link.ASSUMED, items, message)
        if message.pointers.items and not shown:
            return Subject(Link.ASSUMED, (), message, is_deleted=True)
        if message.pointers.drops_subject:
            return Subject(Link.ASSUMED, (), message)
    return Subject(Link.ASSUMED)


def _has_a_pronoun(question: Question) -> bool:
    """Whether it points at the subject. "Which" does so only with no noun after it, and "a mic that lasts" never."""
    for token in question.tagged("it", "them", "both", "compare"):
        following = question.next(token)
        if token.text in ("that", "which") and following.text and _follows_a_new_thing(token, question):
            continue
        if token.text != "which" or not (following.is_topic or following.is_product_noun):
            return True
    return False


def _follows_a_new_thing(token: Token, question: Question) -> bool:
    previous = question.previous(token)
    if previous.text in ("something", "anything") or previous.is_product_noun:
        return True
    return previous.is_topic and any(other.text.split()[-1] in INDEFINITE for other in question.before(token)[:3])


def _says_the_thing(question: Question) -> bool:
    """Whether it has a phrase such as "the course" or "the blue one"."""
    for token in question.tokens:
        if token.is_product_noun and "the" in [other.text for other in question.before(token)[:3]]:
            return token.is_one or question.previous(token).text == "the"
    return False


def _latest_list(memory: Memory) -> tuple[Sequence[Ref], BufferMessage | None]:
    """The latest reply with several entries or categories. Failing that, the items that came up one by one.

    Entries that were only offered are no list once the customer has gone on to another item.
    """
    shown_since: set[int] = set()
    for message in reversed(memory.messages):
        was_passed_over = message.pointers.offered and not shown_since <= {ref.entry for ref in message.listed}
        if (len(message.listed) > 1 and not was_passed_over) or message.pointers.categories:
            return message.listed, message
        shown_since.update(ref.entry for ref in message.pointers.items)
    discussed = memory.discussed()[::-1]
    return [ref for ref, _ in discussed], discussed[0][1] if discussed else None


def _by_place(question: Question, memory: Memory, catalogue: Catalogue) -> Subject | None:
    refs, origin = _latest_list(memory)
    records = read_refs(catalogue, refs)
    listed_words = {word for record in records for word in name_words(f"{record.title} {record.category}")}
    places = read_places(question, listed_words)
    if not places:
        return None
    categories = origin.pointers.categories if origin and not refs else ()
    indexes = [index_of(place, len(categories or refs)) for place in places]
    found = [index for index in indexes if index is not None]
    if len(found) < len(places):
        return Subject(Link.LOST, tuple(records), origin)
    if categories:
        return Subject(Link.PICKED, (), origin, categories[found[0]])
    picked = [refs[index] for index in found]
    if any(token.tag == "except" for token in question.before(question.tagged("place")[0])[:2]):
        picked = [ref for ref in refs if ref not in picked]
    return Subject(Link.PICKED, tuple(read_refs(catalogue, picked)), origin)


def _by_contrast(question: Question, current: Subject, memory: Memory, catalogue: Catalogue) -> Subject | None:
    """Resolves "the other one", "the next one" and "the previous one"."""
    for token in question.tagged("other"):
        if question.next(token).tag in ("cue", "weak_cue") and question.next(token).value != PRICE:
            token.tag = "it"  # "The other colour".
    if not question.tagged("other", "next", "previous"):
        return None
    ids = {record.id for record in current.records}
    refs, origin = _latest_list(memory)
    is_of_the_list = len(ids) == 1 and ids <= {ref.entry for ref in refs}
    earlier = [(ref, message) for ref, message in memory.discussed() if ref.entry not in ids]
    others = [ref for ref in refs if ref.entry not in ids]
    if question.tagged("next"):
        following = [later for ref, later in pairwise(refs) if is_of_the_list and ref.entry in ids]
        return Subject(Link.PICKED, tuple(read_refs(catalogue, following)), origin) if following else None
    if question.tagged("other") and is_of_the_list and origin and len(origin.listed) > 1:
        # Of a longer list, "the other one" is the one that was also looked at.
        also_seen = [ref for ref, message in earlier[:1] if ref in others and message.seq > origin.seq]
        is_one = question.tagged("other")[0].text == "the other"
        return Subject(Link.PICKED, tuple(read_refs(catalogue, also_seen if is_one and also_seen else others)), origin)
    if earlier:
        ref, message = earlier[0]
        return Subject(Link.PICKED, tuple(read_refs(catalogue, [ref])), message)
    return Subject(Link.LOST, current.records, current.origin)


def _several(question: Question, current: Subject, memory: Memory, catalogue: Catalogue) -> Subject | None:
    """Resolves "both" and "which of those", when the last reply showed only one item."""
    refs, origin = _latest_list(memory)
    is_a_list = origin is not None and len(origin.listed) > 1
    is_of_the_list = is_a_list and {record.id for record in current.records} <= {ref.entry for ref in refs}
    is_of_those = any(
        question.previous(token).text == "of" and not question.previous(question.previous(token)).figure
        for token in question.tagged("them")
    )
    ranks = question.tagged("superlative", "comparative") and not question.tagged("seek")
    chooses = any(token.text in ("which", "which one", "one", "ones") for token in question.tokens)
    if not (question.tagged("both", "compare") or is_of_those or (ranks and chooses)):
        return None  # "They" may well be one pair of gloves, or a hotel.
    pair = memory.discussed()[:2][::-1]
    wants_a_pair = question.tagged("both", "compare") and len(refs) > 2
    if len(pair) == 2 and (wants_a_pair or not is_of_the_list):
        refs = [ref for ref, _ in pair]
        origin = pair[0][1]
    elif not is_of_the_list:
        return None
    return Subject(Link.POINTED, tuple(read_refs(catalogue, refs)), origin)


def _by_price(
    question: Question, current: Subject, replies: list[BufferMessage], catalogue: Catalogue
) -> Subject | None:
    """The items that were shown at a price which the question gives. Failing that, those that cost it now."""
    for token in question.tagged("figure"):
        amount = token.amount
        counts_something = not token.is_money and question.next(token).is_topic
        if amount is None or token.text.isalpha() or counts_something:
            continue
        is_about_the_subject = question.tagged("it") and question.next(token).text != "one"
        if is_about_the_subject and len(current.records) == 1:
            return None  # "Is it £30?"
        origin = None
        records: list[Record] = []
        for reply in replies:
            ids = {entry for entry, shown in reply.pointers.price_labels if shown == amount}
            if len(ids) > len(records) and (not records or question.tagged("compare", "both")):
                records = read_refs(catalogue, [ref for ref in reply.shown if ref.entry in ids])
                origin = reply
        if len(records) < (2 if question.tagged("compare") else 1) and _is_the_price_of_goods(token, question):
            priced_now, _ = listing.page(Filter(lowest=amount, highest=amount), listing.PAGE, catalogue)
            records = list({record.id: record for record in (*records, *priced_now)}.values())
        if records:
            token.tag = "condition"
            return Subject(Link.PRICED, tuple(records), origin)
    return None


def _is_the_price_of_goods(token: Token, question: Question) -> bool:
    """Whether the figure says which items are meant, as in "two courses at 12000". "I paid £30" does not."""
    previous = question.previous(token)
    if previous.value == "price" or previous.text == "at" or question.next(token).is_product_noun:
        return True
    if token.is_money and previous.text in ("the", "for"):
        return True
    is_of_goods = any(other.is_product_noun or other.tag in ("them", "both", "compare") for other in question.tokens)
    return is_of_goods and (token.is_money or bool(question.tagged("compare", "cue")))


def _origin_of_a_name(question: Question, replies: list[BufferMessage], catalogue: Catalogue) -> BufferMessage | None:
    """The reply that told which items a partial name means, if the name alone does not."""
    names = question.tagged("name")
    entries = {ref.entry for token in names for ref in token.refs}
    fitting = [catalogue.lexicon.with_word(word) for token in names for word in name_words(token.text)]
    is_whole = all(catalogue.lexicon.named(token.text) for token in names)
    if is_whole or (fitting and set.intersection(*fitting) == entries):
        return None
    return next((reply for reply in replies if entries <= {ref.entry for ref in reply.shown}), None)
