"""The kinds of reply."""

from enum import StrEnum, auto


class Outcome(StrEnum):
    ANSWERED = auto()
    CLARIFY = auto()
    UNKNOWN = auto()
    HANDOFF = auto()
    CHAT = auto()
    ACTION = auto()
