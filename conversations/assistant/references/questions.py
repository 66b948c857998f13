"""Divides a message into questions, and tags the names and fixed phrases in each. The work is linear in its length."""

import re
import unicodedata
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from catalog.figures import Figure, find_figures
from catalog.figures.scanner import blank
from catalog.records import Ref
from catalog.text.lexicon import Lexicon
from catalog.text.words import WORD, fold, sentence_spans, singular
from conversations.assistant.language import CHATTER, FUNCTION_WORDS, GRAMMAR, TAGS
from conversations.assistant.protocols import Catalogue
from conversations.assistant.references.names import tag_names
from conversations.assistant.references.tokens import Token, tag
from conversations.assistant.retrieval.spelling import corrected

LONGEST_QUESTION = 100  # words
MAX_TYPOS = 100
_PAUSE = re.compile(r"[;:]|,(?!\d)")
_LONGEST_PHRASE = max(map(len, TAGS))


@dataclass(eq=False)
class ParsedMessage:
    """One question, with the statements that stand beside it."""

    message: str
    tokens: list[Token]
    is_asked: bool = False  # As opposed to a statement or a few bare words.
    figures: list[Figure] = field(default_factory=list)

    @property
    def typed(self) -> str:
        return self.message[self.tokens[0].start : self.tokens[-1].end]

    @property
    def topic(self) -> list[Token]:
        """The words that no list explains, and that only a search can."""
        return [token for token in self.tokens if token.is_topic]

    def tagged(self, *tags: str) -> list[Token]:
        """The first token of each phrase with one of these tags."""
        return [token for token in self.tokens if token.tag in tags and token.opens]

    def says(self, *classes: str) -> bool:
        return any(token.is_in(*classes) for token in self.tokens)

    def beside(self, token: Token, step: int) -> Token:
        """A neighbour in the same phrase, or an empty token."""
        place = token.place - self.tokens[0].place + step
        is_there = 0 <= place < len(self.tokens) and self.tokens[place].phrase == token.phrase
        return self.tokens[place] if is_there else Token()

    def phrases(self) -> list[list[Token]]:
        """The parts between commas, "and" and full stops that have something to search for."""
        parts = (list(tokens) for _, tokens in groupby(self.tokens, lambda token: token.phrase))
        return [tokens for tokens in parts if any(token.is_topic for token in tokens)]

    def tokens_of(self, figure: Figure) -> list[Token]:
        return [token for token in self.tokens if figure.start < token.end and token.start < figure.end]

    def text_of(self, tokens: Iterable[Token]) -> str:
        """These words with their typos mended. Characters that were typed together stay together."""
        text, last = "", Token()
        for token in tokens:
            gap = self.message[last.end : token.start] if last.word and last.place == token.place - 1 else " "
            text += (" " if token.start == last.start else gap) + token.word
            last = token
        return " ".join(text.split())


def read_questions(message: str, catalogue: Catalogue) -> list[ParsedMessage]:
    text = unicodedata.normalize("NFKC", message)
    tokens = _tokens(text, catalogue)
    # A name's full stops end no sentence, and its numbers are no figures.
    unnamed = blank(text, ((span[0].start, span[-1].end) for span in tag_names(text, tokens, catalogue)))
    questions = _with_asides(_clauses(unnamed, text, tokens))
    figures = deque(find_figures(unnamed))
    for question in questions:
        _tag_phrases(question.tokens, catalogue.lexicon)
        while figures and figures[0].start < question.tokens[-1].end:
            question.figures.append(figures.popleft())
    return questions


def named_in(text: str, catalogue: Catalogue) -> list[Ref]:
    tag_names(text, tokens := _tokens(text, catalogue), catalogue)
    return list({ref.entry: ref for token in tokens for ref in token.refs}.values())


def _tokens(text: str, catalogue: Catalogue) -> list[Token]:
    tokens: list[Token] = []
    spellings: dict[str, list[str]] = {}
    for match in WORD.finditer(text):
        if (word := fold(match[0])) not in spellings and len(spellings) < MAX_TYPOS:
            spellings[word] = corrected(word, catalogue)
        for part in spellings.get(word, [word]):
            tokens.append(Token(part, match[0], *match.span(), place=len(tokens)))
    return tokens


def _clauses(unnamed: str, text: str, tokens: list[Token]) -> list[ParsedMessage]:
    """A clause ends with its sentence, or where "and" or a comma leads from one question into another."""
    starts, clauses = deque(start for start, _ in sentence_spans(unnamed)), list[ParsedMessage]()
    for last, token, following in zip([Token(), *tokens], tokens, [*tokens[1:], Token()], strict=False):
        gap = unnamed[last.end : token.start]
        is_new = not clauses or "?" in gap or len(clauses[-1].tokens) >= LONGEST_QUESTION
        while starts and starts[0] <= token.start:
            is_new = starts.popleft() >= 0
        # The joiner in "anything but" or "or less" is part of a fixed phrase.
        is_fixed = (
            (last.word, token.word) in TAGS or (tokens[last.place - 1].word, last.word) in TAGS if clauses else False
        )
        is_set_off = (last.is_in("joiner") and not (last.tag or is_fixed)) or bool(_PAUSE.search(gap + token.word[0]))
        may_ask = token.is_in("question_word", "auxiliary") and not token.tag
        if is_new or (may_ask and is_set_off and clauses[-1].is_asked):
            clauses.append(ParsedMessage(text, []))
        token.phrase, clause = last.phrase + (is_new or is_set_off), clauses[-1]
        # "Ok what sizes" asks, and so does "by the way do they". "My name is" does not.
        opens = is_set_off or all(each.word in CHATTER for each in clause.tokens[-2:]) or token.is_in("always_asks")
        is_inverted = token.is_in("auxiliary") and following.is_in("subject") and not last.is_in("subject")
        clause.is_asked |= (may_ask and (opens or is_inverted)) or "?" in unnamed[token.end : following.start or None]
        clause.tokens.append(token)
    return clauses


def _with_asides(clauses: list[ParsedMessage]) -> list[ParsedMessage]:
    """A statement joins the question after it. At the end it joins the one before, unless it names an item."""
    last_asked = max((number for number, clause in enumerate(clauses) if clause.is_asked), default=-1)
    questions = clauses[:1]
    for number, clause in enumerate(clauses[1:], 1):
        last = questions[-1]
        is_trailing = number > last_asked and not clause.tagged("name")
        if (last.is_asked and not is_trailing) or len(last.tokens) + len(clause.tokens) > LONGEST_QUESTION:
            questions.append(clause)
            continue
        for token in last.tokens if clause.is_asked else clause.tokens if last.is_asked else ():
            token.is_aside = True
        last.tokens += clause.tokens
        last.is_asked |= clause.is_asked
    return questions


def _tag_phrases(tokens: list[Token], lexicon: Lexicon) -> None:
    for before, token in pairwise(tokens):
        # The shop's word for what it sells comes before the lists: "any phone", "a case".
        noun, is_plain = singular(token.word), token.word in FUNCTION_WORDS and token.word not in GRAMMAR
        is_sold = lexicon.is_kind(noun) or (is_plain and lexicon.has_word(noun))
        token.is_noun = is_sold and before.is_in("indefinite") and not token.is_product_noun
    words = tuple("" if token.tag or token.is_noun else token.word for token in tokens)
    for start, token in enumerate(tokens):
        phrases = (words[start : start + length] for length in range(_LONGEST_PHRASE, 0, -1))
        if not token.tag and (phrase := next(filter(TAGS.get, phrases), None)):
            tag(tokens[start : start + len(phrase)], *TAGS[phrase])
