"""Cuts a message into clauses, with typos corrected and names and figures found."""

import re
import unicodedata

from catalog.text.figures import Figure, Kind, find_figures
from catalog.text.figures.scanner import blank
from catalog.text.words import WORD, fold, sentence_spans, singular
from conversations.assistant.language import CHATTER, FUNCTION_WORDS, GRAMMAR
from conversations.assistant.protocols import Catalogue
from conversations.assistant.understanding.clause import QUESTION_OPENERS, Clause, Token
from conversations.assistant.understanding.names import find_mentions
from conversations.assistant.understanding.spelling import corrected

MAX_TYPOS_CORRECTED = 200
LONGEST_CLAUSE = 60  # words
_JOINERS = frozenset("and also plus but then".split())
_PHRASE_OPENERS = _JOINERS | {"or", "vs", "versus", "than", "if", "whether", "against"}
_PUNCTUATION = re.compile(r"[,;:]\s|[,;](?!\d)|\s[-–—&+]\s")
_CONTINUES = frozenset({"which", "who", "where", "is", "are", "was"})


def parse(message: str, catalogue: Catalogue) -> list[Clause]:
    text = unicodedata.normalize("NFKC", message)
    tokens = _tokens(text, catalogue)
    mentions = find_mentions(text, tokens, catalogue)
    masked = blank(text, ((mention.tokens[0].start, mention.tokens[-1].end) for mention in mentions))
    _promote_name_words(tokens, catalogue)
    figures = [figure for figure in find_figures(masked) if not _is_part_of_a_name(figure, tokens, catalogue)]
    masked = blank(masked, ((figure.start, figure.end) for figure in figures))
    groups = _split(masked, tokens)
    clauses = []
    for group, following in zip(groups, [*groups[1:], None], strict=False):
        start, end = group[0].start, following[0].start if following else len(text)
        clauses.append(
            Clause(
                text[start:end].strip(),
                group,
                [mention for mention in mentions if start <= mention.tokens[0].start < end],
                [figure for figure in figures if start < figure.end <= end],
            )
        )
    return clauses


def _tokens(text: str, catalogue: Catalogue) -> list[Token]:
    tokens = []
    for number, match in enumerate(WORD.finditer(text)):
        word = fold(match[0])
        words = corrected(word, catalogue) if number < MAX_TYPOS_CORRECTED else [word]
        tokens += [Token(match[0], part, *match.span()) for part in words]
    return tokens


def _promote_name_words(tokens: list[Token], catalogue: Catalogue) -> None:
    """In "the morning one", "a case for it" and "shoes for running", a plain word says which product."""
    for before, token, after in zip(tokens, tokens[1:], [*tokens[2:], None], strict=False):
        if token.word not in FUNCTION_WORDS or token.word in GRAMMAR or token.taken:
            continue
        titled = catalogue.lexicon.with_word(singular(token.word))
        beside = [each for each in (before, after) if each and each.is_topic]
        shares_a_title = any(titled & catalogue.lexicon.with_word(singular(each.word)) for each in beside)
        stands_as_a_noun = before.word in ("the", "a") and (not after or after.word in ("one", "ones", "for"))
        is_a_purpose = before.word == "for" and token.word.endswith("ing") and any(t.is_topic for t in tokens[:8])
        token.names_something = bool(titled and (shares_a_title or stands_as_a_noun)) or (is_a_purpose and not after)


def _is_part_of_a_name(figure: Figure, tokens: list[Token], catalogue: Catalogue) -> bool:
    """ "The half day" is a trip's name, where a shop has one so called."""
    if figure.kind not in (Kind.DURATION, Kind.RELATIVE_DAY):
        return False
    titled = [catalogue.lexicon.with_word(singular(t.word)) for t in tokens if figure.start <= t.start < figure.end]
    return len(titled) > 1 and bool(set.intersection(*titled))


def _split(masked: str, tokens: list[Token]) -> list[list[Token]]:
    """A clause ends with its sentence, or where "and" or a comma leads into another question."""
    sentence_starts = [start for start, _ in sentence_spans(masked)]
    groups: list[list[Token]] = []
    for i, token in enumerate(tokens):
        previous = tokens[i - 1] if i else token
        gap = masked[previous.end : token.start]
        is_new_sentence = "?" in gap or any(previous.end <= start <= token.start for start in sentence_starts)
        is_joined = not previous.taken and previous.word in _JOINERS
        has_comma = bool(_PUNCTUATION.search(gap))
        asks_anew = not token.taken and token.word in QUESTION_OPENERS and (is_joined or has_comma)
        is_full = bool(groups) and len(groups[-1]) >= LONGEST_CLAUSE and not (token.taken and previous.taken)
        if not groups or is_new_sentence or is_full or (asks_anew and _stands_alone(groups[-1], token, is_joined)):
            groups.append([])
        opens_phrase = has_comma or (not token.taken and token.word in _PHRASE_OPENERS) or token.word == "well"
        token.phrase = previous.phrase + opens_phrase
        groups[-1].append(token)
    return groups


def _stands_alone(so_far: list[Token], opener: Token, is_joined: bool) -> bool:
    """In "the other one, how much?" and "under 500, which is best?" the two halves need each other."""
    said = [token for token in so_far if token.word not in CHATTER and token.word not in _JOINERS]
    if any(token.word in QUESTION_OPENERS or token.word == "tell" for token in said):
        return is_joined or opener.word not in _CONTINUES
    return is_joined and any(token.word not in FUNCTION_WORDS for token in said)
