"""The step of a task in which the customer proves an e-mail address with a code."""

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from conversations.customers import verification
from conversations.models import Task
from conversations.orders import proposals, task_state
from conversations.orders.task_state import Step, TaskReply
from desk.audit import ASSISTANT, CUSTOMER


def ask_for_proof(task: Task, address: str, notice: str, text: str, needs_new_code: bool) -> TaskReply:
    """Mails a code and asks for it, or asks again for the last one. `notice` tells the customer that one was mailed."""
    if task.step == Step.PROOF and not needs_new_code:
        left = verification.tries_left(task.conversation)
        if verification.MASKED_CODE in text:
            task_state.write(task, task_state.FAILURE, CUSTOMER, "Typed a wrong or expired code.")
        if not left:
            # Translators: The quoted words must be among the typed words for "send a new code".
            return TaskReply(_("That code can't be used any more. Say “send a new code”, or ask for a person."))
        if verification.MASKED_CODE in text:
            problem = _("That code isn't right.")
        else:
            problem = _("I need the six-digit code from the e-mail.")
        tries = ngettext("You have {count} more try.", "You have {count} more tries.", left).format(count=left)
        return TaskReply(f"{problem} {tries}")
    if not verification.send_code(task.conversation, address, is_for_summary=task.goal == Task.Goal.DOCUMENT):
        task_state.move(task, Step.ABANDONED, ASSISTANT, "Too many codes were asked for.", task_state.FAILURE)
        return TaskReply(_("That is too many codes for now. Try again in an hour."), (proposals.person_button(),))
    task_state.move(task, Step.PROOF, ASSISTANT, "Asked for a code.")
    request = _("Type the six digits here within {minutes} minutes, so that I know it is yours.")
    otherwise = _("If no code comes, ask for a person.")
    return TaskReply(f"{notice} {request.format(minutes=verification.CODE_MINUTES)} {otherwise}")
