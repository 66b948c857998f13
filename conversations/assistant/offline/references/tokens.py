"""One word of a message, and what it was found to mean."""

from collections.abc import Sequence
from dataclasses import dataclass

from catalog.records import Ref
from catalog.text.words import singular
from conversations.assistant.language import FUNCTION_WORDS, PRODUCT_NOUNS, WORD_CLASSES


@dataclass(eq=False)
class Token:
    word: str = ""  # Folded, with a typo mended.
    typed: str = ""
    start: int = 0
    end: int = 0
    place: int = -9  # Its position among the message's tokens. The default is next to none of them.
    phrase: int = 0  # It goes up at each comma, "and" and full stop.
    tag: str = ""  # A tag of `phrases.toml`, or "name", "cue", "place" or "figure".
    value: str = ""
    opens: bool = False  # The first word of its tagged phrase.
    refs: tuple[Ref, ...] = ()  # The items that a name could mean.
    is_noun: bool = False  # A topic word here, though it is on a list.
    is_negated: bool = False
    is_aside: bool = False  # In a statement beside the question.

    def is_in(self, *classes: str) -> bool:
        """Whether the word is in one of these classes of `phrases.toml`."""
        return any(self.word in WORD_CLASSES[name] for name in classes)

    @property
    def is_product_noun(self) -> bool:
        return singular(self.word) in PRODUCT_NOUNS or self.is_in("one")

    @property
    def is_topic(self) -> bool:
        """Whether the word says what the message is about, being neither tagged nor on a list of common words."""
        is_common = not self.word or self.word in FUNCTION_WORDS or self.is_product_noun
        return not self.tag and (self.is_noun or not is_common)


def tag(tokens: Sequence[Token], name: str, value: str = "", refs: tuple[Ref, ...] = ()) -> None:
    """Tags the tokens as one phrase. Only its first token holds the refs."""
    for token in tokens:
        token.tag = name
        token.value = value
        token.opens = token is tokens[0]
        token.refs = refs if token.opens else ()
