"""Cuts a message into questions, and each into tokens: names, figures, known phrases and other words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import groupby

from catalog.figures import Figure, Kind, find_figures
from catalog.records import Ref
from catalog.text.lexicon import Lexicon
from catalog.text.words import WORD, fold, name_words, sentences, singular, words
from conversations.assistant.evidence.names import LONGEST_CODE
from conversations.assistant.evidence.spelling import corrected
from conversations.assistant.language import FUNCTION_WORDS, GRAMMAR, PRODUCT_NOUNS, QUESTION_OPENERS, TAGS
from conversations.assistant.protocols import Catalogue, read_refs

LONGEST_PHRASE = max(map(len, TAGS))
SHORTEST_NUMERIC_CODE = 4
_NEXT_QUESTION = re.compile(rf",? (?:and|also) (?=(?:{'|'.join(sorted(QUESTION_OPENERS))})\b)", re.I)
_LEAD_INS = FUNCTION_WORDS - GRAMMAR | {"and", "so"}
_CLAUSE_BREAK = re.compile(r"[,.;:!?\n]| - ")


@dataclass(eq=False)
class Token:
    text: str  # In lower case, and with its spelling corrected.
    start: int
    end: int
    clause: int
    tag: str = ""  # "name", "figure", a tag of the language files, or what a later step has read it as.
    value: str = ""
    refs: tuple[Ref, ...] = ()
    figure: Figure | None = None

    @property
    def is_topic(self) -> bool:
        """Whether it says what the question is about, and has not been read as anything else."""
        is_small_word = self.text in FUNCTION_WORDS or self.is_product_noun
        return self.tag == "goods" or (self.tag in ("", "figure", "person") and not is_small_word)

    @property
    def amount(self) -> Decimal | None:
        """Its value, if it is an amount of money or a plain number other than the "one" of "that one"."""
        figure = self.figure
        if figure is None or figure.kind not in (Kind.MONEY, Kind.NUMBER) or self.is_product_noun:
            return None
        return figure.numbers[-1] if figure.numbers else None

    @property
    def is_money(self) -> bool:
        return self.figure is not None and self.figure.kind is Kind.MONEY

    @property
    def is_one(self) -> bool:
        return self.text in ("one", "ones")

    @property
    def is_product_noun(self) -> bool:
        return singular(self.text) in PRODUCT_NOUNS


@dataclass
class Question:
    typed: str
    tokens: list[Token]

    @property
    def text(self) -> str:
        return " ".join(token.text for token in self.tokens)

    @property
    def topic(self) -> list[str]:
        return [token.text for token in self.tokens if token.is_topic]

    @property
    def clauses(self) -> list[list[Token]]:
        return [list(tokens) for _, tokens in groupby(self.tokens, lambda token: token.clause)]

    @property
    def main_clause(self) -> str:
        """The point of a long message: its last clause that asks, or else its last. The whole, if that has no topic."""
        asking = [clause for clause in self.clauses if clause[0].text.split()[0] in QUESTION_OPENERS]
        main = (asking or self.clauses)[-1]
        return " ".join(token.text for token in main) if any(token.is_topic for token in main) else self.text

    @property
    def is_asked(self) -> bool:
        """Whether it has a question mark, or a clause begins as a question does, perhaps after an "ok"."""
        openers = (token for token in self.tokens if token.text.split()[0] in QUESTION_OPENERS)
        is_opened = any(_LEAD_INS.issuperset(other.text for other in self.before(token)) for token in openers)
        return "?" in self.typed or is_opened

    def tagged(self, *tags: str) -> list[Token]:
        return [token for token in self.tokens if token.tag in tags]

    def before(self, token: Token) -> list[Token]:
        """The tokens before this one in its clause, the nearest first."""
        return [other for other in reversed(self.tokens) if other.clause == token.clause and other.end <= token.start]

    def after(self, token: Token) -> list[Token]:
        return [other for other in self.tokens if other.clause == token.clause and other.start >= token.end]

    def previous(self, token: Token) -> Token:
        """The token just before this one in its clause, or an empty one."""
        return next(iter(self.before(token)), _nothing())

    def next(self, token: Token) -> Token:
        return next(iter(self.after(token)), _nothing())


def _nothing() -> Token:
    return Token("", 0, 0, 0, "nothing")


def split_questions(message: str) -> list[str]:
    """The message's distinct questions. A statement stays with the question after it, or else with the last."""
    questions = [""]
    last_one_asks = False  # Kept, as reading the growing question again would take quadratic time.
    for sentence in sentences(message):
        first, *others = _NEXT_QUESTION.split(sentence)
        if not any(_asks(clause) for clause in first.split(",")):  # A greeting may come first.
            first, others = sentence, []
        if last_one_asks and _asks(first):
            questions.append(first)
        else:
            questions[-1] = f"{questions[-1]}\n{first}".lstrip()
        questions += others
        last_one_asks = _asks(others[-1]) if others else last_one_asks or _asks(first)
    return list(dict.fromkeys(questions))


