"""Finds the items that a question is about: by name, by their place in a list, or as the subject so far."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from catalog.figures import Kind
from catalog.records import Ref
from catalog.text.lexicon import Lexicon, Name
from catalog.text.words import name_words, singular, words
from conversations.assistant.attributes import OF_VARIANTS
from conversations.assistant.language import ATTRIBUTE_NAMES, ATTRIBUTE_WORDS, is_unit_of_sale
from conversations.assistant.memory.buffer import BufferMessage, Memory
from conversations.assistant.offline.quoter.labels import marks_of
from conversations.assistant.offline.references.questions import ParsedMessage
from conversations.assistant.offline.references.tokens import Token, tag
from conversations.assistant.protocols import Catalogue, read_refs

MAX_CANDIDATES = 8


@dataclass(frozen=True)
class Subject:
    refs: tuple[Ref, ...] = ()
    origin: BufferMessage | None = None  # The message in the buffer that explained the reference.
    is_sure: bool = True  # If not, `refs` are the candidates to ask about.
    is_pointed_at: bool = True  # If not, it is only what was being discussed.
    category: str = ""  # Picked from a list of categories.


def find_subject(question: ParsedMessage, memory: Memory, catalogue: Catalogue) -> Subject:
    is_a_shown_item = _names_a_shown_item(question.message, memory, catalogue)
    if question.message.strip() in catalogue.lexicon.categories() and not is_a_shown_item:
        return Subject(category=question.message.strip())  # A category's button, whatever its words mean.

    subjects = _explicit_subjects(question, memory, catalogue)
    for subject in subjects:
        if not subject.is_sure:
            return subject
    current = memory.subject()
    is_one_item = len(subjects) == 1 and len(subjects[0].refs) == 1
    if is_one_item and question.tagged("compare") and current and not question.topic:
        subjects.insert(0, Subject(current.shown[:1], current))  # "Compare it with the third."
    if subjects:
        refs = tuple(dict.fromkeys(ref for subject in subjects for ref in subject.refs))
        origins = [subject.origin for subject in subjects if subject.origin]
        return replace(subjects[0], refs=refs, origin=origins[0] if origins else None)

    if question.tagged("both", "compare"):
        group = latest_group(memory)
        if group.refs:
            return replace(group, is_pointed_at=bool(question.tagged("both", "them")) or not question.topic)
    latest = current or next(memory.showing_items(), None)
    return Subject(latest.shown if latest else (), latest, is_sure=bool(current), is_pointed_at=False)


def _names_a_shown_item(message: str, memory: Memory, catalogue: Catalogue) -> bool:
    """Whether the whole message is the title or code of an item that a reply showed."""
    return any(ref in reply.shown for reply in memory.showing_items() for ref in catalogue.lexicon.named(message))


def _explicit_subjects(question: ParsedMessage, memory: Memory, catalogue: Catalogue) -> list[Subject]:
    """What the question points at, as "the second one" does, and then each item that it names."""
    subjects = []
    if subject := _by_place(question, memory, catalogue) or _by_price(question, memory) or _other(question, memory):
        subjects.append(subject)
    for token in question.tokens:
        _tag_part_of_a_title(token, question, memory, catalogue)
    for token in question.tagged("name"):
        subjects.append(_among_namesakes(token.refs, question, memory, catalogue))
    return subjects


def latest_group(memory: Memory) -> Subject:
    """The list that the current subject came from, or else the last two items discussed."""
    last_list = memory.latest_list()
    discussed = memory.discussed()[:2]
    if last_list and last_list.shown:
        # A reply whose seq is 0 answers an earlier part of this message, so it is newer than any other.
        ids_since = {ref.entry for ref, reply in discussed if reply.seq > last_list.seq or not reply.seq}
        if ids_since <= {ref.entry for ref in last_list.shown}:
            return Subject(last_list.shown, last_list)
    if len(discussed) < 2:
        return Subject()
    newer_ref, _ = discussed[0]
    older_ref, older_reply = discussed[1]
    return Subject((older_ref, newer_ref), older_reply)


def _by_place(question: ParsedMessage, memory: Memory, catalogue: Catalogue) -> Subject | None:
    """What the question picks by place: from the last list, or with no list from the items discussed so far."""
    last_list = memory.latest_list()
    places = []
    for token in question.tokens:
        places += _places(token, question, bool(last_list), catalogue)
    if not places:
        return None

    choices: Sequence[Ref | str]
    origin: BufferMessage | None
    if last_list:
        choices = last_list.pointers.categories or last_list.shown
        origin = last_list
    else:
        oldest_first = memory.discussed()[::-1]
        choices = [ref for ref, _ in oldest_first]
        origin = oldest_first[0][1] if oldest_first else None
    if not all(0 < abs(place) <= len(choices) for place in places):
        return Subject(last_list.shown if last_list else (), origin, is_sure=False)

    # Places count from 1, or from -1 at the end.
    picks = [choices[place - 1] if place > 0 else choices[place] for place in places]
    refs = tuple(pick for pick in picks if isinstance(pick, Ref))
    if not refs:
        return Subject(origin=origin, category=str(picks[0]))
    if last_list and any(token.is_negated for token in question.tagged("place")):  # "Not the first one."
        others = tuple(ref for ref in last_list.shown if ref not in refs)
        return Subject(others, origin, is_sure=len(others) == 1)
    return Subject(refs, origin)


def _places(token: Token, question: ParsedMessage, has_list: bool, catalogue: Catalogue) -> list[int]:
    """The places in a list that the token stands for. Its tag is set or cleared to match."""
    if has_list and _is_a_list_number(token, question):
        tag([token], "place", token.word)
        return [int(token.word)]
    if token.tag != "place" or not token.opens:
        return []
    before = question.beside(token, -1)
    after = question.beside(token, 1)
    while after.tag == "place" and not after.opens:
        after = question.beside(after, 1)
    is_alone = not after.word and (not before.word or before.is_in("joiner"))
    may_be_listed = not after.is_topic or (has_list and catalogue.lexicon.has_word(singular(after.word)))
    if after.is_product_noun or is_alone or (before.is_in("definite") and may_be_listed):
        if after.is_topic:
            tag([after], "kind")  # "The last mower".
        return [int(place) for place in token.value.split()]
    token.tag = ""  # "My first bike", "does it last".
    return []


def _is_a_list_number(token: Token, question: ParsedMessage) -> bool:
    """Whether the token is a number that picks from a list: "number 2", "#3", or a bare "2"."""
    is_a_number = any(
        figure.kind is Kind.NUMBER and figure.start == token.start and figure.end == token.end
        for figure in question.figures
    )
    if not (is_a_number and token.is_topic and token.word.isdecimal() and len(token.word) < 3):
        return False
    before = question.beside(token, -1)
    after = question.beside(token, 1)
    if before.tag in ("numbered", "unwanted") or question.message[token.start - 1 : token.start] == "#":
        return True
    if before.is_in("preposition", "locative") or after.is_in("preposition") or question.tagged("them"):
        return False
    return all(other.word.isdecimal() for other in question.topic)


def _by_price(question: ParsedMessage, memory: Memory) -> Subject | None:
    """What was shown at a price, whatever it costs now: "the ₹12,000 one", "two courses at ₹12,000"."""
    for figure in question.figures:
        tokens = question.tokens_of(figure)
        if figure.kind not in (Kind.MONEY, Kind.NUMBER) or not tokens or tokens[0].tag or question.tagged("it"):
            continue
        if not question.beside(tokens[0], -1).is_in("definite", "preposition"):
            continue
        after = question.beside(tokens[-1], 1)
        for reply in memory.showing_items():
            refs = tuple(Ref(entry) for entry, amount in reply.pointers.price_labels if amount in figure.numbers)
            if refs:
                tag(tokens, "figure")
                is_singular = after.is_in("one") and singular(after.word) == after.word
                return Subject(refs, reply, is_sure=len(refs) == 1 or not is_singular)
    return None


def _other(question: ParsedMessage, memory: Memory) -> Subject | None:
    """What "the other one", "the others" or "the previous one" means."""
    for token in question.tagged("other", "others", "previous"):
        noun = question.beside(token, 2)
        if noun.is_topic or noun.value in OF_VARIANTS or (question.topic and not memory.latest_answer()):
            continue  # "The other day", "the other colour".
        if token.tag == "previous":
            discussed = memory.discussed()
            if len(discussed) < 2:
                return Subject(is_sure=False)
            ref, reply = discussed[1]
            return Subject((ref,), reply)
        group = latest_group(memory)
        current_id = _current_item_id(memory)
        others = tuple(ref for ref in group.refs if ref.entry != current_id)
        return Subject(others, group.origin, is_sure=len(others) == 1 or (bool(others) and token.tag == "others"))
    return None


def _current_item_id(memory: Memory) -> int | None:
    """The id of the item under discussion, if there is exactly one."""
    current = memory.subject()
    return current.shown[0].entry if current and len(current.shown) == 1 else None


@dataclass(frozen=True)
class _PartialTitle:
    """Neighbouring words of a question that are all in one title."""

    tokens: list[Token]
    ids: set[int]  # The items whose title has all of them.
    before: Token
    after: Token

    @property
    def words(self) -> list[str]:
        return [singular(token.word) for token in self.tokens]

    @property
    def picks_one(self) -> bool:
        """Whether "one" follows, as in "the blender one"."""
        return self.after.is_in("one")


def _tag_part_of_a_title(first: Token, question: ParsedMessage, memory: Memory, catalogue: Catalogue) -> None:
    """Tags the words from `first` on as a name, if they are part of a title and point at an item.

    For example: "the blender one", "Kryptonite Mini".
    """
    lexicon = catalogue.lexicon
    title = _partial_title_at(first, question, lexicon)
    if title is None:
        return
    current_id = _current_item_id(memory)
    current_name = None if current_id is None or title.picks_one else lexicon.names.get(current_id)
    if _only_describes(title, current_name, lexicon):
        return
    is_definite = title.picks_one or title.before.is_in("introduces_a_name") or bool(question.tagged("compare"))
    last_word = title.words[-1]
    is_plural = last_word != title.tokens[-1].word
    if is_plural and (len(title.ids) > 1 or (lexicon.is_kind(last_word) and not is_definite)):
        return  # A plural asks for a list.

    ids: set[int] = set()
    if is_definite:
        ids = title.ids & {ref.entry for reply in memory.showing_items() for ref in reply.shown}
    if not ids:
        asks_about_current = bool(current_name and question.tagged("it"))  # "Is it dishwasher safe?"
        ids = _ids_in_whole_shop(title, is_definite, asks_about_current, catalogue)
    # In a long message, a doubtful name is left to the search.
    if len(ids) == 1 or (ids and len(question.topic) <= len(title.tokens) + 1):
        tag(title.tokens, "name", refs=tuple(Ref(id_) for id_ in sorted(ids)))


def _partial_title_at(first: Token, question: ParsedMessage, lexicon: Lexicon) -> _PartialTitle | None:
    """The longest run of words from `first` that are all in one title. None if no name can start there."""
    before = question.beside(first, -1)
    if first.is_negated or first.is_in("definite") or before.is_topic or before.is_in("indefinite", "possessive"):
        return None
    tokens: list[Token] = []
    ids: set[int] = set()
    token = first
    while token.is_topic or (token.word and not token.tag and question.beside(token, 1).is_in("one")):
        ids_with_word = lexicon.with_word(singular(token.word))
        if tokens:
            ids_with_word &= ids
        if not ids_with_word:
            break
        tokens.append(token)
        ids = ids_with_word
        token = question.beside(token, 1)
    return _PartialTitle(tokens, ids, before, after=token) if tokens else None


def _only_describes(title: _PartialTitle, current_name: Name | None, lexicon: Lexicon) -> bool:
    """Whether the words only speak of the current item or of an attribute: "the price of the room", of a hotel."""
    current_words = {*current_name.words, *name_words(current_name.category)} if current_name else set()
    attribute_words = ATTRIBUTE_WORDS
    if title.before.is_in("definite"):
        # What a title ends with is the thing itself, though the word has another use: "the fork", and "fork out".
        last_words = {word for id_ in title.ids for word in lexicon.names[id_].words[-1:]}
        last_words -= ATTRIBUTE_NAMES  # "The street address" asks, though a title may end in "Street".
        attribute_words = ATTRIBUTE_WORDS - last_words
    return all(word in current_words or word in attribute_words or is_unit_of_sale(word) for word in title.words)


def _ids_in_whole_shop(
    title: _PartialTitle, is_definite: bool, asks_about_current: bool, catalogue: Catalogue
) -> set[int]:
    """The items that the words name, among all the shop's. Empty if they are too common or too small a part."""
    lexicon = catalogue.lexicon
    if len(title.ids) > MAX_CANDIDATES or lexicon.is_category(title.words) or all(map(lexicon.is_kind, title.words)):
        return set()
    shares = {id_: len(title.tokens) / len(lexicon.names[id_].words) for id_ in title.ids}
    has_rare_word = any(word.isalpha() and not catalogue.is_word(word) for word in title.words)
    if whole_titles := {id_ for id_, share in shares.items() if share == 1}:
        return whole_titles
    # A small part of a long title is as likely to be an ordinary word.
    if title.picks_one:
        least_share = 0.0
    elif has_rare_word and (is_definite or not asks_about_current):
        least_share = 0.2
    elif is_definite and not title.after.is_topic:
        least_share = 0.3
    else:
        least_share = 1.0
    return title.ids if max(shares.values()) >= least_share else set()


