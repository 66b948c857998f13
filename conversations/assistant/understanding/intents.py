"""What kind of message this is, judged by the nearest example."""

import re
from dataclasses import dataclass

from conversations.assistant.language import EXAMPLES, FUNCTION_WORDS, TOPICS, phrases, root
from conversations.assistant.protocols import Catalogue
from conversations.assistant.understanding.clause import Clause

SMALL_TALK = frozenset(
    "greeting how_are_you thanks goodbye acknowledgement agreement identity own_name complaint".split()
)
CLEAR, LIKELY, FAINT = 0.72, 0.55, 0.35

EXAMPLE_TEXTS = tuple(text.lower().replace("'", "").replace(",", "") for text in EXAMPLES)
_PEOPLE = (
    "human humans agent agents operator representative rep person someone somebody anyone anybody staff manager "
    "supervisor assistant advisor adviser employee team support owner colleague people"
)
_CONTACT = frozenset(map(root, "talk speak chat contact reach connect call escalate touch".split()))
_DEPARTMENTS = phrases(["customer service", "customer care", "customer assistance", "help desk", "helpdesk"])
_HAND_OVER = phrases(
    ["put me through", "transfer me to", "pass me to", "real person", "real human", "live person", "actual person"]
)
_ONLY_PEOPLE = frozenset("human agent operator representative manager supervisor".split())
_ABOUT_PEOPLE = frozenset("real live actual customer service being".split())
_NOT_NAMES = frozenset(
    "asap back later soon now today tonight tomorrow anytime urgently immediately directly instead wrong incorrect "
    "missing misspelled misspelt monday tuesday wednesday thursday friday saturday sunday".split()
)
_AFTER_A_NAME = re.compile(
    r"(?: (?!wrong|incorrect)[a-z]+)? *(?:[,.!\n]|$)| (?:and|here|i|what|how|do|can|is|by the way)\b", re.I
)
_INTRODUCTION = re.compile(
    r"\b(?:(?P<sure>my name(?: is|['’]s)|call me|i(?: am|['’]m) called)|i['’]?m|i am|this is) +"
    r"(?P<name>[^\W\d_]{2,20}(?: (?-i:[A-Z])[^\W\d_]{1,20})?)\b(?P<end> *(?:[,.!]|$|and\b|here\b))?",
    re.I,
)


@dataclass(frozen=True)
class Intents:
    scores: dict[str, float]

    @property
    def best(self) -> str:
        return max(self.scores, key=self.scores.__getitem__)

    def leading(self, at_least: float) -> str:
        return self.best if self.scores[self.best] >= at_least else ""

    @property
    def small_talk(self) -> str:
        best = max(sorted(SMALL_TALK), key=self.scores.__getitem__)
        return best if self.scores[best] >= FAINT else "acknowledgement"


def read_intents(clause: Clause, catalogue: Catalogue) -> Intents:
    scores: dict[str, float] = {}
    for name, score in zip(EXAMPLES.values(), catalogue.similarities(clause.text, EXAMPLE_TEXTS), strict=True):
        scores[name] = max(score, scores.get(name, -1))
    return Intents(scores)


def topics_of(clause: Clause, intents: Intents) -> list[str]:
    """The policy topics that the clause names, else the one that it resembles."""
    said = clause.topic_roots | ({"refund"} if "money back" in clause.text else set())
    named = [name for name, marks in TOPICS.items() if marks & said]
    # "Who pays the postage?" is about delivery.
    named = [name for name in named if name != "payment"] or named
    return named or [
        name for name in [intents.leading(LIKELY if clause.topic or len(clause.tokens) > 3 else 1)] if name in TOPICS
    ]


def wants_a_person(clause: Clause, intents: Intents) -> bool:
    score = intents.scores["person"]
    if intents.leading(CLEAR) == "identity" or _declines_a_person(clause):
        return False
    topic = {token.word for token in clause.topic}
    if topic & _ONLY_PEOPLE and topic <= _ONLY_PEOPLE | _ABOUT_PEOPLE:
        return not clause.has("are am")
    if clause.says(_HAND_OVER) and not clause.has("are am"):
        return True
    names_people = clause.has(_PEOPLE) or clause.says(_DEPARTMENTS)
    if names_people and any(root(token.word) in _CONTACT for token in clause.tokens if not token.taken):
        return score >= (FAINT - 0.15 if topic & _ONLY_PEOPLE else FAINT) and not clause.has("said told")
    return intents.best == "person" and score >= (LIKELY if names_people else CLEAR - 0.07)


def _declines_a_person(clause: Clause) -> bool:
    declines = re.search(r"\b(?:dont|do not|no) (?:need|want)\b", clause.text)
    return bool(declines) and not clause.has("bot robot machine ai chatbot computer you")


def given_name(text: str, catalogue: Catalogue) -> str:
    """The name in "my name is Asha" or "I'm Asha"; but "I'm new" and "I'm German" give none."""
    for match in _INTRODUCTION.finditer(text):
        name = match["name"]
        first = name.split()[0].lower()
        is_set_apart = name[0].isupper() and match["end"] is not None and not catalogue.lexicon.knows(first)
        is_adjective = first.endswith(("ish", "ese", "ican", "dian", "ing", "ed")) and catalogue.is_english(first)
        # "My name is spelled wrong", "call me later".
        runs_on = name.islower() and catalogue.is_english(first) and not _AFTER_A_NAME.match(text, match.end("name"))
        if first not in FUNCTION_WORDS | _NOT_NAMES and (
            (match["sure"] and not runs_on) or (is_set_apart and not is_adjective)
        ):
            return name.title() if name.islower() else name
    return ""
