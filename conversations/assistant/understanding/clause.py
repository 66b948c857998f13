"""One question or statement, as tokens. Each reader takes the tokens that it understands; the rest are the topic."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from catalog.evidence import Ref
from catalog.text.figures import Figure
from catalog.text.words import singular
from conversations.assistant.language import CHATTER, FUNCTION_WORDS, GRAMMAR, PRODUCT_NOUNS, Phrase, root

DEFINITE = frozenset("the that this those these".split())
_AUXILIARIES = frozenset("is are do does did can could will would".split())
_PRONOUNS = frozenset("you they it i we there that this".split())
QUESTION_OPENERS = frozenset(
    "what whats which who whos when whens where wheres why how hows is are was were do does did can could will would "
    "should shall may have has isnt arent dont doesnt".split()
)


@dataclass(slots=True, eq=False)
class Token:
    typed: str
    word: str  # Folded, and corrected if it was a typo.
    start: int
    end: int
    phrase: int = 0  # Commas, "and" and "or" begin a new one.
    taken: bool = False
    names_something: bool = False  # A plain word, such as "morning", that is here part of a product's name.

    @property
    def is_product_noun(self) -> bool:
        return singular(self.word) in PRODUCT_NOUNS

    @property
    def is_plural(self) -> bool:
        return self.word.endswith("s") and singular(self.word) != self.word and self.word not in GRAMMAR

    @property
    def is_topic(self) -> bool:
        is_plain = self.word in FUNCTION_WORDS or self.is_product_noun
        return not self.taken and (self.names_something or not is_plain)


@dataclass(frozen=True)
class Mention:
    """A whole title or a code. Several items may share it."""

    refs: tuple[Ref, ...]
    tokens: tuple[Token, ...]
    is_code: bool = False


@dataclass
class Clause:
    typed: str
    tokens: list[Token]
    mentions: list[Mention] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.words = [token.word for token in self.tokens]

    @property
    def text(self) -> str:
        """For the embedding model: typos corrected, and names reduced to "it" so that they do not dominate."""
        first = {mention.tokens[0] for mention in self.mentions}
        rest = {token for mention in self.mentions for token in mention.tokens} - first
        return " ".join("it" if token in first else token.word for token in self.tokens if token not in rest)

    @property
    def is_question(self) -> bool:
        opening = [word for word in self.words if word not in CHATTER and word not in ("and", "but", "so", "also")][:3]
        is_inverted = any(verb in _AUXILIARIES and subject in _PRONOUNS for verb, subject in pairwise(self.words))
        is_opened = not QUESTION_OPENERS.isdisjoint(opening[:1]) or any(
            word[:2] == "wh" or word == "how" for word in opening if word in QUESTION_OPENERS
        )
        return "?" in self.typed or is_inverted or is_opened

    @property
    def has_product_noun(self) -> bool:
        return any(token.is_product_noun and not token.taken for token in self.tokens)

    @property
    def topic(self) -> list[Token]:
        return [token for token in self.tokens if token.is_topic]

    @property
    def topic_roots(self) -> set[str]:
        return {root(token.word) for token in self.topic}

    def word_at(self, index: int) -> str:
        return self.words[index] if 0 <= index < len(self.words) else ""

    def before(self, token: Token, distance: int = 1) -> str:
        return self.word_at(self.tokens.index(token) - distance)

    def after(self, token: Token) -> Token | None:
        index = self.tokens.index(token) + 1
        return self.tokens[index] if index < len(self.tokens) else None

    def find(self, phrases: Iterable[Phrase]) -> Iterator[list[Token]]:
        """Each place where one of the phrases stands in tokens that nobody has taken."""
        present = set(self.words)
        for phrase in phrases:
            for i in range(len(self.words)) if phrase[0] in present else ():
                tokens = self.tokens[i : i + len(phrase)]
                if tuple(self.words[i : i + len(phrase)]) == phrase and not any(token.taken for token in tokens):
                    yield tokens

    def says(self, phrases: Iterable[Phrase]) -> bool:
        return any(self.find(phrases))

    def has(self, words: str) -> bool:
        """Whether any of these words is there, outside a name."""
        wanted = words.split()
        named = {token for mention in self.mentions for token in mention.tokens}
        return any(token.word in wanted and token not in named for token in self.tokens)

    def tokens_of(self, figure: Figure) -> list[Token]:
        return [token for token in self.tokens if token.start < figure.end and figure.start < token.end]

    def topic_runs(self) -> list[list[Token]]:
        """Topic words that stand side by side, such as "road bike"."""
        runs: list[list[Token]] = []
        for previous, token in zip([None, *self.tokens], self.tokens, strict=False):
            if token.is_topic and previous and previous.is_topic and previous.phrase == token.phrase:
                runs[-1].append(token)
            elif token.is_topic:
                runs.append([token])
        return runs


def take(tokens: Iterable[Token]) -> None:
    for token in tokens:
        token.taken = True
