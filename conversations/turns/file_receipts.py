"""What code says when a customer sends files, which only staff can open."""

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from conversations.assistant.outcome import Outcome
from conversations.assistant.tools.tool import Effect, Notice
from conversations.models import Conversation, Task
from conversations.orders import proposals

CANNOT_OPEN_FILES = gettext_lazy("I can't open photos or files myself, but our staff can.")


class FileReceipt(Effect):
    """The reply to files that come with no question."""

    def apply(self, conversation: Conversation) -> Notice:
        open_steps = Task.WITH_THE_CUSTOMER + Task.WITH_THE_SHOP
        if conversation.tasks.filter(goal__in=Task.PAYING, step__in=open_steps).exists():
            thanks = _("Thank you. Our staff will see this with your request.")
            proposal = open_proposal(conversation)
            return Notice(f"{thanks} {proposal.text}".strip(), proposal.buttons, Outcome.ACTION)
        if conversation.state == Conversation.State.WAITING:
            return Notice(_("Thank you. The person who takes over will see this."))
        request = _("Tell me what it is about, or ask for a person.")
        return Notice(f"{CANNOT_OPEN_FILES} {request}", (proposals.person_button(),))


def open_proposal(conversation: Conversation) -> Notice:
    """Shows again the proposal that waits to be confirmed, if there is one. Files are mostly sent in its support."""
    task = conversation.tasks.filter(step=Task.Step.CONFIRMATION).first()
    if task is None:
        return Notice()
    proposal = proposals.repeat(task)
    return Notice(proposal.text, proposal.buttons, Outcome.ACTION)  # That outcome keeps it from the model later.
