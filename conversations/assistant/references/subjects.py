"""Finds the items that a question is about: by name, by their place in a list, or as the subject so far."""

from dataclasses import dataclass, replace

from catalog.figures import Kind
from catalog.records import Ref
from catalog.text.words import name_words, singular, words
from conversations.assistant.attributes import OF_VARIANTS
from conversations.assistant.language import ATTRIBUTE_NAMES, ATTRIBUTE_WORDS, is_unit_of_sale
from conversations.assistant.memory.buffer import BufferMessage, Memory
from conversations.assistant.protocols import Catalogue, read_refs
from conversations.assistant.quoter.labels import marks_of
from conversations.assistant.references.questions import ParsedMessage
from conversations.assistant.references.tokens import Token, tag

MAX_CANDIDATES = 8


@dataclass(frozen=True)
class Subject:
    refs: tuple[Ref, ...] = ()
    origin: BufferMessage | None = None  # The message in the buffer that explained the reference.
    is_sure: bool = True  # If not, `refs` are the candidates to ask about.
    is_pointed_at: bool = True  # If not, it is only what was being discussed.
    category: str = ""  # Picked from a list of categories.


def find_subject(question: ParsedMessage, memory: Memory, catalogue: Catalogue) -> Subject:
    is_listed = any(
        ref in reply.shown for reply in memory.showing_items() for ref in catalogue.lexicon.named(question.message)
    )
    if question.message.strip() in catalogue.lexicon.categories() and not is_listed:
        return Subject(category=question.message.strip())  # A category's button, whatever its words mean.
    pointed = _by_place(question, memory, catalogue) or _by_price(question, memory) or _other(question, memory)
    for token in question.tokens:
        _tag_part_of_a_title(token, question, memory, catalogue)
    named = [_one_of(token.refs, question, memory, catalogue) for token in question.tagged("name")]
    found, current = [pointed, *named] if pointed else named, memory.subject()
    if unsure := next((each for each in found if not each.is_sure), None):
        return unsure
    if len(found) == 1 and question.tagged("compare") and len(found[0].refs) == 1 and current and not question.topic:
        found.insert(0, Subject(current.shown[:1], current))  # "Compare it with the third."
    if found:
        refs = tuple(dict.fromkeys(ref for each in found for ref in each.refs))
        return replace(found[0], refs=refs, origin=next((each.origin for each in found if each.origin), None))
    if question.tagged("both", "compare") and (group := latest_group(memory)).refs:
        return replace(group, is_pointed_at=bool(question.tagged("both", "them")) or not question.topic)
    latest = current or next(memory.showing_items(), None)
    return Subject(latest.shown if latest else (), latest, is_sure=bool(current), is_pointed_at=False)


def latest_group(memory: Memory) -> Subject:
    """The list that the current subject came from, or else the last two items discussed."""
    listed, discussed = memory.latest_list(), memory.discussed()[:2]
    since = {ref.entry for ref, reply in discussed if not listed or reply.seq > listed.seq or not reply.seq}
    if listed and listed.shown and since <= {ref.entry for ref in listed.shown}:
        return Subject(listed.shown, listed)
    return Subject(tuple(ref for ref, _ in discussed[::-1]), discussed[1][1]) if len(discussed) == 2 else Subject()


def _by_place(question: ParsedMessage, memory: Memory, catalogue: Catalogue) -> Subject | None:
    listed, discussed = memory.latest_list(), memory.discussed()[::-1]
    places = [n for token in question.tokens for n in _places(token, question, bool(listed), catalogue)]
    shown = (listed.pointers.categories or listed.shown) if listed else [ref for ref, _ in discussed]
    origin = listed or (discussed[0][1] if discussed else None)
    picked = [shown[place - (place > 0)] for place in places if 0 < abs(place) <= len(shown)]
    if len(picked) < len(places):
        return Subject(listed.shown if listed else (), origin, is_sure=False)
    refs = tuple(each for each in picked if isinstance(each, Ref))
    if listed and refs and any(token.is_negated for token in question.tagged("place")):  # "Not the first one."
        return Subject(others := tuple(ref for ref in listed.shown if ref not in refs), origin, len(others) == 1)
    return Subject(refs, origin, category="" if refs else str(picked[0])) if picked else None


def _places(token: Token, question: ParsedMessage, has_list: bool, catalogue: Catalogue) -> list[int]:
    before, after = question.beside(token, -1), question.beside(token, 1)
    is_a_number = any(
        each.kind is Kind.NUMBER and (each.start, each.end) == (token.start, token.end) for each in question.figures
    )
    if has_list and is_a_number and token.is_topic and token.word.isdecimal() and len(token.word) < 3:
        is_numbered = before.tag in ("numbered", "unwanted") or question.message[token.start - 1 : token.start] == "#"
        is_bare = all(each.word.isdecimal() for each in question.topic) and not before.is_in("preposition", "locative")
        if is_numbered or (is_bare and not (after.is_in("preposition") or question.tagged("them"))):
            tag([token], "place", token.word)
            return [int(token.word)]
    if token.tag != "place" or not token.opens:
        return []
    while after.tag == "place" and not after.opens:
        after = question.beside(after, 1)
    is_alone = not after.word and (not before.word or before.is_in("joiner"))
    is_listed = not after.is_topic or (has_list and catalogue.lexicon.has_word(singular(after.word)))
    if after.is_product_noun or is_alone or (before.is_in("definite") and is_listed):
        tag([after] if after.is_topic else [], "kind")  # "The last mower".
        return list(map(int, token.value.split()))
    token.tag = ""  # "My first bike", "does it last".
    return []


