"""Records the questions that the assistant failed on, so that staff can turn them into FAQs."""

from conversations.models import Conversation, Message, Miss


def note_miss(conversation: Conversation, turn_id: int | None, kind: str) -> None:
    if not turn_id or conversation.is_sample:
        return
    question = conversation.messages.filter(turn=turn_id, role=Message.Role.CUSTOMER).exclude(text="").last()
    if question:
        Miss.objects.bulk_create([Miss(question=question, kind=kind)], ignore_conflicts=True)
