"""Reads which attributes a clause asks for."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from catalog.evidence import Record
from catalog.text.words import name_words, singular
from conversations.assistant.attributes import OWN, PRICE
from conversations.assistant.language import ATTRIBUTES, FUNCTION_WORDS, content_roots, is_unit_of_sale, root
from conversations.assistant.protocols import Catalogue
from conversations.assistant.understanding.clause import Clause, Token, take

SAME_MEANING = 0.6
# After one of these comes a circumstance ("for my son", "in London"), not the thing that is asked about.
_OPENS_CIRCUMSTANCE = frozenset(
    "per each every at in on to with without including because since my our me i we".split()
)
_OPENS_OBJECT = frozenset("of for is are does buy".split())
_CUES = sorted(
    (
        (cue, attribute.name, cue in attribute.weak_cues)
        for attribute in ATTRIBUTES.values()
        for cue in (*attribute.cues, *attribute.weak_cues)
    ),
    key=lambda row: -len(row[0]),
)


@dataclass(frozen=True)
class Ask:
    name: str
    tokens: tuple[Token, ...]
    is_weak: bool = False

    @property
    def phrase(self) -> int:
        return self.tokens[0].phrase


@dataclass
class Asking:
    clause: Clause
    asks: list[Ask] = field(default_factory=list)

    @property
    def in_force(self) -> list[Ask]:
        """In the order asked. A weak cue gives way to any other in its phrase."""
        firm = {ask.phrase for ask in self.asks if not ask.is_weak}
        kept = [ask for ask in self.asks if not (ask.is_weak and ask.phrase in firm)]
        return sorted(kept, key=lambda ask: ask.tokens[0].start)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(ask.name for ask in self.in_force))

    def add(self, name: str, tokens: list[Token], is_weak: bool = False) -> None:
        self.asks.append(Ask(name, tuple(tokens), is_weak))
        take(tokens)
        if name in ATTRIBUTES:
            take(token for token in self.clause.tokens if token.word in ATTRIBUTES[name].absorbs)

    def apart_from_topic(self) -> tuple[str, ...]:
        """What is asked in phrases of its own: the price, in "the price, and is there parking?"."""
        with_topic = {token.phrase for token in self.clause.topic}
        return tuple(dict.fromkeys(ask.name for ask in self.in_force if ask.phrase not in with_topic))

    def object_words(self, name: str) -> list[Token]:
        """Topic words that say whose attribute is wanted: "pottery" in "how much is the pottery course"."""
        phrases = {ask.phrase for ask in self.in_force if ask.name == name and (ask.is_weak or name == PRICE)}
        tokens = [token for token in self.clause.tokens if token.phrase in phrases]
        if any(
            token.word == "it" and self.clause.before(token) in ("is", "was", "does", "will", "would")
            for token in tokens
        ):
            # "How much is it for a family?" is about the item; "how much is it to park?" is not.
            return [token for token in tokens if token.is_topic and self.clause.before(token) == "to"]
        found, is_circumstance = [], False
        for token in tokens:
            if token.taken or token.word in _OPENS_OBJECT or self.clause.before(token) in ("me", "and"):
                is_circumstance = False
            is_circumstance |= token.word in _OPENS_CIRCUMSTANCE and not token.taken
            # "Estimated" and "possibly" qualify the question, but "assembly" after "is" is its object.
            is_qualifier = token.word.endswith(("ly", "ated", "cted")) and token is not tokens[-1]
            if token.is_topic and not is_circumstance and not is_qualifier:
                found.append(token)
        return [token for token in found if name != PRICE or not is_unit_of_sale(token.word)]

    def take_units_of_sale(self) -> None:
        if PRICE in self.names:
            take(token for token in self.clause.topic if is_unit_of_sale(token.word))


def read_asks(clause: Clause, catalogue: Catalogue) -> Asking:
    found: list[tuple[str, list[Token], bool]] = []
    present = set(clause.words)
    for cue, name, is_weak in _CUES:
        for tokens in clause.find([cue]) if cue[0] in present else ():
            if not _is_part_of_a_name(clause, tokens, catalogue):
                take(tokens)
                found.append((name, tokens, is_weak))
    # Only now, so that one attribute does not absorb the cue of another.
    asking = Asking(clause)
    for name, tokens, is_weak in found:
        asking.add(name, tokens, is_weak)
    return asking


def _is_part_of_a_name(clause: Clause, tokens: list[Token], catalogue: Catalogue) -> bool:
    """ "Phone" asks for a number, except in "phone mount" or in a shop that sells phones."""
    word, lexicon = singular(tokens[0].word), catalogue.lexicon
    if len(tokens) > 1 or word in FUNCTION_WORDS:
        return False
    if any(name_words(category)[-1:] == (word,) for category in lexicon.categories()):
        return True
    index = clause.tokens.index(tokens[0])
    beside = [token for token in clause.tokens[max(0, index - 1) : index + 2] if token.is_topic and token not in tokens]
    return any(lexicon.with_word(word) & lexicon.with_word(singular(token.word)) for token in beside)


def read_own_attributes(asking: Asking, items: Sequence[Record], catalogue: Catalogue, by_meaning: bool) -> None:
    """Finds the items' own attributes, by their names or by words that mean the same."""
    topic = asking.clause.topic
    details = {detail.name: detail for item in items for detail in item.details}
    cue_words = [token for ask in asking.asks for token in ask.tokens if token.word not in FUNCTION_WORDS]
    matches: dict[str, list[Token]] = {}
    for name, detail in details.items():
        label = content_roots(detail.label)
        if tokens := [token for token in topic if root(token.word) in label]:
            matches[name] = tokens + [token for token in cue_words if root(token.word) in label]
    if by_meaning and not matches and 0 < len(topic) <= 2:
        labels = [detail.label.lower() for detail in details.values()]
        scores = catalogue.similarities(" ".join(token.word for token in topic), labels)
        matches = {name: topic for name, score in zip(details, scores, strict=True) if score >= SAME_MEANING}
    for name, tokens in matches.items():
        if not any(set(tokens) < set(others) for others in matches.values()):
            # "The cleaning fee" is that attribute, and no longer a question about the price.
            replaced = (PRICE, tokens[0].phrase) if details[name].kind == "money" else None
            asking.asks = [
                a for a in asking.asks if set(a.tokens).isdisjoint(tokens) and (a.name, a.phrase) != replaced
            ]
            asking.add(OWN + name, tokens)