def _by_price(question: ParsedMessage, memory: Memory) -> Subject | None:
    """What was shown at a price, whatever it costs now: "the ₹12,000 one", "two courses at ₹12,000"."""
    for figure in question.figures:
        tokens = question.tokens_of(figure)
        if figure.kind not in (Kind.MONEY, Kind.NUMBER) or not tokens or tokens[0].tag or question.tagged("it"):
            continue
        before, after = question.beside(tokens[0], -1), question.beside(tokens[-1], 1)
        for reply in memory.showing_items() if before.is_in("definite", "preposition") else ():
            if ids := [entry for entry, amount in reply.pointers.price_labels if amount in figure.numbers]:
                tag(tokens, "figure")
                is_singular = after.is_in("one") and singular(after.word) == after.word
                return Subject(tuple(map(Ref, ids)), reply, is_sure=len(ids) == 1 or not is_singular)
    return None


def _other(question: ParsedMessage, memory: Memory) -> Subject | None:
    for token in question.tagged("other", "others", "previous"):
        noun, discussed = question.beside(token, 2), memory.discussed()
        if noun.is_topic or noun.value in OF_VARIANTS or (question.topic and not memory.latest_answer()):
            continue  # "The other day", "the other colour".
        if token.tag == "previous":
            return Subject((discussed[1][0],), discussed[1][1]) if discussed[1:] else Subject(is_sure=False)
        group, current = latest_group(memory), memory.subject()
        own = current.shown[0].entry if current and len(current.shown) == 1 else None
        others = tuple(ref for ref in group.refs if ref.entry != own)
        return Subject(others, group.origin, is_sure=len(others) == 1 or (bool(others) and token.tag == "others"))
    return None


def _tag_part_of_a_title(first: Token, question: ParsedMessage, memory: Memory, catalogue: Catalogue) -> None:
    """Neighbouring words that one title holds, where they point at an item: "the blender one", "Kryptonite Mini"."""
    lexicon, before, current = catalogue.lexicon, question.beside(first, -1), memory.subject()
    if first.is_negated or first.is_in("definite") or before.is_topic or before.is_in("indefinite", "possessive"):
        return
    run, ids, after = list[Token](), set[int](), first
    while after.is_topic or (after.word and not after.tag and question.beside(after, 1).is_in("one")):
        titled = lexicon.with_word(singular(after.word))
        if not (titled := titled & ids if run else titled):
            break
        run, ids, after = [*run, after], titled, question.beside(after, 1)
    said, picks = [singular(token.word) for token in run], after.is_in("one")
    own = lexicon.names.get(current.shown[0].entry) if current and len(current.shown) == 1 and not picks else None
    known = {*own.words, *name_words(own.category)} if own else set()
    # What a title ends with is the thing itself, though the word has another use: "the fork", and "fork out".
    heads = {word for id_ in ids for word in lexicon.names[id_].words[-1:]} if before.is_in("definite") else set()
    heads -= ATTRIBUTE_NAMES  # "The street address" asks, though a title may end in "Street".
    if all(word in known or word in ATTRIBUTE_WORDS - heads or is_unit_of_sale(word) for word in said):
        return  # "The price of the room", said of a hotel.
    is_definite = picks or before.is_in("introduces_a_name") or bool(question.tagged("compare"))
    if said[-1] != run[-1].word and (len(ids) > 1 or (lexicon.is_kind(said[-1]) and not is_definite)):
        return  # A plural asks for a list.
    meant = ids & {ref.entry for reply in memory.showing_items() for ref in reply.shown if is_definite}
    if not meant and len(ids) <= MAX_CANDIDATES and not (lexicon.is_category(said) or all(map(lexicon.is_kind, said))):
        # A small part of a long title is as likely to be an ordinary word.
        shares = {id_: len(run) / len(lexicon.names[id_].words) for id_ in ids}
        is_rare = any(word.isalpha() and not catalogue.is_word(word) for word in said)
        is_rare &= is_definite or not (own and question.tagged("it"))  # "Is it dishwasher safe?"
        least = 0 if picks else 0.2 if is_rare else 0.3 if is_definite and not after.is_topic else 1
        meant = {id_ for id_ in ids if shares[id_] == 1} or (ids if max(shares.values()) >= least else set())
    # In a long message, a doubtful name is left to the search.
    if len(meant) == 1 or (meant and len(question.topic) <= len(run) + 1):
        tag(run, "name", refs=tuple(map(Ref, sorted(meant))))


def _one_of(refs: tuple[Ref, ...], question: ParsedMessage, memory: Memory, catalogue: Catalogue) -> Subject:
    """Tells apart the items that share a name: by the question's other words, then by what was shown last."""
    if len(refs) == 1:
        return Subject(refs)
    said = {token.word for token in question.tokens if token.is_topic or len(token.word) == 1}
    values = {item.ref: marks_of(item).values() for item in read_refs(catalogue, refs[: 4 * MAX_CANDIDATES])}
    marks = {ref: said.intersection(words(" ".join(own))) for ref, own in values.items()}
    labelled = tuple(ref for ref, own in values.items() if any(f"({mark})" in question.message for mark in own))
    best = labelled or tuple(ref for ref, own in marks.items() if len(own) == max(map(len, marks.values())))
    if len(best) == 1:
        tag([token for token in question.topic if token.word in marks[best[0]]], "figure")
        return Subject(best)
    for reply in memory.showing_items():
        if shown := [ref for ref in reply.shown if ref.entry in {each.entry for each in best}]:
            return Subject(tuple(shown), reply, is_sure=len(shown) == 1)
    return Subject(best[:MAX_CANDIDATES], is_sure=False)
