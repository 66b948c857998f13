"""The task in which a customer gets a summary of the chat, as a download or by e-mail."""

from django.utils.translation import gettext as _

from conversations.assistant.formatting import escaped
from conversations.chat import summary_docx
from conversations.chat.transcript import editing
from conversations.customers import verification
from conversations.exceptions import Refused
from conversations.models import Conversation, Task
from conversations.orders import task_state
from conversations.orders.proof import ask_for_proof
from conversations.orders.task_state import Step, TaskReply
from conversations.validators import addresses_in, checked_address
from desk.audit import ASSISTANT, CUSTOMER


def note_a_download(conversation: Conversation) -> None:
    """Ends a task that waits to e-mail the summary, now that it was downloaded. It locks the conversation itself."""
    if conversation.awaits:
        with editing(conversation.pk) as conversation:
            if (task := task_state.under_way(conversation)) and task.goal == Task.Goal.DOCUMENT:
                task_state.move(task, Step.DONE, CUSTOMER, "Downloaded it.")


def respond(task: Task, text: str, needs_new_code: bool) -> TaskReply:
    """Mails the summary once an address is proven. Until then it offers the download, or asks for the proof."""
    conversation = task.conversation
    typed_address = _address_in(text)
    if not summary_docx.has_something_to_say(conversation):
        task_state.move(task, Step.ABANDONED, ASSISTANT, "There was nothing to put in it.")
        return TaskReply(_("There is nothing to put in a summary yet. Ask me about a product or a policy first."))
    proven = verification.proven_addresses(conversation)
    challenge = conversation.challenges.order_by("id").last() if task.step == Step.PROOF else None
    if typed_address:
        address = typed_address
    elif challenge:
        address = challenge.email
    elif proven and ("mail" in text.lower() or task.step == Step.ADDRESS):
        address = proven[0]
    else:
        address = ""
    if address in proven:
        summary_docx.mail(conversation, address)
        task_state.move(task, Step.DONE, ASSISTANT, "Queued the e-mail.")
        return TaskReply(_("It is on its way to {address}.").format(address=escaped(address)), (_download_button(),))
    if address or challenge:
        notice = _("I've e-mailed a code to {address}.").format(address=escaped(address))
        return ask_for_proof(task, address, notice, text, needs_new_code or bool(typed_address))
    task_state.move(task, Step.ADDRESS, ASSISTANT, "Offered the download.")
    return TaskReply(
        _(
            "I can give you a Word document of what we discussed, with today's facts. Download it, or type an "
            "e-mail address to have it sent there."
        ),
        (_download_button(),),
    )


def _download_button() -> dict[str, str]:
    return {"action": "download", "label": _("Download it")}


def _address_in(text: str) -> str:
    """The first e-mail address in the text. Empty if there is none, or it is not valid."""
    addresses = addresses_in(text)
    try:
        return checked_address(addresses[0]) if addresses else ""
    except Refused:
        return ""
