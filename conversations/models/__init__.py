from conversations.models.insights import LabRun, Scenario, ScenarioTurn, TokenUse
from conversations.models.outbox import Outgoing
from conversations.models.transcript import Conversation, Message, Turn
from conversations.models.workspace import Presence, PrivateNote, SavedReply, Tag

__all__ = [
    "Conversation",
    "LabRun",
    "Message",
    "Outgoing",
    "Presence",
    "PrivateNote",
    "SavedReply",
    "Scenario",
    "ScenarioTurn",
    "Tag",
    "TokenUse",
    "Turn",
]