def _asks(text: str) -> bool:
    return any(line.endswith("?") or not QUESTION_OPENERS.isdisjoint(words(line)[:1]) for line in text.split("\n"))


def read_question(typed: str, catalogue: Catalogue) -> Question:
    """At each place, a whole name or code comes first, then a known phrase, then a figure."""
    remaining = _words_of(typed, catalogue)
    figures = find_figures(typed)
    tokens: list[Token] = []
    while remaining:
        first = remaining[0]
        length, first.refs = _name_at(remaining, catalogue, is_alone=not tokens)
        if length:
            first.tag = "name"
        else:
            length = _tag_phrase(remaining) or _tag_figure(remaining, figures) or 1
        first.text = " ".join(token.text for token in remaining[:length])
        first.end = remaining[length - 1].end
        tokens.append(first)
        remaining = remaining[length:]
    question = Question(typed, tokens)
    for token in tokens:
        if not token.is_topic and _is_goods(token, question, catalogue.lexicon):
            token.tag = "goods"
    return question


def _is_goods(token: Token, question: Question, lexicon: Lexicon) -> bool:
    """Whether a word that usually says nothing, or asks for an attribute, is what this shop sells: "a phone case"."""
    word = singular(token.text)
    if token.tag not in ("", "cue", "place") or token.is_product_noun or token.text in GRAMMAR:
        return False
    if question.next(token).text == "one":
        return token.tag == "cue" or (not token.tag and lexicon.has_word(word))
    previous = question.previous(token)
    is_a_noun = word != token.text or previous.is_topic or previous.tag in ("seek", "superlative", "comparative")
    is_a_noun = is_a_noun or previous.text in ("a", "an", "any")
    return is_a_noun and lexicon.names_goods(word)


def _words_of(typed: str, catalogue: Catalogue) -> list[Token]:
    tokens: list[Token] = []
    clause = 0
    end = 0
    for match in WORD.finditer(typed):
        gap = typed[end : match.start()]
        if _CLAUSE_BREAK.search(gap) and not (len(gap) == 1 and match[0][0].isdigit()):  # Not within "1,200.50".
            clause += 1
        end = match.end()
        if gap == " " and tokens and _is_one_word(tokens[-1].text, fold(match[0]), catalogue.lexicon):
            tokens[-1].text += fold(match[0])
            tokens[-1].end = end
        else:
            tokens += [Token(word, match.start(), end, clause) for word in corrected(fold(match[0]), catalogue)]
    return tokens


def _is_one_word(first: str, second: str, lexicon: Lexicon) -> bool:
    """Whether the shop's names have the two words as one, as "Highchair" has "high chairs"."""
    return first not in GRAMMAR and (first + second).isalpha() and lexicon.has_word(singular(first + second))


def _name_at(tokens: list[Token], catalogue: Catalogue, is_alone: bool) -> tuple[int, tuple[Ref, ...]]:
    """The length and the items of the whole title or code that the tokens begin with.

    One ordinary word or small number may be there by chance, so it counts only if it is all that was written.
    """
    found: list[tuple[int, tuple[Ref, ...]]] = []
    for length in range(1, min(LONGEST_CODE, len(tokens)) + 1):
        if refs := catalogue.lexicon.with_code("".join(token.text for token in tokens[:length])):
            found.append((length, tuple(refs)))
    if name_words(tokens[0].text):
        places = [place for place, token in enumerate(tokens[:40]) if name_words(token.text)]
        count, entries = catalogue.lexicon.title_at([singular(tokens[place].text) for place in places], 0)
        if entries:
            found.append((places[count - 1] + 1, tuple(map(Ref, entries))))
    length, refs_found = max(found, key=lambda each: each[0], default=(0, ()))
    if length == 1 and _is_ordinary(tokens[0].text, catalogue) and not (is_alone and len(tokens) == 1):
        return 0, ()
    published = tuple(record.ref for record in read_refs(catalogue, refs_found) if record.was_published)
    return (length, published) if published else (0, ())


def _is_ordinary(word: str, catalogue: Catalogue) -> bool:
    return len(word) < SHORTEST_NUMERIC_CODE if word.isdecimal() else word.isalpha() and catalogue.is_word(word)


def _tag_phrase(tokens: list[Token]) -> int:
    """Tags the first token with the longest known phrase that begins there, and returns its length."""
    for length in range(min(LONGEST_PHRASE, len(tokens)), 0, -1):
        phrase = tuple(token.text for token in tokens[:length])
        if phrase in TAGS and tokens[length - 1].clause == tokens[0].clause:
            tokens[0].tag, tokens[0].value = TAGS[phrase]
            return length
    return 0


def _tag_figure(tokens: list[Token], figures: Sequence[Figure]) -> int:
    for figure in figures:
        if figure.start <= tokens[0].start < figure.end:
            tokens[0].tag = "figure"
            tokens[0].figure = figure
            return len([token for token in tokens if token.start < figure.end])
    return 0
