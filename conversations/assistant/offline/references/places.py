"""Reads places in a list: "the second one", "#3", "choice two", "the one at the bottom"."""

from catalog.figures import Kind
from catalog.text.words import singular
from conversations.assistant.language import AUXILIARIES
from conversations.assistant.offline.references.questions import Question, Token

LONGEST_LIST = 24
_SMALL_NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()


def read_places(question: Question, listed_words: set[str]) -> list[int]:
    """The places that the question picks. `listed_words` are those of the list's names, as in "the last mower"."""
    places: list[int] = []
    for token in question.tokens:
        if token.tag == "place" and _stands_alone(token, question, listed_words):
            places += map(int, token.value.split())
        elif token.tag == "place":
            token.tag = ""  # An ordinary word: "the first class", "a top".
        elif (number := _number_of(token)) and _is_a_label(token, question):
            token.tag = "place"
            places.append(number)
    return places


def index_of(place: int, length: int) -> int | None:
    """The index of a place in a list of this length. None if the list has no such place."""
    if place == 0:
        return length // 2 if length % 2 and length > 1 else None
    if abs(place) > length:
        return None
    return place - 1 if place > 0 else length + place


def _stands_alone(token: Token, question: Question, listed_words: set[str]) -> bool:
    following = question.next(token)
    previous = question.previous(token)
    if following.is_one:
        return True
    if not following.is_topic and any(_is_the_one(other, question) for other in question.before(token)[:4]):
        return True  # "The one you listed first".
    if previous.text not in ("the", "that", "and", "or") and (previous.text or question.topic):
        return False  # "Last thing, do you deliver?"
    if following.is_topic and singular(following.text) in listed_words:
        following.tag = "name"
        return True
    ends_the_phrase = question.next(following).text in ("", "a", "an", "the", "my")
    is_predicate = question.previous(previous).text in AUXILIARIES and ends_the_phrase
    return not following.is_topic or is_predicate  # "Is the second waterproof?", "does the last fit my budget?"


def _is_the_one(token: Token, question: Question) -> bool:
    return token.text.endswith(" one") or (token.is_one and question.previous(token).text == "the")


def _number_of(token: Token) -> int:
    if token.text in _SMALL_NUMBERS and token.tag in ("", "figure"):
        return _SMALL_NUMBERS.index(token.text) + 1
    is_a_number = token.tag == "figure" and token.figure is not None and token.figure.kind is Kind.NUMBER
    return int(token.text) if is_a_number and token.text.isdecimal() and int(token.text) <= LONGEST_LIST else 0


def _is_a_label(token: Token, question: Question) -> bool:
    """Whether the number is a place, and counts nothing."""
    previous = question.previous(token)
    if previous.tag == "numbered" or question.typed[: token.start].rstrip().lower().endswith(("#", " no.")):
        return True
    if (previous.is_product_noun and previous.text != "one") or (previous.text == "no" and token.text.isdecimal()):
        return not question.next(token).is_topic
    others = [other for other in question.tokens if other.tag not in ("compare", "place") and not _number_of(other)]
    return token.text != "one" and all(other.text in ("and", "please", "with", "or") for other in others)
