"""The model's tools that change something. An order number or a note must be the customer's own words."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from catalog.figures import Kind, find_figures
from catalog.text.words import code_of, words
from conversations.assistant.language import content_roots
from conversations.assistant.model.requests import BadCall, Json, flag_in, parameter, text_in, tool
from conversations.assistant.offline import note_extraction as notes
from conversations.assistant.offline.order_intents import ABOUT_ORDERS
from conversations.assistant.offline.plan import Handoff, OrderIntent, Plan, ProposedNote
from conversations.assistant.protocols import Catalogue

LONGEST_NOTE_FOR_STAFF = 500
_CATEGORIES = (notes.NAME, notes.LANGUAGE, notes.CONTACT, notes.INTEREST)
_CUSTOMERS_WORDS = parameter("string", "The words of the customer's latest message that call for this, copied exactly.")

HAND_OVER = tool(
    "hand_over",
    "Calls a person, and ends your turn. Use it if the customer wants one, or has a problem that only staff can solve.",
    ("customers_words", "note"),
    customers_words=_CUSTOMERS_WORDS,
    note=parameter("string", "For staff: what the customer needs."),
    reply=parameter("string", "An apology or an answer for the customer. The desk adds that a person has been called."),
)
START_ORDER_TASK = tool(
    "start_order_task",
    "Passes a request about an order that the customer has placed to the desk, and ends your turn. "
    "The desk checks who they are, and applies the shop's rules.",
    ("customers_words", "goal"),
    customers_words=_CUSTOMERS_WORDS,
    goal=parameter("string", choices=ABOUT_ORDERS),
    order_number=parameter("string", "Only if the customer gave one."),
)
NOTE = tool(
    "note",
    "Keeps for later visits, or forgets, something that the customer said of themselves and wants kept or forgotten.",
    ("customers_words", "in_english", "category"),
    customers_words=parameter(
        "string", "Only the name, language, channel or interest, copied from their latest message."
    ),
    in_english=parameter("string", "The same words, in English."),
    category=parameter("string", choices=_CATEGORIES),
    forget=parameter("boolean"),
)


def read_hand_over(arguments: Json, plan: Plan) -> Handoff:
    """Reads a call of HAND_OVER. Links and contact details that the customer did not write are cut from its note."""
    _customers_words(arguments, plan.question)
    note = text_in(arguments, "note")[:LONGEST_NOTE_FOR_STAFF]
    for figure in reversed(find_figures(note)):
        is_an_address = figure.kind in (Kind.LINK, Kind.EMAIL, Kind.PHONE)
        if is_an_address and note[figure.start : figure.end] not in plan.question:
            note = f"{note[: figure.start]}…{note[figure.end :]}"
    is_complaint = Handoff(is_complaint=True) in plan.parts
    return Handoff(is_complaint, note)


def read_order_task(arguments: Json, question: str, earlier_questions: str) -> OrderIntent:
    _customers_words(arguments, question)
    goal = text_in(arguments, "goal")
    if goal not in ABOUT_ORDERS:
        raise BadCall(f"goal must be one of {', '.join(ABOUT_ORDERS)}.")
    number = text_in(arguments, "order_number").lstrip("#")
    if number and not _is_in(number, f"{earlier_questions}\n{question}"):
        raise BadCall("The customer did not give that order number. Leave it out, and the desk will ask.")
    return OrderIntent(goal, number)


def read_note(
    arguments: Json, question: str, catalogue: Catalogue, interests: Callable[[], Iterable[str]]
) -> ProposedNote:
    text = _customers_words(arguments, question)
    category = text_in(arguments, "category")
    if category not in _CATEGORIES:
        raise BadCall(f"category must be one of {', '.join(_CATEGORIES)}.")
    note = ProposedNote(category, " ".join(text.split()), is_retracted=flag_in(arguments, "forget"))
    # The rules for what may be stored read only English, so the translation is checked too.
    in_english = replace(note, text=text_in(arguments, "in_english") or note.text)
    if note.is_retracted:
        for wording in (note, in_english):
            if is_forgettable(wording, interests):
                return wording
        raise BadCall("No note has these words. The customer can see and erase their notes in the chat.")
    for wording in (note, in_english):
        if reason := notes.refusal_to_keep(category, wording.text):
            raise BadCall(reason)
        if notes.is_sensitive(wording, catalogue):
            raise BadCall("A note may not hold a sensitive trait, such as health or religion.")
    return note


def is_forgettable(note: ProposedNote, interests: Callable[[], Iterable[str]]) -> bool:
    """Whether a wish to forget this note can be met. An interest must share a word with a stored one, or be blank.

    A customer has one name, language and channel, so those are forgotten whatever the words.
    """
    if note.category != notes.INTEREST or not note.text:
        return True
    note_roots = content_roots(note.text)
    return any(note_roots & content_roots(interest) for interest in interests())


def _customers_words(arguments: Json, question: str) -> str:
    """Returns the `customers_words` argument. Raises BadCall if those words are not in the customer's message."""
    text = text_in(arguments, "customers_words")
    if not _is_in(text, question):
        raise BadCall("customers_words must be copied from the customer's latest message.")
    return text


def _is_in(part: str, text: str) -> bool:
    """Whether `part` has words, and the text has them in a row, whatever the case and punctuation."""
    return bool(code_of(part)) and f" {' '.join(words(part))} " in f" {' '.join(words(text))} "
