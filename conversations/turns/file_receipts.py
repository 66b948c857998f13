"""What the assistant says when a customer sends files, which only staff can open."""

from dataclasses import replace

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from conversations.assistant.offline.plan import Outcome
from conversations.assistant.reply import Reply
from conversations.models import Conversation, Task
from conversations.orders import proposals

_CANNOT_OPEN_FILES = gettext_lazy("I can't open photos or files myself, but our staff can.")


def receipt(conversation: Conversation) -> Reply:
    """The reply to files that come with no question."""
    task = conversation.tasks.filter(goal__in=Task.PAYING, step__in=Task.WITH_THE_CUSTOMER + Task.WITH_THE_SHOP).last()
    if task:
        thanks = _("Thank you. Our staff will see this with your request.")
        if task.step != Task.Step.CONFIRMATION:
            return Reply(thanks, Outcome.ACTION)
        proposal = proposals.repeat(task)
        return Reply(f"{thanks} {proposal.text}", Outcome.ACTION, buttons=proposal.buttons)
    if conversation.state == Conversation.State.WAITING:
        return Reply(_("Thank you. The person who takes over will see this."), Outcome.CHAT)
    request = _("Tell me what it is about, or ask for a person.")
    return Reply(f"{_CANNOT_OPEN_FILES} {request}", Outcome.CHAT, buttons=(proposals.person_button(),))


def with_remarks(conversation: Conversation, reply: Reply, is_quoted: bool) -> Reply:
    """Completes the answer to a question that came with files. A model says by itself that it cannot open them."""
    if is_quoted:
        reply = replace(reply, text=f"{reply.text}\n\n{_CANNOT_OPEN_FILES}")
    if task := conversation.tasks.filter(step=Task.Step.CONFIRMATION).first():
        proposal = proposals.repeat(task)
        reply = replace(reply, text=f"{reply.text}\n\n{proposal.text}", buttons=proposal.buttons)
    return reply
