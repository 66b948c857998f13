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
from conversations.assistant.evidence.spelling import corrected
from conversations.assistant.language import CHATTER, FUNCTION_WORDS, GRAMMAR, TAGS, Phrase
from conversations.assistant.offline.references.names import tag_names
from conversations.assistant.offline.references.tokens import Token, tag
from conversations.assistant.protocols import Catalogue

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
        """The question as the customer typed it."""
        return self.message[self.tokens[0].start : self.tokens[-1].end]

    @property
    def topic(self) -> list[Token]:
        """The words that no list explains, and that only a search can."""
        return [token for token in self.tokens if token.is_topic]

    def tagged(self, *tags: str) -> list[Token]:
        """The first token of each phrase with one of these tags."""
        return [token for token in self.tokens if token.tag in tags and token.opens]

    def says(self, *classes: str) -> bool:
        """Whether any of its words is in one of these classes of `phrases.toml`."""
        return any(token.is_in(*classes) for token in self.tokens)

    def beside(self, token: Token, step: int) -> Token:
        """The token `step` places after this one (before, if negative) in the same phrase, or an empty token."""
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
        text = ""
        previous = Token()
        for token in tokens:
            is_adjacent = previous.word and previous.place == token.place - 1
            # Two words that were typed as one have the same start, and need a space between them.
            if is_adjacent and token.start != previous.start:
                text += self.message[previous.end : token.start]
            else:
                text += " "
            text += token.word
            previous = token
        return " ".join(text.split())


def read_questions(message: str, catalogue: Catalogue) -> list[ParsedMessage]:
    text = unicodedata.normalize("NFKC", message)
    tokens = _tokens(text, catalogue)
    names = tag_names(text, tokens, catalogue)
    # A name's full stops end no sentence, and its numbers are no figures.
    text_without_names = blank(text, ((name[0].start, name[-1].end) for name in names))
    questions = _with_asides(_clauses(text_without_names, text, tokens))
    figures = deque(find_figures(text_without_names))
    for question in questions:
        _mark_nouns(question.tokens, catalogue.lexicon)
        _tag_phrases(question.tokens)
        while figures and figures[0].start < question.tokens[-1].end:
            question.figures.append(figures.popleft())
    return questions


def named_in(text: str, catalogue: Catalogue) -> list[Ref]:
    """The items whose whole title or code is in the text, each once."""
    tokens = _tokens(text, catalogue)
    tag_names(text, tokens, catalogue)
    refs_by_id = {ref.entry: ref for token in tokens for ref in token.refs}
    return list(refs_by_id.values())


def _tokens(text: str, catalogue: Catalogue) -> list[Token]:
    tokens: list[Token] = []
    spellings: dict[str, list[str]] = {}
    for match in WORD.finditer(text):
        word = fold(match[0])
        if word not in spellings and len(spellings) < MAX_TYPOS:
            spellings[word] = corrected(word, catalogue)
        for part in spellings.get(word, [word]):
            tokens.append(Token(part, match[0], match.start(), match.end(), place=len(tokens)))
    return tokens


def _clauses(text_without_names: str, text: str, tokens: list[Token]) -> list[ParsedMessage]:
    """Divides the tokens into clauses, numbers their phrases, and notes which clauses are questions.

    A clause ends with its sentence, or where "and" or a comma leads from one question into another.
    """
    sentence_starts = deque(start for start, _ in sentence_spans(text_without_names))
    clauses: list[ParsedMessage] = []
    for previous, token, following in zip([Token(), *tokens], tokens, [*tokens[1:], Token()], strict=False):
        gap = text_without_names[previous.end : token.start]
        starts_sentence = not clauses or "?" in gap or len(clauses[-1].tokens) >= LONGEST_QUESTION
        while sentence_starts and sentence_starts[0] <= token.start:
            sentence_starts.popleft()
            starts_sentence = True
        follows_pause = _is_a_joiner(previous, token, tokens) or bool(_PAUSE.search(gap + token.word[0]))
        may_ask = token.is_in("question_word", "auxiliary") and not token.tag
        if starts_sentence or (may_ask and follows_pause and clauses[-1].is_asked):
            clauses.append(ParsedMessage(text, []))
        clause = clauses[-1]
        token.phrase = previous.phrase + 1 if starts_sentence or follows_pause else previous.phrase

        # "Ok what sizes" asks, and so does "by the way do they". "My name is" does not.
        follows_chatter = all(earlier.word in CHATTER for earlier in clause.tokens[-2:])
        opens_question = follows_pause or follows_chatter or token.is_in("always_asks")
        is_inverted = token.is_in("auxiliary") and following.is_in("subject") and not previous.is_in("subject")
        has_question_mark = "?" in text_without_names[token.end : following.start or None]
        if has_question_mark or (may_ask and (opens_question or is_inverted)):
            clause.is_asked = True
        clause.tokens.append(token)
    return clauses


def _is_a_joiner(token: Token, following: Token, tokens: list[Token]) -> bool:
    """Whether the token, such as "and", joins two phrases. In a name, "anything but" or "or less" it does not."""
    if not token.is_in("joiner") or token.tag:
        return False
    previous = tokens[token.place - 1]
    return (token.word, following.word) not in TAGS and (previous.word, token.word) not in TAGS


def _with_asides(clauses: list[ParsedMessage]) -> list[ParsedMessage]:
    """Joins each statement to the question after it, as an aside.

    At the end of the message a statement joins the question before it, unless it names an item.
    """
    last_question = max((number for number, clause in enumerate(clauses) if clause.is_asked), default=-1)
    questions = clauses[:1]
    for number, clause in enumerate(clauses[1:], 1):
        previous = questions[-1]
        is_trailing = number > last_question and not clause.tagged("name")
        if (previous.is_asked and not is_trailing) or len(previous.tokens) + len(clause.tokens) > LONGEST_QUESTION:
            questions.append(clause)
            continue
        if clause.is_asked:
            _mark_as_aside(previous)
            previous.is_asked = True
        elif previous.is_asked:
            _mark_as_aside(clause)
        previous.tokens += clause.tokens
    return questions


def _mark_as_aside(clause: ParsedMessage) -> None:
    for token in clause.tokens:
        token.is_aside = True


def _mark_nouns(tokens: list[Token], lexicon: Lexicon) -> None:
    """Marks the shop's words for what it sells, as in "any phone" or "a case". These come before the word lists."""
    for before, token in pairwise(tokens):
        noun = singular(token.word)
        may_be_a_noun = token.word in FUNCTION_WORDS and token.word not in GRAMMAR
        is_sold = lexicon.is_kind(noun) or (may_be_a_noun and lexicon.has_word(noun))
        token.is_noun = is_sold and before.is_in("indefinite") and not token.is_product_noun


def _tag_phrases(tokens: list[Token]) -> None:
    words = tuple("" if token.tag or token.is_noun else token.word for token in tokens)
    for start, token in enumerate(tokens):
        if not token.tag and (phrase := _longest_phrase_at(words, start)):
            name, value = TAGS[phrase]
            tag(tokens[start : start + len(phrase)], name, value)


def _longest_phrase_at(words: Phrase, start: int) -> Phrase | None:
    for length in range(_LONGEST_PHRASE, 0, -1):
        phrase = words[start : start + length]
        if phrase in TAGS:
            return phrase
    return None