def _among_namesakes(refs: tuple[Ref, ...], question: ParsedMessage, memory: Memory, catalogue: Catalogue) -> Subject:
    """Tells apart the items that share a name: by the question's other words, then by what was shown last."""
    if len(refs) == 1:
        return Subject(refs)
    question_words = {token.word for token in question.tokens if token.is_topic or len(token.word) == 1}
    marks_by_ref = {item.ref: marks_of(item).values() for item in read_refs(catalogue, refs[: 4 * MAX_CANDIDATES])}
    shared_words = {ref: question_words.intersection(words(" ".join(marks))) for ref, marks in marks_by_ref.items()}
    # A button writes the mark in brackets: "Delta ($300)".
    best = tuple(ref for ref, marks in marks_by_ref.items() if any(f"({mark})" in question.message for mark in marks))
    if not best:
        most_shared = max(map(len, shared_words.values()), default=0)
        best = tuple(ref for ref, shared in shared_words.items() if len(shared) == most_shared)
    if len(best) == 1:
        tag([token for token in question.topic if token.word in shared_words[best[0]]], "figure")
        return Subject(best)
    best_ids = {ref.entry for ref in best}
    for reply in memory.showing_items():
        if shown := tuple(ref for ref in reply.shown if ref.entry in best_ids):
            return Subject(shown, reply, is_sure=len(shown) == 1)
    return Subject(best[:MAX_CANDIDATES], is_sure=False)
