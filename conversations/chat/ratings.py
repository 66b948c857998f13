"""Stores thumbs up or down on a reply, and the rating of a closed conversation."""

from django.utils.translation import gettext_lazy

from conversations.chat.misses import note_miss
from conversations.chat.transcript import Role, State, editing
from conversations.customers.redaction import mask_secrets
from conversations.exceptions import Refused
from conversations.models import Conversation, Miss
from conversations.realtime import broadcast
from conversations.validators import checked_number, checked_text

THUMBS = {"up": 1, "down": -1, "none": 0}
MAX_COMMENT_LENGTH = 1000
GOOD = 4
POOR = 2


def give_thumb(conversation: Conversation, seq: object, thumb: object) -> None:
    if str(thumb) not in THUMBS:
        raise Refused("thumb must be up, down or none.")
    number = checked_number(seq, "seq", "the seq of a reply")
    value = THUMBS[str(thumb)]
    with editing(conversation.pk) as conversation:
        if not conversation.messages.filter(seq=number, role=Role.ASSISTANT).update(thumb=value):
            raise Refused("There is no reply with that seq.", 404)
        turn = conversation.messages.values_list("turn", flat=True).get(seq=number)
        if value < 0:
            note_miss(conversation, turn, Miss.Kind.THUMBS_DOWN)
        elif turn:
            Miss.objects.filter(question__turn=turn, kind=Miss.Kind.THUMBS_DOWN).delete()
        if conversation.rating is None:
            conversation.is_satisfied = value > 0
        broadcast.announce_change(conversation, to_customer=False)


def rate(conversation: Conversation, rating: object, comment: object) -> None:
    stars = checked_number(rating, "rating", "a whole number from 1 to 5", highest=5, lowest=1)
    words = checked_text(comment, "comment", MAX_COMMENT_LENGTH) if str(comment or "").strip() else ""
    with editing(conversation.pk) as conversation:
        if conversation.state != State.CLOSED:
            raise Refused(gettext_lazy("A chat is rated once it has ended."), 409)
        conversation.rating = stars
        conversation.rating_comment = mask_secrets(words)
        # A rating between the two leaves what the thumbs said.
        if stars >= GOOD:
            conversation.is_satisfied = True
        elif stars <= POOR:
            conversation.is_satisfied = False
